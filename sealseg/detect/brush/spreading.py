"""Labeled points on their own page: each one comes out as labeled, and like ink beside it follows."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from sealseg.detect.brush.canvas import KNOWN, MIN_DEPTH, Canvas, apart, are_alike, depth_of, hue_of
from sealseg.imaging.filters import dilate
from sealseg.types import Bits, Box, Floats, Ink, Label

Points = NDArray[np.intp]  # n x 3: x, y and the Label

# In coarse pixels, how far a label spreads. In another mark of like color, only place tells the two apart.
REACH, CONTESTED_REACH = 7, 2.5
PALEST, DARKEST = 0.55, 1.6  # times a point's depth: how pale ink that it adds, and how dark that it drops


def spread(canvas: Canvas, points: Points, slips: Points) -> None:
    """Paint labeled points and the ink that follows them. `slips` look like mistakes, and do not spread."""
    for window in windows(canvas, points, REACH):
        _spread(canvas, window, within(points, window))
    for window in windows(canvas, every := np.vstack([points, slips]), 1):
        x, y, labels = within(every, window).T
        where, inks = np.zeros((window.height, window.width), bool), canvas.mask[window.slices].copy()
        where[y, x], inks[y, x] = True, inks_of(labels)
        canvas.paint(window, where, inks)


def inks_of(labels: NDArray[np.intp]) -> NDArray[np.uint8]:
    return np.array([Label(value).ink for value in range(2 * max(Label))], np.uint8)[labels]


def windows(canvas: Canvas, points: Points, margin: float) -> list[Box]:
    """Return boxes that lie apart, and hold the points with so many coarse pixels around them."""
    cell = canvas.length(2 * REACH)
    cells = (
        Box(x, y, x + 1, y + 1).scaled(cell) for x, y in np.unique(points[:, :2] // cell, axis=0).tolist()
    )
    return apart([box.grown(canvas.length(margin)) & canvas.page for box in cells])


def within(points: Points, window: Box) -> Points:
    """Return the points that lie in a window, in its coordinates."""
    inside = ((points[:, :2] >= window[:2]) & (points[:, :2] < window[2:])).all(axis=1)
    return np.asarray(points[inside] - (*window[:2], 0))


def _spread(canvas: Canvas, window: Box, points: Points) -> None:
    """Let each pixel follow the nearest point of its color."""
    darkness, mask = canvas.darkness(window), canvas.mask[window.slices]
    nearest, inks = np.full(mask.shape, np.inf, np.float32), mask.copy()
    corrects, cores = np.zeros(mask.shape, bool), canvas.cores(depth_of(darkness))
    for ink, distance, alike, disagrees in _claims(darkness, mask, points, canvas.length(REACH)):
        contested = (mask > 0) & (mask & ink == 0) & (ink > 0)
        claimed = alike & (distance < nearest) & ~(contested & (distance > canvas.length(CONTESTED_REACH)))
        claimed &= cores | (mask > 0) | (ink == Ink.BACKGROUND)
        nearest[claimed], inks[claimed], corrects[claimed] = distance[claimed], ink, disagrees[claimed]
    # A point that the mask bears out changes nothing, but `remove` may rely on the ink beside it.
    confirmed = np.isfinite(nearest) & (inks == mask) & (canvas.taught[window.slices] < KNOWN)
    canvas.paint(window, corrects | confirmed, inks)


def _claims(
    darkness: Floats, mask: np.ndarray, points: Points, reach: int
) -> Iterator[tuple[int, Floats, Bits, Bits]]:
    """Yield each ink, with the distance to its nearest point, and whether that is alike and a correction."""
    depth = depth_of(darkness)
    points = points[depth[points[:, 1], points[:, 0]] > MIN_DEPTH]  # bare paper has no ink to follow
    labeled = inks_of(points[:, 2])
    for ink in np.unique(labeled).tolist():
        seeds = np.zeros(mask.shape, bool)
        seeds[points[labeled == ink, 1], points[labeled == ink, 0]] = True
        distance, numbers = cv2.distanceTransformWithLabels(
            (~seeds).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        near = (distance <= reach) & ((depth > MIN_DEPTH) | (mask > 0))
        seed = numbers[near].astype(np.intp) - 1  # they are numbered row by row
        own, theirs = depth[near], depth[seeds][seed]
        like_hue = are_alike(hue_of(darkness[near]), hue_of(darkness[seeds])[seed])
        alike, disagrees = np.zeros_like(near), np.zeros_like(near)
        if ink == Ink.BACKGROUND:  # a stroke's pale edge has hardly any hue, and goes with it
            alike[near] = (own < DARKEST * theirs) & (
                like_hue | (own < PALEST * theirs) & (distance[near] < reach / 2)
            )
        else:
            alike[near] = like_hue & (own > PALEST * theirs)
        has = mask[seeds] & ink == ink if ink else mask[seeds] == 0
        disagrees[near] = ~has[seed]
        if ink == Ink.BACKGROUND:  # and so does whatever else is marked between its points
            between = dilate(seeds & (mask > 0), round(reach * CONTESTED_REACH / REACH)) & (mask > 0)
            alike, disagrees = alike | between, disagrees | between
        yield ink, np.asarray(distance, np.float32), alike, disagrees
