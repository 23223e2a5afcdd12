"""What the orienter learns from: patches of print, turned."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sealseg.detect.orienter import PATCH, patches
from sealseg.imaging.filters import resize
from sealseg.types import Box
from training.corpus import Sheet
from training.generator.chance import Dice
from training.generator.scenes import Stock
from training.networks import Orienter
from training.pages import MarkedPage

PAGES, WINDOW, PER_PAGE = 4, 352, 8  # in a batch; pixels of each that are scanned; and patches kept
REAL = 0.15  # the share of real pages, if there are any


def batch(dice: Dice, groups: Sequence[Sequence[Sheet]], stock: Stock) -> list[list[np.ndarray]]:
    """Return patches, each with its turn. Each comes upside down too, so that only the turn differs."""
    (drawn, *real), examples = groups, []
    while len(examples) < 2 * PAGES * PER_PAGE:
        page = MarkedPage(
            dice, dice.choice(dice.choice(real) if real and dice.chance(REAL) else drawn), stock
        )
        x, y = (dice.randint(0, side - WINDOW) for side in page.box[2:])
        rgb = resize(
            page.scanned(Box(x, y, x + WINDOW, y + WINDOW))[0], dice.choice([1, dice.scale(0.7, 1.4)])
        )
        for patch in patches(rgb, PER_PAGE).reshape(-1, PATCH, PATCH):
            first = dice.randrange(2)
            examples += [
                [np.rot90(patch, turn)[None], np.full((1, 1, 1), turn)] for turn in (first, first + 2)
            ]
    return examples[: 2 * PAGES * PER_PAGE]


def losses(network: Orienter, darkness: Tensor, quarters: Tensor) -> tuple[Tensor, Tensor]:
    logits = network(darkness).mean((2, 3))
    loss = functional.cross_entropy(logits, quarters.flatten().long())
    return loss[None], torch.ones(len(darkness))
