"""What a changed page keeps of its tags: all but the pictures of the page as it was."""

import io
import struct
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sealseg.io.raster.directories import ASCII, SHORT, Directory, alone, first_directory
from sealseg.io.raster.encoding import ORIENTATION, orientation
from sealseg.io.raster.samples import without_thumbnails

DESCRIPTION, SOFTWARE, XMP, PROFILE = 270, 305, 700, 34675
RESOLUTION = (282, 283, 296)
# How the data is cut up and compressed.
CODING = (
    259,
    266,
    273,
    278,
    279,
    284,
    292,
    293,
    317,
    322,
    323,
    324,
    325,
    326,
    327,
    328,
    347,
    *range(512, 522),
)
# What the samples mean.
COLORS = (258, 262, 277, 280, 281, 290, 291, 301, 318, 319, 320, *range(332, 343), *range(529, 533), PROFILE)
# Smaller images, a camera maker's notes, Photoshop's resources and layers, and Microsoft's page properties.
_PREVIEWS = (330, 37500, 34377, 37724, 37680)
_EXIF_HEADER, _EXIF_MAX_BYTES = b"Exif\0\0", 65_000  # what one segment of a JPEG holds


def carried(tags: Directory, note: str) -> Directory:
    """Return a changed page's tags, which name sealseg. The note is its description, if it has none."""
    tags = tags.without(_PREVIEWS)
    if XMP in tags.entries:
        tags.set(XMP, 1, without_thumbnails(tags.text(XMP)))
    if note:
        tags.set(SOFTWARE, ASCII, b"; ".join(filter(None, (tags.text(SOFTWARE), b"sealseg\0"))))
        if not tags.text(DESCRIPTION):
            tags.set(DESCRIPTION, ASCII, note.encode() + b"\0")
    return tags


def descriptive(tags: Directory) -> Directory:
    """Return the tags that still hold once a page is upright and in sRGB."""
    return tags.without((256, 257, *CODING, *COLORS, *RESOLUTION, ORIENTATION, XMP))


def exif_tags(image: Any = None) -> Directory:
    """Return the EXIF of a JPEG or a PNG without its thumbnail, or no tags if it is broken."""
    tags = Directory(io.BytesIO())
    if image is not None:
        with suppress(EOFError, struct.error):
            tags = first_directory(image.info.get("exif", b"").removeprefix(_EXIF_HEADER)).without(CODING)
        if (turn := orientation(image)) != 1:
            tags.set(ORIENTATION, SHORT, turn)
    return tags


def exif_bytes(tags: Directory) -> bytes:
    """Return tags as a PNG holds them. If they would not fit into a JPEG, the long ones are left out."""
    if len(data := alone(tags).getvalue()) <= _EXIF_MAX_BYTES:
        return data
    everyone = [tags, *(child for children in tags.children.values() for child in children)]
    long = [tag for each in everyone for tag, entry in each.entries.items() if entry.values.nbytes > 1000]
    return alone(tags.without(long)).getvalue()


def as_stored(pixels: NDArray[np.uint8], turn: int) -> NDArray[np.uint8]:
    """Return an upright page the way that a file with this orientation holds it."""
    if turn > 4:
        pixels = pixels.swapaxes(0, 1)
    down, across = (-1 if turn in flipped else 1 for flipped in ((3, 4, 6, 7), (2, 3, 7, 8)))
    return np.ascontiguousarray(pixels[::down, ::across])
