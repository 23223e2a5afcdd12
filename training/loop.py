"""The training loop. It validates as it goes, keeps the best weights, and resumes from its checkpoint."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from sealseg.detect.network import Network as Runtime
from training.data.corpus import Corpus
from training.export import to_onnx
from training.generator.rng import Rng
from training.networks.layers import Network
from training.tasks.task import Example, Task

WARM_UP, SAVE_EVERY, VALIDATE_EVERY = 150, 250, 1000  # steps
COOLING = 0.7  # the share of the steps over which the rate falls to nothing
AVERAGING = 0.003  # the weight of each step in the moving average of the weights, which is what is exported
PRETRAINED_RATE = 0.3  # of the rate, for layers that start from published weights
WEIGHT_DECAY = 0.02
REPLAY_POOL, REPLAY_EVERY = 120, 3  # examples of each size that wait to be shown again, and steps
log = logging.getLogger(__name__)


def train(task: Task, corpus: Corpus, steps: int, work: Path) -> None:
    """Train a network for so many steps. In `work`, NAME.onnx is the best yet, and NAME.json the record."""
    fitted, held_out = corpus.split(held_out=False), corpus.split(held_out=True)
    checkpoint, record = work / f"{task.name}.pt", work / f"{task.name}.json"
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = task.network()
    if not checkpoint.exists():
        network.load_pretrained()
    network.to(device, memory_format=torch.channels_last)
    optimizer, replay, recent = Optimizer(network), Replay(), []
    average = AveragedModel(network, multi_avg_fn=_moving_average, use_buffers=True)
    parts, done, history = [network, average, *optimizer.parts], 0, []
    if checkpoint.exists():
        done, history, *states = torch.load(checkpoint, device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for step in range(done + 1, steps + 1):
        rng = Rng(f"{task.name} {step}")
        if task.mine and step > 1 and (step == done + 1 or step % VALIDATE_EVERY == 1):
            task.mine(rng, Runtime(to_onnx(average.module)), fitted)
        replayed = [] if step % REPLAY_EVERY else replay.take(rng)
        examples = replayed or task.batch(rng, fitted)
        with _autocast(device):
            loss, hardness = task.losses(network, *_tensors(examples, device))
        loss.sum().backward()
        optimizer.step(task.rate * min(step / WARM_UP, 1, (1 - step / steps) / COOLING + 0.01))
        average.update_parameters(network)
        replay.keep(examples, (hardness.detach() / (4 if replayed else 1)).tolist())
        recent += [] if replayed else [loss.tolist()]
        if step % VALIDATE_EVERY == 0 or step == steps:
            onnx = to_onnx(average.module)
            figures = task.validate(Runtime(onnx), held_out)
            if all(figures["score"] > earlier["score"] for earlier in history):
                checkpoint.with_suffix(".onnx").write_bytes(onnx)
            history.append({"step": step, **figures})
            record.write_text(json.dumps(history, indent=1))
            log.info("%s, validation: %s", task.name, history[-1])
        if step % SAVE_EVERY == 0 or step == steps:
            log.info("%s, step %d of %d: %s", task.name, step, steps, np.mean(recent, axis=0).round(3))
            recent.clear()
            torch.save(
                [step, history, *(part.state_dict() for part in parts)], checkpoint.with_suffix(".part")
            )
            checkpoint.with_suffix(".part").replace(checkpoint)


class Optimizer:
    """PyTorch's Muon for the normalized convolutions, and its AdamW for all else."""

    def __init__(self, network: Network) -> None:
        self._network = network
        named = [(name, weight) for name, weight in network.named_parameters() if weight.requires_grad]
        convolutions = (each for each in network.modules() if isinstance(each, nn.Conv2d))
        self._kernels = [each.weight for each in convolutions if each.bias is None and each.groups == 1]
        self._kernels = [kernel for kernel in self._kernels if kernel.requires_grad]
        # Muon takes only matrices, so it is given views of the kernels.
        self._views = [_matrix(kernel.detach()) for kernel in self._kernels]
        views = dict(zip(self._kernels, self._views, strict=True))
        muon, adam = [], []
        for name, weight in named:
            share = PRETRAINED_RATE if name.startswith("backbone") else 1
            if weight in views:  # normalization makes a kernel's scale free, and at 1 the rate is relative
                views[weight] /= views[weight].norm(dim=1, keepdim=True).median()
                muon.append({"params": [views[weight]], "share": share})
            else:
                adam.append({"params": [weight], "share": share / 4})
        self.parts = [
            torch.optim.Muon(muon, weight_decay=WEIGHT_DECAY, momentum=0.92),
            torch.optim.AdamW(adam, betas=(0.9, 0.98), weight_decay=0, fused=True),
        ]

    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self._network.parameters(), 5, error_if_nonfinite=True, foreach=True)
        for view, kernel in zip(self._views, self._kernels, strict=True):
            view.grad = _matrix(kernel.grad)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate * group["share"]
            part.step()
        self._network.zero_grad()


class Replay:
    """Hard-example replay: recent examples wait in a pool, and the hard ones are shown again.

    That saves drawing new ones, and most new ones are too easy to teach anything.
    """

    def __init__(self) -> None:
        self._pools: dict[tuple[int, ...], list[tuple[Example, float]]] = {}

    def keep(self, examples: Sequence[Example], hardness: Sequence[float]) -> None:
        self._count, self._last = len(examples), self._pools.setdefault(examples[0][0].shape, [])
        self._last[:] = [*self._last, *zip(examples, hardness, strict=True)][-REPLAY_POOL:]

    def take(self, rng: Rng) -> list[Example]:
        """Return a batch of the last one's size, drawn by hardness, or none while few are waiting."""
        if not self._pools or len(self._last) < REPLAY_POOL:
            return []
        ranks = sorted(range(REPLAY_POOL), key=lambda n: rng.expovariate(self._last[n][1] + 1e-6))
        return [self._last.pop(n)[0] for n in sorted(ranks[: self._count], reverse=True)]


def _matrix(kernel: Tensor) -> Tensor:
    """Return a kernel that is stored with its channels last as a matrix, with a row for each output."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def _moving_average(means: list[Tensor], values: list[Tensor], count: Tensor) -> None:
    for mean, value in zip(means, values, strict=True):
        if mean.is_floating_point():
            mean.lerp_(value, max(AVERAGING, 10 / (int(count) + 10)))


def _autocast(device: torch.device) -> torch.autocast:
    """Return a context in which products have 16 bits, if this processor is the faster for that."""
    faster = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device.type, torch.bfloat16, faster)


def _tensors(examples: Sequence[Example], device: torch.device) -> list[Tensor]:
    stacks = (torch.from_numpy(np.stack(arrays, dtype=np.float32)) for arrays in zip(*examples, strict=True))
    return [stack.to(device).contiguous(memory_format=torch.channels_last) for stack in stacks]
