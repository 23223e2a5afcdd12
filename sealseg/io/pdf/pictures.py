"""Pixels compressed as documents store them, and no larger than they need to be."""

import io
import math
import struct
from dataclasses import dataclass

from PIL import Image, TiffImagePlugin

from sealseg.io.formats import JpegQuality, bands
from sealseg.types import Rgb

_SPACES = {"1": "/DeviceGray", "L": "/DeviceGray", "RGB": "/DeviceRGB"}


@dataclass(frozen=True)
class Picture:
    """An image for a PDF."""

    entries: str  # of its dictionary, in PDF syntax
    data: bytes
    alpha: "Picture | None" = None


def simplest(rgb: Rgb) -> Image.Image:
    """Return the pixels in black and white, or in gray, if that loses nothing."""
    image = Image.fromarray(rgb)
    if not all((rgb[rows] == rgb[rows, :, :1]).all() for rows in bands(*image.size)):
        return image
    gray = image.getchannel(0)
    return gray if any(gray.histogram()[1:255]) else gray.convert("1", dither=Image.Dither.NONE)


def paletted(image: Image.Image) -> Image.Image:
    """Return a picture of few colors, such as the overlay of a fax, with a palette of exactly those."""
    few = image.mode == "RGB" and image.getcolors(256)
    return image.quantize(256, Image.Quantize.MEDIANCUT) if few else image


def lossless(image: Image.Image) -> Picture:
    """Compress as a fax or as a PNG: PDF takes the data of both as it is."""
    if image.mode == "1":
        return _fax(image, "/ColorSpace /DeviceGray")
    image = paletted(image)
    png, chunks = io.BytesIO(encoded(image, "PNG", compress_level=4)[8:]), dict[bytes, list[bytes]]()
    while head := png.read(8):
        length, name = struct.unpack(">I4s", head)
        chunks.setdefault(name, []).append(png.read(length + 4)[:length])
    bits, palette = chunks[b"IHDR"][0][8], b"".join(chunks.get(b"PLTE", []))
    space = _SPACES.get(image.mode) or f"[/Indexed /DeviceRGB {len(palette) // 3 - 1} <{palette.hex()}>]"
    layout = f"/Predictor 15 /Colors {len(image.getbands())} /BitsPerComponent {bits} /Columns {image.width}"
    entries = f"/ColorSpace {space} /Filter /FlateDecode /DecodeParms << {layout} >>"
    return _picture(image, entries, b"".join(chunks[b"IDAT"]), bits)


def stencil(image: Image.Image) -> Picture:
    """Return a picture whose black pixels are painted in the page's current color."""
    return _fax(image, "/ImageMask true")


def jpeg(image: Image.Image, quality: JpegQuality, size: float = math.inf) -> Picture:
    image = image.convert("L") if image.mode == "1" else image
    picture = _jpeg(image, **quality._asdict())
    # Fitted Huffman codes lose nothing, but finding them takes time and several bytes a pixel.
    return picture if len(picture.data) <= size else _jpeg(image, optimize=True, **quality._asdict())


def jpeg_within(image: Image.Image, size: float) -> Picture:
    """Compress as well as fits into `size` bytes, but never so hard that small print suffers."""
    for quality in (90, 75, 50, 30):
        if len((picture := _jpeg(image, quality=quality)).data) <= size:
            break
    return picture


def jpeg_2000(image: Image.Image, size: float) -> Picture:
    image = image.convert("L") if image.mode == "1" else image
    rate = max(image.width * image.height * len(image.getbands()) / size, 1)
    data = encoded(image, "JPEG2000", quality_layers=[rate], irreversible=True, mct=1)
    return _picture(image, f"/ColorSpace {_SPACES[image.mode]} /Filter /JPXDecode", data)


def encoded(image: Image.Image, format: str, **settings: object) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **settings)
    return file.getvalue()


def _jpeg(image: Image.Image, **settings: object) -> Picture:
    data = encoded(image, "JPEG", **settings)
    return _picture(image, f"/ColorSpace {_SPACES[image.mode]} /Filter /DCTDecode", data)


def _fax(image: Image.Image, entries: str) -> Picture:
    tiff = encoded(image, "TIFF", compression="group4", strip_size=2**31 - 1)
    tags = TiffImagePlugin.TiffImageFile(io.BytesIO(tiff)).tag_v2
    (start,), (length,) = tags[TiffImagePlugin.STRIPOFFSETS], tags[TiffImagePlugin.STRIPBYTECOUNTS]
    layout = f"/K -1 /BlackIs1 true /Columns {image.width} /Rows {image.height}"
    entries += f" /Filter /CCITTFaxDecode /DecodeParms << {layout} >>"
    return _picture(image, entries, tiff[start : start + length], 1)


def _picture(image: Image.Image, entries: str, data: bytes, bits: int = 8) -> Picture:
    size = f"/Width {image.width} /Height {image.height} /BitsPerComponent {bits}"
    return Picture(f"/Type /XObject /Subtype /Image {size} {entries}", data)
