"""Label files: points, masks, labelme drawings and COCO."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from sealseg.errors import InputError
from sealseg.io.formats import DOCUMENT_FORMATS, FORMATS
from sealseg.io.labels.labelme import draw_shapes
from sealseg.io.labels.masks import is_picture, read_mask
from sealseg.io.labels.points import read_points
from sealseg.io.small import name_of, parse_json, read_small
from sealseg.types import Labels, Rgb

TOO_LARGE = "Save the labels as a PNG mask, or from labelme without the image data."


def read_labels(source: str | Path, rgb: Rgb) -> Labels:
    """Read a page's labels from a file of any of the three kinds, or from standard input for `-`."""
    data = read_small(source, TOO_LARGE)
    try:
        if is_picture(data):
            mask = read_mask(data, Path(source).name, rgb.shape[:2])
            return Labels(mask, mask)
        document = parse_labels(data)
        return draw_shapes(document, rgb) if is_labelme(document) else read_points(document, rgb.shape[:2])
    except InputError as error:
        raise InputError(f"{name_of(source)}: {error}") from error


def parse_labels(data: bytes) -> Any:
    return parse_json(data, "Give a points file or a labelme file in UTF-8, or a PNG mask.", _without_repeats)


def is_labelme(document: object) -> bool:
    return isinstance(document, dict) and "shapes" in document


def points_path(image: Path, number: int, count: int) -> Path:
    """Return the name of the points file for page `number` of `count`."""
    return _beside(image, number, count, "labels.json")


def find_labels(image: Path, number: int = 1, count: int = 1) -> Path | None:
    """Return the label file beside an image. Points go before a mask, and a mask before labelme's."""
    points, mask, drawing = (
        _beside(image, number, count, end) for end in ("labels.json", "labels.png", "json")
    )
    for path in (points, mask):
        if path.exists():
            return path
    if not drawing.is_file():
        return None
    with suppress(InputError):  # a damaged file is left for `read_labels` to explain
        data = read_small(drawing, TOO_LARGE)
        # NAME.json is also what people call a report, which has an object on each line.
        if data.startswith(b'{"file"') or not is_labelme(parse_labels(data)):
            return None
    return drawing


def labeled_images(folder: Path) -> list[Path]:
    """Return the images in a folder that have labels beside them, for any page."""
    files = sorted(folder.glob("*"))
    pages = (re.fullmatch(r"(.+)\.p\d+\.(labels\.png|(labels\.)?json)", file.name) for file in files)
    paged = {match[1] for match in pages if match}
    formats = {file: FORMATS.get(file.suffix.lower()) for file in files if not file.stem.endswith(".labels")}
    return [
        file
        for file, format in formats.items()
        if format and (find_labels(file) or (format in DOCUMENT_FORMATS and file.stem in paged))
    ]


def _beside(image: Path, number: int, count: int, ending: str) -> Path:
    return image.with_name(f"{image.stem}.p{number}.{ending}" if count > 1 else f"{image.stem}.{ending}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON keeps the last of two equal keys, which would silently lose labels."""
    document: dict[str, Any] = {}
    for key, value in pairs:
        if key in document:
            raise InputError(f"the key {key!r} appears twice. Join the two into one.")
        document[key] = value
    return document
