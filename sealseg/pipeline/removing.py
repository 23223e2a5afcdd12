"""The page without its marks, and the marks without the page."""

from collections.abc import Collection
from dataclasses import dataclass, field

import cv2
import numpy as np

from sealseg import threads
from sealseg.detect.instances import turned
from sealseg.errors import InputError
from sealseg.imaging.filters import rotate
from sealseg.imaging.hue import chroma
from sealseg.imaging.pixels import PageLike, as_rgb
from sealseg.io.models import load_detector
from sealseg.separate.cutting import cut_out
from sealseg.separate.erasing import erase
from sealseg.types import Box, Mark, Removed, Rgb, Segmentation

CHOICES = ("seal", "line", "signature", "handwriting")
# A seal that scores less may be print, and is not removed. Print is seldom a colored ring, so any other
# seal takes more.
CERTAIN_RING, CERTAIN_COLORED, CERTAIN_GRAY = 0.75, 0.9, 0.97
LETTERHEAD = 0.33  # the share of a page's height in which crests stand
LEVEL = 0.2  # degrees
COLORFUL = 0.17  # black print with a scanner's cast has less chroma


@dataclass(frozen=True)
class Cleaned:
    rgb: Rgb = field(repr=False)  # the very array that was given, if nothing was removed
    removed: tuple[Removed, ...]  # one for each mark that was found


@dataclass(frozen=True)
class Cutout:
    mark: Mark
    box: Box  # where `rgba` lies on the page: the mark's box and a little more, for its soft edge
    rgba: Rgb = field(repr=False)


def remove(page: PageLike, found: Segmentation, kinds: Collection[str] = ("seal",)) -> Rgb:
    """Return an H x W x 3 copy of the page as if these kinds of marks had never been put on it.

    Print, pens and paper under a mark stay. Pixels more than 20 from a mark's box keep their values.
    `clean` also tells which marks could be removed only in part.
    """
    rgb = as_rgb(page)
    cleaned = clean(rgb, found, kinds).rgb
    return rgb.copy() if cleaned is rgb else cleaned


@threads.limited()
def clean(page: PageLike, found: Segmentation, kinds: Collection[str] = ("seal",)) -> Cleaned:
    """Return the page without these kinds of marks, and how much of each mark went."""
    rgb, chosen = page_of(page, found), chosen_marks(found, kinds)
    cleaned, size = rgb.copy() if chosen else rgb, rgb.shape[1::-1]
    upright, region = (
        rotate(cleaned, -found.turned),
        (found.region or Box.whole(rgb)).turned(-found.turned, size),
    )
    staying = {number: turned(mark, -found.turned, size) for number, mark in enumerate(found.marks)}
    removed: dict[int, Removed] = {}
    for number, mark in chosen.items():
        if mark.annotation and not mark.whole:  # the file tells what lies under it
            np.copyto(cleaned[mark.box.slices], mark.annotation.under, where=mark.ink[..., None])
            removed[number], _ = "full", staying.pop(number)
    for number in (number for number in chosen if number not in removed):
        removed[number] = erase(
            load_detector().tracer, upright, staying.pop(number), list(staying.values()), region
        )
    extents = tuple(removed.get(number, "no") for number in range(len(found.marks)))
    return Cleaned(cleaned if set(extents) - {"no"} else rgb, extents)


@threads.limited()
def extract(page: PageLike, found: Segmentation, kinds: Collection[str] = ("seal",)) -> list[Cutout]:
    """Return each mark of these kinds in its own color, on a transparent ground and without the print."""
    rgb, cutouts = page_of(page, found), []
    upright = rotate(rgb, -found.turned)
    for mark in _of_kinds(found, kinds).values():
        box, rgba = cut_out(load_detector().tracer, upright, turned(mark, -found.turned, rgb.shape[1::-1]))
        box = box.turned(found.turned, upright.shape[1::-1])
        cutouts.append(Cutout(mark, box, np.ascontiguousarray(rotate(rgba, found.turned))))
    return cutouts


def chosen_marks(found: Segmentation, kinds: Collection[str]) -> dict[int, Mark]:
    """Return the marks that are to be removed, by their place in `found`."""
    marks = _of_kinds(found, kinds).items()
    return {number: mark for number, mark in marks if not is_doubtful(mark, found)}


def is_doubtful(mark: Mark, found: Segmentation) -> bool:
    """Return whether a seal is sure enough to report, but not to erase."""
    if mark.kind != "seal" or mark.annotation:
        return False
    gray, size = abs(chroma(mark.color)) < 255 * COLORFUL, found.mask.shape[::-1]
    box, page = (each.turned(-found.turned, size) for each in (mark.box, Box.whole(found.mask)))
    if gray and box.y1 < LETTERHEAD * page.height and not found.region:
        return True  # no score tells it from a printed crest
    if gray and mark.shape == "rectangle" and _is_dead_level(mark):
        return True
    certain = CERTAIN_GRAY if gray else CERTAIN_RING if mark.shape in ("round", "oval") else CERTAIN_COLORED
    return mark.score < certain


def _is_dead_level(mark: Mark) -> bool:
    """Return whether a frame lies as level as a printed table's, which no hand would manage."""
    *_, degrees = cv2.minAreaRect(cv2.findNonZero(mark.ink.astype(np.uint8)))
    return bool(abs((degrees + 45) % 90 - 45) < LEVEL)


def kind_of(mark: Mark) -> str:
    """Return the one of CHOICES that chooses this mark. A stamped line of text is content, not a seal."""
    return "line" if mark.shape == "line" else mark.kind


def page_of(page: PageLike, found: Segmentation) -> Rgb:
    """Return the pixels of the page on which these marks were found."""
    rgb = as_rgb(page)
    if not isinstance(found, Segmentation):
        raise InputError(f"The marks are a {type(found).__name__}. Pass what `classify` returned.")
    if rgb.shape[:2] != found.mask.shape:
        raise InputError("The marks were found on another page. Pass the one that was classified.")
    return rgb


def _of_kinds(found: Segmentation, kinds: Collection[str]) -> dict[int, Mark]:
    wanted = {kinds} if isinstance(kinds, str) else set(kinds)
    if unknown := sorted(wanted.difference(CHOICES)):
        raise InputError(f"there is no kind of mark called {unknown[0]!r}. Choose from {', '.join(CHOICES)}.")
    return {number: mark for number, mark in enumerate(found.marks) if kind_of(mark) in wanted}
