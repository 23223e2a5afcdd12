"""COCO files, which label many images at once. Each annotation is taken by its box."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sealseg.errors import InputError
from sealseg.io.small import parse_json, read_small

Drawing = dict[str, Any]  # one page's labels, as labelme would save them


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
        chosen = {path: pages for name, pages in listed.items() if (path := self._find(name, only))}
        if not chosen:
            among = f" of {', '.join(map(str, only))}" if only else ""
            raise InputError(f"{self.file}: it labels no image{among}. Check the file_name of its images.")
        return chosen

    def _listed(self) -> dict[str, dict[int, Drawing]]:
        names = {category["id"]: category["name"] for category in self.document["categories"]}
        drawings: dict[object, Drawing] = {}
        listed: dict[str, dict[int, Drawing]] = {}
        for image in self.document["images"]:
            drawings[image["id"]] = {
                "shapes": [],
                "imageWidth": image.get("width"),
                "imageHeight": image.get("height"),
            }
            pages = listed.setdefault(image["file_name"].replace("\\", "/"), {})
            pages[int(image.get("page", 1))] = drawings[image["id"]]
        for annotation in self.document["annotations"]:
            x, y, width, height = map(float, annotation["bbox"])
            corners = [(x, y), (x + max(width - 1, 0), y + max(height - 1, 0))]
            shape = {"label": names[annotation["category_id"]], "shape_type": "rectangle", "points": corners}
            drawings[annotation["image_id"]]["shapes"].append(shape)
        return listed

    def _find(self, name: str, only: Sequence[Path]) -> Path | None:
        """Return where an image lies. Tools name it from the COCO file's folder, or from its own."""
        beside = self.file.parent / name
        if not only:
            return beside
        for path in only:
            if path.is_dir() and (path / name).is_file():
                return path / name
            if path.resolve() in (beside.resolve(), *beside.resolve().parents):
                return beside
            if path.name == Path(name).name and not beside.exists():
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
