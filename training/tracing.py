"""What the tracer learns from: a mark on crowded print, beside its twin without that mark."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sealseg.detect.inputs import darkness, likeness, paper_under, prompt
from sealseg.detect.tracer import CONTENT_DARKNESS
from sealseg.imaging.filters import resize
from sealseg.types import Box, Color, Floats
from training.corpus import Sheet
from training.generator.chance import Dice
from training.generator.scanner import scan
from training.generator.scenes import Plan, Scene, Stock
from training.networks import Tracer
from training.optimizer import hastily
from training.pages import tinted

BATCH, TILE = 16, 192  # PyTorch has a slow path for smaller batches
ALIKE = 0.3  # the share of seals that lie on print of their own color
PASTE = 0.15  # of those that half hide it
FALSE = 0.04  # and of boxes that hold no mark
KNOWN = {"seal": 0.72, "signature": 0.35}  # the share of marks whose color is given, as it is for removal
HALO = np.ones((9, 9), np.uint8)  # how far blur and JPEG carry a mark's color


def batch(dice: Dice, cuttings: Sequence[Sheet], stock: Stock) -> list[list[np.ndarray]]:
    examples = (example(dice, dice.choice(cuttings), stock) for _ in range(10 * BATCH))
    return [each for each, _ in zip(filter(None, examples), range(BATCH), strict=False)]


def example(dice: Dice, sheet: Sheet, stock: Stock) -> list[np.ndarray] | None:
    """Return the planes, the mark's ink, the twin's darkness, and where the twin differs."""
    scene = Scene(dice, stock, (TILE, TILE), sheet.mm)
    plan = _mark(dice, scene, sealed=sheet.real or dice.chance(0.72))
    layer, *others = [plan.draw(), *(other.draw() for other in scene.plans if other is not plan)]
    if plan.kind == "seal" and dice.chance(PASTE):
        layer = replace(layer, opacity=dice.uniform(0.3, 0.8))
    box = layer.box_in(layer.place)
    if box is None:
        return None
    x, y = (
        round(dice.uniform(*sorted([box[axis] - 24, box[axis + 2] + 24 - TILE]))) for axis in (0, 1)
    )  # fmt: skip
    window = Box(x, y, x + TILE, y + TILE)
    twin = _printed(dice, sheet, layer.color if plan.kind == "seal" and dice.chance(ALIKE) else None)
    below = dice.randint(0, len(others))
    if dice.chance(0.5):  # a pen's or a stamp's edges are soft or sharp whatever the scanner does
        others = [
            replace(each, amount=cv2.GaussianBlur(each.amount, (0, 0), dice.uniform(0.3, 1.2)))
            for each in others
        ]
    for other in others[:below]:
        other.press(twin, window)
    marked, amount = twin.copy(), layer.cut(layer.amount, window)
    if dice.chance(FALSE):
        amount[:] = 0
    else:
        layer.press(marked, window)
    for other in others[below:]:
        other.press(twin, window)
        other.press(marked, window)

    seed = dice.random()
    marked_scan, twin_scan = (scan(Dice(seed), each, colorless=0.1) for each in (marked, twin))
    paper = paper_under(marked_scan, dice.randint(2, 7))
    near = cv2.dilate(np.uint8(amount > 0.03), HALO)
    seen = darkness(marked_scan, paper)
    slack = (
        np.array([box.width, box.height] * 2) * dice.choice([0.02, 0.05] if layer.shape else [0.04, 0.1]) + 2
    )
    said = Box(*np.round(box + slack * dice.normals(4).clip(-2, 2)).astype(int).tolist())
    ink, color = layer.cut(layer.ink, window) & (amount > 0), None
    traced = ink if ink.sum() > 50 else seen.mean(axis=0) > CONTENT_DARKNESS  # a false mark is some print
    if traced.any() and dice.chance(KNOWN[plan.kind]):
        color = np.median(seen[:, traced], axis=1) * dice.uniform(0.85, 1.15) + dice.normals(3) * 0.012
    where = prompt(plan.kind, (said if said.area else box).inside(window), (TILE, TILE))
    planes = np.concatenate([seen, likeness(seen, color), where])
    return [planes, ink[None], np.where(near, darkness(twin_scan, paper), seen), near[None]]


def _mark(dice: Dice, scene: Scene, sealed: bool) -> Plan:
    """Plan one mark, often with others across it, and return it."""

    def write(x: float, y: float, alike: float) -> None:
        style = dice.weighted({"signature": 6, "name": 1, "words": 2, "figures": 1})
        tilt = dice.gauss(7, 14) if style == "signature" else dice.gauss(0, 3)
        color = scene.pad if dice.chance(alike) else None
        scene.write("signature", scene.writing(style), dice.uniform(0.7, 1.4), x, y, tilt, color)

    # Rings are the commonest seals to remove.
    rings = [die for die in dice.choices(scene.stock.dies, k=2) if die.shape == "round"]
    scene.stamp(0, 0, *rings[:1]) if sealed else write(0, 0, 0.2)
    plan = scene.plans[0]
    around = [plan.box.width, plan.box.height]
    for _ in range(dice.choice([0, 0, 1, 1, 2] if sealed else [0, 0, 1])):
        write(*dice.normals(2) * around * (0.3 if sealed else 0.9), 0.25)
    if dice.chance(0.18 if sealed else 0.55):
        scene.stamp(*dice.normals(2) * around * (0.6 if sealed else 0.3))
    return plan


def _printed(dice: Dice, sheet: Sheet, color: Color | None) -> Floats:
    """Return a tile of a sheet's reflectance, with its print in about this color if one is given."""
    pixels = sheet.pixels
    y, x = (dice.randint(0, side - TILE) for side in pixels.shape[:2])
    tile = np.rot90(pixels[y : y + TILE, x : x + TILE], dice.randint(1, 3) * dice.chance(0.12)).copy()
    if dice.chance(0.3):  # print that has bled, or a blurred copy that was stamped afterwards
        zoom = dice.uniform(1, 1.7)
        tile = cv2.GaussianBlur(resize(tile, zoom)[:TILE, :TILE], (0, 0), dice.uniform(0.4, 1.5))
    reflectance = tinted(dice, tile) if sheet.real else tile * np.float32(1 / 255)
    if color:
        ink = np.clip(
            np.float32(color) / 255 * dice.uniform(0.7, 1.1) + dice.normals(3) * dice.choice([0.02, 0.08]),
            0,
            1,
        )
        reflectance = 1 - np.minimum((1 - reflectance.min(axis=2, keepdims=True)) * 1.15, 1) * (1 - ink)
    if dice.chance(0.25):  # faint print
        reflectance = 1 - (1 - reflectance) * np.float32(dice.uniform(0.35, 0.7))
    if dice.chance(0.18):  # a band of color, or a shaded field
        np.rot90(reflectance, dice.randrange(4))[: dice.randint(20, TILE)] *= np.clip(
            dice.uniform(0.5, 0.95) + dice.normals(3) * dice.choice([0, 0, 0.2]), 0.1, 1
        )
    return reflectance


