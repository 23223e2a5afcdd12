"""What the locator learns from: tiles of marked pages, and what each of their cells should say."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sealseg.detect.inputs import COARSE_PIXELS, darkness, paper_under, position
from sealseg.detect.locator import CELL, OFFSET_CELLS, PAPER_CELL, THUMBNAIL
from sealseg.imaging.filters import resize
from sealseg.types import INKS, KINDS, SHAPES, Box, Mask
from training.corpus import Sheet
from training.generator.chance import Dice
from training.generator.scenes import Stock
from training.networks import Locator
from training.optimizer import hastily
from training.pages import MarkedPage, Truth

BATCH, TILES = 16, ((352, 352), (352, 352), (480, 256), (576, 288))
REAL = 0.32  # the share of tiles from real pages, if there are any
TURNED = 0.04  # and of those that are not upright, as when the orienter is wrong
ENLARGED = 0.11  # and of those from a picture of a part of a page, in which all is larger
INTEREST = {"seal": 1, "signature": 2, "handwriting": 0.15}  # how often a tile is of a mark of each kind
NARROW = 40  # pixels
USUAL_BUMP = 14  # cells
THUMBNAILS = 0.025  # the share of these, in which only a mark that fills the page is looked for
UNSURE = 0.3  # where a real page does not label a kind, a center stronger than this may be a true one


def batch(dice: Dice, groups: Sequence[Sequence[Sheet]], stock: Stock) -> list[list[np.ndarray]]:
    size, (drawn, *real) = dice.choice(TILES), groups
    shares = [len(group) ** 0.5 for group in real]
    sources = [dice.choices(real, shares)[0] if real and dice.chance(REAL) else drawn for _ in range(BATCH)]
    enlarged = ENLARGED * (3 if size == max(TILES) else 1)  # only there do wide stamps fit
    zooms = (dice.scale(1.15, 2) if dice.chance(enlarged) else 1 for _ in sources)
    pages = (
        MarkedPage(dice, dice.choice(group), stock, zoom) for group, zoom in zip(sources, zooms, strict=True)
    )
    return [example(dice, page, size) for page in pages]


def example(dice: Dice, page: MarkedPage, size: tuple[int, int]) -> list[np.ndarray]:
    quarters = dice.randint(1, 3) if dice.chance(TURNED) else 0
    frame, window = _view(dice, page, size[::-1] if quarters % 2 else size)
    if page.enlarged == 1 and dice.chance(THUMBNAILS):
        frame = page.box.scaled(THUMBNAIL)
        window = frame & Box(0, 0, min(size), min(size))
        rgb, marks = resize(page.sheet.pixels, THUMBNAIL)[window.slices], []
        mask = np.zeros(rgb.shape[:2], np.uint8)
    else:
        rgb, marks, mask = page.scanned(window)
    rgb, turn = np.ascontiguousarray(np.rot90(rgb, quarters)), 90 * quarters

    def turned(box: Box) -> Box:
        return (box & frame).inside(frame).turned(turn, (frame.width, frame.height))

    tile, planes = turned(window), np.zeros((3, size[1], size[0]), np.float32)
    seen = darkness(rgb, paper_under(rgb, max(max(rgb.shape) // PAPER_CELL, 1)))
    planes[:, : seen.shape[1], : seen.shape[2]] = seen * np.float32(dice.uniform(0.85, 1.15))
    marks = [mark._replace(box=turned(mark.box).inside(tile)) for mark in marks if (mark.box & window).area]
    labeled = np.reshape([kind in page.sheet.kinds for kind in KINDS], (-1, 1, 1))
    where = position(Box(0, 0, *size).moved(tile.x0, tile.y0), turned(frame)[2:])
    return [
        planes,
        where,
        *_targets(marks, Box.whole(rgb), size),
        labeled,
        _inked(np.rot90(mask, quarters), size),
    ]


def _view(dice: Dice, page: MarkedPage, size: tuple[int, ...]) -> tuple[Box, Box]:
    """Return the part of the sheet that counts as the page, and a window at a mark or a look-alike."""
    frame, marks = page.box, [mark for mark in page.planned if (mark.box & page.box).area]
    if not marks or dice.chance(0.42):
        x, y = _decoy(dice, page.sheet) * page.enlarged + dice.normals(2) * 50
    else:
        mark = dice.choices(marks, [_interest(mark) for mark in marks])[0]
        x, y = (
            (mark.box[axis] + mark.box[axis + 2]) / 2 + dice.uniform(-0.25, 0.25) * size[axis]
            for axis in (0, 1)
        )
        if mark.kind != "handwriting" and dice.chance(0.09):  # a picture of little but this mark
            frame &= mark.box.grown(round(dice.scale(1, 60)))
    x, y = np.clip([x, y], frame[:2], frame[2:])
    if frame.area > COARSE_PIXELS / 2 and dice.chance(0.04 if page.enlarged == 1 else 1):  # a part of a page
        left, top, right, bottom = (dice.uniform(100, 700) for _ in range(4))
        frame &= Box(round(x - left), round(y - top), round(x + right), round(y + bottom))
    x0 = max(min(round(x - size[0] / 2), frame.x1 - size[0]), frame.x0)
    y0 = max(min(round(y - size[1] / 2), frame.y1 - size[1]), frame.y0)
    return frame, Box(0, 0, *size).moved(x0, y0) & frame


def _interest(mark: Truth) -> float:
    rare = mark.kind == "seal" and mark.box.width < max(NARROW, mark.box.height / 2)  # tiny, or a strip
    return INTEREST[mark.kind] * (3 if rare else 1)


def _decoy(dice: Dice, sheet: Sheet) -> np.ndarray:
    """Return the middle of something larger than a letter, such as a logo, a chart or a note."""
    if sheet.look_alikes and dice.chance(0.6):
        box = dice.choices(sheet.look_alikes, [box.area**0.5 for box in sheet.look_alikes])[0]
        return np.add(box[:2], box[2:]) / 2
    centers, sides = sheet.blots
    return dice.choices(centers, np.where(sides > 4.5, np.minimum(sides, 12), 0.01))[0]


def _inked(mask: Mask, size: tuple[int, int]) -> np.ndarray:
    """Return which cells have each ink. Unlike centers, these teach much about each mark."""
    padded = np.zeros(size[::-1], np.uint8)
    padded[: mask.shape[0], : mask.shape[1]] = mask
    cells = (size[0] // CELL, size[1] // CELL)
    shares = [
        cv2.resize(cv2.compare(padded & ink, 0, cv2.CMP_GT), cells, interpolation=cv2.INTER_AREA)
        for ink in INKS.values()
    ]
    return np.minimum(np.array(shares) / 16, 1)


def _targets(marks: Sequence[Truth], tile: Box, size: tuple[int, int]) -> list[np.ndarray]:
    """Return each cell's centers, how much they count, its boxes, how much those count, and its shape."""
    grid = (len(KINDS), size[1] // CELL, size[0] // CELL)
    centers, counted, weights = np.zeros(grid), np.ones(grid), np.zeros(grid)
    boxes, shapes = np.ones((len(KINDS), 4, *grid[1:])), np.full((1, *grid[1:]), -1)
    rows, columns = np.indices(grid[1:]) + 0.5
    for mark in marks:
        box, kind = mark.box & tile, list(KINDS).index(mark.kind)
        x, y = (box.x0 + box.x1) / 2 / CELL, (box.y0 + box.y1) / 2 / CELL
        spread_x, spread_y = (max(side / CELL / 7, 0.7) for side in (box.width, box.height))
        bump = np.exp(-(((columns - x) / spread_x) ** 2 + ((rows - y) / spread_y) ** 2) / 2)
        bump /= bump.max()
        if (
            box.area < (0.3 if mark.kind == "handwriting" else 0.6) * mark.box.area
            or min(box.width, box.height) < 5
        ):
            counted[kind][bump > 0.02] = 0  # a sliver is neither right nor wrong to report
            continue
        own = bump > np.maximum(centers[kind], 0.1)
        counted[kind][own] = np.clip(USUAL_BUMP / bump.sum(), 1, 4)  # or small marks would hardly count
        np.maximum(centers[kind], bump, out=centers[kind])
        weights[kind][own] = bump[own] / bump[own].sum() * (0.4 if mark.kind == "handwriting" else 1)
        wanted = np.broadcast_arrays(x - columns, y - rows, box.width / CELL, box.height / CELL)
        boxes[kind][:, own] = np.stack(wanted)[:, own]
        if mark.shape:
            shapes[0, own] = SHAPES.index(mark.shape)
    return [centers, counted, boxes.reshape(-1, *grid[1:]), weights, shapes]


def losses(network: Locator, planes: Tensor, where: Tensor, *truth: Tensor) -> tuple[Tensor, Tensor]:
    """Return the losses of the three kinds' centers, inks, boxes and shapes, and each tile's hardness."""
    centers, counted, boxes, weights, shapes, labeled, inked = truth
    with hastily():
        logits, said, votes, inks = (maps.float() for maps in network(planes, where)[:4])
    strength, marks = logits.sigmoid(), weights.sum() + 1
    counted = counted * ((labeled > 0) | (strength < UNSURE) | (centers.amax(1, keepdim=True) > 0.05))
    # The quality focal loss (Li et al., 2020): the many cells that are plainly empty count for little.
    focal = (
        functional.binary_cross_entropy_with_logits(logits, centers, reduction="none")
        * (strength - centers) ** 2
    )
    center_losses = (focal * counted).sum((2, 3)) / torch.tensor([25, 12, 30])

    said, boxes = (each.unflatten(1, (-1, 4)) for each in (said, boxes))
    size = boxes[:, :, 2:]
    shift = (said[:, :, :2] * OFFSET_CELLS - boxes[:, :, :2]).abs() / size.clamp(min=2)
    box_loss = ((2 * shift + (said[:, :, 2:] - size.log()).abs()).sum(2) * weights).sum() / marks
    wrong_shape = functional.cross_entropy(votes, shapes[:, 0].long(), ignore_index=-1, reduction="none")
    wrong_ink = functional.binary_cross_entropy_with_logits(inks, inked, reduction="none")
    known = torch.stack([labeled[:, 0], labeled[:, 1:].amin(1)], 1)  # a pen's ink is of two kinds
    ink_loss = 25 * (wrong_ink * known).mean()
    rest = torch.stack([ink_loss, box_loss, 0.3 * (wrong_shape * weights[:, 0]).sum() / marks])
    return torch.cat([center_losses.sum(0), rest]), center_losses.sum(1)
