"""Undo and redo for one browser tab, on labels that other tabs change too."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sealseg.types import Label, MarkBox

Entries = dict[tuple[int, int] | MarkBox, Label]  # the points of a page by x and y, and its boxes


class Edit(NamedTuple):
    removed: Entries
    added: Entries

    @classmethod
    def between(cls, old: Entries, new: Entries) -> Edit:
        return cls(_without(old, new), _without(new, old))

    def applied(self, entries: Entries) -> Entries:
        """Return the entries after this edit. One that has been labeled otherwise since stays so."""
        kept = _without(entries, self.removed)
        return kept | {place: label for place, label in self.added.items() if place not in kept}


@dataclass
class History:
    past: list[Edit] = field(default_factory=list)
    future: list[Edit] = field(default_factory=list)

    def record(self, old: Entries, new: Entries) -> None:
        self.past.append(Edit.between(new, old))
        self.future.clear()

    def undone(self, entries: Entries) -> Entries:
        return _step(entries, self.past, self.future)

    def redone(self, entries: Entries) -> Entries:
        return _step(entries, self.future, self.past)


def _step(entries: Entries, source: list[Edit], target: list[Edit]) -> Entries:
    if not source:
        return entries
    after = source.pop().applied(entries)
    target.append(Edit.between(after, entries))
    return after


def _without(entries: Entries, others: Entries) -> Entries:
    return {place: label for place, label in entries.items() if others.get(place) != label}
