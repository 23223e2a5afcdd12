"""Which way up a page is, by a vote of patches of its print."""

import cv2
import numpy as np

from sealseg.detect.network import Network
from sealseg.types import Floats, Rgb, Turn

PATCH, PATCHES = 64, 32  # coarse pixels a side, which hold a few words; and how many vote
LEAD = 6.0  # in log odds: most pages are upright, so another turn must be this much likelier
FAINTEST = 40  # levels of contrast: a patch with less is blank paper


def orientation(network: Network, coarse: Rgb) -> Turn:
    """Return how a coarse page is turned: 0 if it has too little print to tell."""
    strip = patches(coarse, PATCHES)
    if not strip.size or _is_plainly_upright(network, strip[: PATCH * PATCHES // 4]):
        return 0
    level, upright = _votes(network, strip)
    sideways = level < -LEAD - len(strip) / PATCH  # widely set Chinese looks a little like columns
    if sideways:
        strip = np.rot90(strip.reshape(-1, PATCH, PATCH), -1, (1, 2)).reshape(-1, PATCH)
        _, upright = _votes(network, strip)
    # The network was fitted on the difference between a patch and the same patch upside down.
    lead = upright - _votes(network, strip[::-1, ::-1])[1]
    if sideways:
        return 90 if lead > 0 else 270
    return 180 if lead < -LEAD else 0


def _is_plainly_upright(network: Network, strip: Floats) -> bool:
    """Return whether a few patches settle it, as they do on most pages."""
    level, upright = _votes(network, strip)
    return bool(level > LEAD and upright - _votes(network, strip[::-1, ::-1])[1] > 2 * LEAD)


def patches(coarse: Rgb, count: int) -> Floats:
    """Return the darkness of the patches with the most strokes, stacked, each at full contrast."""
    gray = cv2.cvtColor(coarse, cv2.COLOR_RGB2GRAY)
    rows, columns = (side // PATCH for side in gray.shape)
    if not rows * columns:
        return np.zeros((0, PATCH), np.float32)
    gray = gray[: rows * PATCH, : columns * PATCH]
    # Letters have strong edges both ways, which rules, bar codes and security patterns lack.
    steps = (cv2.absdiff(gray, np.roll(gray, 2, axis)) for axis in (1, 0))
    edges = (np.maximum(step, FAINTEST) - np.uint8(FAINTEST) for step in steps)
    across, down = (cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA) for each in edges)
    strokes = np.minimum(across, down).ravel()
    busiest = np.argsort(strokes, kind="stable")[::-1][: min(count, np.count_nonzero(strokes))]
    chosen = gray.reshape(rows, PATCH, columns, PATCH)[busiest // columns, :, busiest % columns]
    light, dark = (np.float32(extreme(chosen, axis=(1, 2), keepdims=True)) for extreme in (np.max, np.min))
    return np.asarray((light - chosen) / np.maximum(light - dark, FAINTEST), np.float32).reshape(-1, PATCH)


def _votes(network: Network, strip: Floats) -> Floats:
    """Return the log odds that the lines run level, and that they stand upright, summed over the patches."""
    (cells,) = network(darkness=np.ascontiguousarray(strip[None]))
    return np.asarray(cells.reshape(2, len(strip) // PATCH, -1).mean(axis=2).sum(axis=1))
