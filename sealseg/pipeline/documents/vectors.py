"""Which paths and text draw a mark, and which are the page's own, of the same color and in the same place.

Position and color cannot tell them apart, but the file's structure can. A seal is drawn in one go, often in a
group of its own, with its rim first. Its letters may slant, and they do not run into each other.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from sealseg.io.pdf.stage import Group, Part, Stage
from sealseg.pipeline.documents.evidence import WHITE, Evidence, Imprint, Patch, share
from sealseg.types import Box, Mark

STAMPS = {"Stamp", "Watermark"}  # annotations that are a picture and no more
EDITABLE = {"", "Sig", "Btn", *STAMPS}  # the lines and text of other fields and comments are their content
MAX_PARTS = 10_000  # in one mark's box, each of which is drawn; a traced seal has a few thousand
MARGIN_PX = 40  # wider than the space between two words
SAME_PAINT = 40  # of 255: one color, given once in RGB and once in CMYK, differs by this much
RIM = 0.6  # the share of a mark's width and height that its rim spans
COLLISION = 0.04  # the share of a text's ink that lies on other ink, past which they were not set together


@dataclass(eq=False)
class Figure:
    """A part that lies wholly within a mark's area, as it is drawn."""

    part: Part
    drawn: Patch
    like: Patch  # its ink of the mark's hue
    alike: bool  # most of its ink has the mark's hue
    blank: bool  # white paint
    on_mark: bool
    rim: bool

    @property
    def prose(self) -> bool:
        return self.part.kind == "text" and self.part.upright

    @property
    def slanted(self) -> bool:
        return self.part.kind == "text" and not self.part.upright

    def painted_like(self, other: "Figure") -> bool:
        difference = np.abs(np.subtract(self.part.color, other.part.color)).max()
        return self.part.kind == "image" or bool(difference <= SAME_PAINT)


