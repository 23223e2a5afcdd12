"""One page's points, kept in step with the file beside its image."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from sealseg.color.samples import choose
from sealseg.detect.page_cache import PageCache
from sealseg.errors import InputError, OutputError
from sealseg.io.labels import TOO_LARGE, find_labels, is_by_stem, parse_labels, points_path, read_labels
from sealseg.io.labels.points import Points, class_named, encode_points, labels_of, parse_points
from sealseg.io.outputs import write_output
from sealseg.io.small import read_small
from sealseg.labeler.history import History
from sealseg.types import Label, Labels

MAX_IMPORTED_POINTS = 400  # points that stand for a mask or a labelme drawing


@dataclass(frozen=True)
class Origin:
    """A page's labels as they were found, which is what undoing everything goes back to."""

    points: Points = field(default_factory=dict)
    knows_handwriting: bool = True
    data: bytes | None = None  # of the points file, if there was one
    foreign: Path | None = None  # the other file that the points stand for


@dataclass(eq=False)
class LabelFile:
    """Only a points file is ever written. Labels of any other kind are read as a start, and left alone."""

    image: Path
    name: str  # enough of its path to tell it from the others
    number: int
    count: int
    has_namesake: bool = False  # another open image has its stem, so labels by that name could be either's
    points: Points = field(default_factory=dict)
    histories: defaultdict[str, History] = field(default_factory=lambda: defaultdict(History))  # by tab
    locked: bool = False  # the points file's name is taken by something else
    save_error: str = ""
    _note: str = ""
    _origin: Origin = field(default_factory=Origin)
    _seen: object = "nothing yet"

    @cached_property
    def path(self) -> Path:
        return points_path(self.image, self.number, self.count)

    @property
    def title(self) -> str:
        return f"{self.name}, page {self.number} of {self.count}" if self.count > 1 else self.name

    @property
    def knows_handwriting(self) -> bool:
        """Whether a signature point means a signature, and not just any pen's ink."""
        return self._origin.knows_handwriting or any(Label.HANDWRITING in own for own in self.points.values())

    @property
    def note(self) -> str:
        """What the user should know of this page's label files, if anything."""
        pens = any(Label.SIGNATURE in own for own in self._origin.points.values())
        if pens and self.knows_handwriting and not self._origin.knows_handwriting:
            return (
                "This page's earlier Signature points stood for any pen's ink, and now stand for signatures. "
                "Brush those on other writing with Handwriting."
            )
        return self._note

    def source(self) -> Path | None:
        """Return the file that this page's labels are read from."""
        found = find_labels(self.image, self.number, self.count)
        return None if found and self.has_namesake and is_by_stem(found, self.image) else found

    def is_stale(self) -> bool:
        """Tell whether the labels on disk are not the ones that were last read or written."""
        return self._seen != self._stamp()

    def load(self, cache: PageCache) -> None:
        unsaved = self.points if self.save_error else {}
        self._seen, source = self._stamp(), self.source()
        self._origin, self._note, self.locked = Origin(), "", False
        self.histories.clear()
        if source == self.path:
            try:
                document = parse_labels(data := read_small(source, TOO_LARGE))
                points = parse_points(document, cache.rgb.shape)
                self._origin = Origin(points, Label.HANDWRITING in map(class_named, document), data)
            except InputError:
                self.locked = True
        if source and (self.locked or source != self.path):
            self._import(source, cache)
        elif not source and (shared := find_labels(self.image, self.number, self.count)):
            own = self.image.name + shared.name.removeprefix(self.image.stem)
            self._note = f"{shared.name} could be another image's. If it is this one's, rename it {own}."
        self.points = self._origin.points | unsaved

    def labels(self, cache: PageCache) -> Labels:
        """Return the labels as `sealseg train` reads them."""
        if self._origin.foreign and self.points == self._origin.points:
            return read_labels(self._origin.foreign, cache.rgb)
        return labels_of(self.points, cache.rgb.shape[:2], self.knows_handwriting)

    def change(self, points: Points) -> None:
        if self.locked:
            raise OutputError(self._note)
        if points != self.points:
            self.points = points
            self.save()

    def save(self) -> None:
        """Write the points. A failure is kept in `save_error`, and the points in memory."""
        try:
            if self.points != self._origin.points:
                write_output(self.path, encode_points(self.points, self.knows_handwriting), [self.image])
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
            self._note = f"{error} The file stays as it is. {then}"
            return
        knows = labels.handwriting is not None or any(kind == "signature" for kind, _ in labels.areas)
        self._origin = Origin(_points_of(labels, cache), knows, foreign=source)
        self._note = f"These points come from {source.name}, which stays as it is. {then}"

    def _stamp(self) -> object:
        if source := self.source():
            status = source.stat()
            return source, status.st_mtime_ns, status.st_size
        return None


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
