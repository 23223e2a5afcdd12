"""Which way up a page is, by a vote of patches of its print."""

import cv2
import numpy as np

from sealseg.detect.network import Network
from sealseg.types import TURNS, Floats, Rgb, Turn

PATCH, PATCHES = 64, 32  # coarse pixels a side, which hold a few words; and how many vote
VOTE_SCALE = 4  # turns the network's mean over a patch into log odds
MIN_LEAD = 8.0  # in log odds: most pages are upright, so another turn must be this much likelier
MIN_CONTRAST = 40  # levels: a patch with less is blank paper


def orientation(network: Network, coarse: Rgb) -> Turn:
    """Return how a coarse page is turned: 0 if it has too little print to tell."""
    first, rest = np.split(patches(coarse, PATCHES), [PATCHES // 4])
    votes = _votes(network, first)
    if votes[0] - votes[1:].max() > 2 * MIN_LEAD:  # on most pages a few patches settle it
        return 0
    votes += _votes(network, rest)
    return TURNS[votes.argmax()] if votes.max() - votes[0] > MIN_LEAD else 0


def patches(coarse: Rgb, count: int) -> Floats:
    """Return the darkness of the patches with the most strokes, each at full contrast."""
    gray = cv2.cvtColor(coarse, cv2.COLOR_RGB2GRAY)
    rows, columns = (side // PATCH for side in gray.shape)
    if not rows * columns:
        return np.zeros((0, PATCH, PATCH), np.float32)
    gray = gray[: rows * PATCH, : columns * PATCH]
    # Letters have strong edges both ways, which rules, bar codes and security patterns lack.
    steps = (cv2.absdiff(gray, np.roll(gray, 2, axis)) for axis in (1, 0))
    edges = (np.maximum(step, MIN_CONTRAST) - np.uint8(MIN_CONTRAST) for step in steps)
    across, down = (cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA) for each in edges)
    strokes = np.minimum(across, down).ravel()
    busiest = np.argsort(strokes, kind="stable")[::-1][: min(count, np.count_nonzero(strokes))]
    chosen = gray.reshape(rows, PATCH, columns, PATCH)[busiest // columns, :, busiest % columns]
    light, dark = (np.float32(extreme(chosen, axis=(1, 2), keepdims=True)) for extreme in (np.max, np.min))
    return np.asarray((light - chosen) / np.maximum(light - dark, MIN_CONTRAST), np.float32)


def _votes(network: Network, squares: Floats) -> Floats:
    """Return the log odds of each turn, summed over some patches."""
    if not len(squares):
        return np.zeros(len(TURNS), np.float32)
    turned_back = np.array([np.rot90(squares, -turn // 90, (1, 2)) for turn in TURNS])
    (cells,) = network.run(darkness=turned_back.reshape(-1, 1, PATCH, PATCH))
    return np.asarray(VOTE_SCALE * cells.reshape(len(TURNS), len(squares), -1).mean(axis=2).sum(axis=1))
