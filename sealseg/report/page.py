"""What came of each page, and its line of JSON."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from sealseg.report.concerns import CONCERNS, concern_of, stays
from sealseg.types import Mark, Segmentation

Fields = dict[str, Any]

# What messages count, in their order: one of it, and several.
_WORDS = {
    "page": ("page", "pages"),
    "seal": ("seal", "seals"),
    "signature": ("signature", "signatures"),
    "handwriting": ("piece of handwriting", "pieces of handwriting"),
    "line": ("stamped line", "stamped lines"),
    "unmet": ("page that fails --require", "pages that fail --require"),
    "error": ("error", "errors"),
}


def to_json(found: Segmentation) -> Fields:
    """Return a page's `size`, `turned` and `marks` as `--json` prints them, ready for `json.dumps`."""
    height, width = found.mask.shape
    return {"size": [width, height], "turned": int(found.turned), "marks": list(map(_fields, found.marks))}


def _fields(mark: Mark) -> Fields:
    fields: Fields = {
        "kind": mark.kind,
        "box": [int(edge) for edge in mark.box],
        "score": _rounded(mark.score),
        "pixels": mark.pixels,
        "color": [int(channel) for channel in mark.color],
    }
    if mark.kind == "seal":
        fields["shape"] = mark.shape
    if mark.text is not None:
        fields["text"] = [{"line": line, "score": _rounded(score)} for line, score in mark.text]
    if mark.match:
        said = {name: value for name, value in mark.match._asdict().items() if value is not None}
        fields["match"] = said | {"score": _rounded(mark.match.score)}
    return fields


def _rounded(score: float) -> float:
    return round(float(score), 3)


@dataclass
class PageReport:
    """What came of one page. It holds plain values only, since workers send it and `--resume` keeps it."""

    file: str
    page: int
    count: int = 1  # of pages in the file
    size: tuple[int, int] | None = None
    turned: int | None = None
    marks: list[Fields] | None = None  # None if they were not looked for
    subjects: list[int] = field(default_factory=list)  # the marks to show and svm: a form has dozens more
    required: dict[str, bool] = field(default_factory=dict)
    untouched: bool = False  # marks were to be removed or covered, and none was
    boxes: list[list[int]] | None = None  # that were blacked out
    error: str | None = None
    traceback: str | None = None  # if the error is sealseg's own fault
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what was done on purpose, but may surprise
    written: list[str] = field(default_factory=list)
    previews: Fields = field(default_factory=dict, repr=False)  # for the web page: see `previews.py`
    masks: list[list[int]] = field(default_factory=list, repr=False)  # for COCO: each mark's run lengths
    carried: list[Fields] = field(default_factory=list, repr=False)  # for a job's step after the last page

    def take(self, found: Segmentation, nouns: Collection[str]) -> list[Fields]:
        """Return the fields of the marks, which this report now holds. The command is about `nouns`."""
        fields = to_json(found)
        self.size, self.turned, self.marks = fields["size"], fields["turned"], list(fields["marks"])
        self.subjects = [place for place, mark in enumerate(self.marks) if noun_of(mark) in nouns]
        return self.marks

    @property
    def title(self) -> str:
        return self.file if self.count == 1 else f"{self.file}, page {self.page}"

    @property
    def status(self) -> list[str]:
        """Why the page needs a person, the gravest reason first. It is empty if all is well."""
        marks = [(self.marks or [])[place] for place in self.subjects]
        found = {*map(concern_of, marks), *self.counts, "untouched" if self.untouched else None}
        # `warning` stands for those warnings that no other concern explains.
        if len(self.warnings) > sum([*(not met for met in self.required.values()), *map(stays, marks)]):
            found.add("warning")
        return [concern for concern in CONCERNS if concern in found]

    def name_of(self, place: int) -> str:
        """Return what messages call a mark: by its number in the review page's pictures, and by its box."""
        mark = (self.marks or [])[place]
        noun = "stamped line" if noun_of(mark) == "line" else mark["kind"]
        number = f"{noun} {self.subjects.index(place) + 1}" if place in self.subjects else f"the {noun}"
        return f"{number} (at {','.join(map(str, mark['box']))})"

    @property
    def counts(self) -> Counter[str]:
        """Return what this page adds to the totals that `count_words` puts in words."""
        faults = Counter(error=bool(self.error), unmet=not all(self.required.values()))
        return Counter(["page", *map(noun_of, self.marks or ())]) + faults

    def row(self, *cells: str) -> bytes:
        """Return a line of the page's title and some cells, separated by tabs."""
        return encode_text("\t".join(re.sub(r"[\t\r\n]", " ", cell) for cell in (self.title, *cells)) + "\n")

    def json_line(self, model: str | None) -> bytes:
        fields: Fields = {"file": self.file, "page": self.page, "size": self.size}
        optional = {
            "model": model,
            "turned": self.turned,
            "required": self.required or None,
            "marks": self.marks,
            "redacted": self.boxes,
            "warnings": self.warnings or None,
            "error": self.error,
        }
        fields |= {name: value for name, value in optional.items() if value is not None}
        return encode_text(json.dumps(fields, ensure_ascii=False) + "\n")


def noun_of(mark: Fields) -> str:
    """Return the mark's kind, or `line`: a stamped line of text is content, and no seal."""
    return "line" if mark.get("shape") == "line" else str(mark["kind"])


def count_words(counts: Mapping[str, int]) -> str:
    """Return words such as `2 seals, 1 signature`."""
    return ", ".join(
        f"{count:,} {words[count > 1]}" for noun, words in _WORDS.items() if (count := counts.get(noun))
    )


def encode_text(text: str) -> bytes:
    """Return UTF-8 in any locale. Bytes of a file name that are no text come out as JSON's own escapes."""
    return unicode_of(text).encode(errors="backslashreplace")


def unicode_of(text: str) -> str:
    """Return text with its file names decoded: an ASCII locale leaves even UTF-8 names as bytes."""
    return text.encode(errors="surrogateescape").decode(errors="surrogateescape")
