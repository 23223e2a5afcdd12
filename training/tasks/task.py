"""What the training loop needs to know of a network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from sealseg.detect.network import Network as Runtime
from training.data.corpus import Mistake, Split
from training.generator.rng import Rng
from training.networks.layers import Network

Example = Sequence[np.ndarray]  # the network's inputs, and then its targets
Figures = dict[str, float]  # "score" is the one that decides, and more is better


@dataclass(frozen=True)
class Task:
    name: str
    network: type[Network]
    batch: Callable[[Rng, Split], list[Example]]
    # From the network and a batch's tensors: the parts of the loss, and how hard each example is.
    losses: Callable[..., tuple[Tensor, Tensor]]
    validate: Callable[[Runtime, Split], Figures]  # of the exported network, on held-out pages
    steps: int
    batch_size: int  # of what `batch` returns
    drawing_share: float  # of the cores, to draw examples for a GPU
    rate: float  # the share by which a step changes a layer's weights, at most
    mine: Callable[[Rng, Runtime, Split], list[Mistake]] | None = (
        None  # finds hard examples for the later batches
    )


def scored(figures: Figures, score: float) -> Figures:
    """Return validation figures as the record keeps them, with the score that picks the best checkpoint."""
    return {name: round(float(value), 4) for name, value in (figures | {"score": score}).items()}
