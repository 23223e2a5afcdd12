"""A piece of a page as light and color, relative to its paper and to one mark's ink."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sealseg.imaging.filters import blur, coverage, enlarge, quantile, shrink, spread
from sealseg.types import Bits, Floats, Rgb

GRAY = 0.08  # ink less pure than this cannot be told from black print by its color
PAPER_CELL = 8  # steps over which the paper is averaged
TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]], np.float32)
TO_RGB = np.linalg.inv(TO_YCC)


@dataclass(frozen=True)
class Tones:
    """The planes have one value for each `step` x `step` pixels of the picture."""

    picture: Image.Image
    step: int
    paper: Floats  # three planes: R, G and B
    light: Floats  # the share of the paper's light that is left, as blurred as color is
    hue: Floats  # the mark's, as a unit vector of Cb and Cr
    along: Floats  # color of that hue
    across: Floats  # color at a right angle to it
    core: Bits  # well inside the mark's strokes
    near: Bits  # on or beside them

    @classmethod
    def of(cls, rgb: Rgb, ink: Bits) -> "Tones":
        # Scanners and JPEG keep color at half the resolution of light, and a finer scan only blurs it more.
        step = max(2, min(ink.shape) // 300)
        picture = Image.fromarray(rgb)
        small = np.array(picture.reduce(step).split(), np.float32)
        cover = coverage(ink, step)
        core, near = cover >= min(cover.max(), 127), spread(cover > 0, 1)
        paper = _paper(small, core, near)
        light, blue, red = mix(TO_YCC, small / paper)
        angle = np.arctan2(red[core].sum(), blue[core].sum())
        cos, sin = hue = np.array([np.cos(angle), np.sin(angle)], np.float32)
        light = np.maximum(blur(light, 0.09), 0.02)
        return cls(
            picture, step, paper, light, hue, cos * blue + sin * red, cos * red - sin * blue, core, near
        )

    @cached_property
    def purity(self) -> float:
        """The mark's color per darkness: 0 for black ink, about 0.6 for a clear red."""
        return quantile(self.along[self.core] / np.maximum(1 - self.light[self.core], 0.05), 0.7)

    @property
    def colored(self) -> bool:
        return self.purity >= GRAY

    @cached_property
    def far(self) -> Bits:
        """Beyond the blur of the mark's color."""
        return ~spread(self.near, 2)

    @cached_property
    def grain(self) -> float:
        """How much the bare paper's light varies, by its noise and its security pattern."""
        bare = self.light[self.far]
        return quantile(bare, 0.9) - quantile(bare, 0.6) + 3e-4

    @cached_property
    def luma(self) -> NDArray[np.uint8]:
        """Every pixel's brightness."""
        return np.asarray(self.picture.convert("L"))

    @cached_property
    def paper_luma(self) -> Floats:
        return mix(TO_YCC[0], self.paper)

    def sharp(self, plane: Floats) -> Floats:
        """Return a plane with a value for every pixel."""
        return np.asarray(enlarge(plane, self.step, self.picture.size))

    def band(self, plane: Floats) -> Image.Image:
        """Return a plane of levels from 0 to 255 as a gray picture, with a value for every pixel."""
        return enlarge(to_bytes(plane), self.step, self.picture.size)

    def repaint(self, where: Floats, luma: Image.Image, shade: Floats) -> Rgb:
        """Return the picture with a new brightness, and the color of `shade`: light, along and across."""
        cos, sin = self.hue
        turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], np.float32)
        chroma = mix(TO_YCC[1:], mix(TO_RGB @ turn, shade) * self.paper) + 128
        # Pillow's own YCbCr conversion rounds down, which would leave a gray trace on white paper.
        matrix = np.column_stack([TO_RGB, -128 * TO_RGB[:, 1:].sum(axis=1)])
        new = Image.merge("RGB", [luma, *map(self.band, chroma)]).convert(
            "RGB", tuple(matrix.ravel().tolist())
        )
        return np.array(Image.composite(new, self.picture, self.band(255 * where)))


def mix(weights: Floats, planes: Floats) -> Floats:
    """Return weighted sums of three planes."""
    sums = weights @ planes.reshape(3, -1)
    return sums.reshape(*weights.shape[:-1], *planes.shape[1:])


def to_bytes(levels: Floats) -> NDArray[np.uint8]:
    rounded = levels + 0.5
    return rounded.clip(0, 255, out=rounded).astype(np.uint8)


def _paper(small: Floats, core: Bits, near: Bits) -> Floats:
    """Average the bare paper around each place, with its pattern: its brightest would leave a pale ghost."""
    luma = mix(TO_YCC[0], small)
    free = next(bits for bits in (~spread(near, 3), ~near, near) if 20 * bits.sum() >= bits.size)
    dark = luma < 0.82 * quantile(luma[free], 0.8)
    bare = free & ~spread(dark, 1)
    bare = bare if bare.any() else free & ~dark
    usual, ink = (np.array([quantile(plane[where], 0.5) for plane in small]) + 1 for where in (bare, core))
    tint = ink / usual - (ink / usual).mean()
    stain = mix((tint / usual / max(np.linalg.norm(tint), 0.05)).astype(np.float32), small)
    weight = bare / (1 + np.square(np.square(stain / 0.03)))  # the ink's own haze is not paper
    sums = blur(np.stack([shrink(plane, PAPER_CELL) for plane in (*(small * weight), weight)]))
    sums += 0.08 * blur(blur(sums)) + 0.001 * sums.mean(axis=(1, 2), keepdims=True)  # for cells full of ink
    cells = np.maximum(sums[:3] / sums[3], 1)
    return np.array([enlarge(plane, PAPER_CELL, luma.shape[::-1]) for plane in cells])
