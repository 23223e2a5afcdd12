"""An image file that looks a little different, and is otherwise what it was."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sealseg.io.formats import Page
from sealseg.io.images import write_picture
from sealseg.io.raster import metadata, png
from sealseg.io.raster.directories import Directory
from sealseg.io.raster.encoding import (
    image_of,
    jpeg_quality,
    open_image,
    orientation,
    samples_of,
    simplest,
)
from sealseg.io.raster.samples import retouch, without_thumbnails
from sealseg.io.raster.tiff import Tiff
from sealseg.types import Rgb


def write_retouched(file: BinaryIO, source: Path, page: Page, picture: Rgb, format: str, note: str) -> None:
    """Write a page of `source` as a BMP, PNG or JPEG that looks like `picture`.

    In its own format it keeps its depth, color space and metadata. In another it is upright and in sRGB,
    and keeps its EXIF.
    """
    with source.open("rb") as original:
        if format != page.format:
            tags = metadata.descriptive(tags_of(original, page))
            exif = metadata.exif_bytes(metadata.carried(tags, note)) if tags.entries or tags.children else b""
            pixels = np.asarray(simplest(as_deep(page, picture)))
            write_picture(file, pixels, format, page.dpi, jpeg=page.jpeg, note=note, exif=exif)
        elif format == "PNG":
            png.write_retouched(file, original, page, picture, note)
        elif (image := open_image(original, format)).mode == "RGB" and format == "BMP":
            write_picture(file, picture, format, page.dpi)
        else:
            _write_with_pillow(file, image, page, picture, note)


def tags_of(source: BinaryIO, page: Page) -> Directory:
    """Return a page's TIFF tags or EXIF."""
    if page.format == "TIFF":
        return Tiff(source).tags(page.number - 1)
    return metadata.exif_tags(open_image(source, page.format) if page.format not in ("BMP", "PDF") else None)


def as_deep(page: Page, picture: Rgb) -> Rgb:
    """Return the picture in gray, or in black and white, if the page is."""
    if picture is page.rgb or (mode := simplest(page.rgb).mode) == "RGB":
        return picture
    gray = picture[..., 1:2] if mode == "L" else (picture[..., 1:2] >> 7) * np.uint8(255)
    return gray.repeat(3, axis=2)


def _write_with_pillow(file: BinaryIO, image: Any, page: Page, picture: Rgb, note: str) -> None:
    turn = orientation(image)
    samples, after = None, metadata.as_stored(picture, turn)
    if image.mode != "RGB" or "icc_profile" in image.info:
        retouch([samples := samples_of(image)], metadata.as_stored(page.rgb, turn), after)
    new = image_of(after if samples is None else samples, image.mode)
    settings = {
        key: image.info[key] for key in ("icc_profile", "comment", "progressive") if key in image.info
    }
    settings["dpi"] = (page.dpi or (0, 0))[:: -1 if turn > 4 else 1]  # with none, Pillow would make one up
    if image.mode == "P":
        new.putpalette(image.getpalette())
    if image.format == "JPEG":
        exif = b"Exif\0\0" + metadata.exif_bytes(metadata.carried(metadata.exif_tags(image), note))
        settings |= jpeg_quality(image)._asdict() | {
            "exif": exif,
            "xmp": without_thumbnails(image.info.get("xmp", b"")),
        }
    new.save(file, image.format, **settings)
