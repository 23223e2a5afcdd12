"""What the segmenter learns from: a mark on crowded print, beside its twin without that mark."""

from collections import Counter
from dataclasses import replace
from itertools import count, islice

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sealseg.detect.inputs import darkness, paper_under, prompt
from sealseg.detect.network import Network as Runtime
from sealseg.detect.network import sigmoid
from sealseg.detect.segmenter import CONTENT_DARKNESS, EVENED, EVENED_BIAS, INK, KEPT
from sealseg.imaging.filters import dilate
from sealseg.types import Box, Color, Floats, Rgb
from training.data.corpus import Sheet, Split
from training.data.pages import recolored
from training.generator.pressing import Layer
from training.generator.rng import Rng
from training.generator.scanner import scan
from training.generator.scenes import Plan, Scene
from training.networks.segmenter import Segmenter
from training.tasks.task import Example, Figures, Task, scored

BATCH, TILES = 16, ((224, 224), (224, 224), (288, 288), (352, 192))  # PyTorch is slow on smaller batches
REAL = 0.65  # the share of tiles from real pages, if there are any
SEALS = 0.6  # of tiles whose mark is a seal
ALIKE = 0.26  # of those seals that lie on print of their own color
PASTE = 0.12  # of those that half hide it
POOLED = 0.15  # of those with dark patches, which are no print
FALSE = 0.04  # of boxes that hold no mark
HEADINGS = 0.14  # and of tiles whose print is enlarged, as that of a heading or a logo is
MAX_RESOLUTION = 10.5  # pixels a millimeter: the product looks no closer, and a tile would show too little
HALO = np.ones((9, 9), np.uint8)  # how far blur and JPEG carry a mark's color
VALIDATION_TILES = 400


def batch(rng: Rng, split: Split) -> list[Example]:
    size = rng.choice(TILES)
    return list(islice(filter(None, (example(rng, split, size) for _ in count())), BATCH))


def example(rng: Rng, split: Split, size: tuple[int, int]) -> Example | None:
    """Return a tile's darkness and prompt, the mark's ink, the twin's darkness, and where they differ."""
    real = bool(split.real) and rng.chance(REAL)
    sheet = split.any_real(rng) if real else rng.choice(split.cuttings)
    tile, mm = _tile(rng, sheet, size)
    scene = Scene(rng, split.stock, size, mm)
    plan = _plan_marks(rng, scene)
    layer, *others = (
        _varied(rng, each.draw()) for each in [plan, *(each for each in scene.plans if each is not plan)]
    )
    if not (box := layer.box_in(layer.place)):
        return None
    corner = (rng.uniform(*sorted([box[axis] - 32, box[axis + 2] + 32 - size[axis]])) for axis in (0, 1))
    window = Box(0, 0, *size).moved(*map(round, corner))
    twin = _printed(rng, tile, layer.color if rng.chance(ALIKE if plan.kind == "seal" else 0.1) else None)
    below = rng.randint(0, len(others))
    for other in others[:below]:
        other.press(twin, window)
    marked, amount = twin.copy(), layer.cut(layer.amount, window)
    if rng.chance(FALSE):
        amount[:] = 0
    else:
        layer.press(marked, window)
    for other in others[below:]:
        other.press(twin, window)
        other.press(marked, window)

    seed = rng.random()
    marked_scan, twin_scan = (scan(Rng(seed), each, 0.11, gentle=real) for each in (marked, twin))
    paper = paper_under(marked_scan, rng.randint(2, 6))
    near, seen = cv2.dilate(np.uint8(amount > 0.03), HALO), darkness(marked_scan, paper)
    slack = np.array([box.width, box.height] * 2) * rng.choice(
        [0.02, 0.04, 0.08] if plan.kind == "seal" else [0.04, 0.1]
    )
    said = Box(*np.round(box + (slack + 2) * rng.normals(4).clip(-2, 2)).astype(int).tolist())
    where = prompt(plan.kind, (said if said.area else box).inside(window), size[::-1])
    ink = layer.cut(layer.ink, window) & (amount > 0)
    return [seen, where, ink[None], np.where(near, darkness(twin_scan, paper), seen), near[None]]


