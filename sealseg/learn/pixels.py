"""What a page's labels say of its pixels: the lesson that corrects the segmenter."""

from dataclasses import replace

import numpy as np

from sealseg.color.features import Features
from sealseg.color.outliers import contradicted
from sealseg.color.samples import CLASSES, Samples, is_ink, scattered
from sealseg.detect.brush import spreading
from sealseg.detect.brush.canvas import MIN_DEPTH, Canvas, apart, are_alike, depth_of, hue_of
from sealseg.detect.brush.lesson import SURROUNDINGS, Lesson, touched
from sealseg.detect.detector import Detector
from sealseg.detect.page_cache import PageCache
from sealseg.imaging.filters import rotate
from sealseg.imaging.hue import COLORED
from sealseg.svm import SVC, Multiclass
from sealseg.types import KINDS, Bits, Box, Ink, Label, Labels, Mask, Matrix

MAX_POINTS = 50_000  # more labeled pixels are a mask, which trains the SVMs but is not stored
SAMPLES = 150  # of a mark, and of the corrected pixels in one place
CELL = 0.07  # in the features' units: samples that share a cell of this side are made one
MIN_CORRECTED = 25  # coarse pixels: fewer say too little about others
C, GAMMA = 10.0, 12.0
CORRECTION_WEIGHT = 4  # a corrected pixel counts for so many that were left as they are
PRINT_STEP = 5  # coarse pixels between the rows and the columns at which the page's other print is sampled

Group = tuple[Matrix, Mask, float]  # samples' features and classes, and how many pixels each stands for


def learn_pixels(detector: Detector, cache: PageCache, labels: Labels) -> Lesson:
    """Return the lesson of a page with square pixels. `detector` knows the marks that were labeled on it."""
    lesson = Lesson(cache.checksum, is_edited=labels.boxes is not None)
    if labels.pixels is None or not len(places := np.flatnonzero(labels.pixels != Ink.UNLABELED.value)):
        return lesson
    turned, canvas = detector.canvas(cache)
    before = canvas.mask.copy()
    if len(places) > MAX_POINTS:
        boxes = _paint_mask(canvas, rotate(labels.pixels, -turned))
    else:
        lesson = _with_points(lesson, cache, labels, places)
        points, _ = lesson.upright(turned, before.shape)
        spreading.spread(canvas, points, points[:0])
        boxes = touched(canvas, points[before[points[:, 1], points[:, 0]] != spreading.inks_of(points[:, 2])])
    return _with_cascade(lesson, canvas, before, boxes) if boxes else lesson


def _with_points(lesson: Lesson, cache: PageCache, labels: Labels, places: np.ndarray) -> Lesson:
    assert labels.pixels is not None
    y, x = np.divmod(places, labels.pixels.shape[1])
    classes = labels.pixels[y, x].astype(np.intp)
    if labels.handwriting is not None:
        classes[labels.handwriting[y, x]] ^= Label.SIGNATURE | Label.HANDWRITING
    samples = Samples.at(places, cache.rgb, labels.pixels, cache.paper.color)
    slipped = np.isin(range(len(places)), list(contradicted(Features().of(samples), samples.classes)))
    points = np.column_stack([x, y, classes])
    return replace(lesson, points=points[~slipped], slips=points[slipped], is_edited=not labels.areas)


def _paint_mask(canvas: Canvas, mask: Mask) -> list[Box]:
    """Paint a mask over the marks that it agrees with, and return their boxes. It may leave others out."""
    agreed = [
        mark.box for mark in canvas.marks if (mask[mark.box.slices][mark.ink] == KINDS[mark.kind].value).any()
    ]
    for box in agreed:
        given, found = mask[box.slices], canvas.mask[box.slices]
        named = np.bitwise_or.reduce(given[given != Ink.UNLABELED.value])
        canvas.paint(box, (given != Ink.UNLABELED.value) & (found & ~named == 0), given)
    return agreed


