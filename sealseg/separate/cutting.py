"""A mark lifted from an upright page, as a picture with a transparent ground."""

import cv2
import numpy as np

from sealseg.detect.instances import ink_in
from sealseg.detect.network import Network
from sealseg.imaging.filters import dilate, hull
from sealseg.imaging.hue import COLORED, chroma
from sealseg.separate.erasing import Separation
from sealseg.types import Bits, Box, Floats, Mark, Rgb

EDGE = 4  # pixels around a mark's box, for its soft edge
GRAIN = 0.06  # of the ink's full strength: less is the paper's grain
MIN_CONFIRMED = 0.85  # of a mark's ink: if the segmenter confirms less, the mark is taken as it was given
MAX_HUE_ANGLE = np.radians(14)  # between two pixels of one ink
MAX_OUTSIDE = 0.03  # of a seal's ink: more of its hue outside it is print or a pen
OPAQUE_PERCENTILE = 90  # the percentile of the ink's strength that is drawn opaque


def cut_out(segmenter: Network, rgb: Rgb, mark: Mark) -> tuple[Box, Rgb]:
    """Return a box around a mark, and in it the mark's ink as RGBA, whole and without the print."""
    separation = Separation.of(segmenter, rgb, mark)
    before, under, ink, content = separation.before, separation.after, separation.ink, separation.content
    given = ink_in(separation.area, mark)
    # A mark that was taught or cropped may be none to the segmenter.
    if np.count_nonzero(given & dilate(ink > 0.5, 1)) < MIN_CONFIRMED * mark.pixels:
        ink = given.astype(np.float32)
        under, content = np.zeros_like(under), np.zeros_like(content)
    if mark.kind == "seal" and given.any():
        own = _own_hue(before, given)
        ink, under, content = np.maximum(ink, own), under * ~own, content * ~own
    # Inks multiply the light, so the mark's own is the page's divided by what lies under it.
    passed = ((1 - before) / np.maximum(1 - under, 0.05)).clip(0, 1)
    strength = 1 - passed.min(axis=0)
    plain = (ink > 0.5) & (content < 0.5)
    plain = plain if plain.any() else ink >= ink.max()
    dense = max(np.percentile(strength[plain], OPAQUE_PERCENTILE), 0.05)

    # Dark content hides how strong the ink is. There the segmenter says where it runs, at its usual strength.
    hidden = cv2.GaussianBlur(content, (3, 3), 0) * (2 * cv2.dilate(under.max(axis=0), np.ones((3, 3)))).clip(
        0, 1
    )
    strength += (ink * np.median(strength[plain]) - strength) * np.maximum(hidden, content)
    alpha = ((strength / dense - GRAIN) / (1 - GRAIN)).clip(0, 1) * dilate(ink > 0.3, 2)
    rgba = np.empty((*alpha.shape, 4), np.uint8)
    solid = plain & (passed.min(axis=0) <= np.percentile(passed.min(axis=0)[plain], 120 - OPAQUE_PERCENTILE))
    rgba[..., :3], rgba[..., 3] = (255 * passed[:, solid].mean(axis=1)).round(), (255 * alpha).round()
    box = mark.box.grown(EDGE) & separation.area
    return box, rgba[box.inside(separation.area).slices]


def _own_hue(darkness: Floats, ink: Bits) -> Bits:
    """Return the pixels of a colored seal's hue within its outline, unless that hue is outside it too.

    Removing must leave these if they may be content. A cut-out is the better for having them.
    """
    chromas = chroma(np.moveaxis(darkness, 0, 2))
    usual = complex(chroma(np.median(darkness[:, ink], axis=1)))
    if abs(usual) < 2 * COLORED:
        return np.zeros_like(ink)
    relative, share = chromas / usual, np.abs(chromas) / np.maximum(darkness.max(axis=0), 0.01)
    # Print under the ink darkens every channel, and so lowers the chroma's share.
    own = (np.abs(np.angle(relative)) < MAX_HUE_ANGLE) & (relative.real > 0.3)
    own &= share > 0.6 * np.median(share[ink])
    inside = dilate(hull(ink), EDGE)
    return np.asarray(own & inside & (np.count_nonzero(own & ~inside) < MAX_OUTSIDE * np.count_nonzero(ink)))
