"""What the orientation network learns from: patches of upright print, each turned all four ways."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sealseg.detect.network import Network as Runtime
from sealseg.detect.orientation import PATCH, VOTE_SCALE, orientation, patches
from sealseg.detect.proposals import coarse_zoom
from sealseg.imaging.filters import resize, rotate
from sealseg.types import Box
from training.data.corpus import Split
from training.data.pages import MarkedPage
from training.generator.rng import Rng
from training.networks.orientation import Orientation
from training.tasks.task import Example, Figures, Task, scored

BATCH, PER_PAGE = 48, 8
REAL = 0.4  # the share of real pages, if there are any
SCANNED = 0.15  # and of pages that are marked and scanned first, which is slow
DRAWN_VALIDATION_PAGES = 150


def batch(rng: Rng, split: Split) -> list[Example]:
    examples: list[Example] = []
    while len(examples) < BATCH:
        sheet = split.any_real(rng) if split.real and rng.chance(REAL) else rng.choice(split.drawn)
        page, height = Box.whole(sheet.pixels), 5 * PATCH
        if rng.chance(SCANNED):
            marked, top = MarkedPage(rng, sheet, split.stock).add_marks(), rng.randint(0, height)
            rgb, *_ = marked.scanned(marked.box & marked.box._replace(y0=top, y1=top + height))
        else:
            top, left = rng.randint(0, max(page.y1 - height, 0)), rng.randint(0, PATCH)
            rgb = resize(
                sheet.rgb(np.s_[top : top + height, left:]), coarse_zoom(page) * rng.scale(0.75, 1.5)
            )
            rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.2, 0.8))
        examples += [[patch[None]] for patch in patches(rgb, PER_PAGE)]
    return rng.sample(examples, BATCH)


def losses(network: Orientation, darkness: Tensor) -> tuple[Tensor, Tensor]:
    """Return the loss of picking the upright one among each patch's four turns."""
    turns = torch.cat([darkness.rot90(quarters, (2, 3)) for quarters in range(4)])
    scores = network(turns.contiguous(memory_format=torch.channels_last)).float().mean((1, 2, 3)).view(4, -1)
    loss = -functional.log_softmax(VOTE_SCALE * scores, 0)[0]
    return loss.mean()[None], loss.clamp(max=1)


def validate(network: Runtime, split: Split) -> Figures:
    """Return the shares of upright pages, and of turned ones, whose turn is misjudged."""
    wrong: dict[str, list[bool]] = {}
    for number, sheet in enumerate([*split.real, *split.drawn[:DRAWN_VALIDATION_PAGES]]):
        coarse = resize(sheet.rgb(), coarse_zoom(Box.whole(sheet.pixels)))
        for turn in (0, 90 * (1 + number % 3)):
            name = f"wrong on {'turned' if turn else 'upright'} {'real' if sheet.real else 'drawn'} pages"
            wrong.setdefault(name, []).append(
                orientation(network, np.ascontiguousarray(rotate(coarse, turn))) != turn
            )
    figures = {name: float(np.mean(each)) for name, each in wrong.items()}
    weights = [3 if "upright" in name else 1 for name in figures]  # most pages are upright
    score = 1 - float(np.average(list(figures.values()), weights=weights))
    return scored(figures, score)


TASK = Task(
    "orientation",
    Orientation,
    batch,
    losses,
    validate,
    steps=12_000,
    batch_size=BATCH,
    drawing_share=0.06,
    rate=0.008,
)
