"""A page without some of its marks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from sealseg import threads
from sealseg.detect.instances import turned
from sealseg.detect.segmenter import Segmenter
from sealseg.imaging.filters import rotate
from sealseg.separate.erasing import erase
from sealseg.separate.policy import Selection
from sealseg.types import Box, Removed, Rgb, Segmentation, Troubles


@dataclass(frozen=True)
class Cleaned:
    rgb: Rgb = field(repr=False)  # the very array that was given, if nothing was removed
    removed: tuple[Removed, ...]  # one for each mark that was found
    troubles: Mapping[int, Troubles] = field(default_factory=dict)  # of those that were tried, and not `full`


@threads.limited()
def clean(segmenter: Segmenter, rgb: Rgb, found: Segmentation, selection: Selection) -> Cleaned:
    """Return the page without the selected marks, and how much of each mark went."""
    chosen, size = selection.among(found), rgb.shape[1::-1]
    cleaned, removed, troubles = rgb.copy() if chosen else rgb, dict[int, Removed](), dict[int, Troubles]()
    for number, mark in chosen.items():
        if mark.annotation and not mark.whole:  # the file tells what lies under it
            np.copyto(cleaned[mark.box.slices], mark.annotation.under, where=mark.ink[..., None])
            removed[number] = "full"
    upright, region = (
        rotate(cleaned, -found.turned),
        (found.region or Box.whole(rgb)).turned(-found.turned, size),
    )
    marks = {n: turned(mark, -found.turned, size) for n, mark in enumerate(found.marks) if n not in removed}
    for number in [number for number in chosen if number not in removed]:
        mark = marks.pop(number)
        staying = [other for place, other in marks.items() if place not in chosen]
        removed[number], troubles[number] = erase(
            segmenter, upright, mark, staying, region, not selection.doubtful
        )
    extents = tuple(removed.get(number, "no") for number in range(len(found.marks)))
    return Cleaned(
        cleaned if set(extents) - {"no"} else rgb, extents, {n: each for n, each in troubles.items() if each}
    )