def _with_cascade(lesson: Lesson, canvas: Canvas, before: Mask, boxes: list[Box]) -> Lesson:
    """Return a lesson with SVMs that tell its corrected pixels from those that stayed as they were.

    Each sample weighs as many pixels as it stands for. So where corrected pixels are like many that were
    right, as one black word is like all print, the SVMs leave them alone, and only the points take effect.
    """
    corrected, kept = list[Group](), list[Group]()
    near = apart([box.grown(canvas.length(SURROUNDINGS)) & canvas.page for box in boxes])
    for window in near:
        mask, darkness = canvas.mask[window.slices], canvas.darkness(window)
        inked = depth_of(darkness) > MIN_DEPTH
        changed, unmarked = (
            inked & (mask != before[window.slices]),
            inked & (mask | before[window.slices] == 0),
        )
        gained = changed & (mask > 0)
        # Ink of an added color may be more of the mark, which is for the SVMs to decide. Black ink is print.
        if gained.any() and abs(usual := hue_of(np.median(darkness[gained], axis=0))) > 2 * COLORED:
            labeled = canvas.taught[window.slices][unmarked] > 0
            unmarked[unmarked] = labeled | ~are_alike(hue_of(darkness[unmarked]), usual)
        corrected.append(_sampled(canvas, window, changed))
        kept.append(_sampled(canvas, window, unmarked))
    for mark in canvas.marks:
        stayed = canvas.mask[mark.box.slices] == before[mark.box.slices]
        kept.append(_sampled(canvas, mark.box, mark.ink & stayed & canvas.inked(mark.box)))
    kept.append(_other_print(canvas, near))
    X, y, weights = _thinned(corrected)
    if weights.sum() * canvas.zoom**2 < MIN_CORRECTED:
        return lesson
    groups = [(X, y, CORRECTION_WEIGHT * weights), *(_thinned(kept, ink) for ink in CLASSES)]
    features, classes, weights = (np.concatenate(parts) for parts in zip(*groups, strict=True))
    if len(set(classes)) < 2:
        return lesson
    cascade = Multiclass(SVC("rbf", C, gamma=GAMMA), "cascade", [ink.value for ink in CLASSES])
    cascade.fit(features, classes, (weights / np.median(weights[: len(X)])).clip(0.05, 50))
    # A pixel that the SVMs do not get right is no guide to others.
    followed = X[cascade.predict(X) == y]
    return replace(lesson, cascade=cascade, corrected=followed) if len(followed) else lesson


def _sampled(canvas: Canvas, window: Box, bits: Bits) -> Group:
    rows, columns = np.nonzero(bits & (canvas.mask[window.slices] != Ink.BOTH.value))
    chosen = scattered(len(rows), SAMPLES)
    pixels = rows[chosen], columns[chosen]
    return (
        canvas.features(window, pixels),
        canvas.mask[window.slices][pixels],
        len(rows) / max(len(chosen), 1),
    )


def _other_print(canvas: Canvas, corrected: list[Box]) -> Group:
    """Return samples of the ink that is no mark's, away from the corrections."""
    step = canvas.length(PRINT_STEP)
    rows, columns = (each.ravel() for each in np.mgrid[: canvas.page.y1 : step, : canvas.page.x1 : step])
    colors = canvas.rgb[rows, columns]
    free = is_ink(colors, canvas.paper.color) & (canvas.mask[rows, columns] == 0)
    for box in corrected:
        free &= (rows < box.y0) | (rows >= box.y1) | (columns < box.x0) | (columns >= box.x1)
    count = int(np.count_nonzero(free))
    chosen = np.flatnonzero(free)[scattered(count, 20 * SAMPLES)]
    features = canvas.features(canvas.page, (rows[chosen], columns[chosen]))
    return features, np.zeros(len(chosen), np.uint8), step**2 * count / max(len(chosen), 1)


def _thinned(groups: list[Group], ink: Ink | None = None) -> tuple[Matrix, Mask, Matrix]:
    """Return a few samples of one class or of all, each weighing for the like ones that are left out."""
    X, y = (np.concatenate([group[part] for group in groups]) for part in (0, 1))
    weights = np.concatenate([np.full(len(classes), weight) for _, classes, weight in groups])
    own = np.ones(len(y), bool) if ink is None else y == ink.value
    cells = np.column_stack([(X[own] / CELL).round(), y[own]])
    _, first, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    return X[own][first], y[own][first], np.bincount(cell.ravel(), weights[own]).astype(np.float64)
