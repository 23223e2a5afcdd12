"""Whether a page has much ink unlike anything that a model was taught.

The data description is of hues, not of colors: the same ink, thin or thick, on any paper, has one hue.
Gray ink is never news, since every page has print.
"""

from collections.abc import Sequence

import numpy as np

from sealseg.color.samples import CLASSES, Colors, Samples, scattered
from sealseg.svm import DataDescription
from sealseg.types import Matrix, Rgb

PROBES = 30_000  # pixels looked at; a seal on an A4 page gets about a hundred
TINTED = 0.05  # a labeled sample's distance from gray, in shares of the paper's light, that gives it a hue
VIVID = 0.15  # the same on a page, where the color fringes of black print must not count
GAMMA, NEAR = 6.0, 0.25  # a hue is known within about 27 degrees of a taught one
MUCH_OF_INK, MUCH_OF_PAGE = 0.2, 0.0005


def probe(rgb: Rgb) -> Colors:
    """Return colors from all over a page."""
    height, width = rgb.shape[:2]
    return np.asarray(rgb[np.divmod(scattered(height * width, PROBES), width)])


def describe(samples: Samples, probes: Sequence[Colors] = ()) -> DataDescription:
    """Describe the samples' hues, and those of the pages that they came from: these are no news either."""
    channels = ["RGB".index(name) for name in samples.channels]
    paper = samples.colors.max(axis=0) if samples.paper is None else samples.paper[:, channels]
    tints = _tints(samples.colors, paper)
    groups = [np.zeros((1, len(channels)))]
    groups += [_hues(tints[samples.classes == ink], TINTED) for ink in CLASSES]
    if probes:
        groups.append(np.concatenate([_hues(_page_tints(colors, channels), VIVID) for colors in probes]))
    groups = [hues[scattered(len(hues), 100)] for hues in groups if len(hues)]
    # Groups weigh the same, so that a class of a few points is not what gets left out.
    weights = np.concatenate([np.full(len(hues), 1 / len(hues)) for hues in groups])
    return DataDescription(gamma=GAMMA, outliers=0.01).fit(
        np.concatenate(groups).round(1), sample_weight=weights
    )


def strange_ink(description: DataDescription, rgb: Rgb, channels: str) -> str | None:
    """Return a warning, if much of the page's colored ink lies well outside the description."""
    colors = probe(rgb)
    tints = _page_tints(colors, ["RGB".index(name) for name in channels])
    vivid = np.flatnonzero(np.linalg.norm(tints, axis=1) > VIVID)
    # The decision value runs from 0 on the sphere to -2 (1 - R²) far from it.
    far = -2 * (1 - NEAR) * (1 - description.radius_**2)
    strange = vivid[description.decision_function(_hues(tints, VIVID)) < far]
    if len(strange) <= max(MUCH_OF_INK * len(vivid), MUCH_OF_PAGE * len(colors)):
        return None
    return (
        f"{len(strange) / len(vivid):.0%} of its colored ink is unlike anything that the model was taught, "
        f"such as #{colors[strange[len(strange) // 2]].tobytes().hex()}. Label this page and train again."
    )


def _page_tints(colors: Colors, channels: list[int]) -> Matrix:
    light = np.sort(colors, axis=0, kind="stable")[len(colors) * 3 // 4]
    return _tints(colors[:, channels], light[channels])


def _tints(colors: Colors, paper: Colors) -> Matrix:
    light = colors / np.maximum(paper, 1)
    return np.asarray(light @ (np.eye(light.shape[1]) - 1 / light.shape[1]))


def _hues(tints: Matrix, least: float) -> Matrix:
    strength = np.linalg.norm(tints, axis=1)
    return np.asarray(tints[strength > least] / strength[strength > least, None])
