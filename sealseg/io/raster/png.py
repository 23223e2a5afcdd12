"""PNG files, written several times as fast as Pillow does and at any depth."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import cv2
import numpy as np

from sealseg.io.formats import INCHES_PER_METER, Dpi, Page
from sealseg.io.raster import metadata
from sealseg.io.raster.encoding import open_image, orientation, samples_of
from sealseg.io.raster.samples import Samples, deflated, packed, retouch, without_thumbnails
from sealseg.types import Rgb

Chunk = tuple[bytes, bytes]  # a name and its data

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GRAY, _RGB, _GRAY_ALPHA, _RGBA = 0, 2, 4, 6  # color types
_FROM_BGRA = {_GRAY: [0], _RGB: [2, 1, 0], _GRAY_ALPHA: [0, 3], _RGBA: [2, 1, 0, 3]}
# What describes a page. Any other chunk may hold a further picture of it.
_XMP, _RAW_PROFILE = b"XML:com.adobe.xmp\0", b"Raw profile"  # keywords of text that may hold thumbnails
_KEPT = b"PLTE tRNS iCCP sRGB gAMA cHRM cICP sBIT bKGD pHYs tIME tEXt zTXt iTXt".split()


def write_png(file: BinaryIO, pixels: Samples, dpi: Dpi | None, note: str | None, exif: bytes = b"") -> None:
    """Write RGB or gray pixels, with alpha or without, or booleans as one bit each."""
    samples, chunks = np.atleast_3d(pixels.view(np.uint8)), _noted(note)
    if dpi:
        chunks.append((b"pHYs", struct.pack(">IIB", *(round(dots * INCHES_PER_METER) for dots in dpi), 1)))
    color = {1: _GRAY, 2: _GRAY_ALPHA, 3: _RGB, 4: _RGBA}[samples.shape[2]]
    _write(file, samples, 1 if pixels.dtype == bool else 8, color, chunks + [(b"eXIf", exif)] * bool(exif))


def write_retouched(file: BinaryIO, source: BinaryIO, page: Page, picture: Rgb, note: str) -> None:
    """Write the source so that it looks like `picture`, with its depth, color type and metadata."""
    image, chunks = open_image(source, "PNG"), list(_chunks(source))
    (bits, color), kept = chunks[0][1][8:10], [chunk for chunk in chunks if chunk[0] in _KEPT]
    exif = any(name == b"eXIf" or data.startswith((_XMP, _RAW_PROFILE)) for name, data in chunks)
    if exif:
        image.load()  # they may follow the pixels
    turn = orientation(image) if exif else 1
    samples: Samples = metadata.as_stored(picture, turn)
    if (bits, color) != (8, _RGB) or {"icc_profile", "transparency"} & image.info.keys():
        after = metadata.as_stored(picture, turn)
        if bits == 16:  # of which Pillow keeps eight
            source.seek(0)
            bgra = cv2.imdecode(np.frombuffer(source.read(), np.uint8), cv2.IMREAD_UNCHANGED)
            samples = np.atleast_3d(np.asarray(bgra))[..., _FROM_BGRA[color]]
        else:
            samples = samples_of(image) // (255 // (2**bits - 1) if image.mode == "L" else 1)
        retouch([samples], metadata.as_stored(page.rgb, turn), after)
    kept = [(name, data) for name, data in kept if not data.startswith((_XMP, _RAW_PROFILE))]
    if exif and (xmp := image.info.get("xmp")):
        kept.append((b"iTXt", _XMP + bytes(4) + without_thumbnails(xmp)))
    if exif and (tags := metadata.exif_tags(image)).entries:
        kept.append((b"eXIf", metadata.exif_bytes(metadata.carried(tags, note))))
    _write(file, samples, bits, color, _noted(note) + kept)


def _noted(note: str | None) -> list[Chunk]:
    return [(b"tEXt", b"Software\0sealseg"), (b"tEXt", b"Description\0" + note.encode())] if note else []


def _write(file: BinaryIO, samples: Samples, bits: int, color: int, chunks: Iterable[Chunk]) -> None:
    header = struct.pack(">IIBB3x", samples.shape[1], samples.shape[0], bits, color)
    file.write(_SIGNATURE)
    for name, data in [
        (b"IHDR", header),
        *chunks,
        (b"IDAT", deflated(packed(samples, bits))),
        (b"IEND", b""),
    ]:
        file.writelines([len(data).to_bytes(4), name, data, zlib.crc32(data, zlib.crc32(name)).to_bytes(4)])


def _chunks(file: BinaryIO) -> Iterator[Chunk]:
    """Yield the chunks that are not pixels."""
    file.seek(len(_SIGNATURE))
    while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        end = file.tell() + int.from_bytes(head[:4])
        if head[4:] != b"IDAT":
            yield head[4:], file.read(end - file.tell())
        file.seek(end + 4)