def _plan_marks(rng: Rng, scene: Scene) -> Plan:
    """Plan one mark, often with others across it, and return it."""

    def write(x: float, y: float, alike: float) -> None:
        style = rng.weighted({"signature": 7, "initials": 0.5, "name": 1, "words": 2, "figures": 2})
        tilt = rng.gauss(7, 14) if style == "signature" else rng.gauss(0, 3)
        color = scene.pad if rng.chance(alike) else None
        scene.write("signature", scene.writing(style), rng.uniform(0.7, 1.5), x, y, tilt, color)

    sealed = rng.chance(SEALS)
    scene.stamp(0, 0) if sealed else write(0, 0, 0.25)
    plan = scene.plans[0]
    around = [plan.box.width, plan.box.height]
    for _ in range(rng.choice([0, 0, 1, 1, 1, 1, 2] if sealed else [0, 0, 1])):
        write(*rng.normals(2) * around * (0.28 if sealed else 0.9), 0.35)
    if not sealed and rng.chance(0.2):  # the signatures of a list, one under another
        for side in rng.sample([-1, 1], rng.randint(1, 2)):
            write(rng.gauss(0, around[0] / 6), side * around[1] * rng.uniform(0.65, 1.1), 0)
    if rng.chance(0.15 if sealed else 0.6):
        scene.stamp(*rng.normals(2) * around * (0.6 if sealed else 0.25))
    return plan


def _varied(rng: Rng, layer: Layer) -> Layer:
    """Return a layer as soft, as opaque and as fringed as it may be, whatever the scanner does to it."""
    if layer.darkness is None and rng.chance(0.35):
        layer = replace(layer, amount=cv2.GaussianBlur(layer.amount, (0, 0), rng.uniform(0.3, 1.1)))
    if layer.kind == "seal" and rng.chance(PASTE):
        layer = replace(layer, opacity=rng.uniform(0.3, 0.8))
    if layer.darkness is None and rng.chance(0.25):
        layer = layer.bled(rng.uniform(0.6, 2))
    return layer.pooled(rng) if layer.kind == "seal" and rng.chance(POOLED) else layer


def _tile(rng: Rng, sheet: Sheet, size: tuple[int, int]) -> tuple[Rgb, float]:
    """Return a piece of a sheet, mostly one with print and without marks, and its pixels a millimeter."""
    zoom = min(rng.scale(1, 1.6) if rng.chance(0.6 if sheet.real else 0.25) else 1, MAX_RESOLUTION / sheet.mm)
    page, mm = Box.whole(sheet.pixels), max(sheet.mm * zoom, 3.5)
    if rng.chance(HEADINGS):
        zoom *= rng.scale(1.3, 3)
    elif rng.chance(0.07):  # a large mark, which the product shrinks with the print under it
        zoom = min(zoom, rng.uniform(1.8, 4) / sheet.mm)
    piece = Box(0, 0, *size).scaled(1 / zoom) & page
    places = [
        piece.moved(rng.randint(0, page.x1 - piece.x1), rng.randint(0, page.y1 - piece.y1)) for _ in range(4)
    ]
    places = [each for each in places if not any((each & mark.box).area for mark in sheet.marks)] or places
    place = max(
        places[: rng.randint(1, 3)], key=lambda each: min(sheet.pixels[each.slices][::4, ::4].std(), 50)
    )
    tile = cv2.resize(
        sheet.rgb(place.slices), size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    )
    if rng.chance(0.1):
        tile = np.rot90(tile, 2) if size[0] != size[1] else np.rot90(tile, rng.randint(1, 3))
    tile = np.ascontiguousarray(tile)
    return recolored(rng, tile, sheet.pixels.ndim == 2) if sheet.real else tile, mm


def _printed(rng: Rng, tile: Rgb, color: Color | None) -> Floats:
    """Return a tile's reflectance, with its print in about this color if one is given."""
    reflectance = tile * np.float32(1 / 255)
    if color:
        ink = np.clip(
            np.float32(color) / 255 * rng.uniform(0.7, 1.1) + rng.normals(3) * rng.choice([0.02, 0.08]),
            0,
            1,
        )
        light = reflectance.min(axis=2, keepdims=True)
        cover = ((1 - light / max(np.percentile(light[::4, ::4], 80), 0.3)) * 1.15).clip(0, 1)
        top = rng.randint(0, len(tile) - 40)
        # An amount or a heading may be all that is in color.
        rows = slice(top, top + rng.randint(30, 110)) if rng.chance(0.3) else slice(None)
        reflectance[rows] = 1 - cover[rows] * (1 - ink)
    if rng.chance(0.12):  # faint print
        reflectance = 1 - (1 - reflectance) * np.float32(rng.uniform(0.35, 0.7))
    if rng.chance(0.07):  # a band of color, or a shaded field
        np.rot90(reflectance, rng.randrange(4))[: rng.randint(20, len(tile))] *= np.clip(
            rng.uniform(0.5, 0.95) + rng.normals(3) * rng.choice([0, 0, 0.2]), 0.1, 1
        )
    return reflectance


