"""The network that proposes boxes."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from sealseg.types import INKS, KINDS, SHAPES
from training.networks.layers import ConvNorm, Merge, Network, residuals
from training.networks.mobilenet import MobileNet


class Detector(Network):
    """Says for each cell whether a mark is centered there, and its box, as CenterNet (Zhou et al., 2019)."""

    inputs: ClassVar = {"darkness": (3, 1), "position": (3, 32)}
    outputs = ("centers", "boxes", "shapes", "inks", "features", "context")
    # The first layer must see small differences of hue, and the last ones give the SVMs their features.
    float_layers = ("stem", "features", "centers", "boxes", "shapes", "inks")

    def __init__(self) -> None:
        super().__init__()
        self.backbone = MobileNet()
        self.side8, self.side16, self.side32 = ConvNorm(64, 64, 1), ConvNorm(96, 96, 1), ConvNorm(128, 128, 1)
        self.place32, self.context32 = nn.Conv2d(3, 128, 1), nn.Sequential(*residuals(128, 1, 2, 3))
        self.up16, self.up8 = Merge(128, 96, 1, 2, 1), Merge(96, 64, 1, 1)
        self.features, self.shapes = ConvNorm(64, 64, 1), nn.Conv2d(64, len(SHAPES), 1)
        self.centers, self.boxes = nn.Conv2d(64, len(KINDS), 1), nn.Conv2d(64, 4 * len(KINDS), 1)
        self.inks = nn.Conv2d(64, len(INKS), 1)
        with torch.no_grad():  # marks are rare, and about twelve cells across
            self.centers.bias[:], self.inks.bias[:] = -4, -3
            self.boxes.bias[:] = torch.tensor([0, 0, 2.5, 2.5] * len(KINDS))

    def load_pretrained(self) -> None:
        self.backbone.load_pretrained()

    def forward(self, darkness: Tensor, position: Tensor) -> tuple[Tensor, ...]:
        at8, at16, at32 = self.backbone(darkness)
        at32 = self.context32(self.side32(at32) + self.place32(position))
        context = self.up16(at32, self.side16(at16))
        features = self.features(self.up8(context, self.side8(at8)))
        heads = (self.centers, self.boxes, self.shapes, self.inks)
        with torch.autocast(darkness.device.type, enabled=False):  # 16 bits are too few for a box's edges
            features = features.float()
            return *(head(features) for head in heads), features, context
