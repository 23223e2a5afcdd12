"""What a PDF content stream draws, and where."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pikepdf import Matrix, Name, Rectangle, String

Paint = tuple[str, str]  # a color space's name, and a color's numbers in it

_DEVICE = {"g": "/DeviceGray", "rg": "/DeviceRGB", "k": "/DeviceCMYK"}
_FILLS, _STROKES = {"f", "F", "f*", "B", "B*", "b", "b*"}, {"S", "s", "B", "B*", "b", "b*"}
_SHOWS = {"Tj", "TJ", "'", '"'}
_MOVES = {"BT", "ET", "Tm", "Td", "TD", "T*", "'", '"'}
UNIT = Rectangle(0, 0, 1, 1)


@dataclass(frozen=True)
class State:
    """The part of the graphics state that tells where a thing is drawn, and in what color."""

    matrix: Matrix
    fill: Paint = ("/DeviceGray", "0")
    stroke: Paint = ("/DeviceGray", "0")
    font_size: float = 1
    leading: float = 0
    text_mode: int = 0


@dataclass
class Part:
    """One thing that is drawn: an image or a form, a path, or a run of text."""

    kind: Literal["object", "path", "text"]
    state: State
    steps: list[int] = field(default_factory=list)  # the instructions that draw it
    points: list[tuple[float, float]] = field(default_factory=list)  # on the page; an object has none
    paints: set[Paint] = field(default_factory=set)

    @property
    def bounds(self) -> Rectangle:
        across, down = zip(*self.points, strict=True)
        return Rectangle(min(across), min(down), max(across), max(down))


def parts(instructions: Sequence[Any], state: State) -> Iterator[Part]:
    """Yield all that the instructions draw. Hidden text and paths that clip are left out."""
    reader = _Reader(state)
    for step, instruction in enumerate(instructions):
        try:
            yield from reader.read(step, str(instruction.operator), list(instruction.operands))
        except (IndexError, TypeError, ValueError):
            continue  # viewers skip an instruction with the wrong operands too


class _Reader:
    def __init__(self, state: State) -> None:
        self.state, self.saved = state, list[State]()
        self.path, self.clips = Part("path", state), False
        self.text, self.line, self.advance = Part("text", state), Matrix(), 0.0

    def read(self, step: int, operator: str, operands: list[Any]) -> Iterator[Part]:
        if operator in _MOVES:
            if self.text.steps:
                yield self.text
            self.text, self.advance = Part("text", self.state), 0
            self._move(operator, operands)
        if operator in _SHOWS:
            self._show(step, operands[-1])
        elif operator in ("m", "l", "c", "v", "y", "re", "h"):
            self._trace(step, operator, [float(number) for number in operands])
        elif operator in ("W", "W*"):
            self.clips = True
        elif operator in _FILLS | _STROKES | {"n"}:
            self.path.steps.append(step)
            self.path.paints = self._paints(operator in _FILLS, operator in _STROKES)
            if self.path.points and self.path.paints and not self.clips:
                yield self.path
            self.path, self.clips = Part("path", self.state), False
        elif operator == "Do":
            yield Part("object", self.state, [step])
        else:
            self.state = self._changed(operator, operands)

    def _changed(self, operator: str, operands: list[Any]) -> State:
        state, side = self.state, "fill" if operator.islower() else "stroke"
        match operator:
            case "q":
                self.saved.append(state)
            case "Q":
                return self.saved.pop()
            case "cm":
                return replace(state, matrix=Matrix(*map(float, operands)) @ state.matrix)
            case "Tf":
                return replace(state, font_size=float(operands[1]))
            case "TL":
                return replace(state, leading=float(operands[0]))
            case "TD":
                return replace(state, leading=-float(operands[1]))
            case "Tr":
                return replace(state, text_mode=int(operands[0]))
            case "cs" | "CS":
                return _painted(state, side, (str(operands[0]), ""))
            case "g" | "G" | "rg" | "RG" | "k" | "K" | "sc" | "SC" | "scn" | "SCN":
                space = _DEVICE.get(operator.lower()) or getattr(state, side)[0]
                numbers = [f"{float(value):f}" for value in operands if not isinstance(value, Name)]
                return _painted(state, side, (space, " ".join(numbers)))
        return state

    def _trace(self, step: int, operator: str, numbers: list[float]) -> None:
        points = list(zip(numbers[::2], numbers[1::2], strict=True))
        if operator == "re":
            x, y, width, height = numbers
            points = [(x, y), (x + width, y), (x, y + height), (x + width, y + height)]
        self.path.steps.append(step)
        self.path.points += [self.state.matrix.transform(point) for point in points]

    def _move(self, operator: str, operands: list[Any]) -> None:
        if operator in ("BT", "ET", "Tm"):
            self.line = Matrix(*map(float, operands))
        else:
            x, y = map(float, operands) if operator in ("Td", "TD") else (0, -self.state.leading)
            self.line = Matrix(1, 0, 0, 1, x, y) @ self.line

    def _show(self, step: int, shown: Any) -> None:
        """Take a byte to be half as wide as the font is tall, which suits Latin and two-byte Chinese."""
        pieces = [shown] if isinstance(shown, String) else shown
        size, mode = self.state.font_size, self.state.text_mode % 4
        width = size * sum(len(bytes(piece)) / 2 for piece in pieces if isinstance(piece, String))
        if mode != 3:
            place = self.line @ self.state.matrix
            self.text.steps.append(step)
            self.text.points += [place.transform((self.advance + x, size / 3)) for x in (0, 0.8 * width)]
            self.text.paints |= self._paints(mode != 1, mode != 0)
        self.advance += width

    def _paints(self, filled: bool, stroked: bool) -> set[Paint]:
        return {paint for paint, used in ((self.state.fill, filled), (self.state.stroke, stroked)) if used}


def _painted(state: State, side: str, paint: Paint) -> State:
    return replace(state, fill=paint) if side == "fill" else replace(state, stroke=paint)
