"""The detector's backbone: the small MobileNetV4 (Qin et al., 2024), without its classifier."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from training.networks.layers import ConvNorm, Residual

WEIGHTS = "timm/mobilenetv4_conv_small.e2400_r224_in1k"  # fitted on ImageNet; Apache License 2.0
IMAGENET_SPREAD = torch.tensor([0.229, 0.224, 0.225])
# Each block's first and second depthwise kernel, 0 for none, and how much it widens its planes in between.
BLOCKS16 = ((5, 5, 3), (0, 3, 2), (0, 3, 2), (0, 3, 2), (0, 3, 2), (3, 0, 4))
BLOCKS32 = ((3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4))


class Depthwise(nn.Conv2d):
    """A depthwise convolution that avoids the two gradients that are very slow in PyTorch on a CPU.

    Those are the gradient of a 5 x 5 kernel, which so stays as published, and a strided one in 16 bits.
    """

    def __init__(self, planes: int, side: int, stride: int) -> None:
        super().__init__(planes, planes, side, stride, side // 2, groups=planes, bias=False)
        self.weight.requires_grad_(side == 3)

    def forward(self, maps: Tensor) -> Tensor:
        if self.stride == (1, 1) or not self.training or maps.is_cuda:
            return super().forward(maps)
        with torch.autocast(maps.device.type, enabled=False):
            return super().forward(maps.float()).to(maps.dtype)


class MobileNet(nn.Module):
    """Turns a page's darkness into maps at strides 8, 16 and 32."""

    def __init__(self) -> None:
        super().__init__()
        # Edge and color filters suit any picture, and training them would take a tenth of each step.
        self.stem = ConvNorm(3, 32, stride=2).requires_grad_(False)
        self.to8 = nn.Sequential(
            ConvNorm(32, 32, stride=2), ConvNorm(32, 32, 1), ConvNorm(32, 96, stride=2), ConvNorm(96, 64, 1)
        )
        self.to16, self.to32 = _stage(64, 96, BLOCKS16), _stage(96, 128, BLOCKS32)

    def forward(self, darkness: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        at8 = self.to8(self.stem(darkness))
        at16 = self.to16(at8)
        return at8, at16, self.to32(at16)

    @torch.no_grad()
    def load_pretrained(self) -> None:
        published = load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
        names = [
            ("conv_stem", "bn1"),
            *((f"blocks.{s}.{b}.conv", f"blocks.{s}.{b}.bn1") for s in (0, 1) for b in (0, 1)),
        ]
        for stage, blocks in ((2, BLOCKS16), (3, BLOCKS32)):
            for number in range(len(blocks)):
                parts = (
                    f"blocks.{stage}.{number}.{part}" for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj")
                )
                names += [
                    (f"{part}.conv", f"{part}.bn") for part in parts if f"{part}.conv.weight" in published
                ]
        layers = [each for each in self.modules() if isinstance(each, nn.Conv2d | nn.BatchNorm2d)]
        for layer, name in zip(layers, (name for pair in names for name in pair), strict=True):
            layer.load_state_dict({key: published[f"{name}.{key}"] for key in layer.state_dict()})
        # The published stem takes standardized light. The normalization after it absorbs the offset.
        self.stem[0].weight /= -IMAGENET_SPREAD[:, None, None]


def _stage(inputs: int, planes: int, blocks: tuple[tuple[int, int, int], ...]) -> nn.Sequential:
    first, *others = blocks
    return nn.Sequential(
        *_inverted_bottleneck(inputs, planes, 2, *first),
        *(Residual(*_inverted_bottleneck(planes, planes, 1, *block)) for block in others),
    )


def _inverted_bottleneck(
    inputs: int, outputs: int, stride: int, first: int, second: int, widening: int
) -> list[nn.Module]:
    wide = inputs * widening
    return [
        *([Depthwise(inputs, first, 1), nn.BatchNorm2d(inputs)] if first else []),
        ConvNorm(inputs, wide, 1),
        *([Depthwise(wide, second, stride), nn.BatchNorm2d(wide), nn.ReLU(inplace=True)] if second else []),
        ConvNorm(wide, outputs, 1, linear=True),
    ]
