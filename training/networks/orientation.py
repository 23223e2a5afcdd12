"""The network that tells which way up a page is."""

from typing import ClassVar

from torch import Tensor, nn

from training.networks.layers import ConvNorm, Network, residuals


class Orientation(Network):
    """Scores each cell of some gray print by how upright it looks."""

    inputs: ClassVar = {"darkness": (1, 1)}
    outputs = ("upright",)
    takes_batches = True

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            ConvNorm(1, 16, 4, 2),
            ConvNorm(16, 32, stride=2), *residuals(32, 1),
            ConvNorm(32, 48, stride=2), *residuals(48, 1),
            ConvNorm(48, 64, stride=2), *residuals(64, 1),
            nn.Conv2d(64, 1, 1),
        )  # fmt: skip

    def forward(self, darkness: Tensor) -> Tensor:
        return self.layers(darkness)
