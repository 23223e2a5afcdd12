"""Undo and redo for one browser tab, on points that other tabs change too."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sealseg.io.labels.points import Points


class Edit(NamedTuple):
    removed: Points
    added: Points

    @classmethod
    def between(cls, old: Points, new: Points) -> "Edit":
        return cls(_without(old, new), _without(new, old))

    def applied(self, points: Points) -> Points:
        """Return the points after this edit. One that has been labeled otherwise since stays so."""
        kept = _without(points, self.removed)
        return kept | {place: label for place, label in self.added.items() if place not in kept}


@dataclass
class History:
    past: list[Edit] = field(default_factory=list)
    future: list[Edit] = field(default_factory=list)

    def record(self, old: Points, new: Points) -> None:
        self.past.append(Edit.between(new, old))
        self.future.clear()

    def undone(self, points: Points) -> Points:
        return _step(points, self.past, self.future)

    def redone(self, points: Points) -> Points:
        return _step(points, self.future, self.past)


def _step(points: Points, source: list[Edit], target: list[Edit]) -> Points:
    if not source:
        return points
    after = source.pop().applied(points)
    target.append(Edit.between(after, points))
    return after


def _without(points: Points, others: Points) -> Points:
    return {place: label for place, label in points.items() if others.get(place) != label}
