"""Which paths and text draw a mark, and which are the page's own, of the same color and in the same place.

Place and color cannot tell them apart, but the file's structure can. A seal is drawn in one go, often in a
group of its own, with its rim first. Its letters slant or are centered, and do not run into each other.
"""

import operator
from collections.abc import Collection, Hashable, Sequence
from functools import reduce
from itertools import groupby

import numpy as np

from sealseg.pdf.marks.evidence import Patch, share
from sealseg.pdf.marks.figures import Figure, Figures
from sealseg.pdf.marks.renderer import Group, Part

SAME_PAINT = 40  # of 255: one color, given once in RGB and once in CMYK, differs by this much
COLLISION = (
    0.04  # the share of a path's or a letter's ink on another's, past which they were not set together
)
OFF_CENTER = 0.1  # of a mark's size


def drawing(figures: Figures, page_styles: Collection[Hashable]) -> tuple[list[Part], list[Part]]:
    """Return the parts that draw a mark, and those that cannot be told from the page's own."""
    run = _best_run(figures)
    inked = [figure for figure in run if figure.alike and figure.on_mark]
    if not inked:
        return [], []
    # The anchor is the figure that is surest to be the mark's: its rim, unless that is ruled like the page.
    anchor = min(inked, key=lambda it: (it.prose, not it.rim, it.rim and it.part.style in page_styles))
    if stamp := figures.stamp_of(anchor.part):
        return stamp, []
    group = _group_of(anchor, figures)
    form = group is not None and group.block is None
    members = {figure for figure in figures.all if group in figure.part.groups}
    in_run, later = set(run), set(() if anchor.prose else run[run.index(anchor) :])
    against = _objections(figures, in_run | members, page_styles)

    parts, doubtful = [], []
    for figure in figures.all:
        grouped, follows = figure in members, figure in later
        shaped = figure in in_run and not figure.prose
        same_paint = np.abs(np.subtract(figure.part.color, anchor.part.color)).max() <= SAME_PAINT
        if grouped:
            fits = figure.alike or not figure.prose
        else:
            fits = figure.alike and (figure.on_mark or follows) and (same_paint or (shaped and follows))
        # Each sign is a vote, and a form is two.
        votes = grouped + (grouped and form) + follows + (shaped or figure.slanted)
        if figure.blank:  # before the mark, white paint may hide what is not meant to be seen
            parts += [figure.part] * (grouped or follows)
        elif fits and votes > against[figure]:
            parts.append(figure.part)
        elif figure.alike and figure.on_mark and (follows or same_paint or shaped):
            doubtful.append(figure)
    if form or (len(members) > 1 and any(figure.part.kind == "text" for figure in members)):
        doubtful = [it for it in doubtful if it in members or it.slanted]  # the group is all of the seal
    return parts, [figure.part for figure in doubtful]


def _best_run(figures: Figures) -> list[Figure]:
    """Return the figures of the mark's hue that are drawn one after another, and are most of its ink."""
    groups = groupby(figures.order, lambda it: it is not None and (it.alike or it.blank))
    runs = (list(filter(None, run)) for alike, run in groups if alike)
    return max(runs, key=lambda run: share(figures.layers(run) > 0, figures.evidence.seen.bits), default=[])


def _group_of(anchor: Figure, figures: Figures) -> Group | None:
    """Return the largest form around a figure that draws nothing else, or failing that such a block."""
    closed = [group for group in anchor.part.groups if group not in figures.open]
    forms = [group for group in closed if group.block is None]
    # A block around upright text is just how many programs set a color.
    return next(iter(forms if forms or anchor.prose else closed), None)


def _objections(
    figures: Figures, together: set[Figure], page_styles: Collection[Hashable]
) -> dict[Figure, int]:
    """Return the votes against each figure's being the mark's."""
    # Text that is drawn twice in one place, to look bold, does not run into itself.
    distinct = {it.part.matrix.shorthand if it.part.kind == "text" else it: it for it in together}
    crossed = Patch(figures.evidence.area, figures.layers(distinct.values()) > 1)
    crossing = {
        figure for figure in figures.all if figure.drawn.share_on(crossed) * _letters(figure) > COLLISION
    }
    votes = {it: int(it in crossing or it.part.style in page_styles) for it in figures.all}
    # Without slanted letters, a black mark may be a box of the page's table.
    plain = figures.evidence.gray and not any(figure.slanted for figure in together)
    # Some programs place each letter by itself, so all upright text of one style shares one fate.
    styles: dict[Hashable, list[Figure]] = {}
    for figure in filter(lambda it: it.prose, figures.all):
        styles.setdefault(figure.part.style, []).append(figure)
    for style, text in styles.items():
        odd = plain or style in page_styles or not together.issuperset(text) or _is_off_center(text, figures)
        votes |= dict.fromkeys(text, 2 if crossing.intersection(text) else int(odd))
    return votes


def _letters(figure: Figure) -> float:
    """Return about how many letters long a figure is, or 1 if it is no upright text."""
    short, long = sorted((figure.part.box.width, figure.part.box.height))
    return long / max(short, 1) if figure.prose else 1


def _is_off_center(text: Sequence[Figure], figures: Figures) -> bool:
    box, mark = reduce(operator.or_, (figure.part.box for figure in text)), figures.evidence.mark.box
    matrix = text[0].part.matrix
    along = 0 if abs(matrix.a) > abs(matrix.b) else 1
    offset = (box[along] + box[along + 2] - mark[along] - mark[along + 2]) / 2
    return abs(offset) > OFF_CENTER * (mark[along + 2] - mark[along])
