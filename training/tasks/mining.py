"""Hard-example mining: the places on whole pages where the detector in training is still wrong.

Tiles that are cut at random seldom show a note in a margin, a crest or a chart.
"""

from collections.abc import Iterator

from sealseg.detect.network import Network as Runtime
from sealseg.detect.proposals import coarse_zoom, decode, run
from sealseg.imaging.filters import resize
from sealseg.types import INKS, Box
from training.data.corpus import Mistake, Sheet, Split
from training.generator.rng import Rng
from training.metrics import MIN_IOU

REAL_PAGES, DRAWN_PAGES = 350, 300  # that are searched each time
MIN_FALSE, MAX_MISSED = 0.2, 0.5  # the strength of a center that should be 0, and of one that should be 1


def mine(rng: Rng, network: Runtime, split: Split) -> list[Mistake]:
    """Search some pages, and return the mistakes on them."""
    return [
        (is_real, number, box)
        for is_real, sheets, count in ((True, split.real, REAL_PAGES), (False, split.drawn, DRAWN_PAGES))
        for number in rng.sample(range(len(sheets)), min(count, len(sheets) // 4))
        for box in _mistakes(network, sheets[number])
    ]


def _mistakes(network: Runtime, sheet: Sheet) -> Iterator[Box]:
    zoom = coarse_zoom(Box.whole(sheet.pixels))
    coarse = resize(sheet.rgb(), zoom)
    proposals = list(decode(run(network, coarse), Box.whole(coarse)))
    for number, kind in enumerate(INKS):
        if kind not in sheet.kinds:
            continue
        true = [mark.box for mark in sheet.marks if mark.kind == kind]
        found = [
            (each.box.scaled(1 / zoom), each.evidence[number]) for each in proposals if each.ink == INKS[kind]
        ]
        for box, strength in found:
            if strength > MIN_FALSE and not any((box & other).area for other in (*true, *sheet.ignored)):
                yield box
        for mark in true:
            if not any(strength > MAX_MISSED and box.iou(mark) > MIN_IOU[kind] for box, strength in found):
                yield mark
