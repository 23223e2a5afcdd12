"""The marks and their masks in COCO's format, for annotation tools and for `sealseg train`."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import cv2
import numpy as np

from sealseg.io.guard import coco_ending
from sealseg.report.files import Add, Run, relative
from sealseg.report.page import Fields, PageReport, unicode_of
from sealseg.types import KINDS, Box, Mark

CATEGORIES = {kind: number for number, kind in enumerate(KINDS, 1)}
_ATTRIBUTES = ("shape", "removed", "kept", "trouble", "redacted", "text", "match", "die")


def run_lengths(mark: Mark, height: int, width: int) -> list[int]:
    """Return COCO's uncompressed RLE of a mark on its page: runs down the columns, background first."""
    columns = np.pad(mark.ink.T, ((0, 0), (1, 1)))
    x, y = np.divmod(np.flatnonzero(columns[:, 1:] != columns[:, :-1]), mark.box.height + 1)
    changes, repeats = np.unique((mark.box.x0 + x) * height + mark.box.y0 + y, return_counts=True)
    # A run that goes on from the foot of one column to the head of the next changes twice in one place.
    changes = changes[(repeats == 1) & (changes < height * width)]
    return list(np.diff(changes, prepend=0, append=height * width).tolist())


class _Array:
    """The items of a JSON array, kept in a file."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.count = file, 0

    def add(self, fields: Fields) -> int:
        """Return the id that the new item gets."""
        self.count += 1
        # ASCII, since pycocotools reads in the locale's encoding.
        item = json.dumps({"id": self.count} | fields, separators=(",", ":"))
        self.file.write(f"{',' * (self.count > 1)}\n{item}".encode())
        return self.count


@contextmanager
def writer(file: BinaryIO, folder: str, run: Run) -> Iterator[Add]:
    def add(report: PageReport) -> None:
        path = unicode_of(relative(report.file, folder))
        # Annotation tools refuse a name that leads out of a folder, and one name for two images.
        name = (
            unicode_of(relative(report.file, os.path.realpath(run.root))) if path.startswith("../") else path
        )
        name += f".p{report.page}.png" if report.count > 1 else ""
        page: Fields = {"file_name": name, "path": path} | ({"page": report.page} if report.count > 1 else {})
        if report.error or not report.size:
            arrays["errors"].add(page | {"error": unicode_of(str(report.error))})
            return
        width, height = report.size
        page |= {"width": width, "height": height, "turned": report.turned}
        image = arrays["images"].add(page | ({"required": report.required} if report.required else {}))
        for mark, runs in zip(report.marks or (), report.masks, strict=True):
            shapes = {
                "segmentation": _outline(runs, height),
                "mask": {"size": [height, width], "counts": runs},
            }
            arrays["annotations"].add({"image_id": image} | _annotation(mark) | shapes)

    temporary = tempfile.TemporaryFile
    with temporary() as images, temporary() as annotations, temporary() as errors:
        arrays = {"images": _Array(images), "annotations": _Array(annotations), "errors": _Array(errors)}
        yield add
        categories = json.dumps([{"id": number, "name": kind} for kind, number in CATEGORIES.items()])
        file.write(b'{"info": {"description": "Marks found by sealseg"},\n"licenses": [],\n')
        file.write(f'"categories": {categories}'.encode())
        for name, array in arrays.items():
            file.write(f',\n"{name}": ['.encode())
            array.file.seek(0)
            shutil.copyfileobj(array.file, file)
            file.write(b"\n]")
        file.write(coco_ending(file, file.tell()))


def _outline(runs: list[int], height: int) -> list[list[int]]:
    """Return a mask's convex hull as a COCO polygon. Label Studio's importer takes no run lengths."""
    ends = np.cumsum(runs)[: len(runs) // 2 * 2].reshape(-1, 2) - (0, 1)  # the first and last pixel of each
    pixels = np.column_stack(np.divmod(ends.ravel(), height))
    corners = (pixels[:, None] + np.array([(0, 0), (0, 1), (1, 0), (1, 1)])).reshape(-1, 2)
    return [cv2.convexHull(corners.astype(np.int32)).ravel().tolist()] if len(corners) else []


def _annotation(mark: Fields) -> Fields:
    box = Box(*mark["box"])
    return {
        "category_id": CATEGORIES[mark["kind"]],
        "bbox": [box.x0, box.y0, box.width, box.height],
        "area": mark["pixels"],
        "iscrowd": 0,
        "score": mark["score"],
        "attributes": {name: mark[name] for name in _ATTRIBUTES if name in mark},
    }
