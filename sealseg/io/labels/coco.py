"""COCO files, which label many images at once. Each annotation is taken by its box."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from sealseg.errors import InputError
from sealseg.io.small import parse_json, read_small
from sealseg.types import Box

PAGE_PICTURE = re.compile(r"(.+\.(?:pdf|tiff?))\.p(\d+)\.\w+", re.IGNORECASE)  # stands for a document's page
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # that Label Studio puts before a file's name
MIN_TWIN_IOU = 0.5


class Shape(NamedTuple):
    label: str
    x: float
    y: float
    width: float
    height: float
    is_outline: bool  # whether it was drawn as a polygon or a mask

    @property
    def box(self) -> Box:
        return Box(*map(round, (self.x, self.y, self.x + self.width, self.y + self.height)))


class Drawing(NamedTuple):
    """One page's labels."""

    width: Any
    height: Any
    shapes: list[Shape]

    def as_labelme(self, page: Box) -> dict[str, Any]:
        size, shapes = (self.width, self.height), self.shapes
        # Label Studio gives a rotated photo's stored size, and scales polygons to that, but not boxes.
        if size == (page.height, page.width):
            size, ratio = size[::-1], page.width / page.height
            shapes = [_stretched(each, ratio) if each.is_outline else each for each in shapes]
        # It also makes a box and a polygon of each mark that it imports.
        boxes = [each for each in shapes if not each.is_outline]
        shapes = [
            each for each in shapes if not (each.is_outline and any(_are_twins(each, box) for box in boxes))
        ]
        rectangles = [
            {
                "label": label,
                "shape_type": "rectangle",
                "points": [(x, y), (x + max(width - 1, 0), y + max(height - 1, 0))],
            }
            for label, x, y, width, height, _ in shapes
        ]
        return {"shapes": rectangles, "imageWidth": size[0], "imageHeight": size[1]}


def _stretched(shape: Shape, ratio: float) -> Shape:
    label, x, y, width, height, is_outline = shape
    return Shape(label, x * ratio, y / ratio, width * ratio, height / ratio, is_outline)


def _are_twins(one: Shape, other: Shape) -> bool:
    return one.label == other.label and one.box.iou(other.box) >= MIN_TWIN_IOU


@dataclass(frozen=True)
class Coco:
    file: Path
    document: dict[str, Any]

    def drawings(self, only: Sequence[Path] = ()) -> dict[Path, dict[int, Drawing]]:
        """Return each image's pages by number: of all images, or of those in these files and folders."""
        try:
            listed = self._listed()
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{self.file}: this COCO file is damaged at {error}. Export it again."
            ) from error
        chosen: dict[Path, dict[int, Drawing]] = {}
        for name, pages in listed.items():
            if path := self._find(name, only):
                chosen.setdefault(path, {}).update(pages)
        if not chosen:
            among = f" of {', '.join(map(str, only))}" if only else ""
            raise InputError(f"{self.file}: it labels no image{among}. Check the file_name of its images.")
        return chosen

    def _listed(self) -> dict[str, dict[int, Drawing]]:
        names = {category["id"]: category["name"] for category in self.document["categories"]}
        drawings: dict[object, Drawing] = {}
        listed: dict[str, dict[int, Drawing]] = {}
        for image in self.document["images"]:
            drawings[image["id"]] = Drawing(image.get("width"), image.get("height"), [])
            name, number = self._page_of(image)
            listed.setdefault(name, {})[number] = drawings[image["id"]]
        for annotation in self.document["annotations"]:
            x, y, width, height = map(float, annotation["bbox"])
            shape = Shape(
                names[annotation["category_id"]], x, y, width, height, bool(annotation.get("segmentation"))
            )
            drawings[annotation["image_id"]].shapes.append(shape)
        return listed

    def _page_of(self, image: dict[str, Any]) -> tuple[str, int]:
        """Return the name of an image's file, and its page in that."""
        name = str(image.get("path") or image["file_name"]).replace("\\", "/")
        if "path" not in image and not (self.file.parent / name).exists():
            name = unquote(name.rpartition("?d=")[2])  # Label Studio gives a local file's address
        if (page := PAGE_PICTURE.fullmatch(name)) and not (self.file.parent / name).exists():
            return page[1], int(page[2])
        return name, int(image.get("page", 1))

    def _find(self, name: str, only: Sequence[Path]) -> Path | None:
        """Return where an image lies. Tools name it from the COCO file's folder, or from its own."""
        beside = self.file.parent / name
        if not only:
            return beside
        names = (Path(name).name, UPLOAD_PREFIX.sub("", Path(name).name))
        for path in only:
            # The name may start with folders above this one, or with those of the tool.
            endings = (
                Path(*Path(name).parts[start:-1], own)
                for start in range(len(Path(name).parts))
                for own in names
            )
            if found := next(
                (path / each for each in endings if not each.is_absolute() and (path / each).is_file()), None
            ):
                return found
            if path.resolve() in (beside.resolve(), *beside.resolve().parents):
                return beside
            if path.name in names and not beside.exists():
                return path
        return None


def read_coco(source: str | os.PathLike[str]) -> Coco | None:
    """Return a COCO file, or None for any other kind."""
    file = Path(source)
    if file.suffix.lower() != ".json":
        return None
    data = read_small(file, "Split it into several, or export it without masks.")
    if b'"annotations"' not in data:
        return None
    try:
        document = parse_json(data, "Export it again as COCO.")
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    return Coco(file, document) if isinstance(document, dict) and "annotations" in document else None