def losses(network: Tracer, planes: Tensor, ink: Tensor, twin: Tensor, near: Tensor) -> tuple[Tensor, Tensor]:
    """Return the losses of ink by pixel and by overlap, content, the cleaned page, and content lost."""
    with hastily():
        ink_logits, content_logits, kept, evened = network(planes).float().split([1, 1, 3, 1], 1)
    pixel_loss = functional.binary_cross_entropy_with_logits(ink_logits, ink) * 5
    found = ink_logits.sigmoid()
    # The Dice loss, in which a thin stroke counts as much as a heavy seal.
    overlap_loss = (
        1 - (2 * (found * ink).sum((1, 2, 3)) + 100) / ((found + ink).sum((1, 2, 3)) + 100)
    ).mean()

    seen, weight = planes[:, :3], (near + 0.08) / (near.sum() + 1000)
    content = (twin.mean(1, keepdim=True) > CONTENT_DARKNESS).float()
    content_loss = functional.binary_cross_entropy_with_logits(
        content_logits, content, weight, reduction="sum"
    )
    # As in sealseg.separate.erasing, no channel gets darker than the pixel's darkest.
    cleaned = seen * kept.sigmoid()
    cleaned = cleaned + (seen.amax(1, keepdim=True) - cleaned) * (evened - 3).sigmoid()
    error = cleaned - twin
    clean_loss = ((error.abs() + 4 * error**2).mean(1, keepdim=True) * weight).sum() * 8
    lost = (-error.mean(1, keepdim=True) - 0.2 * twin.mean(1, keepdim=True)).relu()
    parts = [pixel_loss, overlap_loss, content_loss, clean_loss, (lost * content * weight).sum() * 60]
    return torch.stack(parts), near.mean((1, 2, 3)).sqrt()  # the hardest are hopeless, so size stands in
