"""The page with its marks recolored, for checking a result by eye."""

import numpy as np

from sealseg.ink.types import Color, Ink, Mask, Rgb

# From Okabe and Ito's palette, which holds up under all three kinds of color blindness. They are not
# the usual red and dark blue of ink, so that what was missed stands out from what was found.
INK_COLORS: dict[Ink, Color] = {
    Ink.SEAL: (230, 159, 0),  # orange
    Ink.SIGNATURE: (86, 180, 233),  # sky blue
    Ink.BOTH: (120, 40, 140),  # purple: not in that palette, and told from the others by its darkness
}
ROWS = 64  # painted at a time: most bands have no mark, and are passed over after one look at the mask


def overlay(rgb: Rgb, mask: Mask) -> Rgb:
    """Return a copy of the page with seal, signature and their crossings in `INK_COLORS`."""
    painted = rgb.copy()
    paint(painted, mask)
    return painted


def paint(rgb: Rgb, mask: Mask) -> None:
    """Recolor the marked pixels in place, and touch no others."""
    # Ink leaves one channel bright, and print under it does not. So shading by that channel keeps the print.
    shade = np.interp(np.arange(256), (20, 150), (0.35, 1))
    colors = np.zeros((Ink.BOTH + 1, 3))
    colors[list(INK_COLORS)] = list(INK_COLORS.values())
    shades = (colors[:, None] * shade[:, None]).astype(np.uint8)
    for top in range(0, len(mask), ROWS):
        inks, band = mask[top : top + ROWS], rgb[top : top + ROWS]
        if inks.max():
            marked = np.flatnonzero(inks.view(np.int8) > 0)  # UNLABELED is negative
            y, x = np.divmod(marked, inks.shape[1])
            red, green, blue = band[y, x].T
            band[y, x] = shades[inks[y, x], np.maximum(np.maximum(red, green), blue)]
