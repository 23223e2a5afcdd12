"""A comparison drawn for a person, who has the last word."""

import numpy as np

from sealseg.recognize.comparison import Comparison
from sealseg.recognize.impression import Impression, similarity
from sealseg.types import Floats, Rgb

ZOOM = 2
# From Okabe and Ito's palette, which holds up under color blindness.
SEAL, SPECIMEN, BOTH, HIDDEN = (213, 94, 0), (0, 114, 178), (45, 45, 45), (215, 215, 215)


def draw(comparison: Comparison) -> Rgb:
    """Return three panels: the seal, the specimen, and one over the other, dark where they agree."""
    grown, (width, height) = similarity(0, ZOOM), comparison.specimen.size
    seal = comparison.seal.warped(grown @ comparison.pose, (ZOOM * width, ZOOM * height))
    specimen = comparison.specimen.warped(grown, seal.size)
    ours, theirs = seal.ink, specimen.ink
    seen = 1 - np.maximum(seal.hidden, specimen.hidden)
    both = np.minimum(ours, theirs)
    overlay = _paint((1 - seen) * (1 - both), HIDDEN) + _paint(both, BOTH)
    overlay += _paint((ours - both) * seen, SEAL) + _paint((theirs - both) * seen, SPECIMEN)
    panels = [_alone(seal, SEAL), _alone(specimen, SPECIMEN), overlay]
    padded = [np.pad(panel, ((8, 8), (8, 8), (0, 0))) for panel in panels]
    sheet = np.concatenate(padded, axis=0 if width > 2 * height else 1)
    return np.asarray((255 - sheet).clip(0, 255), np.uint8)


def _alone(seal: Impression, color: tuple[int, int, int]) -> Floats:
    return _paint(seal.ink, color) + _paint(seal.hidden * (1 - seal.ink), HIDDEN)


def _paint(cover: Floats, color: tuple[int, int, int]) -> Floats:
    """Return the light that a color takes from white paper."""
    return cover[..., None] * (255 - np.array(color, np.float32))
