"""The one check that every command makes before it writes: no output replaces a file of the user's own."""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from sealseg.errors import OutputError
from sealseg.io.outputs import is_stream, refuse_to_replace

# Text outputs, whose names do not tell them from other files. Each replaces only one of its kind.
TextOutput = Literal["model", "html", "table", "coco"]

_BEGINNINGS: dict[TextOutput, bytes] = {
    "model": rb'\W*format"\s*:\s*\d+\s*,\s*"features"',
    "html": rb"(?s)\s*<!doctype html>.{,500}<title>sealseg ",
    "table": rb'\W*"file","page","status",',
}
_LABEL_NAME = re.compile(r"\.(labels\.json|(labels|seal|signature)\.png)$", re.IGNORECASE)
# Labels that can have any name: points, labelme's or COCO's JSON, and the CSV of `sealseg sample`.
_LABEL_TEXT = re.compile(
    rb'^\W*(seal|signature|background)"\s*:\s*\[|"(shapes|images|annotations|imageData)"\s*:'
    rb"|^\W*file\W+page\W+x\W+y\W",
    re.IGNORECASE,
)
_HEAD_BYTES = 65_536  # one of these keys comes early, even in a large file


def protect(output: str | Path, inputs: Iterable[str | Path] = (), kind: TextOutput | None = None) -> None:
    """Raise if an output would replace one of the inputs, any label file, or text of another `kind`."""
    refuse_to_replace(output, inputs)
    if is_stream(output):
        return
    with suppress(OSError):  # what does not exist cannot be lost
        paths = Path(output), Path(os.path.realpath(output, strict=True))
        if kind == "coco" and _is_unedited(paths[1]):
            return
        head = _head(paths[1])
        if any(_LABEL_NAME.search(path.name) for path in paths) or (
            paths[1].suffix.lower() in (".json", ".csv") and _LABEL_TEXT.search(head)
        ):
            raise OutputError(f"{output}: the output would replace a label file. Choose another name.")
        if kind and head.strip() and not (kind in _BEGINNINGS and re.match(_BEGINNINGS[kind], head)):
            earlier = "model" if kind == "model" else "report"
            raise OutputError(
                f"{output}: the output would replace a file that is no {earlier} of sealseg's. "
                "Choose another name, or delete that file."
            )


def coco_ending(file: BinaryIO, length: int) -> bytes:
    """Return the last key of a COCO report, with a checksum of the file's first bytes.

    While that holds, the file is a result. Once someone has corrected it, it is labels.
    """
    file.seek(0)
    checksum = 0
    while block := file.read(min(length - file.tell(), 2**20)):
        checksum = zlib.crc32(block, checksum)
    return b',\n"checksum": "%08x"}\n' % checksum


def _is_unedited(coco: Path) -> bool:
    with coco.open("rb") as file:
        length = max(coco.stat().st_size - len(coco_ending(file, 0)), 0)
        return coco_ending(file, length) == file.read()


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).replace(b"\0", b"")  # UTF-16 is ASCII with zeros between
