"""The network that follows one mark's ink."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.networks.layers import ConvNorm, Merge, Network, residuals

# Inks differ little in hue next to how they differ in darkness, so the network sees magnified hues.
OPPONENT_COLORS = torch.tensor([[0.33, 0.33, 0.33], [1.5, -1.5, 0.0], [0.8, 0.8, -1.6]])[..., None, None]


class Segmenter(Network):
    """Given a mark's box, says which pixels have its ink, and what lies under that.

    A U-Net (Ronneberger et al., 2015) makes a draft of the mask, which gives the color of the mark's ink.
    A few fine layers then compare each pixel with that color, and correct the draft.
    """

    inputs: ClassVar = {"darkness": (3, 1), "prompt": (3, 1)}
    outputs = ("logits", "draft")
    float_layers = ("stem", "draft", "fine2", "up2", "pixels")  # the shades of a cleaned page need them

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mixing", OPPONENT_COLORS, persistent=False)
        self.stem = ConvNorm(6, 16, 4, 2)
        self.down4, self.down8 = _halving(16, 48, 1), _halving(48, 64, 1, 1, 1)
        self.down16, self.down32 = _halving(64, 128, 1, 1, 2), _halving(128, 160, 1, 2, 1)
        self.up16, self.up8, self.up4 = Merge(160, 128, 1, 1), Merge(128, 64, 1, 1), Merge(64, 48, 1, 1)
        self.draft = nn.Conv2d(48, 4 * 4, 1)
        self.fine2, self.fine4 = ConvNorm(8, 32, 4, 2), ConvNorm(32, 48, stride=2)
        self.join4, self.up2 = nn.Sequential(*residuals(48, 1)), Merge(48, 32, 1)
        self.pixels = nn.Sequential(ConvNorm(32, 48, 1), nn.Conv2d(48, 6 * 2 * 2, 1))

    def forward(self, darkness: Tensor, prompt: Tensor) -> tuple[Tensor, Tensor]:
        """Return six logits a pixel, as sealseg.detect.segmenter names them, and the draft's one."""
        colors = functional.conv2d(darkness, self.mixing)
        at4 = self.down4(self.stem(torch.cat([colors, prompt.to(colors.dtype)], 1)))
        at8 = self.down8(at4)
        at16 = self.down16(at8)
        at4 = self.up4(self.up8(self.up16(self.down32(at16), at16), at8), at4)
        draft = functional.pixel_shuffle(self.draft(at4), 4)
        at2 = self.fine2(_compared(colors, draft.detach().sigmoid()))
        at2 = self.up2(self.join4(at4 + self.fine4(at2)), at2)
        return functional.pixel_shuffle(self.pixels(at2), 2), draft


def _halving(inputs: int, planes: int, *dilations: int) -> nn.Sequential:
    return nn.Sequential(ConvNorm(inputs, planes, stride=2), *residuals(planes, *dilations))


def _compared(colors: Tensor, ink: Tensor) -> Tensor:
    """Return each pixel's color, its chance of ink, how much of that ink would explain it, and the rest."""
    weights = ink * ink
    usual = (colors * weights).mean((2, 3), keepdim=True) / (weights.mean((2, 3), keepdim=True) + 1e-4)
    amount = (colors * (usual / ((usual * usual).sum(1, keepdim=True) + 0.01))).sum(1, keepdim=True)
    return torch.cat([colors, ink, amount.clamp(-1, 3) / 2, 2 * (colors - amount * usual)], 1)
