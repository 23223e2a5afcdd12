"""A content stream as a list of the things that it draws, any of which can be taken out."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pikepdf
from pikepdf import Name, Stream

from sealseg.pdf.resources import content_of, name_of, xobject

MAX_WORDS = 1_000_000  # that are parsed on one page; each costs about 300 bytes
MAX_DEPTH = 12  # forms within forms; a damaged file may nest them without end

_TRACES = {"m", "l", "c", "v", "y", "re", "h", "W", "W*"}
_PAINTS = {"f", "F", "f*", "B", "B*", "b", "b*", "S", "s"}
_SHOWS = {"Tj", "TJ", "'", '"'}
_MOVES = {"BT", "ET", "Tm", "Td", "TD", "T*", "'", '"'}
_INLINE, _UNPARSED = "INLINE IMAGE", ""
_DRAWS = _PAINTS | _SHOWS | {"Do", "sh", _INLINE, _UNPARSED}
_COLORS = {"g", "rg", "k", "cs", "sc", "scn"}  # for filling; capitals are for stroking
_CLIP = re.compile(rb"^W\*?$", re.MULTILINE)


class Step(NamedTuple):
    """One instruction, or one whole path."""

    operator: str
    source: bytes
    origin: str = ""  # of an image or a form: its name, or an inline image's dictionary
    data: bytes = b""  # of an inline image


@dataclass
class Span:
    """The steps that draw one thing. Text is taken in runs, since its letters are placed by one another."""

    kind: Literal["image", "form", "path", "text"]
    steps: list[int]
    blocks: tuple[int, ...]  # the steps that opened the q and marked-content blocks around it
    form: Content | None = None


@dataclass
class Content:
    """What a page or a form draws."""

    holder: Any
    resources: Any
    steps: list[Step]
    spans: list[Span] = field(default_factory=list)

    def tagged(self, tag: str) -> bytes:
        """Return the content with each span marked by `tag` and its number. What is unparsed is not drawn."""
        sources = [
            re.sub(rb"(?<=\s)(?:[fBb]\*?|[FSs])(?=\s)", b"n", step.source)
            if not step.operator
            else step.source
            for step in self.steps
        ]
        for number, span in enumerate(self.spans):
            for step in span.steps:
                source = b"/%s%d Do" % (tag.encode(), number) if span.form else sources[step]
                sources[step] = b"/%s%d BMC %s EMC" % (tag.encode(), number, source)
        return b"\n".join(sources)

    def rewritten(self, changes: Mapping[int, str | None]) -> bytes:
        """Return the content with some spans left out, or drawing the XObject of another name."""
        steps = self.steps.copy()
        for number, name in changes.items():
            for step in self.spans[number].steps:
                steps[step] = Step("Do", f"{name} Do".encode()) if name else _muted(steps[step])
        return b"\n".join(reversed([step.source for step in _in_effect(steps)]))


class Parser:
    """Parses one page and its forms, each once."""

    def __init__(self) -> None:
        self._forms: dict[tuple[int, int], Content] = {}
        self._words = 0

    def parse(self, holder: Any, inherited: Any, depth: int = 0) -> Content:
        """Return the content of a page's dictionary or of a form. `inherited` stands in for its resources."""
        if holder.objgen in self._forms:
            return self._forms[holder.objgen]
        data = content_of(holder)
        words = sum(map(data.count, (b" ", b"\n", b"\r")))
        if fits := self._words + words <= MAX_WORDS:
            self._words += words
        content = Content(
            holder, holder.get("/Resources", inherited), list(_steps(holder) if fits else _calls(data))
        )
        for span in _spans(content.steps):
            step = content.steps[span.steps[0]]
            if step.operator == "Do":
                thing = xobject(content.resources, step.origin)
                if not isinstance(thing, Stream) or depth == MAX_DEPTH:
                    continue
                if thing.get("/Subtype") != Name.Image:
                    span.kind, span.form = "form", self.parse(thing, content.resources, depth + 1)
            content.spans.append(span)
        self._forms[holder.objgen] = content
        return content


def _steps(holder: Any) -> Iterator[Step]:
    """Yield the instructions with as many Q as q, which is how viewers read them."""
    path, depth = list[bytes](), 0
    for instruction in pikepdf.parse_content_stream(holder):
        operator, source = str(instruction.operator), pikepdf.unparse_content_stream([instruction])
        if operator in _TRACES:
            path.append(source)
        elif operator in _PAINTS or operator == "n":
            yield Step(operator, b"\n".join([*path, source]))
            path = []
        elif isinstance(instruction, pikepdf.ContentStreamInlineImage):
            image = instruction.iimage
            yield Step(_INLINE, source, image.obj.unparse().decode("latin-1"), image.read_raw_bytes())
        elif operator != "Q" or depth:
            depth += (operator == "q") - (operator == "Q")
            yield Step(operator, source, name_of(source.split()[0]) if operator == "Do" else "")
    yield from [Step("Q", b"Q")] * depth


def _calls(data: bytes) -> Iterator[Step]:
    """Yield only the calls of images and forms, and what lies between them unparsed."""
    for number, piece in enumerate(re.split(rb"(/[^\s/()<>\[\]]+)\s+Do\b", data)):
        yield Step("Do", piece + b" Do", name_of(piece)) if number % 2 else Step(_UNPARSED, piece)
    opened, closed = (sum(1 for _ in re.finditer(rb"%s(?<!\S.)(?!\S)" % word, data)) for word in (b"q", b"Q"))
    yield Step(_UNPARSED, b" Q" * (opened - closed))


def _spans(steps: list[Step]) -> Iterator[Span]:
    saved, marked, run = list[int](), list[int](), None
    for number, (operator, *_) in enumerate(steps):
        if operator in _MOVES:
            run = None
        if operator in ("q", "BMC", "BDC"):
            (saved if operator == "q" else marked).append(number)
        elif operator in ("Q", "EMC"):
            del (saved if operator == "Q" else marked)[-1:]
        elif run and operator in _SHOWS:
            run.steps.append(number)
        elif operator in _DRAWS and operator != _UNPARSED:
            span = Span("image", [number], tuple(sorted(saved + marked)))
            if operator in _SHOWS:
                span.kind, run = "text", span
            elif operator not in ("Do", _INLINE):
                span.kind = "path"
            yield span


def _muted(step: Step) -> Step:
    """Return what a step does besides drawing, on which later steps depend."""
    if step.operator in _PAINTS and _CLIP.search(step.source):
        return Step("n", step.source.removesuffix(step.operator.encode()) + b"n")
    if step.operator == '"':
        return Step("T*", b"%s Tw %s Tc T*" % tuple(step.source.split()[:2]))
    return Step("T*", b"T*" if step.operator == "'" else b"")


def _in_effect(steps: list[Step]) -> Iterator[Step]:
    """Yield the steps from last to first, without the settings that nothing is drawn with.

    A clipping path, a soft mask or a pattern can hold the shape of what was taken out.
    """
    needed, outside = set[str](), list[set[str]]()
    for step in reversed(steps):
        side = "fill" if step.operator.islower() else "stroke"
        if step.operator == "Q":
            outside.append(needed)
            needed = set()
        elif step.operator == "q":
            needed |= outside.pop()
        elif step.operator in _DRAWS:
            needed = {"fill", "stroke", "state"}
        elif step.operator in ("n", "gs", "Tf") and not needed:
            continue
        elif step.operator.lower() in _COLORS:
            if side not in needed and step.operator.lower() == "scn":
                continue
            needed.discard(side)
        if step.source:
            yield step
