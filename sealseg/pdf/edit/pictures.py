"""Pixels compressed as a PDF stores them, and no larger than they need to be."""

import hashlib
import io
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image, TiffImagePlugin

from sealseg.io.formats import JpegQuality
from sealseg.io.raster.encoding import encoded, paletted
from sealseg.io.raster.samples import Samples, deflated, packed

GROWTH = 1.3  # of an image whose old compression cannot be repeated


@dataclass(frozen=True)
class Picture:
    """The data of an image. One that replaces another takes its other entries, such as the color space."""

    entries: str  # of its dictionary, in PDF syntax
    data: bytes
    mask: Picture | None = None

    @property
    def dictionary(self) -> bytes:
        return f"<< /Type /XObject /Subtype /Image {self.entries} >>".encode()

    @property
    def digest(self) -> bytes:
        digest = hashlib.sha1(self.entries.encode() + (self.mask.digest if self.mask else b""))
        digest.update(self.data)
        return digest.digest()


def new_picture(image: Image.Image, quality: JpegQuality | None = None, size: float | None = None) -> Picture:
    """Return a gray or sRGB picture: as a JPEG of this quality or of at most this size, or else lossless."""
    if quality or size:
        image = image.convert("L") if image.mode == "1" else image
        picture = jpeg(image, quality) if quality else _jpeg_within(image, size or math.inf)
    else:
        image = paletted(image)
        picture = lossless(np.atleast_3d(np.asarray(image, np.uint8)), 1 if image.mode == "1" else 8)
    space = "/DeviceGray" if image.mode in ("1", "L") else "/DeviceRGB"
    if palette := bytes(image.getpalette() or []):
        space = f"[/Indexed {space} {len(palette) // 3 - 1} <{palette.hex()}>]"
    return replace(picture, entries=f"{picture.entries} /ColorSpace {space}")


def lossless(samples: Samples, bits: int) -> Picture:
    """Return samples compressed as a fax if each pixel has one bit, and else as a PNG."""
    height, width, channels = samples.shape
    if bits * channels == 1:
        tiff = encoded(
            Image.fromarray(samples[..., 0] > 0), "TIFF", compression="group4", strip_size=2**31 - 1
        )
        tags = TiffImagePlugin.TiffImageFile(io.BytesIO(tiff)).tag_v2
        (start,), (length,) = tags[TiffImagePlugin.STRIPOFFSETS], tags[TiffImagePlugin.STRIPBYTECOUNTS]
        layout = f"/K -1 /BlackIs1 true /Columns {width} /Rows {height}"
        return _picture(
            (width, height), f"/CCITTFaxDecode /DecodeParms << {layout} >>", tiff[start:][:length], 1
        )
    layout = f"/Predictor 15 /Colors {channels} /BitsPerComponent {bits} /Columns {width}"
    return _picture(
        (width, height), f"/FlateDecode /DecodeParms << {layout} >>", deflated(packed(samples, bits)), bits
    )


def jpeg(image: Image.Image, quality: JpegQuality, size: float = math.inf) -> Picture:
    picture = _jpeg(image, **quality._asdict())
    # Fitted Huffman codes lose nothing, but finding them takes time and several bytes a pixel.
    return picture if len(picture.data) <= size else _jpeg(image, optimize=True, **quality._asdict())


def jpeg_2000(image: Image.Image, size: float) -> Picture:
    rate = max(image.width * image.height * len(image.getbands()) / size, 1)
    data = encoded(image, "JPEG2000", quality_layers=[rate], irreversible=True, mct=int(image.mode == "RGB"))
    return _picture(image.size, "/JPXDecode", data)


def _jpeg_within(image: Image.Image, size: float) -> Picture:
    """Return the best JPEG that fits into `size` bytes, but never one so hard that small print suffers."""
    for quality in (90, 75, 50, 30):
        if len((picture := _jpeg(image, quality=quality)).data) <= size:
            break
    return picture


def _jpeg(image: Image.Image, **settings: Any) -> Picture:
    return _picture(image.size, "/DCTDecode", encoded(image, "JPEG", **settings))


def _picture(size: tuple[int, int], filter: str, data: bytes, bits: int = 8) -> Picture:
    return Picture(f"/Width {size[0]} /Height {size[1]} /BitsPerComponent {bits} /Filter {filter}", data)
