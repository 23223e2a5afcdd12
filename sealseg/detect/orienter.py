"""Which way up a page is, by a vote of patches of its print."""

import cv2
import numpy as np

from sealseg.detect.network import Network
from sealseg.types import TURNS, Floats, Rgb, Turn

PATCH, PATCHES = 64, 32  # coarse pixels a side, which hold a few words; and how many vote
LEAD = 4.0  # in log odds: most pages are upright, so another turn must be this much likelier
FAINTEST = 40  # levels of contrast: a patch with less is blank paper


def orientation(network: Network, coarse: Rgb) -> Turn:
    """Return how a coarse page is turned: 0 if it has too little print to tell."""
    strip = patches(coarse, PATCHES)
    if not strip.size:
        return 0
    votes = _votes(network, strip)
    if votes[0] < votes[1:].max() + LEAD:
        # Seen upside down too, the same patches cancel any leaning that the network has for this print.
        votes = (votes + np.roll(_votes(network, strip[::-1, ::-1].copy()), 2)) / 2
    votes[0] += LEAD
    return TURNS[int(votes.argmax())]


def patches(coarse: Rgb, count: int) -> Floats:
    """Return the darkness of the patches with the most strokes, stacked, each at full contrast."""
    gray = cv2.cvtColor(coarse, cv2.COLOR_RGB2GRAY)
    rows, columns = (side // PATCH for side in gray.shape)
    if not rows * columns:
        return np.zeros((0, PATCH), np.float32)
    gray = gray[: rows * PATCH, : columns * PATCH]
    # Letters have strong edges both ways, which rules, bar codes and security patterns lack.
    across, down = (
        cv2.resize(
            cv2.subtract(cv2.absdiff(gray, np.roll(gray, 2, axis)), FAINTEST),
            (columns, rows),
            interpolation=cv2.INTER_AREA,
        )
        for axis in (1, 0)
    )
    strokes = np.minimum(across, down).ravel()
    busiest = np.argsort(strokes, kind="stable")[::-1][: min(count, np.count_nonzero(strokes))]
    chosen = gray.reshape(rows, PATCH, columns, PATCH)[busiest // columns, :, busiest % columns]
    light, dark = (np.float32(extreme(chosen, axis=(1, 2), keepdims=True)) for extreme in (np.max, np.min))
    return np.asarray((light - chosen) / np.maximum(light - dark, FAINTEST), np.float32).reshape(-1, PATCH)


def _votes(network: Network, strip: Floats) -> Floats:
    """Return the log odds of each turn, summed over the patches. No one patch may outvote the rest."""
    (cells,) = network(darkness=strip[None])
    logits = cells.reshape(len(TURNS), len(strip) // PATCH, -1).mean(axis=2)
    return np.asarray((logits - logits.max(axis=0)).clip(-3).sum(axis=1))
