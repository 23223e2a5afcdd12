"""What drawing, moving, naming or dismissing a box does to a page's labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sealseg.detect.page_cache import PageCache
from sealseg.detect.proposals import MIN_MATCHING_IOU
from sealseg.errors import InputError
from sealseg.imaging.filters import rotate
from sealseg.io.labels.points import class_named, mark_box
from sealseg.io.models import load_detector
from sealseg.labeler.history import Entries
from sealseg.learn.marks import learn_marks, stretched_labels
from sealseg.types import KINDS, Box, Label, Labels, MarkBox


@dataclass(frozen=True)
class BoxEdit:
    """A mark as the screen showed it, and as it is to be. `new` is None if it is nothing."""

    old: MarkBox | None
    new: MarkBox | None
    resets: bool = False  # whether the model is to decide again

    @classmethod
    def from_json(cls, data: Any, cache: PageCache) -> BoxEdit:
        if not isinstance(data, dict) or not (data.get("old") or data.get("new")):
            raise InputError("A change needs an old box or a new one.")
        old, new = (data.get(key) and mark_box(data[key], cache.rgb.shape) for key in ("old", "new"))
        return cls(old, new, bool(data.get("resets")))

    def applied(self, entries: Entries, cache: PageCache) -> Entries:
        old, new = self.old, self.new
        kept = {
            place: label
            for place, label in entries.items()
            if place != old and not (new and isinstance(place, MarkBox) and are_one(place, new))
        }
        if old and not self.resets and not (new and are_one(old, new)):
            # A box that only the user drew needs no denial, which could hit a true mark under it.
            found = (MarkBox(mark.kind, mark.box) for mark in load_detector().detect(cache)[1])
            if old not in entries or not old.present or any(are_one(old, each) for each in found):
                kept |= as_entries([old._replace(present=False)])
            if not new or KINDS[new.kind] != KINDS[old.kind]:
                kept = {place: label for place, label in kept.items() if not _is_on(place, label, old)}
        return kept | as_entries([new] if new else [])


def are_one(one: MarkBox, other: MarkBox) -> bool:
    return KINDS[one.kind] == KINDS[other.kind] and one.box.iou(other.box) >= MIN_MATCHING_IOU


def as_entries(boxes: Sequence[MarkBox]) -> Entries:
    return {box: class_named(box.kind) for box in boxes}


def boxes_of(labels: Labels, cache: PageCache) -> Iterator[MarkBox]:
    """Yield boxes that say of a page's marks what labels without a list of boxes say by their pixels."""
    builtin, square = load_detector(), cache.square
    exemplars = learn_marks(builtin, square, stretched_labels(labels, *cache.stretch))
    turned, marks = replace(builtin, exemplars=exemplars).detect(cache)
    upright = rotate(square.rgb, -turned)
    for exemplar in (each for each in exemplars if each.pinned):
        present, box = any(exemplar.answers.values()), exemplar.box_on(Box.whole(upright))
        edges = zip(box.turned(turned, upright.shape[1::-1]), cache.stretch * 2, strict=True)
        place = Box(*(edge // stretch for edge, stretch in edges))
        for mark in marks if present else builtin.detect(cache)[1]:
            if KINDS[mark.kind] == exemplar.ink and mark.box.iou(place) >= MIN_MATCHING_IOU:
                yield MarkBox(mark.kind, mark.box, present)


def _is_on(place: tuple[int, int] | MarkBox, label: Label, mark: MarkBox) -> bool:
    """Return whether an entry is a point that would bring a dismissed mark back."""
    if isinstance(place, MarkBox):
        return False
    (x, y), (x0, y0, x1, y1) = place, mark.box
    return label.ink == KINDS[mark.kind] and x0 <= x < x1 and y0 <= y < y1
