"""Which of a page's marks are taken off it, or out of it."""

from collections.abc import Collection
from dataclasses import dataclass

from sealseg.errors import InputError
from sealseg.types import MIN_TEXT_SCORE, Mark, Segmentation

STAMPS = ("seal", "line")
CHOICES = (*STAMPS, "signature", "handwriting")


@dataclass(frozen=True)
class Selection:
    kinds: tuple[str, ...]  # from CHOICES
    doubtful: bool = False  # whether a seal that may be print is taken too

    @classmethod
    def of(cls, kinds: Collection[str], doubtful: bool = False) -> Selection:
        wanted = {kinds} if isinstance(kinds, str) else set(kinds)
        if unknown := sorted(wanted.difference(CHOICES)):
            raise InputError(
                f"there is no kind of mark called {unknown[0]!r}. Choose from {', '.join(CHOICES)}."
            )
        return cls(tuple(kind for kind in CHOICES if kind in wanted), doubtful)

    def takes(self, mark: Mark) -> bool:
        return kind_of(mark) in self.kinds and (self.doubtful or not may_be_print(mark))

    def among(self, found: Segmentation) -> dict[int, Mark]:
        """Return the marks that are taken, by their place in `found`."""
        return {number: mark for number, mark in enumerate(found.marks) if self.takes(mark)}


def may_be_print(mark: Mark) -> bool:
    return mark.kind == "seal" and (
        mark.is_doubtful or (mark.shape == "text" and mark.score < MIN_TEXT_SCORE)
    )


def kind_of(mark: Mark) -> str:
    """Return the one of CHOICES that chooses this mark. A stamped line of text is content, not a seal."""
    return "line" if mark.shape == "line" else mark.kind
