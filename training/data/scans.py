"""Folders of real pages with boxes, and the split of their sources between fitting and validation."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from sealseg.types import Box, Kind, Rgb, Shape

# Dies and letterheads repeat within a source, so whole sources are held out. These cover several scripts,
# rings, stamps of bare text, initials and printed crests.
VALIDATION_SOURCES = frozenset({
    "cn-linch", "cn-web", "hr-komunalac", "id-jdih1", "in-crescent", "in-mvm", "in-sls", "in-steel",
    "jp-court", "mx-fideapech", "np-drms", "pl-zimno", "rf100-gray", "th-phsmun", "us-cisa", "us-kansas",
})  # fmt: skip
HELD_OUT = 10  # of pages that have no source in common, one in so many is held out
UNRELATED = ("texlive", "")  # the "sources" of such pages


class Truth(NamedTuple):
    kind: Kind
    box: Box
    shape: Shape | None = None

    def scaled(self, zoom: float) -> Truth:
        return self._replace(box=self.box.scaled(zoom))


@dataclass(frozen=True)
class Scan:
    image: Path
    marks: tuple[Truth, ...]
    kinds: frozenset[Kind]  # those that its folder labels; of the others it says nothing
    source: str
    held_out: bool
    logos: tuple[Box, ...] = ()
    ignored: tuple[Box, ...] = ()  # where the labeler could not tell


@dataclass(frozen=True)
class Crop:
    """A picture of one seal, signature or printed logo, alone on its paper."""

    image: Path
    kind: str
    page_side: int | None  # the longer side of its page, in the crop's pixels
    held_out: bool


def read_rgb(image: Path) -> Rgb:
    return np.asarray(Image.open(image).convert("RGB"))


def scans_in(folder: Path) -> list[Scan]:
    """Return a folder's pages, as its truth.json or its labelme files describe them."""
    pages = [entry for entry in _listed(folder) if "kind" not in entry] or list(_labelme_pages(folder))
    kinds = frozenset(kind for kind in ("seal", "signature") if any(page.get(f"{kind}s") for page in pages))
    return [_scan(folder, number, page, kinds) for number, page in enumerate(pages)]


def crops_in(folder: Path) -> list[Crop]:
    """Return the crops that a folder's truth.json lists. Their names hold those of their sources."""
    return [
        Crop(
            folder / entry["image"],
            entry["kind"],
            entry.get("page_side"),
            any(f"-{source}-" in entry["image"] for source in VALIDATION_SOURCES),
        )
        for entry in _listed(folder)
        if "kind" in entry
    ]


def _listed(folder: Path) -> list[dict[str, Any]]:
    file = folder / "truth.json"
    return json.loads(file.read_text("utf-8")) if file.exists() else []


def _labelme_pages(folder: Path) -> Iterator[dict[str, Any]]:
    for file in sorted(folder.glob("*.json")):
        if "shapes" in (labels := json.loads(file.read_text("utf-8"))):
            page = {"image": labels["imagePath"]}
            for shape in labels["shapes"]:
                points = np.array(shape["points"], int)
                box = [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]
                page.setdefault(f"{shape['label']}s", []).append({"box": box})
            yield page


def _scan(folder: Path, number: int, page: dict[str, Any], kinds: frozenset[Kind]) -> Scan:
    def boxes(key: str) -> list[Box]:
        return [Box(*entry["box"]) for entry in page.get(key, [])]

    marks = [Truth(kind, box) for kind in sorted(kinds) for box in boxes(f"{kind}s")]
    marks += [Truth("seal", box, "line") for box in boxes("lines")]
    source = page.get("source", "")
    held_out = number % HELD_OUT == 0 if source in UNRELATED else source in VALIDATION_SOURCES
    ignored = tuple(Box(*box) for box in page.get("ignore", []) if Box(*box) not in boxes("lines"))
    return Scan(folder / page["image"], tuple(marks), kinds, source, held_out, tuple(boxes("logos")), ignored)
