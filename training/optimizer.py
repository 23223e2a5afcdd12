"""The optimizer of the convolutions, which needs far fewer steps than Adam."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

MOMENTUM, DECAY = 0.92, 0.004
SAMPLE_EVERY, WHITEN_EVERY, PATCHES = 10, 150, 400  # steps, and a layer's inputs in one sample
MEMORY = 40  # samples
DAMPING = 0.15  # of the inputs' mean variance: directions that vary less are not magnified further


def hastily() -> torch.autocast:
    """Return a context in which products have 16 bits, if this processor is the faster for that."""
    return torch.autocast("cpu", torch.bfloat16, torch.cpu.get_capabilities().get("avx512_bf16", False))


class WhitenedMuon(torch.optim.Optimizer):
    """Momentum with orthogonal updates (Jordan et al., 2024), as if each layer's inputs were whitened.

    The networks have no normalization, so a layer's inputs are far from centered and much alike. A plain step
    would mostly shake their common part. Here the rate is the share by which a step changes a layer's output.
    """

    def __init__(self, layers: Sequence[nn.Conv2d]) -> None:
        super().__init__([layer.weight for layer in layers], {"lr": 0, "steps": 0})
        self._layers = layers
        for layer in layers:
            layer.register_forward_pre_hook(self._sample)

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for layer in (each for each in self._layers if each.weight.grad is not None):
            state, weights = self.state[layer.weight], _matrix(layer.weight, layer.bias)
            if "whitening" not in state or group["steps"] % WHITEN_EVERY == 0:
                moments = state["moments"]
                damped = moments + DAMPING * moments[:-1, :-1].diag().mean() * torch.eye(len(moments))
                factor = torch.linalg.cholesky(damped)
                state["whitening"] = torch.linalg.solve_triangular(
                    factor, torch.eye(len(moments)), upper=False
                )
                state["spread"] = (
                    ((weights @ moments * weights).sum(1) - (weights @ moments[-1]) ** 2).mean().sqrt()
                )
            gradient = _matrix(layer.weight.grad, layer.bias.grad)
            momentum = state.setdefault("momentum", torch.zeros_like(gradient)).lerp_(gradient, 1 - MOMENTUM)
            with hastily():
                whitening = state["whitening"]
                update = _orthogonal(gradient.lerp(momentum, MOMENTUM) @ whitening.T) @ whitening
            update = update.float() * (group["lr"] * state["spread"])
            layer.weight.mul_(1 - DECAY * group["lr"]).sub_(update[:, :-1].view(layer.weight.shape))
            layer.bias.sub_(update[:, -1])
        group["steps"] += 1

    @torch.no_grad()
    @torch.autocast("cpu", enabled=False)
    def _sample(self, layer: nn.Conv2d, inputs: tuple[Tensor]) -> None:
        """Keep a running mean of the second moments of what a layer's kernel covers."""
        state, steps = self.state[layer.weight], self.param_groups[0]["steps"]
        if steps % SAMPLE_EVERY and "moments" in state:
            return
        (maps,), reach = inputs, torch.arange(layer.kernel_size[0]) * layer.dilation[0] - layer.padding[0]
        count = PATCHES if "moments" in state else 10 * PATCHES
        n, y, x = (torch.randint(maps.shape[axis], (count, 1, 1)) for axis in (0, 2, 3))
        patches = maps[n, :, (y + reach[:, None]) % maps.shape[2], (x + reach) % maps.shape[3]]
        patches = functional.pad(patches.permute(0, 3, 1, 2).flatten(1).float(), (0, 1), value=1)
        moments = patches.T @ patches / count
        state.setdefault("moments", moments).lerp_(moments, 1 / min(2 + steps / SAMPLE_EVERY, MEMORY))


def _matrix(weight: Tensor, bias: Tensor) -> Tensor:
    return torch.column_stack([weight.flatten(1), bias])


def _orthogonal(matrix: Tensor) -> Tensor:
    """Return a matrix with its singular values drawn toward 1, by Newton-Schulz iterations."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
