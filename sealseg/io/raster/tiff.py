"""The pages of a TIFF. Those that do not change are copied, with their data and tags as they are."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

from PIL import Image

from sealseg.io.formats import MAX_PAGES, Page
from sealseg.io.raster import metadata, strips
from sealseg.io.raster.directories import Directory, Layout, Reader, Writer, alone, first_directory
from sealseg.io.raster.encoding import (
    ORIENTATION,
    admit,
    encoded,
    image_of,
    open_image,
    orientation,
    paletted,
    samples_of,
    simplest,
)
from sealseg.io.raster.samples import Samples, retouch
from sealseg.io.raster.strips import BITS, COMPRESSION, HEIGHT, PHOTOMETRIC, PLANAR, PREDICTOR, WIDTH
from sealseg.types import Rgb

_KIND, _REDUCED_OR_MASK = 254, 0b101  # a tag, and its flags
_OLD_KIND, _OLD_REDUCED = 255, 2
_JPEGS = (6, 7)  # compressions
_JPEG_TABLES, _RGB = 347, 2  # a tag, and a photometric interpretation
_JPEG_QUALITY = 90  # where the tables do not tell
_STANDARD_TABLE_SUM = 3688  # of the JPEG standard's example table for luminance


class Tiff:
    """A thumbnail or a mask is no page."""

    def __init__(self, file: BinaryIO) -> None:
        self._reader = Reader(file)
        self.layout = self._reader.layout
        chain = dict(islice(self._reader.chain(), 2 * MAX_PAGES + 1))  # each page may have its thumbnail
        self._places = [
            place
            for place, tags in chain.items()
            if not tags.get(_KIND, 0) & _REDUCED_OR_MASK and tags.get(_OLD_KIND) != _OLD_REDUCED
        ] or list(chain)
        self.count = len(self._places)

    def tags(self, index: int) -> Directory:
        return self._reader.directory(self._places[index])

    def open(self, index: int) -> Any:
        """Return a page as Pillow's image. It gets a file of its own, in a form that Pillow reads right."""
        tags = replace(self.tags(index), children={})
        admit(tags.number(WIDTH), tags.number(HEIGHT))
        if tags.number(PLANAR) == 2 and tags.number(BITS) > 8 and strips.has_plain_samples(tags):
            tags = self._holding(tags, strips.read_samples(tags, self.layout.order), compression=1)
        return open_image(alone(tags, self.layout.order), "TIFF")

    def retouched(self, page: Page, picture: Rgb, note: str) -> bytes:
        """Return a TIFF of one page that looks like `picture`, and is stored as it was."""
        tags = metadata.carried(self.tags(page.number - 1), note)
        turn = orientation(self.open(page.number - 1))
        before, after = (metadata.as_stored(rgb, turn) for rgb in (page.rgb, picture))
        if strips.has_plain_samples(tags):
            retouch([samples := strips.read_samples(tags, self.layout.order)], before, after)
            tags = self._holding(tags, samples, tags.number(COMPRESSION, 1))
        elif tags.number(COMPRESSION) in _JPEGS:
            image = open_image(alone(tags.without([ORIENTATION, metadata.XMP])), "TIFF")
            retouch([samples := samples_of(image)], before, after)
            new = _jpeg(image_of(samples, image.mode), tags)
            kept = tags.without({*metadata.CODING, *metadata.COLORS} - {metadata.PROFILE})
            tags = replace(
                kept, file=new.file, entries=kept.entries | new.without(metadata.RESOLUTION).entries
            )
        else:
            return new_page(page, picture, tags, note="")
        return alone(tags, self.layout.order).getvalue()

    def _holding(self, tags: Directory, samples: Samples, compression: int) -> Directory:
        new = strips.write_samples(samples, tags.number(BITS, 1), compression, self.layout.order)
        coding = {tag: entry for tag, entry in new.entries.items() if tag in metadata.CODING}
        return Directory(new.file, tags.without(metadata.CODING).entries | coding, tags.children)


def new_page(page: Page, picture: Rgb, tags: Directory, note: str) -> bytes:
    """Return a TIFF of one upright sRGB page, with those of `tags` that describe it."""
    image, resolution = simplest(picture), {"dpi": page.dpi} if page.dpi else {}
    if image.mode == "1":
        new = _page(image, compression="group4", **resolution)
    elif tags.number(COMPRESSION) in _JPEGS:
        new = _jpeg(image, tags, **resolution)
    elif (image := paletted(image)).mode == "P":
        new = _page(image, compression="tiff_adobe_deflate", **resolution)
    else:
        new = _page(image, compression="tiff_lzw", tiffinfo={PREDICTOR: 2}, **resolution)
    kept = metadata.carried(metadata.descriptive(tags), note)
    return alone(Directory(new.file, kept.entries | new.entries, kept.children)).getvalue()


def write_tiff(file: BinaryIO, source: BinaryIO | None, pages: Mapping[int, bytes]) -> None:
    """Write these pages, each a TIFF of its own, and the source's other pages. Thumbnails are left out."""
    old = Tiff(source) if source else None
    writer = Writer(file, old.layout if old else Layout())
    for number in range(1, old.count + 1) if old else pages:
        writer.add(old.tags(number - 1) if old and number not in pages else first_directory(pages[number]))


def _jpeg(image: Image.Image, old: Directory, **settings: Any) -> Directory:
    """Return a page compressed about as hard as the old one. libtiff takes a quality, and no tables."""
    quality = _JPEG_QUALITY
    if table := re.search(rb"\xff\xdb..\0(.{64})", old.text(_JPEG_TABLES), re.DOTALL):
        percent = 100 * sum(table[1]) / _STANDARD_TABLE_SUM  # libjpeg's scaling, undone
        quality = round(100 - percent / 2 if percent <= 100 else 5000 / percent)
    if image.mode == "RGB" and old.number(PHOTOMETRIC) != _RGB:
        image = image.convert("YCbCr")
    return _page(image, compression="jpeg", quality=quality, **settings)


def _page(image: Image.Image, **settings: Any) -> Directory:
    return first_directory(encoded(image, "TIFF", **settings))
