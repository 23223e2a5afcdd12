"""The page with its marks recolored, for checking a result by eye."""

import numpy as np

from sealseg.types import INK_COLORS, Ink, Mask, Rgb

ROWS = 64  # painted at a time: most bands have no mark, and are passed over after one look at the mask


def overlay(rgb: Rgb, mask: Mask) -> Rgb:
    """Return a copy of the page with seal, signature and their crossings in `INK_COLORS`."""
    painted = rgb.copy()
    paint(painted, mask)
    return painted


def paint(rgb: Rgb, mask: Mask) -> None:
    """Recolor the marked pixels in place, and touch no others."""
    shades = _shades(rgb, mask)
    for top in range(0, len(mask), ROWS):
        inks, band = mask[top : top + ROWS], rgb[top : top + ROWS]
        if inks.max():
            marked = np.flatnonzero(inks.view(np.int8) > 0)  # UNLABELED is negative
            y, x = np.divmod(marked, inks.shape[1])
            band[y, x] = shades[inks[y, x], _brightness(band[y, x])]


def _shades(rgb: Rgb, mask: Mask) -> Rgb:
    """Return each class's color at each brightness: dark where a pixel is darker than that ink usually is.

    Such a pixel has print under the ink, and the shading keeps that print readable.
    """
    step = 1 + max(mask.shape) // 400
    probes, inks = rgb[::step, ::step], mask[::step, ::step].copy()
    shades = np.zeros((Ink.BOTH + 1, 256, 3), np.uint8)
    for ink, color in INK_COLORS.items():
        seen = np.sort(_brightness(probes[np.nonzero(inks == np.uint8(ink))]))
        usual = int(seen[len(seen) // 2]) if len(seen) else 0
        shades[ink] = np.interp(np.arange(256), (usual - 120, usual - 25), (0.35, 1))[:, None] * color
    return shades


def _brightness(colors: Rgb) -> Rgb:
    """Return the brightest channel, which colored ink dims little and print dims much."""
    return np.maximum(np.maximum(colors[:, 0], colors[:, 1]), colors[:, 2])
