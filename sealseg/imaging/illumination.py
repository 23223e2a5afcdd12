"""Evening out a photo: fit the paper's color as a smooth surface, and divide it out."""

from dataclasses import replace

import numpy as np

from sealseg.imaging.paper import Paper
from sealseg.svm import SVR
from sealseg.types import Bits, Box, Matrix, Rgb

# The surfaces are of log(light) over the page, whose longer side is 1. Each cell pulls on one with at most
# the force C however dark it is, and that is why ink, which drags a least-squares fit down, does not.
STIFF = SVR("rbf", C=0.03, epsilon=0.02, gamma=4)  # follows the lamp, and bridges pictures
SUPPLE = SVR("rbf", C=0.15, epsilon=0.006, gamma=60)  # follows a hand's shadow too
MAX_DIP = 0.08  # a cell this much darker than the paper all around it is ink
DEEPEST_SHADOW = 0.75  # in log(light): a shadow leaves about half
MAX_TINT = 0.12  # a shadow dims all channels nearly alike, and ink does not
BAND = 1 << 16  # pixels divided at a time


def fit_paper(paper: Paper) -> Paper:
    """Return the paper with a grid that is fitted to those of its samples that ink does not cover."""
    rows, columns = paper.samples.shape[:2]
    places = np.indices((rows, columns)).reshape(2, -1).T / max(rows, columns)
    light = np.log(np.maximum(paper.samples, 1).reshape(-1, 3), dtype=np.float64)
    bare = _bare(paper, places, light)
    fitted = np.column_stack([_surface(SUPPLE, places, channel, bare) for channel in light.T])
    # Far from any bare cell the surface is a guess, which must not be darker or lighter than all paper seen.
    fitted = np.clip(fitted, light[bare].min(axis=0), light[bare].max(axis=0))
    return replace(paper, grid=np.exp(fitted).reshape(rows, columns, 3).astype(np.float32))


def divide(rgb: Rgb, paper: Paper) -> Rgb:
    """Return the page as it would look on white paper in even light."""
    height, width = rgb.shape[:2]
    flat, rows = np.empty(rgb.shape, np.uint8), max(BAND // width, 1)
    for top in range(0, height, rows):
        band = Box(0, top, width, min(top + rows, height))
        light = rgb[band.slices] * np.float32(255.5)
        light /= paper.under(band)
        flat[band.slices] = np.minimum(light, 255, out=light)
    return flat


def _bare(paper: Paper, places: Matrix, light: Matrix) -> Bits:
    """Tell the cells that show paper, in light or in shadow, from those that ink or a picture fills."""
    level = (np.log(paper.grid).reshape(-1, 3) - light).max(axis=1) < MAX_DIP
    gray = light.mean(axis=1)
    level &= _reached(gray.reshape(paper.samples.shape[:2])).ravel()
    level |= not level.any()
    bare = level & (_surface(STIFF, places, gray, level) - gray < DEEPEST_SHADOW)
    tint = light - gray[:, None]
    usual = np.median(tint[bare & (gray >= np.median(gray[bare]))], axis=0)
    untinted = bare & (np.abs(tint - usual).max(axis=1) < MAX_TINT)
    return np.asarray(untinted if untinted.any() else bare)


def _reached(gray: Matrix) -> Bits:
    """Flood the page from its border, never down a steep step: shadows are soft, and pictures have edges."""
    padded = np.pad(gray, 1, constant_values=-np.inf)
    reached = np.isinf(padded)
    inner, ahead, behind = slice(1, -1), slice(2, None), slice(-2)
    neighbors = (inner, ahead), (inner, behind), (ahead, inner), (behind, inner)
    while True:
        before = reached.sum()
        for side in neighbors:
            reached[inner, inner] |= reached[side] & (gray > padded[side] - MAX_DIP)
        if reached.sum() == before:
            return reached[inner, inner]


def _surface(svr: SVR, places: Matrix, values: Matrix, known: Bits) -> Matrix:
    return replace(svr).fit(places[known], values[known]).predict(places)
