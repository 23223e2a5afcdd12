"""One page's points, kept in step with the file beside its image."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sealseg.color.samples import choose
from sealseg.detect.survey import Survey
from sealseg.errors import InputError, OutputError
from sealseg.io.labels import TOO_LARGE, find_labels, parse_labels, points_path, read_labels
from sealseg.io.labels.points import Points, encode_points, labels_of, parse_points
from sealseg.io.outputs import write_output
from sealseg.io.small import read_small
from sealseg.types import Label, Labels

IMPORTED = 400  # points that stand for a mask or a labelme drawing


@dataclass(eq=False)
class LabelFile:
    """Only a points file is ever written. Labels of any other kind are read as a start, and left alone."""

    image: Path
    number: int
    count: int
    points: Points = field(default_factory=dict)
    past: list[Points] = field(default_factory=list)
    future: list[Points] = field(default_factory=list)
    note: str = ""  # about another program's labels
    locked: bool = False  # the points file's name is taken by something else
    save_error: str = ""
    _foreign: bool = False
    _seen: object = "nothing yet"

    @property
    def path(self) -> Path:
        return points_path(self.image, self.number, self.count)

    def source(self) -> Path | None:
        return find_labels(self.image, self.number, self.count)

    def is_stale(self) -> bool:
        """Tell whether the labels on disk are not the ones that were last read or written."""
        return self._seen != self._stamp()

    def load(self, survey: Survey) -> None:
        unsaved = self.points if self.save_error else {}
        self._seen, source = self._stamp(), self.source()
        self.points, self.past, self.future = {}, [], []
        self.note, self.locked, self._foreign = "", False, False
        if source == self.path:
            try:
                self.points = parse_points(parse_labels(read_small(source, TOO_LARGE)), survey.rgb.shape)
            except InputError:
                self.locked = True
        if source and (self.locked or source != self.path):
            self._import(source, survey)
        self.points |= unsaved

    def labels(self, survey: Survey) -> Labels:
        """Return the labels as `sealseg train` reads them."""
        if self._foreign and (source := self.source()):
            return read_labels(source, survey.rgb)
        return labels_of(self.points, survey.rgb.shape[:2], knows_handwriting=False)

    def change(self, points: Points) -> None:
        if self.locked:
            raise OutputError(self.note)
        if points != self.points:
            self.future = [points]
            self.redo()

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def save(self) -> None:
        """Write the points. A failure is kept in `save_error`, and the points in memory."""
        try:
            write_output(self.path, encode_points(self.points))
        except OutputError as error:
            self.save_error = str(error)
        else:
            self.save_error, self._seen = "", self._stamp()

    def _step(self, source: list[Points], target: list[Points]) -> None:
        if source:
            target.append(self.points)
            self.points, self._foreign = source.pop(), False
            self.save()

    def _import(self, source: Path, survey: Survey) -> None:
        then = (
            "Rename it to label this page here." if self.locked else f"Changes are saved as {self.path.name}."
        )
        try:
            labels = read_labels(source, survey.rgb).mask
        except InputError as error:
            self.note = f"{error} The file stays as it is. {then}"
            return
        rows, columns = np.divmod(choose(survey.rgb, labels, survey.paper.color, IMPORTED), labels.shape[1])
        places = zip(columns.tolist(), rows.tolist(), strict=True)
        self.points = dict(zip(places, map(Label, labels[rows, columns].tolist()), strict=True))
        self.note, self._foreign = f"These points come from {source.name}, which stays as it is. {then}", True

    def _stamp(self) -> object:
        if source := self.source():
            status = source.stat()
            return source, status.st_mtime_ns, status.st_size
        return None
