"""Which parts of a PDF page draw a mark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sealseg.pdf.marks.evidence import MAJORITY, Evidence, Imprint, Patch
from sealseg.pdf.marks.figures import Figures
from sealseg.pdf.marks.images import is_only_a_mark
from sealseg.pdf.marks.renderer import ObjectRenderer, Part
from sealseg.pdf.marks.vectors import drawing
from sealseg.types import Mark

MAX_TRACE = 0.15  # the `Evidence.lift` from which an image holds some of a mark, and not print by chance


@dataclass
class Attribution:
    strokes: Patch  # the mark's own ink, as well as it is known
    whole: list[Part] = field(default_factory=list)  # parts that are nothing but the mark
    scans: list[Part] = field(default_factory=list)  # images that hold it among other things
    doubtful: list[Part] = field(default_factory=list)  # parts that may be the mark's or the page's


def attribute(
    renderer: ObjectRenderer, chosen: Mapping[int, Evidence], spared: Sequence[Mark]
) -> dict[int, Attribution]:
    """Return what draws each chosen mark."""
    areas = [evidence.area for evidence in chosen.values()] + [mark.box for mark in spared]
    styles = {part.style for part in renderer.parts if not any((part.box | area) == area for area in areas)}
    return {
        number: _attribute(renderer, evidence, list(chosen.values()), spared, styles)
        for number, evidence in chosen.items()
    }


def _attribute(
    renderer: ObjectRenderer,
    evidence: Evidence,
    chosen: Sequence[Evidence],
    spared: Sequence[Mark],
    styles: set[object],
) -> Attribution:
    def ink_of(parts: Sequence[Part]) -> Patch:
        return evidence.like(Imprint.of(renderer, parts, evidence.area))

    images = {
        part: like
        for part in renderer.parts
        if part.kind == "image" and (box := part.box & evidence.area).area
        if evidence.lift(like := evidence.like(Imprint.of(renderer, [part], box))) > MAX_TRACE
    }
    alone = [part for part in images if is_only_a_mark(renderer, part, evidence, chosen, spared)]
    figures = Figures(renderer, evidence, alone, spared)
    drawn, doubtful = drawing(figures, styles)
    lines = [part for part in (*drawn, *doubtful) if part.kind != "image"]
    pictured = evidence.seen.share_on(ink_of(list(images))) if images else 0
    if lines and pictured < min(MAJORITY, evidence.seen.share_on(ink_of(lines))):
        return Attribution(ink_of(drawn) if drawn else evidence.seen, drawn, [], doubtful)

    # Images draw it, so lines and text stay. So does a small image under one that is most of the mark.
    main = [part for part in images if evidence.seen.share_on(images[part]) > MAJORITY]
    whole = [part for part in alone if part in main or not set(main) & set(alone)]
    whole = list(dict.fromkeys(each for part in whole for each in figures.stamp_of(part) or [part]))
    strokes = ink_of(whole) if whole else evidence.seen
    scans = [
        part
        for part, like in images.items()
        if not whole or (part not in alone and evidence.lift(like, strokes) > MAX_TRACE)
    ]
    return Attribution(strokes, whole, scans, figures.telling() if images else [])
