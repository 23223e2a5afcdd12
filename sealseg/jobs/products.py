"""The files that the batch commands write, and how a later run tells them from pages."""

import re
from collections.abc import Collection

from sealseg.batch.targets import Product
from sealseg.types import KINDS

OVERLAY = Product("overlay")
MASK = Product("mask", "png")
CLEAN = Product("clean", "lossless")
REDACTED = Product("redacted", rebuilds=True)
FLAT = Product("flat")
PICTURE_OF_MARK = Product("", "png")  # the job adds an ending such as .seal-1.png

# Stems of pictures that sealseg writes, or reads as labels.
_NEVER_A_PAGE = re.compile(
    rf".+\.({OVERLAY.suffix}|{MASK.suffix}|labels|({'|'.join(KINDS)}|match)-\d+)", re.I
)
# These could be anybody's names, so they count as made from a page only if that page is there too.
_SUFFIXES = (CLEAN.suffix, REDACTED.suffix, FLAT.suffix, "errors", "inks", "seal", "signature")
_MADE_FROM = re.compile(rf"(.+?)(\.p\d+)?\.({'|'.join(_SUFFIXES)})", re.I)


def is_product(stem: str, images: Collection[str]) -> bool:
    """Return whether a picture is a result or a label file, by the names of the images near it."""
    made = _MADE_FROM.fullmatch(stem)
    origins = (made[1], made[1] + (made[2] or "")) if made else ()
    return bool(_NEVER_A_PAGE.fullmatch(stem)) or any(origin in images for origin in origins)
