"""The layers of the three networks, and their ONNX files."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from sealseg.types import INKS, KINDS, SHAPES

# Inks differ little in hue next to how they differ in darkness, so the networks learn on magnified hues.
HUES = torch.tensor([[0.33, 0.33, 0.33], [2.0, -2.0, 0.0], [1.0, 1.0, -2.0]])


class Conv(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, side: int = 3, stride: int = 1, dilation: int = 1) -> None:
        super().__init__(inputs, outputs, side, stride, dilation * ((side - 1) // 2), dilation)
        nn.init.kaiming_normal_(self.weight, a=1)


class Stem(Conv):
    """Halves a picture whose first three planes are the darkness of R, G and B."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 4, 2)
        self.register_buffer("mixing", torch.block_diag(HUES, torch.eye(inputs - 3)), persistent=False)

    def forward(self, planes: Tensor) -> Tensor:
        weight = (self.weight.permute(0, 2, 3, 1) @ self.mixing).permute(0, 3, 1, 2)
        return functional.conv2d(planes, weight, self.bias, self.stride, self.padding)


class Block(nn.Module):
    """A residual block, which adds what a wider layer sees."""

    def __init__(self, planes: int, wider: int, dilation: int = 1) -> None:
        super().__init__()
        self.spread, self.gather = Conv(planes, wider, dilation=dilation), Conv(wider, planes, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.gather(self.spread(maps).relu_())


class Network(nn.Module):
    """A layer's number is its stride in pixels."""

    inputs: ClassVar[dict[str, tuple[int, int]]]  # the planes of each, and their stride
    outputs: ClassVar[tuple[str, ...]]
    rate: ClassVar[float]  # of learning
    settled: ClassVar[tuple[str, ...]] = ()  # layers that are slow to train, and have little left to learn

    def export(self, file: Path) -> None:
        examples = tuple(torch.zeros(1, n, 64 // stride, 64 // stride) for n, stride in self.inputs.values())
        free = {name: {2: f"{name} rows", 3: f"{name} columns"} for name in (*self.inputs, *self.outputs)}
        torch.onnx.export(
            self, examples, file, input_names=list(self.inputs), output_names=list(self.outputs),
            dynamic_axes=free, opset_version=17, do_constant_folding=False, dynamo=False,
        )  # fmt: skip

    def load(self, file: Path) -> None:
        """Take the weights of an exported network, to train on from there."""
        graph = onnx.load(file).graph
        weights = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        for node in (each for each in graph.node if each.op_type == "QLinearConv"):
            _, input_scale, _, kernel, scales, *_, bias = node.input
            for name, factor in ((kernel, 1), (bias, weights[input_scale])):
                weights[name.removesuffix("_quantized")] = (weights[name].T * weights[scales] * factor).T
        self.load_state_dict({name: torch.tensor(np.array(weights[name])) for name in self.state_dict()})


class UNet(Network):
    """The trunk of the locator and the tracer (Ronneberger et al., 2015)."""

    def __init__(self, planes: int) -> None:
        super().__init__()
        self.down2, self.down4, self.think4 = Stem(planes, 16), Conv(16, 32, stride=2), Conv(32, 32)
        self.down8, self.think8 = Conv(32, 48, stride=2), Conv(48, 48)
        self.down16, self.think16 = Conv(48, 64, stride=2), Conv(64, 64)
        self.down32, self.think32 = Conv(64, 96, stride=2), Conv(96, 96)
        self.wide32, self.wider32 = Conv(96, 96, dilation=2), Conv(96, 96, dilation=3)
        self.lift32, self.up16, self.wide16 = Conv(96, 64, 1), Conv(64, 64), Conv(64, 64, dilation=2)
        self.lift16, self.up8 = Conv(64, 48, 1), Conv(48, 48)

    def to4(self, planes: Tensor) -> Tensor:
        return _chain(planes, self.down2, self.down4, self.think4)

    def to8(self, at4: Tensor) -> Tensor:
        return _refined(_chain(at4, self.down8), self.think8)

    def to16(self, at8: Tensor) -> Tensor:
        return _refined(_chain(at8, self.down16), self.think16)

    def to32(self, at16: Tensor) -> Tensor:
        return _refined(_chain(at16, self.down32), self.think32, self.wide32, self.wider32)

    def back16(self, at16: Tensor, at32: Tensor) -> Tensor:
        return _refined(at16 + _doubled(at32, self.lift32), self.up16, self.wide16)

    def back8(self, at8: Tensor, at16: Tensor) -> Tensor:
        return _chain(at8 + _doubled(at16, self.lift16), self.up8)


class Locator(UNet):
    """Says for each cell whether a mark is centered there, and its box, as CenterNet (Zhou et al., 2019)."""

    inputs: ClassVar = {"darkness": (3, 1), "position": (3, 32)}
    outputs = ("centers", "boxes", "shapes", "inks", "features", "context")
    rate = 0.0013
    settled = ("down2", "down4", "think4")

    def __init__(self) -> None:
        super().__init__(3)
        self.look8, self.look16, self.aside16 = Block(48, 64), Block(64, 96), Block(64, 128)
        self.join32, self.join16 = Block(96, 192, dilation=2), Block(64, 96)
        self.place32, self.spread32, self.gather32 = Conv(3, 192, 1), Conv(96, 192), Conv(192, 96, 1)
        self.features, self.shapes = Conv(48, 64, 1), Conv(64, len(SHAPES), 1)
        self.centers, self.boxes = Conv(64, len(KINDS), 1), Conv(64, 4 * len(KINDS), 1)
        self.inks = Conv(64, len(INKS), 1)
        with torch.no_grad():  # marks are rare, and about twelve cells across
            self.centers.bias[:], self.boxes.bias[:] = -4, torch.tensor([0, 0, 2.5, 2.5] * len(KINDS))

    def forward(self, darkness: Tensor, position: Tensor) -> tuple[Tensor, ...]:
        at8 = self.look8(self.to8(self.to4(darkness)))
        at16 = self.look16(self.to16(at8))
        at32 = self.to32(at16)
        at32 = at32 + self.gather32((self.spread32(at32) + self.place32(position)).relu())
        at16 = self.join16(self.back16(self.aside16(at16), self.join32(at32)))
        features = _chain(self.back8(at8, at16), self.features)
        return (
            self.centers(features),
            self.boxes(features),
            self.shapes(features),
            self.inks(features),
            features,
            at16,
        )


class Tracer(UNet):
    """Given a mark's box and perhaps its color, says which pixels have its ink, and what lies under that."""

    inputs: ClassVar = {"planes": (9, 1)}
    outputs = ("logits",)
    rate = 0.0013

    def __init__(self) -> None:
        super().__init__(9)
        self.lift8, self.up4, self.lift4 = Conv(48, 32, 1), Conv(32, 32), Conv(32, 32, 1)
        self.fine2, self.mix2, self.up2 = Stem(6, 32), Conv(32, 32, 1), Conv(32, 24)
        self.skip2, self.last2, self.pixels = Conv(32, 48, 1), Conv(24, 48, 1), Conv(48, 6 * 4, 1)

    def forward(self, planes: Tensor) -> Tensor:
        """Return six logits a pixel, as sealseg.detect.tracer names them."""
        at4 = self.to4(planes)
        at8 = self.to8(at4)
        at16 = self.to16(at8)
        at8 = self.back8(at8, self.back16(at16, self.to32(at16)))
        at4 = _chain(at4 + _doubled(at8, self.lift8), self.up4)
        fine = _chain(planes[:, :6], self.fine2)
        at2 = _chain(fine + _doubled(at4, self.lift4), self.mix2, self.up2)
        return functional.pixel_shuffle(self.pixels((self.last2(at2) + self.skip2(fine)).relu()), 2)


class Orienter(Network):
    """Says for each cell of some gray print whether its lines run level, and whether they stand upright."""

    inputs: ClassVar = {"darkness": (1, 1)}
    outputs = ("turns",)
    rate = 0.002

    def __init__(self) -> None:
        super().__init__()
        self.down2, self.down4, self.think4 = Conv(1, 16, 4, 2), Conv(16, 32, stride=2), Conv(32, 32)
        self.down8, self.think8, self.down16 = Conv(32, 48, stride=2), Conv(48, 48), Conv(48, 64, stride=2)
        self.turns = Conv(64, 2, 1)

    def forward(self, darkness: Tensor) -> Tensor:
        at4 = _refined(_chain(4 * darkness - 1, self.down2, self.down4), self.think4)
        return 4 * self.turns(_chain(_refined(_chain(at4, self.down8), self.think8), self.down16))


def _chain(maps: Tensor, *layers: Conv) -> Tensor:
    for layer in layers:
        maps = layer(maps).relu_()
    return maps


def _refined(maps: Tensor, *layers: Conv) -> Tensor:
    for layer in layers:
        maps = maps + _chain(maps, layer)
    return maps


def _doubled(maps: Tensor, layer: Conv) -> Tensor:
    return functional.interpolate(_chain(maps, layer), scale_factor=2)
