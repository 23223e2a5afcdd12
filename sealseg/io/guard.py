"""The one check that every command makes before it writes: no output replaces an input or labels."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sealseg.errors import OutputError
from sealseg.io.outputs import is_stream, refuse_to_replace

# How the COCO files of `--report` begin. They are results until an annotation tool has saved them.
OWN_COCO = b'{"info": {"description": "Marks found by sealseg"'

_LABEL_NAME = re.compile(r"\.(labels\.json|(labels|seal|signature)\.png)$", re.IGNORECASE)
# Labels that can have any name: points, labelme's or COCO's JSON, and the CSV of `sealseg sample`.
_LABEL_TEXT = re.compile(
    rb'^\W*(seal|signature|background)"\s*:\s*\[|"(shapes|images|annotations|imageData)"\s*:'
    rb"|^\W*file\W+page\W+x\W+y\W",
    re.IGNORECASE,
)
_HEAD_BYTES = 65_536  # one of these keys comes early, even in a large file


def protect_labels(output: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Raise if an output would replace one of the inputs, or any label file."""
    refuse_to_replace(output, inputs)
    with suppress(OSError):  # what does not exist cannot be lost
        paths = Path(output), Path(os.path.realpath(output, strict=True))
        if not is_stream(output) and any(map(_is_labels, paths)):
            raise OutputError(f"{output}: the output would replace a label file. Choose another name.")


def _is_labels(path: Path) -> bool:
    if _LABEL_NAME.search(path.name):
        return True
    if path.suffix.lower() not in (".json", ".csv"):
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"")  # UTF-16 is ASCII with zeros between
    return not head.startswith(OWN_COCO) and bool(_LABEL_TEXT.search(head))
