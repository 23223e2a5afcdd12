"""How a step changes a network's weights."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from training.networks.layers import Network

PRETRAINED_RATE = 0.3  # of the rate, for layers that start from published weights
WEIGHT_DECAY = 0.02
MAX_GRADIENT = 5


class Optimizer:
    """PyTorch's Muon for the normalized convolutions, and its AdamW for all else."""

    def __init__(self, network: Network) -> None:
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        convolutions = (each for each in network.modules() if isinstance(each, nn.Conv2d))
        kernels = (each.weight for each in convolutions if each.bias is None and each.groups == 1)
        # Muon takes only matrices, so it is given views of the kernels.
        self._views = {kernel: _matrix(kernel.detach()) for kernel in kernels if kernel.requires_grad}
        muon, adam = ({PRETRAINED_RATE: [], 1: []} for _ in range(2))
        for name, weight in network.named_parameters():
            share = PRETRAINED_RATE if name.startswith("backbone") else 1
            if (view := self._views.get(weight)) is not None:
                # Normalization makes a kernel's scale free, and at 1 the rate is relative.
                view /= view.norm(dim=1, keepdim=True).median()
                muon[share].append(view)
            elif weight.requires_grad:
                adam[share].append(weight)
        self.parts = [
            torch.optim.Muon(_groups(muon, 1), weight_decay=WEIGHT_DECAY, momentum=0.92),
            torch.optim.AdamW(_groups(adam, 0.25), betas=(0.9, 0.98), weight_decay=0, fused=True),
        ]

    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self._weights, MAX_GRADIENT, foreach=True)
        for kernel, view in self._views.items():
            view.grad = _matrix(kernel.grad)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate * group["share"]
            with nullcontext() if has_fast_16_bits(self._weights[0].device) else _In32Bits():
                part.step()
        for weight in self._weights:
            weight.grad = None


def has_fast_16_bits(device: torch.device) -> bool:
    return device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _In32Bits(TorchFunctionMode):
    """Muon multiplies in 16 bits. Where those are emulated, that takes almost half of each step."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        wider = {name: torch.float32 for name, value in (kwargs or {}).items() if value is torch.bfloat16}
        return func(*args, **(kwargs or {}) | wider)


def _groups(by_share: dict[float, list[Tensor]], factor: float) -> list[dict[str, object]]:
    return [{"params": weights, "share": share * factor} for share, weights in by_share.items() if weights]


def _matrix(kernel: Tensor) -> Tensor:
    """Return a kernel that is stored with its channels last as a matrix, with a row for each output."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
