"""What came of each page, and its line of JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sealseg.types import Mark

MarkFields = dict[str, Any]


@dataclass
class PageReport:
    """Plain values only: it travels from the workers, and is kept for `--resume`."""

    file: str
    page: int
    count: int = 1  # of pages in the file
    size: tuple[int, int] | None = None
    marks: list[MarkFields] | None = None  # None if they were not looked for
    error: str | None = None
    traceback: str | None = None  # if the error is sealseg's own fault
    warnings: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    thumbnails: list[str] = field(default_factory=list)  # as data URLs: of each mark, or else of the page

    @property
    def title(self) -> str:
        return self.file if self.count == 1 else f"{self.file}, page {self.page}"

    def json_line(self, model: str | None) -> bytes:
        fields: dict[str, Any] = {"file": self.file, "page": self.page, "size": self.size}
        if model:
            fields["model"] = model
        if self.error:
            fields["error"] = self.error
        elif self.marks is not None:
            fields["marks"] = self.marks
        return encode_text(json.dumps(fields, ensure_ascii=False) + "\n")


def fields_of(mark: Mark) -> MarkFields:
    fields = {
        "kind": mark.kind,
        "box": [int(edge) for edge in mark.box],
        "score": round(float(mark.score), 3),
        "pixels": mark.pixels,
        "color": [int(channel) for channel in mark.color],
    }
    return fields | {"shape": mark.shape} if mark.kind == "seal" else fields


def noun_of(mark: MarkFields) -> str:
    """Return `seal`, `line` or `signature`: a stamped line of text is content, and no seal."""
    return "line" if mark.get("shape") == "line" else str(mark["kind"])


def count_words(counts: Mapping[str, int]) -> str:
    """Return words such as `2 seals, 1 signature`."""
    return ", ".join(f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())


def encode_text(text: str) -> bytes:
    """Return UTF-8 in any locale. Bytes of a file name that are no text come out as JSON's own escapes."""
    undecoded = text.encode(errors="surrogateescape")  # an ASCII locale leaves even UTF-8 names undecoded
    return undecoded.decode(errors="surrogateescape").encode(errors="backslashreplace")
