"""Changes to one PDF page as plain data, so that one process can work them out and another apply them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from sealseg.pdf.content import Content
from sealseg.pdf.edit.pictures import Picture
from sealseg.pdf.resources import entries

Address = tuple[int, ...]  # of a span: its number in each form on the way to it
Changes = Mapping[Address, Picture | None]  # a new picture for an image, or None to take a span out


@dataclass
class Drawing:
    """New content for a page or a form."""

    content: bytes = b""
    # Each new object by its name, with the `Step.origin` of the one that it was made from, if any.
    added: dict[str, tuple[str, Picture | Drawing]] = field(default_factory=dict)
    blank: bool = False  # nothing is left to draw

    def pictures(self) -> Iterator[Picture]:
        for _, new in self.added.values():
            yield from new.pictures() if isinstance(new, Drawing) else filter(None, (new, new.mask))

    def add(self, content: Content, new: Picture | Drawing, origin: str = "") -> str:
        """Return the name under which an object was added."""
        taken = entries(content.resources, "/XObject").keys() | self.added.keys()
        name = next(name for number in count() if (name := f"/Sealseg{number}") not in taken)
        self.added[name] = origin, new
        return name


@dataclass
class PageEdit:
    drawing: Drawing | None = None
    annotations: dict[int, Drawing] = field(default_factory=dict)  # new appearances, by index
    repainted: bool = False  # the drawing shows a new picture in RGB
    hidden: list[int] = field(default_factory=list)  # annotations that the new drawing already shows
    size: tuple[float, float] | None = None  # in points, for a page that is new
    alphabet: str = ""  # of its invisible text, if it is new and has some
    removes_marks: bool = False
    # Digests of the pictures that it takes out. Those that are a mark and nothing else go from every page.
    removed: dict[tuple[bytes, ...], bool] = field(default_factory=dict)

    def pictures(self) -> Iterator[Picture]:
        for drawing in filter(None, (self.drawing, *self.annotations.values())):
            yield from drawing.pictures()


def revised(content: Content, changes: Changes) -> Drawing:
    """Return the content with these changes. A form on the way is copied, since others may draw it too."""
    drawing, names = Drawing(), dict[int, str | None]()
    for number, inner in by_first(changes).items():
        span = content.spans[number]
        new = revised(span.form, inner) if span.form else inner[()]
        if new is None or (isinstance(new, Drawing) and new.blank):
            names[number] = None
        else:
            names[number] = drawing.add(content, new, content.steps[span.steps[0]].origin)
    drawing.content, drawing.blank = content.rewritten(names), not drawing.added and _is_blank(content, names)
    return drawing


def by_first(changes: Changes) -> dict[int, dict[Address, Picture | None]]:
    """Return the changes grouped by the first number of their addresses, each under the rest of its own."""
    groups: dict[int, dict[Address, Picture | None]] = {}
    for (first, *rest), change in changes.items():
        groups.setdefault(first, {})[tuple(rest)] = change
    return groups


def _is_blank(content: Content, gone: Mapping[int, object]) -> bool:
    parsed = all(step.operator for step in content.steps)
    left = (span for number, span in enumerate(content.spans) if number not in gone)
    return parsed and all(span.form and _is_blank(span.form, {}) for span in left)
