"""Label files: points, masks, labelme drawings and COCO."""

import re
from collections import Counter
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
    """Return the name of the points file for page `number` of `count`.

    It is NAME.labels.json, or NAME.EXT.labels.json where another image in the folder has the same NAME.
    """
    full, short = (_beside(image, name, number, count, "labels.json") for name in (image.name, image.stem))
    others = (image.with_name(image.stem + cased) for end in FORMATS for cased in (end, end.upper()))
    shared = any(other.is_file() and not (image.exists() and other.samefile(image)) for other in others)
    return full if shared or full.exists() else short


def find_labels(image: Path, number: int = 1, count: int = 1) -> Path | None:
    """Return the label file beside an image. One with the image's full name goes before one with its stem."""
    return _find(image, image.name, number, count) or _find(image, image.stem, number, count)


def is_by_stem(labels: Path, image: Path) -> bool:
    """Return whether an image's label file leaves out its extension, and so would fit a namesake too."""
    return not labels.name.startswith(f"{image.name}.")


def labeled_images(folder: Path) -> list[Path]:
    """Return the images in a folder that have labels beside them, for any page."""
    files = sorted(folder.glob("*"))
    pages = (re.fullmatch(r"(.+)\.p\d+\.(labels\.png|(labels\.)?json)", file.name) for file in files)
    paged = {match[1] for match in pages if match}
    images = [file for file in files if file.suffix.lower() in FORMATS and not file.stem.endswith(".labels")]

    def labeled(image: Path, name: str) -> bool:
        return bool(_find(image, name)) or (
            FORMATS[image.suffix.lower()] in DOCUMENT_FORMATS and name in paged
        )

    by_name = {image for image in images if labeled(image, image.name)}
    by_stem = [image for image in images if labeled(image, image.stem)]
    claims = Counter(image.stem for image in by_stem)
    for image in by_stem:
        if claims[image.stem] > 1 and image not in by_name:
            raise InputError(
                f"{image}: its labels could be those of another image named {image.stem}. Put their image's "
                f"extension in their name, as in {image.name}.labels.json, or name the images to use."
            )
    return sorted(by_name.union(by_stem))


def _find(image: Path, name: str, number: int = 1, count: int = 1) -> Path | None:
    """Return the label file of this name. Points go before a mask, and a mask before labelme's."""
    points, mask, drawing = (
        _beside(image, name, number, count, end) for end in ("labels.json", "labels.png", "json")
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


def _beside(image: Path, name: str, number: int, count: int, ending: str) -> Path:
    return image.with_name(f"{name}.p{number}.{ending}" if count > 1 else f"{name}.{ending}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON keeps the last of two equal keys, which would silently lose labels."""
    document: dict[str, Any] = {}
    for key, value in pairs:
        if key in document:
            raise InputError(f"the key {key!r} appears twice. Join the two into one.")
        document[key] = value
    return document
