"""The parts of a PDF page that lie within a mark's area, each as it is drawn."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sealseg.pdf.marks.evidence import MAJORITY, WHITE, Evidence, Imprint, Patch
from sealseg.pdf.marks.renderer import Group, ObjectRenderer, Part
from sealseg.types import Box, Mark

STAMPS = {"Stamp", "Watermark", "Ink"}  # annotations that are a picture and no more
EDITABLE = {"", "Sig", "Btn", *STAMPS}  # the lines and text of other fields and comments are their content
MAX_PARTS = 10_000  # in one mark's area, each of which is drawn; a traced seal has a few thousand
MARGIN_PX = 40  # around the area, to see whether a part goes on beyond it; wider than a space between words
RIM = 0.6  # the share of a mark's width and height that its rim spans


@dataclass(eq=False)
class Figure:
    part: Part
    drawn: Patch
    like: Patch  # its ink of the mark's hue
    alike: bool  # most of its ink has the mark's hue
    blank: bool  # white paint
    on_mark: bool
    rim: bool
    slanted: bool  # text that does not run along the page's edges

    @property
    def prose(self) -> bool:
        return self.part.kind == "text" and not self.slanted


class Figures:
    """`order` has a figure for each part that may be the mark's, and None for each other one that shows."""

    def __init__(
        self, renderer: ObjectRenderer, evidence: Evidence, images: Collection[Part], spared: Sequence[Mark]
    ) -> None:
        """An image counts only if it is among `images`."""
        self.evidence, self._renderer = evidence, renderer
        self._spared = [Patch(it.box, it.ink).grown() for it in spared if (it.box & evidence.area).area]
        # A pen's ring is a comment.
        editable = EDITABLE - {"Ink"} if evidence.mark.kind == "seal" else EDITABLE
        near = {part for part in renderer.parts if (part.box & evidence.area).area}
        near = near if len(near) <= MAX_PARTS else set(images)
        self.order: list[Figure | None] = []
        self.open: set[Group] = set()  # groups that also draw something else
        for part in (part for part in renderer.parts if (part.box & renderer.page).area):
            figure = None
            if part in near:
                box = part.box.grown(1) & evidence.area.grown(MARGIN_PX) & renderer.page
                if not (imprint := Imprint.of(renderer, [part], box)).drawn.any():
                    continue  # hidden layers and the text of OCR are no one's
                if part in images or (part.kind != "image" and part.owner in editable):
                    figure = self._figure(part, imprint)
            if figure is None:
                self.open.update(part.groups)
            self.order.append(figure)
        self.all = list(filter(None, self.order))
        for one, other in (*pairwise(self.all), *pairwise(self.all[::-1])):
            # Of the letters along a ring, one may happen to stand upright.
            short, long = sorted((other.part.box.width, other.part.box.height))
            other.slanted |= (
                not one.part.upright
                and one.part.style == other.part.style
                and other.prose
                and long < 2 * short
            )

    def stamp_of(self, part: Part) -> list[Part]:
        """Return all parts of the stamp annotation that a part belongs to, if it shows nothing else."""
        if part.owner not in STAMPS or part.groups[0] in self.open:
            return []
        return [each for each in self._renderer.parts if each.groups[:1] == part.groups[:1]]

    def telling(self) -> list[Part]:
        """Return the rims and the slanted letters of the mark's hue, which are no ordinary content."""
        telling = (it for it in self.all if it.rim or it.slanted)
        return [it.part for it in telling if it.alike and it.on_mark and it.part.kind != "image"]

    def layers(self, figures: Iterable[Figure]) -> NDArray[np.int16]:
        """Return how many of some figures have ink of the mark's hue on each pixel of its area."""
        area = self.evidence.area
        counts = np.zeros((area.height, area.width), np.int16)
        for like in (figure.like for figure in figures):
            counts[(like.box & area).inside(area).slices] += like.on(like.box & area)
        return counts

    def _figure(self, part: Part, imprint: Imprint) -> Figure | None:
        """Return a part as a figure, or None if it reaches out of the area or draws a mark that stays."""
        evidence, box = self.evidence, self.evidence.mark.box
        drawn, inked = Patch(imprint.box, imprint.drawn), evidence.inked(imprint)
        extent = Box.around(drawn.bits).moved(drawn.box.x0, drawn.box.y0)
        if part.kind != "image" and (extent | evidence.area) != evidence.area:
            return None
        like, on_mark = evidence.like(imprint, WHITE), inked.share_on(evidence.near)
        if any(inked.share_on(other) >= max(on_mark, MAJORITY) for other in self._spared):
            return None
        return Figure(
            part,
            drawn,
            like,
            alike=inked.share_on(like) > MAJORITY,
            blank=not inked.bits.any(),
            on_mark=on_mark > MAJORITY,
            rim=part.kind != "text" and extent.width >= RIM * box.width and extent.height >= RIM * box.height,
            slanted=part.kind == "text" and not part.upright,
        )
