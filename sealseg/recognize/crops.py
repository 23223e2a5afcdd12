"""The one seal in a picture that is known to be of one seal, whatever the finder made of it."""

from dataclasses import replace

import numpy as np

from sealseg.imaging.hue import COLORED, chroma, has_hue, same_hue
from sealseg.types import Bits, Box, Ink, Mark, Rgb, Segmentation

MIN_FILLING = 0.3  # of a crop's area: the box of its seal covers more, even when the crop is loose
HUES = 12  # that are tried
DARK = (0.6, 0.85)  # of the paper's light: the bounds on the threshold for gray ink


def one_seal(rgb: Rgb, found: Segmentation) -> Segmentation:
    """Return the pieces of seal that were found as one mark, or else the picture's main ink as one."""
    pieces = sorted((mark for mark in found.marks if mark.kind == "seal"), key=lambda mark: -mark.box.area)
    ink = np.zeros(rgb.shape[:2], bool)
    for piece in pieces:
        if same_hue(piece.color, pieces[0].color):
            ink[piece.box.slices] |= piece.ink
    if ink.any() and _fills(ink) and not is_one_bit(rgb):
        box = Box.around(ink)
        mark = replace(pieces[0], box=box, ink=ink[box.slices])
        return replace(found, mask=found.mask & np.uint8(Ink.SIGNATURE) | ink, marks=[mark])
    ink = main_ink(rgb)
    box = Box.around(ink) if ink.any() else Box.whole(ink)
    red, green, blue = np.median(rgb[ink] if ink.any() else rgb[0], axis=0).astype(int).tolist()
    score, shape = (pieces[0].score, pieces[0].shape) if pieces else (float(ink.any()), "text")
    mark = Mark("seal", box, score, (red, green, blue), ink[box.slices], shape)
    return replace(found, mask=ink.astype(np.uint8), marks=[mark])


def is_one_bit(rgb: Rgb) -> bool:
    """Tell whether a picture is all black and white."""
    return bool(np.isin(rgb[::3, ::3], (0, 255)).all() and (rgb[::3, ::3, :1] == rgb[::3, ::3]).all())


def main_ink(rgb: Rgb) -> Bits:
    """Return the pixels of the hue that fills a picture, or else its dark ones."""
    light = rgb / np.maximum(np.percentile(rgb[::3, ::3], 85, axis=(0, 1)), 1)
    chromas = chroma(light)
    strength = np.abs(chromas)
    vivid = strength > 2 * COLORED  # tinted paper stays below this
    if vivid.mean() > 0.01:
        some = chromas[vivid][::7]
        hues = np.exp(2j * np.pi * np.arange(HUES) / HUES)
        ink = vivid & has_hue(chromas, max((some[has_hue(some, hue)].sum() for hue in hues), key=abs))
        if ink.any() and _fills(ink):  # else it is a pen across a black seal
            return np.asarray(ink & (strength > np.percentile(strength[ink], 90) / 3))
    gray = light.mean(axis=2)
    return np.asarray(gray < np.clip((1 + np.percentile(gray, 0.5)) / 2, *DARK))


def _fills(ink: Bits) -> bool:
    return Box.around(ink).area > MIN_FILLING * ink.size
