"""The marks and their masks in COCO's format, for annotation tools and for `sealseg train`."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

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
        page: Fields = {"file_name": unicode_of(relative(report.file, folder))}
        page |= {"page": report.page} if report.count > 1 else {}
        if report.error or not report.size:
            arrays["errors"].add(page | {"error": unicode_of(str(report.error))})
            return
        width, height = report.size
        page |= {"width": width, "height": height, "turned": report.turned}
        image = arrays["images"].add(page | ({"required": report.required} if report.required else {}))
        for mark, runs in zip(report.marks or (), report.masks, strict=True):
            mask = {"size": [height, width], "counts": runs}
            arrays["annotations"].add({"image_id": image} | _annotation(mark) | {"segmentation": mask})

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
