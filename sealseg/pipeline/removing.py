"""The page without its marks, and the marks without the page."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sealseg.errors import InputError
from sealseg.separate.erase import erase, lift
from sealseg.types import Box, Mark, Removed, Rgb, Segmentation

CHOICES = ("seal", "line", "signature", "handwriting")
CERTAIN = 0.7  # a seal that scores less may be a printed emblem, and is not removed


@dataclass(frozen=True)
class Cleaned:
    rgb: Rgb = field(repr=False)  # the very array that was given, if no mark was chosen
    removed: tuple[Removed, ...]  # one for each mark that was found


@dataclass(frozen=True)
class Cutout:
    mark: Mark
    box: Box  # where `rgba` lies on the page: the mark's box and a little more, for its soft edge
    rgba: Rgb = field(repr=False)


def kind_of(mark: Mark) -> str:
    """Return the one of CHOICES that chooses this mark. A stamped line of text is content, not a seal."""
    return "line" if mark.shape == "line" else mark.kind


def remove(rgb: Rgb, found: Segmentation, kinds: Collection[str] = ("seal",)) -> Rgb:
    """Return a copy of the page as if these kinds of marks had never been put on it.

    Print, pens and paper under a mark stay. Pixels more than 21 from a mark's box keep their values.
    `clean` also tells which marks could be removed only in part.
    """
    cleaned = clean(rgb, found, kinds).rgb
    return rgb.copy() if cleaned is rgb else cleaned


def clean(rgb: Rgb, found: Segmentation, kinds: Collection[str] = ("seal",)) -> Cleaned:
    """Return the page without these kinds of marks, and how much of each mark went."""
    chosen, spared = _split(rgb, found, kinds)
    page = rgb.copy() if chosen else rgb
    removed = erase(page, chosen, spared)
    return Cleaned(page, _for_each_mark(found, removed))


def extract(rgb: Rgb, found: Segmentation, kinds: Collection[str] = ("seal",)) -> list[Cutout]:
    """Return each mark of these kinds in its own color, on a transparent ground and without the print."""
    chosen, _ = _split(rgb, found, kinds)
    return [
        Cutout(mark, *lift(rgb, mark, [other for other in found.marks if other is not mark]))
        for mark in chosen.values()
    ]


def chosen_marks(found: Segmentation, kinds: Collection[str]) -> dict[int, Mark]:
    """Return the marks that these kinds choose, by their place in `found`."""
    wanted = {kinds} if isinstance(kinds, str) else set(kinds)
    if unknown := sorted(wanted.difference(CHOICES)):
        raise InputError(f"there is no kind of mark called {unknown[0]!r}. Choose from {', '.join(CHOICES)}.")
    return {number: mark for number, mark in enumerate(found.marks) if kind_of(mark) in wanted}


def _split(rgb: Rgb, found: Segmentation, kinds: Collection[str]) -> tuple[dict[int, Mark], list[Mark]]:
    """Return the chosen marks by their place in `found`, and the others."""
    chosen = chosen_marks(found, kinds)
    if rgb.dtype != "uint8" or rgb.shape != (*found.mask.shape, 3):
        raise InputError(
            "the marks were found on another page. Pass the uint8 RGB array that was classified."
        )
    return chosen, [mark for number, mark in enumerate(found.marks) if number not in chosen]


def _for_each_mark(found: Segmentation, removed: dict[int, Removed]) -> tuple[Removed, ...]:
    return tuple(removed.get(number, "no") for number in range(len(found.marks)))
