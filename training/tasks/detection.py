"""What the detector learns from: tiles of marked pages, and what each of their cells should say."""

from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sealseg.detect.inputs import COARSE_PIXELS, darkness, paper_under, position
from sealseg.detect.network import Network as Runtime
from sealseg.detect.proposals import CELL, OFFSET_CELLS, PAPER_CELL, THUMBNAIL, propose
from sealseg.types import INKS, KINDS, SHAPES, Box, Mask
from training.data.corpus import Split
from training.data.pages import MarkedPage
from training.data.scans import Truth
from training.generator.clerk import stamp_across
from training.generator.rng import Rng
from training.metrics import Found, average_precision
from training.networks.detector import Detector
from training.tasks.mining import mine
from training.tasks.task import Example, Figures, Task, scored
from training.validation import altered_pages, real_pages

BATCH, TILES = 16, ((352, 352), (352, 352), (352, 352), (480, 256), (576, 288), (480, 480))
REAL = 0.45  # the share of tiles from real pages, if there are any
MISTAKES = 0.16  # of those that show a place where the network was wrong, once there are enough
MIN_MISTAKES = 50
TURNED = 0.02  # of those that are not upright, as when the orientation was misjudged
ENLARGED = 0.11  # of those from a picture of a part of a page, in which all is larger
THUMBNAILS = 0.035  # and of those in which only a mark that fills the page is looked for
INTEREST = {"seal": 1.3, "signature": 1.5, "handwriting": 0.22}  # how often a tile is of a mark of each kind
NARROW = 40  # pixels
USUAL_BUMP = 14  # cells
UNSURE = 0.25  # where a real page does not label a kind, a center stronger than this may be a true one
UNLABELED_WEIGHT = 0.1  # and a weaker one counts this little, or real handwriting would be unlearned
CENTER_SCALES = (14, 10, 30)  # by which the center loss of each kind is divided
DRAWN_VALIDATION_PAGES = 60


def batch(rng: Rng, split: Split) -> list[Example]:
    size = rng.choice(TILES)
    return [example(rng, split, size) for _ in range(BATCH)]


