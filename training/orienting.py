"""What the orienter learns from: patches of upright print, each beside itself turned."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sealseg.detect.orienter import PATCH, patches
from sealseg.imaging.filters import resize
from training.corpus import Sheet
from training.generator.chance import Dice
from training.generator.scenes import Stock
from training.networks import Orienter
from training.pages import MarkedPage

BATCH, PER_PAGE = 48, 12
REAL = 0.2  # the share of real pages, if there are any
SCANNED = 0.2  # and of pages that are marked and scanned first, which is slow
SIDEWAYS = 8  # patches of a batch that are also shown on their side, which is much easier to tell


def batch(dice: Dice, groups: Sequence[Sequence[Sheet]], stock: Stock) -> list[list[np.ndarray]]:
    (drawn, *real), examples = groups, []
    while len(examples) < BATCH:
        sheet = dice.choice(dice.choice(real) if real and dice.chance(REAL) else drawn)
        if dice.chance(SCANNED):
            page = MarkedPage(dice, sheet, stock)
            rgb, *_ = page.scanned(page.box._replace(y1=5 * PATCH))
        else:
            top = dice.randint(0, len(sheet.pixels) - 7 * PATCH)
            rgb = resize(sheet.pixels[top : top + 7 * PATCH], dice.scale(0.75, 1.4))
            rgb = cv2.GaussianBlur(rgb, (0, 0), dice.uniform(0.2, 0.8))
        examples += [[patch[None]] for patch in patches(rgb, PER_PAGE).reshape(-1, PATCH, PATCH)]
    return dice.sample(examples, BATCH)


def losses(network: Orienter, darkness: Tensor) -> tuple[Tensor, Tensor]:
    """Return the losses of telling level from sideways, and upright from upside down.

    The second is of each pair's difference: a patch alone says so little that learning would never start.
    """
    shown = [darkness, darkness.flip(2, 3), *(darkness[:SIDEWAYS].rot90(turn, (2, 3)) for turn in (1, 3))]
    upright, inverted, sideways = network(torch.cat(shown)).mean((2, 3)).split([BATCH, BATCH, 2 * SIDEWAYS])
    level_loss = functional.softplus(-torch.cat([upright, inverted])[:, 0]).mean()
    level_loss += functional.softplus(sideways[:, 0]).mean()
    upright_loss = functional.softplus(inverted[:, 1] - upright[:, 1]).mean()
    return torch.stack([0.1 * level_loss, upright_loss]), torch.ones(BATCH)