def losses(
    network: Segmenter, seen: Tensor, where: Tensor, ink: Tensor, twin: Tensor, near: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the losses of the draft, of ink by pixel and by overlap, of content, and of the cleaned page."""
    logits, draft = (maps.float() for maps in network(seen, where))
    ink_logits, content_logits, kept, evened = logits.split([1, 1, 3, 1], 1)
    draft_loss, pixel_loss = (
        functional.binary_cross_entropy_with_logits(each, ink) for each in (draft, ink_logits)
    )
    found = ink_logits.sigmoid()
    # The Dice loss, in which a thin stroke counts as much as a heavy seal.
    overlap = 1 - (2 * (found * ink).sum((1, 2, 3)) + 100) / ((found + ink).sum((1, 2, 3)) + 100)

    # A heavy mark counts for more than a thin one, but not in proportion to its area.
    weight = (
        (near + 0.08) / (near.sum((1, 2, 3), keepdim=True) + near.sum() / len(near) + 100) * 2 / len(near)
    )
    content = (twin.mean(1, keepdim=True) > CONTENT_DARKNESS).float()
    content_loss = functional.binary_cross_entropy_with_logits(
        content_logits, content, weight, reduction="sum"
    )
    error = (
        _cleaned(seen, kept.sigmoid(), (evened + EVENED_BIAS).sigmoid(), seen.amax(1, keepdim=True)) - twin
    )
    clean_loss = ((error.abs() + error**2).mean(1, keepdim=True) * weight).sum()
    # Content that fades is worse than ink that stays.
    lost = (-error.mean(1, keepdim=True) - 0.2 * twin.mean(1, keepdim=True)).relu()
    lost_loss = (lost * content * weight).sum()
    parts = [
        2 * draft_loss,
        5 * pixel_loss,
        overlap.mean(),
        2 * content_loss,
        12 * clean_loss,
        30 * lost_loss,
    ]
    # The hardest examples are hopeless, so their weight is capped.
    return torch.stack(parts), near.mean((1, 2, 3)).sqrt() * (0.05 + overlap).clamp(max=0.35)


def _cleaned(seen: Tensor, kept: Tensor, evened: Tensor, darkest: Tensor) -> Tensor:
    """Return the darkness without the mark, as sealseg.separate works it out."""
    return seen * kept + (darkest - seen * kept) * evened


def validate(network: Runtime, split: Split) -> Figures:
    """Return the masks' F-scores, and what removing loses and leaves, on tiles of held-out pages and inks."""
    counts: Counter[str] = Counter()
    tiles = (example(Rng(f"validation {number}"), split, (288, 288)) for number in count())
    for seen, where, (ink,), twin, _ in islice(
        filter(None, tiles), min(VALIDATION_TILES, 4 * len(split.cuttings))
    ):
        logits, _ = network(darkness=seen, prompt=where)
        kind, found = "seal" if where[0].any() else "pen", logits[INK] > 0
        near = np.count_nonzero(found & dilate(ink, 1)) + np.count_nonzero(ink & dilate(found, 1))
        counts.update({f"{kind} right": near, kind: int(found.sum() + ink.sum())})
        after = _cleaned(seen, sigmoid(logits[KEPT]), sigmoid(logits[EVENED] + EVENED_BIAS), seen.max(axis=0))
        content, added = twin.mean(axis=0) > CONTENT_DARKNESS, np.abs(seen - twin).max(axis=0)
        bare = (added > 0.2) & ~dilate(content, 2)
        counts.update({
            "content": int((content & dilate(ink, 8)).sum()),
            "lost": int((content & (2 * after.mean(axis=0) < twin.mean(axis=0))).sum()),
            "bare": int(bare.sum()),
            "left": int((bare & (np.abs(after - twin).max(axis=0) > 0.4 * added)).sum()),
        })  # fmt: skip
    shares = {
        "seal F": ("seal right", "seal"),
        "pen F": ("pen right", "pen"),
        "content lost": ("lost", "content"),
        "ink left": ("left", "bare"),
    }
    figures = {name: counts[part] / max(counts[whole], 1) for name, (part, whole) in shares.items()}
    score = (figures["seal F"] + figures["pen F"] - 2 * figures["content lost"] - figures["ink left"]) / 2
    return scored(figures, score)


TASK = Task(
    "segmenter",
    Segmenter,
    batch,
    losses,
    validate,
    steps=40_000,
    batch_size=BATCH,
    drawing_share=0.45,
    rate=0.008,
)
