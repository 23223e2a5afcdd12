"""One page's points and boxes, kept in step with the file beside its image."""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sealseg.color.samples import choose
from sealseg.detect.page_cache import PageCache
from sealseg.errors import InputError, OutputError
from sealseg.io.labels import TOO_LARGE, find_labels, is_by_stem, parse_labels, points_path, read_labels
from sealseg.io.labels.points import (
    Points,
    encode_points,
    labels_of,
    names_handwriting,
    parse_points,
    read_points,
)
from sealseg.io.outputs import write_output
from sealseg.io.small import read_small
from sealseg.labeler.boxes import as_entries, boxes_of
from sealseg.labeler.history import Entries, History
from sealseg.types import Label, Labels, MarkBox

NOTHING_YET = "nothing yet"
MAX_IMPORTED_POINTS = 400  # points that stand for a mask or a labelme drawing


@dataclass(frozen=True)
class Origin:
    """A page's labels as they were found, which is what undoing everything goes back to."""

    entries: Entries = field(default_factory=dict)
    knows_handwriting: bool = True
    data: bytes | None = None  # of the points file, if there was one
    source: Path | None = None  # that they stand for, unless it has just these points and boxes


@dataclass(eq=False)
class LabelFile:
    """Only a points file is ever written. Labels of any other kind are read as a start, and left alone."""

    image: Path
    name: str  # enough of its path to tell it from the others
    number: int
    count: int
    has_namesake: bool = False  # another open image has its stem, so labels by that name could be either's
    entries: Entries = field(default_factory=dict)
    histories: defaultdict[str, History] = field(default_factory=lambda: defaultdict(History))  # by tab
    locked: bool = False  # the points file's name is taken by something else
    save_error: str = ""
    note: str = ""  # what the user should know of this page's label files, if anything
    _origin: Origin = field(default_factory=Origin)
    _seen: object = NOTHING_YET
    _version: Hashable = None

    @cached_property
    def path(self) -> Path:
        return points_path(self.image, self.number, self.count)

    @property
    def points(self) -> Points:
        return {place: label for place, label in self.entries.items() if not isinstance(place, MarkBox)}

    @property
    def boxes(self) -> list[MarkBox]:
        return [place for place in self.entries if isinstance(place, MarkBox)]

    @property
    def title(self) -> str:
        return f"{self.name}, page {self.number} of {self.count}" if self.count > 1 else self.name

    @property
    def knows_handwriting(self) -> bool:
        """Whether a signature point means a signature, and not just any pen's ink."""
        return self._origin.knows_handwriting or any(Label.HANDWRITING in own for own in self.points.values())

    def version(self) -> Hashable:
        """Return what changes when the image is replaced."""
        with suppress(OSError):  # while it is out of reach, the page in memory serves
            status = self.image.stat()
            self._version = status.st_mtime_ns, status.st_size
        return self._version

    def source(self) -> Path | None:
        """Return the file that this page's labels are read from."""
        found = find_labels(self.image, self.number, self.count)
        return None if found and self.has_namesake and is_by_stem(found, self.image) else found

    @property
    def is_loaded(self) -> bool:
        return self._seen != NOTHING_YET

    def is_stale(self) -> bool:
        """Tell whether the labels on disk are not the ones that were last read or written."""
        return self._seen != self._stamp()

    def load(self, cache: PageCache) -> None:
        unsaved = self.entries if self.save_error else {}
        self._seen, source = self._stamp(), self.source()
        self._origin, self.note, self.locked = Origin(), "", False
        self.histories.clear()
        if source == self.path:
            try:
                document = parse_labels(data := read_small(source, TOO_LARGE))
                points, labels = (
                    parse_points(document, cache.rgb.shape),
                    read_points(document, cache.rgb.shape[:2]),
                )
                stands_for = source if labels.boxes is None else None
                self._origin = Origin(
                    _entries(points, labels, cache), names_handwriting(document), data, stands_for
                )
            except InputError:
                self.locked = True
        if source and (self.locked or source != self.path):
            self._import(source, cache)
        elif not source and (shared := find_labels(self.image, self.number, self.count)):
            own = self.image.name + shared.name.removeprefix(self.image.stem)
            self.note = f"{shared.name} could be another image's. If it is this one's, rename it {own}."
        self.entries = self._origin.entries | unsaved

    def labels(self, cache: PageCache) -> Labels:
        """Return the labels as `sealseg train` reads them."""
        if self._origin.source and self.entries == self._origin.entries:
            return read_labels(self._origin.source, cache.rgb)
        return replace(labels_of(self.points, cache.rgb.shape[:2], self.knows_handwriting), boxes=self.boxes)

    def change(self, entries: Entries) -> None:
        if self.locked:
            raise OutputError(self.note)
        if entries != self.entries:
            self.entries = entries
            self.save()

    def save(self) -> None:
        """Write the labels. A failure is kept in `save_error`, and the labels in memory."""
        try:
            if self.entries != self._origin.entries:
                write_output(
                    self.path, encode_points(self.points, self.knows_handwriting, self.boxes), [self.image]
                )
            elif self._origin.data is not None:
                write_output(self.path, self._origin.data)
            else:
                self.path.unlink(missing_ok=True)  # or it would go on hiding a mask
        except (OutputError, OSError) as error:
            self.save_error = str(error)
        else:
            self.save_error, self._seen = "", self._stamp()

    def _import(self, source: Path, cache: PageCache) -> None:
        then = (
            "Rename it to label this page here." if self.locked else f"Changes are saved as {self.path.name}."
        )
        try:
            labels = read_labels(source, cache.rgb)
        except InputError as error:
            self.note = f"{error} The file stays as it is. {then}"
            return
        knows = labels.handwriting is not None or any(kind == "signature" for kind, _ in labels.areas)
        self._origin = Origin(_entries(_points_of(labels, cache), labels, cache), knows, source=source)
        self.note = f"These labels come from {source.name}, which stays as it is. {then}"

    def _stamp(self) -> object:
        if source := self.source():
            status = source.stat()
            return self.version(), source, status.st_mtime_ns, status.st_size
        return self.version()


def _entries(points: Points, labels: Labels, cache: PageCache) -> Entries:
    boxes = list(boxes_of(labels, cache) if labels.boxes is None else labels.boxes)
    return Entries(points.items()) | as_entries(boxes)


def _points_of(labels: Labels, cache: PageCache) -> Points:
    """Return some of the labeled pixels, to stand for them all."""
    written = np.zeros(labels.mask.shape, bool) if labels.handwriting is None else labels.handwriting.copy()
    for kind, box in labels.areas:
        if kind in ("signature", "handwriting"):
            written[(box & box.whole(written)).slices] = kind == "handwriting"
    y, x = np.divmod(choose(cache.rgb, labels.mask, cache.paper.color, MAX_IMPORTED_POINTS), written.shape[1])
    classes = labels.mask[y, x]
    classes[written[y, x] & (classes == Label.SIGNATURE)] = Label.HANDWRITING
    return dict(zip(zip(x.tolist(), y.tolist(), strict=True), map(Label, classes.tolist()), strict=True))
