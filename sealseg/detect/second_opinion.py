"""Two segmenters, for where one is not enough: to erase a mark, and to tell a pen from a seal.

The main one has seen real ink, but takes too much print of a seal's own color for the seal. The second
has seen no real color ink and is told the ink's color, so it errs elsewhere.
"""

from dataclasses import dataclass

import numpy as np

from sealseg.detect.color_checks import own_color
from sealseg.detect.network import Network
from sealseg.detect.segmenter import CONTENT, INK, KEPT
from sealseg.types import Bits, Floats

MAIN_WEIGHT = 0.3
CONTENT_CAUTION, KEPT_CAUTION = 0.5, 0.3  # how far the mean is drawn toward the greater logit


@dataclass(frozen=True)
class SegmenterPair:
    main: Network
    second: Network

    def __call__(self, darkness: Floats, prompt: Floats) -> list[Floats]:
        """Return the mean of both networks' logits, leaning to whichever keeps more of the page."""
        ours, _ = self.main(darkness=darkness, prompt=prompt)
        if not (ink := ours[INK] > 0).any():
            return [ours]
        is_seal = prompt[0].any()
        # A pen's strokes are too thin for their color to be known.
        likeness = _likeness(darkness, ink) if is_seal else np.zeros_like(darkness)
        theirs, *_ = self.second(planes=np.concatenate([darkness, likeness, prompt]))
        logits = MAIN_WEIGHT * ours + (1 - MAIN_WEIGHT) * theirs
        for planes, share in ((CONTENT, CONTENT_CAUTION), (KEPT, KEPT_CAUTION)):
            logits[planes] += share * (np.maximum(ours[planes], theirs[planes]) - logits[planes])
        # The second takes a seal's level lines for print, so it has no say where there is no such print.
        return [np.where(own_color(darkness, ink) & ink, ours, logits) if is_seal else logits]


def _likeness(darkness: Floats, ink: Bits) -> Floats:
    """Return how much of the ink's color would explain each pixel, and how dark and how large the rest is."""
    color = np.median(darkness[:, ink], axis=1)
    amount = np.tensordot(color / max(float(color @ color), 0.01), darkness, 1)
    rest = darkness - amount * color[:, None, None]
    return np.array(
        [np.minimum(amount, 3), 2 * rest.sum(axis=0), 5 * np.linalg.norm(rest, axis=0)], np.float32
    )
