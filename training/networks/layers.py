"""The building blocks that the networks share."""

from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional


class Network(nn.Module):
    """The number in a layer's name is its stride, in pixels of the input."""

    inputs: ClassVar[dict[str, tuple[int, int]]]  # the planes of each, and their stride
    outputs: ClassVar[tuple[str, ...]]
    takes_batches: ClassVar = False
    float_layers: ClassVar[tuple[str, ...] | None] = (
        None  # all others get 8 bits; None leaves all as they are
    )

    def load_pretrained(self) -> None:
        """Replace the random weights by published ones, where there are any."""


class ConvNorm(nn.Sequential):
    """A convolution, batch normalization, and a ReLU unless it is `linear`."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        side: int = 3,
        stride: int = 1,
        dilation: int = 1,
        linear: bool = False,
    ) -> None:
        conv = nn.Conv2d(inputs, outputs, side, stride, dilation * ((side - 1) // 2), dilation, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), *([] if linear else [nn.ReLU(inplace=True)]))


class Residual(nn.Sequential):
    def forward(self, maps: Tensor) -> Tensor:
        return maps + super().forward(maps)


def residuals(planes: int, *dilations: int) -> list[Residual]:
    """Return a residual 3 x 3 layer for each dilation."""
    return [Residual(ConvNorm(planes, planes, dilation=dilation)) for dilation in dilations]


class Merge(nn.Module):
    """A decoder's step: coarse maps are doubled in size, added to the encoder's, and refined."""

    def __init__(self, coarse: int, planes: int, *dilations: int) -> None:
        super().__init__()
        self.lift, self.refine = ConvNorm(coarse, planes, 1), nn.Sequential(*residuals(planes, *dilations))

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.refine(skip + functional.interpolate(self.lift(coarse), scale_factor=2))