def example(rng: Rng, split: Split, size: tuple[int, int]) -> Example:
    sheet, mistake = split.any_real(rng) if split.real and rng.chance(REAL) else rng.choice(split.drawn), None
    if len(split.mistakes) >= MIN_MISTAKES and rng.chance(MISTAKES):
        is_real, number, edges = rng.choice(split.mistakes)
        sheet, mistake = (split.real if is_real else split.drawn)[number], Box(*edges)
    quarters = rng.randint(1, 3) if rng.chance(TURNED) else 0
    view = size[::-1] if quarters % 2 else size
    if rng.chance(THUMBNAILS):
        page = MarkedPage(rng, sheet, split.stock, THUMBNAIL)
        if rng.chance(0.6):
            stamp_across(page.scene)
        frame, window = page.box, page.box & Box(0, 0, *view)
        ignored, page.given = [mark.box for mark in page.given], []
    else:
        enlarged = rng.chance(ENLARGED * (2.5 if max(size) > 400 else 0.7))  # only there do large stamps fit
        page = MarkedPage(rng, sheet, split.stock, rng.scale(1.15, 2.3) if enlarged else 1).add_marks()
        frame, window = _view(rng, page, view, enlarged, mistake)
        ignored = [page.moved(box) for box in sheet.ignored]
    rgb, marks, mask = page.scanned(window)
    rgb, turn = np.ascontiguousarray(np.rot90(rgb, quarters)), 90 * quarters

    def turned(box: Box) -> Box:
        return (box & frame).inside(frame).turned(turn, (frame.width, frame.height))

    tile, planes = turned(window), np.zeros((3, size[1], size[0]), np.float32)
    seen = darkness(rgb, paper_under(rgb, max(max(rgb.shape) // PAPER_CELL, 1)))
    planes[:, : seen.shape[1], : seen.shape[2]] = seen * np.float32(rng.uniform(0.8, 1.15))
    marks = [mark._replace(box=turned(mark.box).inside(tile)) for mark in marks if (mark.box & window).area]
    ignored = [turned(box).inside(tile) for box in ignored if (box & window).area]
    labeled = np.reshape([kind in sheet.kinds for kind in KINDS], (-1, 1, 1))
    where = position(Box(0, 0, *size).moved(tile.x0, tile.y0), turned(frame)[2:])
    targets = _targets(marks, ignored, Box.whole(rgb), size)
    return [planes, where, *targets, labeled, _inked(np.rot90(mask, quarters), size)]


def _view(
    rng: Rng, page: MarkedPage, size: tuple[int, ...], enlarged: bool, mistake: Box | None
) -> tuple[Box, Box]:
    """Return the part of the sheet that counts as the page, and a window at a mark or a look-alike."""
    frame, marks = page.box, [mark for mark in page.planned if (mark.box & page.box).area]
    if mistake:
        x, y = page.moved(mistake).center + rng.normals(2) * 50
    elif not marks or rng.chance(0.3):
        x, y = _look_alike(rng, page) + rng.normals(2) * 50
    else:
        mark = rng.choices(marks, [_interest(mark) for mark in marks])[0]
        x, y = mark.box.center + np.multiply(size, [rng.uniform(-0.25, 0.25) for _ in size])
        if mark.kind != "handwriting" and rng.chance(0.07):  # a picture of little but this mark
            frame &= mark.box.grown(round(rng.scale(1, 60)))
    x, y = np.clip([x, y], frame[:2], frame[2:])
    if frame.area > COARSE_PIXELS / 2 and rng.chance(1 if enlarged else 0.04):  # a part of a page
        left, top, right, bottom = (rng.uniform(100, 700) for _ in range(4))
        frame &= Box(round(x - left), round(y - top), round(x + right), round(y + bottom))
    x0 = max(min(round(x - size[0] / 2), frame.x1 - size[0]), frame.x0)
    y0 = max(min(round(y - size[1] / 2), frame.y1 - size[1]), frame.y0)
    return frame, Box(0, 0, *size).moved(x0, y0) & frame


def _interest(mark: Truth) -> float:
    rare = mark.kind == "seal" and mark.box.width < max(NARROW, mark.box.height / 2)  # tiny, or a strip
    return INTEREST[mark.kind] * (2 if rare else 1)


def _look_alike(rng: Rng, page: MarkedPage) -> tuple[float, float]:
    """Return the middle of a decoy, a logo, or anything else that is larger than a letter."""
    known = [plan.box for plan in page.scene.plans if not plan.kind] + list(map(page.moved, page.sheet.logos))
    if known and rng.chance(0.45):
        return rng.choice(known).center
    centers, sides = page.sheet.blots
    x, y = np.nan_to_num(rng.choices(centers, np.where(sides > 4.5, np.minimum(sides, 12), 0.02))[0])
    return page.moved(Box(x, y, x, y)).center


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


def _targets(
    marks: Sequence[Truth], ignored: Sequence[Box], tile: Box, size: tuple[int, int]
) -> list[np.ndarray]:
    """Return each cell's centers, how much they count, its boxes, how much those count, and its shape."""
    grid = (len(KINDS), size[1] // CELL, size[0] // CELL)
    centers, counted, weights = np.zeros(grid), np.ones(grid), np.zeros(grid)
    boxes, shapes = np.ones((len(KINDS), 4, *grid[1:])), np.full((1, *grid[1:]), -1)
    rows, columns = np.indices(grid[1:]) + 0.5
    for box in ignored:
        counted[:, *(box & tile).scaled(1 / CELL).slices] = 0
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


def losses(network: Detector, planes: Tensor, where: Tensor, *truth: Tensor) -> tuple[Tensor, Tensor]:
    """Return the losses of the three kinds' centers, inks, boxes and shapes, and each tile's hardness."""
    centers, counted, boxes, weights, shapes, labeled, inked = truth
    logits, said, votes, inks, *_ = network(planes, where)
    strength, marks = logits.sigmoid(), weights.sum() + 1
    known = (labeled > 0) | (centers.amax(1, keepdim=True) > 0.05)
    counted = counted * torch.where(known, 1, UNLABELED_WEIGHT * (strength < UNSURE))
    # The quality focal loss (Li et al., 2020): the many cells that are plainly empty count for little.
    focal = (
        functional.binary_cross_entropy_with_logits(logits, centers, reduction="none")
        * (strength - centers) ** 2
    )
    center_losses = torch.stack(
        [(focal * counted)[:, kind].sum((1, 2)) / scale for kind, scale in enumerate(CENTER_SCALES)], 1
    )

    said, boxes = (each.unflatten(1, (-1, 4)) for each in (said, boxes))
    size = boxes[:, :, 2:]
    shift = (said[:, :, :2] * OFFSET_CELLS - boxes[:, :, :2]).abs() / size.clamp(min=2)
    box_loss = ((2 * shift + (said[:, :, 2:] - size.log()).abs()).sum(2) * weights).sum() / marks
    wrong_shape = functional.cross_entropy(votes, shapes[:, 0].long(), ignore_index=-1, reduction="none")
    wrong_ink = functional.binary_cross_entropy_with_logits(inks, inked, reduction="none")
    inks_known = torch.stack([labeled[:, 0], labeled[:, 1:].amin(1)], 1)  # a pen's ink is of two kinds
    ink_loss = 25 * (wrong_ink * inks_known).mean()
    rest = torch.stack([ink_loss, box_loss, 2 * (wrong_shape * weights[:, 0]).sum() / marks])
    return torch.cat([BATCH * center_losses.mean(0), rest]), center_losses.sum(1)


def validate(network: Runtime, split: Split) -> Figures:
    """Return the average precision of the heat map alone. Real color pages count for most of the score."""
    results: dict[tuple[str, str], list[Found]] = {}
    for group, _, rgb, marks, ignored, kinds in chain(
        real_pages(split), altered_pages(split, 0, DRAWN_VALIDATION_PAGES)
    ):
        proposals = propose(network, rgb)
        for number, kind in enumerate(INKS):
            if kind in kinds:
                found = [
                    (float(each.evidence[number]), each.box) for each in proposals if each.ink == INKS[kind]
                ]
                true = [mark.box for mark in marks if mark.kind == kind]
                results.setdefault((group, kind), []).append(Found(kind, found, true, ignored))
    figures = {f"{group} {kind}s": average_precision(pages) for (group, kind), pages in results.items()}
    score = np.average(list(figures.values()), weights=[4 if "real" in name else 1 for name in figures])
    return scored(figures, score)


TASK = Task(
    "detector",
    Detector,
    batch,
    losses,
    validate,
    steps=40_000,
    batch_size=BATCH,
    drawing_share=0.45,
    rate=0.004,
    mine=mine,
)
