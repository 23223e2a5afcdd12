"""A small convolutional network that follows strokes, run with matrix products alone.

It is a U-Net (Ronneberger et al., 2015). Its coarse end says where marks are centered and how large
they are, as in CenterNet (Zhou et al., 2019); its fine end says which pixels carry seal or pen ink.
`training/` fits the weights through the same wiring.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Generic, NamedTuple, TypeVar, get_args

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sealseg.types import Floats, Rgb, Shape

CELL = 8  # pixels between two of the network's opinions about marks
MULTIPLE = 32  # a picture's sides are padded to this, its coarsest stride
OFFSET_CELLS = 4  # the unit in which a cell gives the way to its mark's center
DARKEST_PAPER = 96  # a darker ground is a desk or a photo
SHAPES: tuple[Shape, ...] = get_args(Shape)
# The channels of a cell's opinion. Pairs run seal, signature; a box is dx, dy, log width, log height.
CENTERS, INKED, BOXES, SHAPE_VOTES = slice(0, 2), slice(2, 4), slice(4, 12), slice(12, 17)


class Layer(NamedTuple):
    inputs: int
    outputs: int
    side: int = 3
    stride: int = 1
    dilation: int = 1
    linear: bool = False

    @property
    def padding(self) -> int:
        return self.dilation * ((self.side - 1) // 2)


# A layer's number is its stride in pixels.
LAYERS = {
    "down2": Layer(3, 16, 4, 2),
    "down4": Layer(16, 32, stride=2),
    "think4": Layer(32, 32),
    "down8": Layer(32, 48, stride=2),
    "think8": Layer(48, 48),
    "down16": Layer(48, 64, stride=2),
    "think16": Layer(64, 64),
    "down32": Layer(64, 96, stride=2),
    "think32": Layer(96, 96),
    "wide32": Layer(96, 96, dilation=2),
    "wider32": Layer(96, 96, dilation=3),
    "lift32": Layer(96, 64, 1),
    "up16": Layer(64, 64),
    "wide16": Layer(64, 64, dilation=2),
    "lift16": Layer(64, 48, 1),
    "up8": Layer(48, 48),
    "judge8": Layer(48, 64, 1),
    "opinions": Layer(64, SHAPE_VOTES.stop, 1, linear=True),
    "lift8": Layer(48, 32, 1),
    "up4": Layer(32, 32),
    "lift4": Layer(32, 24, 1),
    "fine2": Layer(3, 24, 4, 2),
    "mix2": Layer(24, 24, 1),
    "up2": Layer(24, 16),
    "strokes": Layer(16, 8, 1, linear=True),
}

Maps = TypeVar("Maps")


class Wiring(ABC, Generic[Maps]):
    """How the layers connect, whatever library does the arithmetic."""

    @abstractmethod
    def layer(self, name: str, maps: Maps) -> Maps: ...

    @abstractmethod
    def add(self, fine: Maps, other: Maps) -> Maps:
        """Add two sets of maps, doubling the second's pixels if it is coarser."""

    def locate(self, darkness: Maps) -> tuple[Maps, Maps, Maps]:
        """Return each cell's opinion, and the maps at strides 8 and 4 that `trace` goes on from."""
        run, add = self.layer, self.add
        at4 = run("think4", run("down4", run("down2", darkness)))
        at8 = self._refine(run("down8", at4), "think8")
        at16 = self._refine(run("down16", at8), "think16")
        at32 = self._refine(run("down32", at16), "think32", "wide32", "wider32")
        at16 = self._refine(add(at16, run("lift32", at32)), "up16", "wide16")
        at8 = run("up8", add(at8, run("lift16", at16)))
        return run("opinions", run("judge8", at8)), at8, at4

    def trace(self, darkness: Maps, at8: Maps, at4: Maps) -> Maps:
        """Return the log odds of seal and pen ink, for each block of 2 x 2 pixels."""
        run, add = self.layer, self.add
        at4 = run("up4", add(at4, run("lift8", at8)))
        at2 = run("mix2", add(run("fine2", darkness), run("lift4", at4)))
        return run("strokes", run("up2", at2))

    def _refine(self, maps: Maps, *names: str) -> Maps:
        for name in names:
            maps = self.add(maps, self.layer(name, maps))
        return maps


class Network(Wiring[Floats]):
    """The fitted network, on H x W x channels arrays."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name: (weights[name].astype(np.float32), weights[f"{name}.bias"]) for name in LAYERS}

    def layer(self, name: str, maps: Floats) -> Floats:
        layer, (kernel, bias) = LAYERS[name], self._weights[name]
        pad, reach = layer.padding, layer.dilation * (layer.side - 1) + 1
        padded = np.pad(maps, ((pad, pad), (pad, pad), (0, 0))) if pad else maps
        windows = sliding_window_view(padded, (reach, reach), axis=(0, 1)).transpose(0, 1, 3, 4, 2)
        windows = windows[:: layer.stride, :: layer.stride, :: layer.dilation, :: layer.dilation]
        result = np.empty((*windows.shape[:2], layer.outputs), np.float32)
        rows = max(100_000 // windows[0].size, 1)  # a band's windows stay in the cache
        for top in range(0, len(result), rows):
            band = result[top : top + rows].reshape(-1, layer.outputs)
            np.matmul(windows[top : top + rows].reshape(len(band), -1), kernel, out=band)
            band += bias
            if not layer.linear:
                np.maximum(band, 0, out=band)
        return result

    def add(self, fine: Floats, other: Floats) -> Floats:
        rows, columns, channels = other.shape
        step = len(fine) // rows
        total = fine.reshape(rows, step, columns, step, channels) + other[:, None, :, None]
        return total.reshape(fine.shape)

    def strokes(self, darkness: Floats, at8: Floats, at4: Floats) -> Floats:
        """Return 2 x H x W log odds: of seal ink, and of pen ink."""
        blocks = self.trace(darkness, at8, at4)
        rows, columns = blocks.shape[:2]
        return (
            blocks.reshape(rows, columns, 2, 2, 2).transpose(2, 0, 3, 1, 4).reshape(2, 2 * rows, 2 * columns)
        )


def darkness(rgb: Rgb, paper: Rgb) -> Floats:
    """Return the network's input: 0 on bare paper and 1 on black, padded with paper."""
    height, width = rgb.shape[:2]
    padded = np.zeros((height + -height % MULTIPLE, width + -width % MULTIPLE, 3), np.float32)
    light = np.divide(rgb, np.maximum(paper, DARKEST_PAPER), dtype=np.float32)
    np.subtract(1, np.minimum(light, 1.1, out=light), out=padded[:height, :width])
    return padded


def chance(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
