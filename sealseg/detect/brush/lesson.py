"""What the labeled pixels of one page teach: on that page, and on pages with like ink."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from sealseg.detect.brush import spreading
from sealseg.detect.brush.canvas import FEATURES, Canvas, apart, depth_of
from sealseg.detect.brush.joining import MAX_GAP
from sealseg.detect.brush.spreading import Points
from sealseg.detect.masks import MIN_PIXELS
from sealseg.imaging.filters import clusters, components, dilate, within
from sealseg.svm import Multiclass
from sealseg.types import INKS, Bits, Box, Ink, Mask, Matrix, Turn

SURROUNDINGS = 45  # coarse pixels around a mark or a label in which the SVMs judge pixels
MAX_NOVELTY = 0.12  # in the features' units: the SVMs speak only of pixels this close to a corrected one
MAX_LOSS = 0.5  # of the marked pixels in a window: a lesson about pixels never drops whole marks
FEATURE_STEP = 0.03  # pixels whose features differ by less are judged together


def no_points() -> Points:
    return np.zeros((0, 3), np.intp)


@dataclass(frozen=True, eq=False)
class Lesson:
    page: int  # a checksum of the page that was labeled
    points: Points = field(default_factory=no_points, repr=False)  # on that page, with its pixels square
    slips: Points = field(default_factory=no_points, repr=False)  # points whose color contradicts them
    # Seal against the rest, then pen against the rest. There is none if the labels corrected nothing.
    cascade: Multiclass | None = field(default=None, repr=False)
    # The features of the corrected pixels.
    corrected: Matrix = field(default_factory=lambda: np.zeros((0, len(FEATURES))), repr=False)
    is_edited: bool = False  # whether it is from a points file, which the labeler edits and may delete

    def upright(self, turned: Turn, shape: tuple[int, ...]) -> tuple[Points, Points]:
        """Return the points and the slips as they lie on the upright page, which has this shape."""

        def placed(points: Points) -> Points:
            (x, y, labels), (height, width) = points.T, shape[1::-1] if turned % 180 else shape[:2]
            for _ in range(-turned % 360 // 90):
                x, y, height, width = y, width - 1 - x, width, height
            return np.column_stack([x, y, labels])

        return placed(self.points), placed(self.slips)

    def judge(self, features: Matrix, inks: Mask) -> Mask:
        """Return the SVMs' verdict on the pixels that are like corrected ones, and `inks` for the others."""
        low, high = self._bounds
        (near,) = np.nonzero(((features > low) & (features < high)).all(axis=1))
        if self.cascade is None or not len(near):
            return inks
        steps = ((features[near] - low) / FEATURE_STEP).astype(np.int64)
        _, first, group = np.unique(
            steps @ 128 ** np.arange(steps.shape[1]), return_index=True, return_inverse=True
        )
        typical = features[near[first]]
        squares = (
            (typical**2).sum(axis=1)[:, None]
            - 2 * typical @ self.corrected.T
            + (self.corrected**2).sum(axis=1)
        )
        familiar = (squares.min(axis=1) < MAX_NOVELTY**2)[group]
        judged = inks.copy()
        judged[near[familiar]] = self.cascade.predict(typical)[group][familiar]
        return judged

    @cached_property
    def _bounds(self) -> tuple[Matrix, Matrix]:
        low, high = self.corrected.min(axis=0, initial=9), self.corrected.max(axis=0, initial=-9)
        return low - MAX_NOVELTY, high + MAX_NOVELTY


def teach(canvas: Canvas, lessons: Sequence[Lesson], checksum: int, turned: Turn) -> Points:
    """Correct a page by all lessons, and return the points that were labeled on it.

    Its own lesson comes last. That one changes only the marks that were labeled, as the others were seen
    and left alone.
    """
    own = next((each for each in reversed(lessons) if each.page == checksum and len(each.points)), None)
    _generalize(canvas, [each for each in lessons if each is not own], [mark.box for mark in canvas.marks])
    if own is None:
        return no_points()
    points, slips = own.upright(turned, canvas.mask.shape)
    x, y, labels = points.T
    wrong = points[canvas.mask[y, x] != spreading.inks_of(labels)]
    spreading.spread(canvas, points, slips)
    _generalize(canvas, [own], touched(canvas, wrong))
    return points


def touched(canvas: Canvas, points: Points) -> list[Box]:
    """Return boxes around some points, and those of the marks whose ink they lie on or beside."""
    boxes, gap = spreading.windows(canvas, points, 1), canvas.length(MAX_GAP)
    for mark in canvas.marks:
        x, y, _ = spreading.within(points, mark.box.grown(gap)).T
        if len(x) and dilate(np.pad(mark.ink, gap), gap)[y, x].any():
            boxes.append(mark.box)
    return boxes


def _generalize(canvas: Canvas, lessons: Sequence[Lesson], boxes: Sequence[Box]) -> None:
    """Let the lessons' SVMs take ink from the marks in these boxes, and add ink that adjoins them."""
    if not (lessons := [each for each in lessons if each.cascade]):
        return
    for window in apart([box.grown(canvas.length(SURROUNDINGS)) & canvas.page for box in boxes]):
        mask = canvas.mask[window.slices]
        inside = np.any([within(box.inside(window), mask.shape) for box in boxes], axis=0)
        undecided = (canvas.taught[window.slices] == 0) & (mask != Ink.BOTH.value)
        for other in (mark.box for mark in canvas.marks if mark.box not in boxes):
            undecided &= inside | ~within(other.grown(canvas.length(MAX_GAP)).inside(window), mask.shape)
        pixels = np.nonzero(
            undecided & np.where(mask > 0, inside, canvas.cores(depth_of(canvas.darkness(window))))
        )
        features, verdicts = canvas.features(window, pixels), mask.copy()
        for lesson in lessons:
            verdicts[pixels] = lesson.judge(features, verdicts[pixels])
        changed = np.zeros(mask.shape, bool)
        for verdict in np.unique(verdicts[verdicts != mask]):
            changed |= _substantial((verdicts != mask) & (verdicts == verdict), canvas)
        if np.count_nonzero(changed & (mask > 0)) > MAX_LOSS * np.count_nonzero(mask * inside):
            changed &= mask == 0
        for ink in INKS.values():
            gained, held = changed & (verdicts == ink.value), inside & (mask & ink.value > 0)
            changed &= ~_isolated(gained, held, canvas.length(MAX_GAP))
        canvas.paint(window, changed, verdicts)


def _substantial(bits: Bits, canvas: Canvas) -> Bits:
    """Return the set pixels without specks and fringes, in which every ink has doubtful colors."""
    pieces, stats, _ = components(bits)
    cores = cv2.erode(bits.view(np.uint8), np.ones((max(canvas.length(1), 2),) * 2, np.uint8)).view(bool)
    solid = np.bincount(pieces[cores], minlength=len(stats)) > stats[:, cv2.CC_STAT_AREA] / 8
    return np.asarray(bits & (solid & (stats[:, cv2.CC_STAT_AREA] * canvas.zoom**2 > MIN_PIXELS / 2))[pieces])


def _isolated(bits: Bits, others: Bits, gap: int) -> Bits:
    """Return the groups of set pixels that do not come within a gap of the others."""
    alone, near = bits.copy(), dilate(others, gap)
    for box, members in clusters(bits, gap):
        if (members & near[box.slices]).any():
            alone[box.slices] &= ~members
    return alone
