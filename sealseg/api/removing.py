"""The page without its marks, and the marks without the page."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from sealseg import threads
from sealseg.api.arguments import page_of
from sealseg.detect.instances import turned
from sealseg.imaging.filters import rotate
from sealseg.imaging.pixels import PageLike
from sealseg.io.models import load_detector
from sealseg.separate import cleaning
from sealseg.separate.cutting import cut_out
from sealseg.separate.policy import Selection
from sealseg.types import Box, Mark, Rgb, Segmentation


@dataclass(frozen=True)
class Cutout:
    mark: Mark
    box: Box  # where it was cut from the page: the mark's box and a little more, for its soft edge
    rgba: Rgb = field(repr=False)


def remove(
    page: PageLike, found: Segmentation, kinds: Collection[str] = ("seal",), *, doubtful: bool = False
) -> Rgb:
    """Return an H x W x 3 copy of the page as if these kinds of marks had never been put on it.

    Print, pens and paper under a mark stay. Pixels more than 20 from a mark's box keep their values. A seal
    that may be print stays, unless `doubtful` is set. `clean` also tells what became of each mark.
    """
    rgb = page_of(page, found)
    cleaned = clean(rgb, found, kinds, doubtful=doubtful).rgb
    return rgb.copy() if cleaned is rgb else cleaned


def clean(
    page: PageLike, found: Segmentation, kinds: Collection[str] = ("seal",), *, doubtful: bool = False
) -> cleaning.Cleaned:
    """Return the page without these kinds of marks, and how much of each mark went."""
    return cleaning.clean(
        load_detector().segmenters, page_of(page, found), found, Selection.of(kinds, doubtful)
    )


@threads.limited()
def extract(
    page: PageLike, found: Segmentation, kinds: Collection[str] = ("seal",), *, straighten: bool = False
) -> list[Cutout]:
    """Return each mark of these kinds in its own color, on a transparent ground and without the print.

    With `straighten`, each is turned upright, and a seal level too.
    """
    rgb, cutouts = page_of(page, found), []
    upright, size = rotate(rgb, -found.turned), rgb.shape[1::-1]
    for mark in Selection.of(kinds, doubtful=True).among(found).values():
        box, rgba = cut_out(load_detector().segmenters.main, upright, turned(mark, -found.turned, size))
        if not straighten:
            rgba = rotate(rgba, found.turned)
        elif mark.kind == "seal":
            from sealseg.recognize.leveling import leveled

            rgba = leveled(rgba)
        cutouts.append(
            Cutout(mark, box.turned(found.turned, upright.shape[1::-1]), np.ascontiguousarray(rgba))
        )
    return cutouts