class Figures:
    """All that lies within one mark's area. An image counts only if it is among `images`."""

    def __init__(
        self, stage: Stage, evidence: Evidence, images: Collection[Part], spared: Sequence[Mark]
    ) -> None:
        self._evidence, self._stage = evidence, stage
        self._spared = [
            Patch(mark.box, mark.ink).grown() for mark in spared if (mark.box & evidence.area).area
        ]
        editable = EDITABLE | ({"Ink"} if evidence.mark.kind != "seal" else set())
        near = {part for part in stage.parts if (part.box & evidence.area).area}
        near = near if len(near) <= MAX_PARTS else set(images)
        self._order: list[Figure | None] = []  # None stands for what is not the mark's
        self._open: set[Group] = set()  # groups with such a part
        for part in (part for part in stage.parts if (part.box & stage.page).area):
            figure = None
            if part in near:
                # A clip may hide what reaches far out, so a margin around the area is drawn to see.
                imprint = Imprint.of(
                    stage, [part], part.box.grown(1) & evidence.area.grown(MARGIN_PX) & stage.page
                )
                if not imprint.drawn.any():  # hidden layers and the text of OCR are no one's
                    continue
                if part in images or (part.kind != "image" and part.owner in editable):
                    figure = self._figure(part, imprint)
            if figure is None:
                self._open.update(part.groups)
            self._order.append(figure)
        self._all = list(filter(None, self._order))

    def of_mark(self, page_styles: Collection[Hashable]) -> tuple[list[Part], list[Part]]:
        """Return the parts that draw the mark, and those that cannot be told from the page's own."""
        runs = groupby(self._order, lambda it: it is not None and (it.alike or it.blank))
        run = max((list(filter(None, run)) for inside, run in runs if inside), key=self._coverage, default=[])
        inked = [figure for figure in run if figure.alike and figure.on_mark]
        if not inked:
            return [], []
        # The anchor is the part that is surest to be the mark's: its rim, unless that is ruled like the page.
        anchor = min(inked, key=lambda it: (it.prose, not it.rim, it.rim and it.part.style in page_styles))
        if stamp := self.stamp_of(anchor.part):
            return stamp, []
        group = self._group_of(anchor)
        form = group is not None and group.block is None
        members = {figure for figure in self._all if group in figure.part.groups}
        in_run, later = set(run), set(() if anchor.prose else run[run.index(anchor) :])
        crossed = Patch(self._evidence.area, self._count(in_run | members) > 1)
        # Without slanted letters, a black mark may be a box of the page's table.
        plain = self._evidence.gray and not any(figure.slanted for figure in run)
        parts, doubtful = [], []
        for figure in self._all:
            grouped, follows = figure in members, figure in later
            votes = grouped * (2 if form else 1) + follows
            votes += figure.slanted or (figure in in_run and not figure.prose)
            against = figure.part.style in page_styles or figure.drawn.share_on(crossed) > COLLISION
            against |= plain and figure.prose
            if figure.blank:  # before the mark, white paint may hide what is not meant to be seen
                parts += [figure.part] * (grouped or follows)
            elif _fits(figure, anchor, grouped, follows) and votes > against:
                parts.append(figure.part)
            elif figure.alike and figure.on_mark and (follows or figure.painted_like(anchor)):
                doubtful.append(figure)
        if form or (len(members) > 1 and any(figure.part.kind == "text" for figure in members)):
            doubtful = [it for it in doubtful if it in members or it.slanted]  # the group is all of the seal
        return parts, [figure.part for figure in doubtful]

    def stamp_of(self, part: Part) -> list[Part]:
        """Return all parts of the stamp annotation that a part belongs to, if it shows nothing elsewhere."""
        if part.owner not in STAMPS | {"Ink"} or part.groups[0] in self._open:
            return []
        return [each for each in self._stage.parts if each.groups[:1] == part.groups[:1]]

    def shaped(self) -> list[Part]:
        """Return the rims and the slanted letters of the mark's hue, which are no ordinary content."""
        telling = (it for it in self._all if it.rim or it.slanted)
        return [it.part for it in telling if it.alike and it.on_mark and it.part.kind != "image"]

    def _coverage(self, figures: Collection[Figure]) -> float:
        """Return the share of the mark's ink that some figures draw."""
        return share(self._count(figures) > 0, self._evidence.seen.bits)

    def _figure(self, part: Part, imprint: Imprint) -> Figure | None:
        """Return a part as a figure, or None if it reaches out of the area or draws a mark that stays."""
        evidence, area = self._evidence, self._evidence.area
        drawn, inked = Patch(imprint.box, imprint.drawn), evidence.inked(imprint)
        if part.kind != "image" and (Box.around(drawn.bits).moved(*drawn.box[:2]) | area) != area:
            return None
        like, on_mark = evidence.like(imprint, WHITE), inked.share_on(evidence.near)
        if any(inked.share_on(other) >= max(on_mark, 0.5) for other in self._spared):
            return None
        extent = Box.around(inked.bits) if inked.bits.any() else Box(0, 0, 0, 0)
        rim = (
            part.kind != "text"
            and extent.width >= RIM * evidence.mark.box.width
            and extent.height >= RIM * evidence.mark.box.height
        )
        return Figure(part, drawn, like, inked.share_on(like) > 0.5, not extent.area, on_mark > 0.5, rim)

    def _group_of(self, anchor: Figure) -> Group | None:
        """Return the largest form around a figure that draws nothing elsewhere, or else such a block.

        A block around nothing but upright text is how many programs set a color.
        """
        closed = [
            it
            for it in anchor.part.groups
            if it not in self._open and not (anchor.prose and it.block is not None)
        ]
        return min(closed, key=lambda group: group.block is not None, default=None)

    def _count(self, figures: Iterable[Figure]) -> NDArray[np.int16]:
        """Return how many of some figures have ink of the mark's hue on each pixel of its area."""
        area = self._evidence.area
        counts = np.zeros((area.height, area.width), np.int16)
        for like in (figure.like for figure in figures):
            counts[(like.box & area).inside(area).slices] += like.on(like.box & area)
        return counts


def _fits(figure: Figure, anchor: Figure, grouped: bool, follows: bool) -> bool:
    """Return whether a figure's color and place let it be of one mark with the anchor."""
    if grouped:
        return figure.alike or not figure.prose
    unusual = figure.slanted or (follows and not figure.prose)
    return figure.alike and (figure.on_mark or follows) and (unusual or figure.painted_like(anchor))
