"""Which marks a user meant by some labeled pixels."""

from collections.abc import Iterator

import numpy as np

from sealseg.color.samples import Places
from sealseg.detect.hues import like
from sealseg.detect.network import DARKEST_PAPER, darkness
from sealseg.detect.survey import Survey
from sealseg.imaging.filters import coarse, connected, spread, within
from sealseg.types import INKS, Bits, Box, Color, Ink, Mark, Mask

MAX_MISSED = 20  # marks of one kind on a page, beyond those that the network saw
REACH = 0.15  # of the page's longer side: how far a missed mark may stretch from a labeled pixel
BLOCKS = 300  # along that side; ink of one color within two blocks is one mark


def labeled_marks(survey: Survey, labels: Mask) -> Iterator[tuple[Ink, Box, Color]]:
    """Yield the class, box and color of each mark or look-alike that the labels touch."""
    labeled = labels != Ink.UNLABELED.value
    whole = bool(labeled.all())
    places = np.flatnonzero(labels if whole else labeled)
    classes = labels.reshape(-1)[places]
    # A mask of the seals alone calls all else background, and does not mean to deny the handwriting.
    known = [kind for kind, ink in INKS.items() if not whole or (classes & ink).any()] or list(INKS)
    verdicts = [
        (mark, ink)
        for candidate in survey.candidates
        if (ink := _verdict(mark := candidate.mark, labels)) is not None and (ink or mark.kind in known)
    ]
    for mark, ink in verdicts:
        yield ink, mark.box, mark.color
    for ink in INKS.values():
        y, x = np.divmod(places[classes & ink > 0], labels.shape[1])
        for mark, verdict in verdicts:
            if verdict == ink:
                x, y = _outside(mark.box.grown(max(labels.shape) // BLOCKS + 1), x, y)
        for _ in range(MAX_MISSED):
            if not len(x) or not (missed := _missed(survey, labels, x, y)):
                break
            yield ink, *missed
            x, y = _outside(missed[0], x, y)


def _outside(box: Box, x: Places, y: Places) -> tuple[Places, Places]:
    outside = (x < box.x0) | (x >= box.x1) | (y < box.y0) | (y >= box.y1)
    return x[outside], y[outside]


def _verdict(mark: Mark, labels: Mask) -> Ink | None:
    """Return what the labels on a candidate's ink make of it, if there are any."""
    own, around = INKS[mark.kind], labels[mark.box.slices]
    votes = np.bincount(around[mark.ink], minlength=Ink.UNLABELED)
    other = Ink(Ink.BOTH - own)
    agreeing = votes[own] + votes[Ink.BOTH]
    # Clicks miss thin strokes, and masks are loose, so a few labels of its own kind outweigh more against it.
    if agreeing and 3 * agreeing >= max(votes[other], votes[Ink.BACKGROUND]):
        return own
    if not votes[other] + votes[Ink.BACKGROUND]:
        return None
    if not (around == Ink.UNLABELED).any():
        return other if votes[other] > votes[Ink.BACKGROUND] else Ink.BACKGROUND
    # A click for the other kind may be on a crossing, so that class is left to grow from the click itself.
    return Ink.BACKGROUND if votes[Ink.BACKGROUND] > votes[other] and not (around == own).any() else None


def _missed(survey: Survey, labels: Mask, x: Places, y: Places) -> tuple[Box, Color] | None:
    """Return the box and color of the ink at the darkest of some labeled pixels, unless it is paper."""
    darkest = np.argmin(survey.rgb[y, x].sum(axis=1))
    click = Box(0, 0, 1, 1).moved(int(x[darkest]), int(y[darkest]))
    red, green, blue = survey.rgb[click.y0, click.x0].tolist()
    window = click.grown(round(REACH * max(labels.shape))) & Box.whole(labels)
    ink = colored_like(survey, window, (red, green, blue)) & (labels[window.slices] > 0)
    seed = within(click.inside(window), ink.shape)
    if not (ink & seed).any():
        return None
    block = max(labels.shape) // BLOCKS + 1
    inked = coarse(ink, block)
    part = Box.around(inked & connected(spread(inked), coarse(seed, block))).scaled(block) & Box.whole(ink)
    return Box.around(ink[part.slices]).moved(part.x0 + window.x0, part.y0 + window.y0), (red, green, blue)


def colored_like(survey: Survey, box: Box, color: Color) -> Bits:
    """Return the pixels of a box that look like an ink of this color."""
    paper = survey.paper.under(box)
    ink = 1 - np.array(color, np.float32) / np.maximum(paper[box.height // 2, box.width // 2], DARKEST_PAPER)
    if ink.max() < 0.12:  # the paper's own grain
        return np.zeros((box.height, box.width), bool)
    return like(darkness(survey.rgb[box.slices], paper)[: box.height, : box.width], ink)
