"""Fit the stroke network to generated scenes."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from sealseg.detect.network import (
    BOXES,
    CELL,
    CENTERS,
    INKED,
    LAYERS,
    OFFSET_CELLS,
    SHAPE_VOTES,
    SHAPES,
    Wiring,
    darkness,
)
from sealseg.imaging.paper import Paper
from sealseg.types import INKS, Box, Floats
from training.generator.chance import Dice
from training.generator.scenes import Truth, scene

SCENE, TILE, BATCH = 640, 320, 8
# Inks differ little in hue next to how they differ in darkness, so the network learns on magnified hues.
HUES = torch.tensor([[0.33, 0.33, 0.33], [2.0, -2.0, 0.0], [1.0, 1.0, -2.0]])
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    layers: NDArray[np.uint8]  # H x W x 4: the darkness of R, G and B in 200ths, from -0.1, and then the mask
    marks: list[Truth]


def example(seed: int) -> Example:
    rgb, sheet, _ = scene(seed, (SCENE, SCENE))
    paper = Paper.of(rgb, cells=Dice(seed).randint(12, 26)).under(Box.whole(rgb))
    return Example(
        np.dstack([((darkness(rgb, paper) + 0.1) * 200).round().astype(np.uint8), sheet.mask]), sheet.marks
    )


def stored(examples: Iterable[Example], scratch: BinaryIO) -> list[Example]:
    """Move examples into a file, since they would not all fit in memory."""
    marks = []
    for each in examples:
        scratch.write(each.layers.tobytes())
        marks.append(each.marks)
    scratch.flush()
    return list(map(Example, np.memmap(scratch, np.uint8, "r", shape=(len(marks), SCENE, SCENE, 4)), marks))


class Trainee(nn.Module, Wiring[Tensor]):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleDict()
        for name, layer in LAYERS.items():
            convolution = nn.Conv2d(*layer[:4], layer.padding, layer.dilation, bias=layer.linear)
            rest = () if layer.linear else (nn.BatchNorm2d(layer.outputs), nn.ReLU(inplace=True))
            self.layers[name] = nn.Sequential(convolution, *rest)
        with torch.no_grad():  # marks are rare, and about eight cells across
            self.layers["opinions"][0].bias[: INKED.stop] = -4
            self.layers["opinions"][0].bias[BOXES] = torch.tensor([0, 0, 2.5, 2.5] * 2)
            self.layers["strokes"][0].bias[:] = -3.5

    def layer(self, name: str, maps: Tensor) -> Tensor:
        return self.layers[name](maps)

    def add(self, fine: Tensor, other: Tensor) -> Tensor:
        return fine + (other if other.shape == fine.shape else functional.interpolate(other, scale_factor=2))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        pictures = (pictures @ HUES.T).permute(0, 3, 1, 2)
        opinions, at8, at4 = self.locate(pictures)
        return opinions.float(), self.trace(pictures, at8, at4).float()

    def weights(self) -> dict[str, NDArray[np.floating]]:
        """Return each layer as one matrix and one bias, with its normalization folded in."""
        weights = {}
        for name, (convolution, *rest) in self.eval().layers.items():
            fused = nn.utils.fuse_conv_bn_eval(convolution, rest[0]) if rest else convolution
            kernel = fused.weight.detach().permute(2, 3, 1, 0)
            kernel = HUES.T @ kernel if LAYERS[name].inputs == 3 else kernel
            weights[name] = kernel.flatten(0, 2).half().numpy()
            weights[f"{name}.bias"] = fused.bias.detach().numpy()
        return weights


def tile(dice: Dice, source: Example) -> tuple[Floats, ...]:
    """Return a piece of a scene, its ink, and what each cell should say and how much that counts."""
    x, y = (dice.randint(0, SCENE - TILE) for _ in range(2))
    if source.marks and dice.chance(0.5):
        x0, y0, x1, y1 = dice.choice(source.marks).box
        x, y = (
            min(max((ends - TILE) // 2 + dice.randint(-90, 90), 0), SCENE - TILE)
            for ends in (x0 + x1, y0 + y1)
        )
    window, turns = Box(x, y, x + TILE, y + TILE), dice.choice([0, 0, 0, 0, 0, 0, 0, 1, 2, 3])
    layers = np.rot90(source.layers[window.slices], turns)
    ink = np.stack([layers[..., 3] & bit > 0 for bit in INKS.values()])
    picture = (layers[..., :3] * np.float32(1 / 200) - np.float32(0.1)) * np.float32(dice.uniform(0.8, 1.15))
    picture = picture @ (np.eye(3, dtype=np.float32) + dice.normals(3, 3) * np.float32(0.035))

    cells = TILE // CELL
    centers, boxes, shapes = (
        np.zeros((2, cells, cells)),
        np.ones((2, 4, cells, cells)),
        np.zeros((cells, cells)),
    )
    weights, counted = np.zeros((2, cells, cells)), np.ones((2, cells, cells))
    rows, columns = np.mgrid[:cells, :cells] + 0.5
    for mark in source.marks:
        box, kind = (mark.box & window).inside(window), list(INKS).index(mark.kind)
        for _ in range(turns):
            box = Box(box.y0, TILE - box.x1, box.y1, TILE - box.x0)
        if not ink[kind][box.slices].any():
            continue
        middle_x, middle_y = (box.x0 + box.x1) / 2 / CELL, (box.y0 + box.y1) / 2 / CELL
        spread_x, spread_y = (max(side / CELL / 7, 0.6) for side in (box.width, box.height))
        bump = np.exp(-(((columns - middle_x) / spread_x) ** 2 + ((rows - middle_y) / spread_y) ** 2) / 2)
        bump /= bump.max()
        if box.area < 0.3 * mark.box.area:  # a sliver is neither right nor wrong to report
            counted[kind][bump > 0.05] = 0
            continue
        own = bump > np.maximum(centers[kind], 0.1)
        np.maximum(centers[kind], bump, out=centers[kind])
        weights[kind][own] = bump[own] / bump[own].sum()
        wanted = np.broadcast_arrays(middle_x - columns, middle_y - rows, box.width / CELL, box.height / CELL)
        boxes[kind][:, own] = np.stack(wanted)[:, own]
        if mark.shape:
            shapes[own] = SHAPES.index(mark.shape)
    blocks = (
        ink.reshape(2, TILE // 2, 2, TILE // 2, 2).transpose(1, 3, 0, 2, 4).reshape(TILE // 2, TILE // 2, 8)
    )
    return tuple(
        part.astype(np.float32) for part in (picture, blocks, centers, counted, boxes, shapes, weights)
    )


def batches(examples: list[Example], steps: int) -> Iterator[list[Tensor]]:
    dice = Dice(0)
    for _ in range(steps):
        tiles = [tile(dice, dice.choice(examples)) for _ in range(BATCH)]
        yield [torch.from_numpy(np.stack(parts)) for parts in zip(*tiles, strict=True)]


def losses(opinions: Tensor, strokes: Tensor, truth: list[Tensor]) -> Tensor:
    """Return the losses of centers, boxes, shapes, ink by pixel and ink by overlap."""
    ink, centers, counted, boxes, shapes, weights = truth
    odds, marks = opinions[:, CENTERS], weights.sum() + 1
    # The quality focal loss (Li et al., 2020): the many cells that are plainly empty count for little.
    surprise = functional.binary_cross_entropy_with_logits(odds, centers, reduction="none")
    center_loss = (surprise * (odds.sigmoid() - centers) ** 2 * counted).sum() / (centers.sum() + 10) * 6

    said = opinions[:, BOXES].unflatten(1, (2, 4))
    size = boxes[:, :, 2:]
    shift = (said[:, :, :2] * OFFSET_CELLS - boxes[:, :, :2]).abs() / size.clamp(min=2)
    box_loss = ((2 * shift + (said[:, :, 2:] - size.log()).abs()).sum(2) * weights).sum() / marks
    wrong_shape = functional.cross_entropy(opinions[:, SHAPE_VOTES], shapes.long(), reduction="none")
    shape_loss = (wrong_shape * weights[:, 0]).sum() / marks * 0.4

    strokes = strokes.permute(0, 2, 3, 1)
    pixel_loss = functional.binary_cross_entropy_with_logits(strokes, ink) * 15
    inked = functional.max_pool2d(ink.unflatten(3, (2, 4)).amax(4).permute(0, 3, 1, 2), CELL // 2)
    pixel_loss += functional.binary_cross_entropy_with_logits(opinions[:, INKED], inked) * 4
    (seal, pen), (true_seal, true_pen) = strokes.sigmoid().chunk(2, 3), ink.chunk(2, 3)
    overlap_loss = _mismatch(seal, true_seal) + _mismatch(pen, true_pen)
    overlap_loss += _mismatch(seal * pen, true_seal * true_pen)
    return torch.stack([center_loss, box_loss, shape_loss, pixel_loss, overlap_loss])


def _mismatch(chance: Tensor, truth: Tensor) -> Tensor:
    """Return the Dice loss, in which a thin stroke counts as much as a heavy seal."""
    shared, total = (chance * truth).sum((1, 2, 3)), (chance + truth).sum((1, 2, 3))
    return (1 - (2 * shared + 150) / (total + 150)).mean()


def fit(examples: list[Example], steps: int) -> dict[str, NDArray[np.floating]]:
    """Train a new network, and return its weights."""
    torch.manual_seed(0)
    network = Trainee().to(memory_format=torch.channels_last)
    # Muon takes the convolutions, since it needs far fewer steps than Adam; Adam takes the rest.
    inner = [network.layers[name][0].weight for name, layer in LAYERS.items() if not layer.linear]
    others = [weight for weight in network.parameters() if not any(weight is other for other in inner)]
    optimizers = [Muon(inner), torch.optim.AdamW(others, 4e-3, (0.9, 0.98), weight_decay=0, fused=True)]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: min((step + 1) / 60, 1, (1 - step / steps) / 0.7 + 0.01)
        )
        for each in optimizers
    ]
    recent = []
    for step, (pictures, *truth) in enumerate(batches(examples, steps), 1):
        with torch.autocast("cpu", torch.bfloat16):
            opinions, strokes = network.train()(pictures)
        parts = losses(opinions, strokes, truth)
        network.zero_grad()
        parts.sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5, foreach=True)
        for each in (*optimizers, *schedules):
            each.step()
        recent.append(parts.detach().numpy())
        if step % 100 == 0:
            log.info("step %d of %d: losses %s", step, steps, np.mean(recent[-100:], axis=0).round(3))
    return network.weights()


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonal updates (Jordan et al., 2024). PyTorch's own takes no convolutions."""

    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.012})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = (
                self.state[weight].setdefault("momentum", torch.zeros_like(weight)).lerp_(weight.grad, 0.08)
            )
            update = weight.grad.lerp(momentum, 0.92).flatten(1).bfloat16()
            update /= update.norm() + 1e-7
            for _ in range(5):  # Newton-Schulz
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - 0.03 * group["lr"]).sub_(update.view(weight.shape), alpha=group["lr"])
