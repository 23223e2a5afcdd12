"""The training loop, which can be stopped at any time and goes on from its checkpoint."""

import copy
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training.generator.chance import Dice
from training.networks import Conv, Network, Stem
from training.optimizer import WhitenedMuon

WARM_UP, SAVE_EVERY = 80, 100  # steps
COOLING = 0.8  # the share of the steps over which the rate falls to nothing
AVERAGING = 0.005  # the weight of each step in the average that is exported
SETTLED_EVERY = 4  # steps between two changes of a network's settled layers
ECHOES = 120  # examples of each size that wait to be shown again
log = logging.getLogger(__name__)

Example = Sequence[np.ndarray]
Losses = Callable[..., tuple[Tensor, Tensor]]  # gives the parts of the loss, and how hard each example is


def fit(
    network: Network, batch: Callable[[Dice], Sequence[Example]], losses: Losses, steps: int, checkpoint: Path
) -> None:
    """Train until `steps` are done. The checkpoint has the network as ONNX beside it."""
    network.to(memory_format=torch.channels_last)
    average, echo = copy.deepcopy(network), Echo()
    # A stem's weights are of other planes than its inputs, so they cannot be whitened.
    stems = [layer for layer in network.children() if isinstance(layer, Stem)]
    optimizers = [
        WhitenedMuon([each for each in network.modules() if isinstance(each, Conv) and each not in stems]),
        *(torch.optim.Adam(stem.parameters(), betas=(0.9, 0.98)) for stem in stems),
    ]
    parts, done, recent = [network, average, *optimizers], 0, []
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for step in range(done + 1, steps + 1):
        dice = Dice(f"{checkpoint.stem} {step}")
        again = [] if step % 2 else echo.take(dice)
        examples = again or batch(dice)
        for name, weight in network.named_parameters():
            weight.requires_grad_(step % SETTLED_EVERY == 1 or not name.startswith(network.settled))
        loss, hardness = losses(network, *_tensors(examples))
        network.zero_grad()
        loss.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True, foreach=True)
        for optimizer in optimizers:
            cooled = min(step / WARM_UP, 1, (1 - step / steps) / COOLING + 0.01)
            optimizer.param_groups[0]["lr"] = network.rate * cooled
            optimizer.step()
        for mean, weight in zip(average.parameters(), network.parameters(), strict=True):
            mean.data.lerp_(weight.data, max(AVERAGING, 10 / (step + 9)))
        echo.keep(examples, (hardness.detach() / (4 if again else 1)).tolist())
        recent += [] if again else [loss.detach().numpy()]
        if step % SAVE_EVERY == 0 or step == steps:
            log.info("%s, step %d of %d: %s", checkpoint.stem, step, steps, np.mean(recent, axis=0).round(3))
            recent.clear()
            draft = checkpoint.with_suffix(".part")
            torch.save([step, *(part.state_dict() for part in parts)], draft)
            draft.replace(checkpoint)
            average.export(checkpoint.with_suffix(".onnx"))


class Echo:
    """Recent examples, of which the hard ones make every second batch.

    That saves drawing new ones, and most new ones are too easy to teach anything.
    """

    def __init__(self) -> None:
        self._waiting: dict[tuple[int, ...], list[tuple[Example, float]]] = {}

    def keep(self, examples: Sequence[Example], hardness: Sequence[float]) -> None:
        self._count, self._last = len(examples), self._waiting.setdefault(examples[0][0].shape, [])
        self._last[:] = [*self._last, *zip(examples, hardness, strict=True)][-ECHOES:]

    def take(self, dice: Dice) -> list[Example]:
        """Return a batch of the last one's size, drawn by hardness, or none while few are waiting."""
        if not self._waiting or len(self._last) < ECHOES:
            return []
        ranks = sorted(range(ECHOES), key=lambda n: dice.expovariate(self._last[n][1] + 1e-6))
        return [self._last.pop(n)[0] for n in sorted(ranks[: self._count], reverse=True)]


def _tensors(examples: Sequence[Example]) -> list[Tensor]:
    stacks = (torch.from_numpy(np.stack(arrays, dtype=np.float32)) for arrays in zip(*examples, strict=True))
    return [stack.contiguous(memory_format=torch.channels_last) for stack in stacks]
