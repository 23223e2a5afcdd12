"""Labeled colors, and how a few thousand are chosen to stand for the millions that a mask labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd

import numpy as np
from numpy.typing import NDArray

from sealseg.types import Bits, Floats, Ink, Mask, Rgb

Colors = NDArray[np.uint8]  # n x channels
Places = NDArray[np.intp]  # positions in a flattened page, or rows of samples

CLASSES = (Ink.SEAL, Ink.SIGNATURE, Ink.BACKGROUND)  # in the cascade's order
POOL = 200_000  # pixels of a class to choose from; listing all of a page would take 8 bytes a pixel
FAINTEST_INK = 5  # ink takes at least a fifth of a channel's light; security patterns and noise take less


@dataclass(frozen=True, eq=False)
class Samples:
    """Pixels' colors with their classes."""

    colors: Colors
    classes: NDArray[np.uint8]  # an Ink value for each
    channels: str = "RGB"  # what the columns of `colors` hold
    paper: Colors | None = None  # the R, G and B of each one's page, where known

    @classmethod
    def at(cls, places: Places, rgb: Rgb, labels: Mask, paper: Floats) -> Samples:
        pixels = np.divmod(places, rgb.shape[1])
        papers = np.broadcast_to(paper.round().astype(np.uint8), (len(places), 3))
        return cls(rgb[pixels], labels[pixels], "RGB", papers)

    @classmethod
    def joined(cls, parts: Sequence[Samples]) -> Samples:
        papers = [part.paper for part in parts if part.paper is not None]
        return cls(
            np.concatenate([part.colors for part in parts]),
            np.concatenate([part.classes for part in parts]),
            parts[0].channels,
            np.concatenate(papers) if len(papers) == len(parts) else None,
        )

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: Places | Bits) -> Samples:
        paper = None if self.paper is None else self.paper[rows]
        return Samples(self.colors[rows], self.classes[rows], self.channels, paper)

    def raw(self, channels: str) -> Samples:
        """Keep these channels, and forget the paper."""
        return Samples(
            self.colors[:, [self.channels.index(name) for name in channels]], self.classes, channels
        )

    def thinned(self, limit: int) -> Samples:
        """Keep at most `limit` of the three classes' samples, shared evenly and sorted by class."""
        return self[share([np.flatnonzero(self.classes == ink) for ink in CLASSES], limit)]


def choose(rgb: Rgb, labels: Mask, paper: Floats, limit: int) -> Places:
    """Choose at most `limit` labeled pixels, the same ones every time. Those with both inks teach neither."""
    seal, signature, background = (pool(labels == ink.value, max(POOL, 4 * limit)) for ink in CLASSES)
    # Background is nearly all paper, but it is the print that gets taken for a mark.
    printed = is_ink(rgb[np.divmod(background, rgb.shape[1])], paper)
    return share([seal, signature, background[printed], background[~printed]], limit)


def share(groups: Sequence[Places], limit: int) -> Places:
    """Draw at most `limit` members, equally from each group; what a small group leaves goes to the others."""
    drawn = list(groups)
    for done, index in enumerate(sorted(range(len(groups)), key=lambda index: len(groups[index]))):
        drawn[index] = groups[index][scattered(len(groups[index]), limit // (len(groups) - done))]
        limit -= len(drawn[index])
    return np.concatenate(drawn)


def scattered(total: int, limit: int) -> Places:
    """Return at most `limit` of range(total), one from each equal stretch."""
    if total <= limit:
        return np.arange(total)
    edges = np.arange(limit + 1) * total // max(limit, 1)
    # Squares times the golden ratio scatter like random numbers, and are the same with every numpy.
    offsets = np.arange(1.0, limit + 1) ** 2 * 0.6180339887498949 % 1
    return np.asarray(edges[:-1] + (offsets * np.diff(edges)).astype(np.intp))


def is_ink(colors: Colors, paper: Floats | Colors) -> Bits:
    darker = colors < paper - paper // FAINTEST_INK
    return np.asarray(darker[..., 0] | darker[..., 1] | darker[..., 2])


def pool(bits: Bits, size: int) -> Places:
    """Return the places of the set pixels, thinned to about `size` or fewer."""
    step = int(np.count_nonzero(bits)) // size + 1
    while gcd(step, bits.shape[1]) > 1:  # or only some columns would be seen
        step += 1
    return np.flatnonzero(bits.reshape(-1)[::step]) * step
