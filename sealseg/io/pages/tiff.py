"""A TIFF put together from pages that are already compressed, so that an untouched page loses nothing."""

import io
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from PIL import Image
from PIL import TiffImagePlugin as tiff

from sealseg.errors import OutputError
from sealseg.io.formats import Page, bands
from sealseg.io.pdf.pictures import encoded, paletted, simplest
from sealseg.types import Rgb

_POINTERS = (330, 513, 514, 34665, 34853, 40965)  # tags that hold places in the old file
_OLD_JPEG, _JPEG = 6, 7  # compressions
_ENTRY_BYTES = 12


def tiff_page(source: Path, page: Page, picture: Rgb) -> bytes | None:
    """Return a TIFF of this one page, or None if the source's own page can be copied."""
    compression = None
    if page.format == "TIFF":
        with source.open("rb") as file:
            frames = tiff.TiffImageFile(file)
            frames.seek(page.number - 1)
            compression = frames.tag_v2.get(tiff.COMPRESSION)
        if picture is page.rgb and compression != _OLD_JPEG:
            return None
    image, resolution = simplest(picture), {"dpi": page.dpi} if page.dpi else {}
    if image.mode == "1":
        return encoded(image, "TIFF", compression="group4", **resolution)
    if compression in (_OLD_JPEG, _JPEG):
        if image.mode == "RGB":
            image = Image.new("YCbCr", image.size)  # a band at a time, to spare a copy of the page
            for rows in bands(*image.size):
                image.paste(Image.fromarray(picture[rows]).convert("YCbCr"), (0, rows.start))
        return encoded(image, "TIFF", compression="jpeg", quality=85, **resolution)
    if (image := paletted(image)).mode == "P":
        return encoded(image, "TIFF", compression="tiff_adobe_deflate", **resolution)
    return encoded(image, "TIFF", compression="tiff_lzw", tiffinfo={tiff.PREDICTOR: 2}, **resolution)


def write_tiff(file: BinaryIO, source: BinaryIO | None, pages: Mapping[int, bytes], note: str) -> None:
    """Write these pages, each a TIFF of its own, and the source's other pages."""
    frames = tiff.TiffImageFile(source) if source else None
    # Samples of 16 bits are copied, so the order of bytes must stay.
    little = frames is None or frames.tag_v2.prefix == tiff.II
    header = (b"II*\0" if little else b"MM\0*") + bytes(4)
    file.write(header)
    link = 4  # where the place of the next directory is due
    for number in range(1, frames.n_frames + 1) if frames else pages:
        if source and frames and number not in pages:
            frames.seek(number - 1)
            holder, tags = source, frames.tag_v2
        else:
            holder = io.BytesIO(pages[number])
            tags = tiff.TiffImageFile(holder).tag_v2
        directory = _copied(tags, header)
        if note and (holder is not source or link == 4):
            directory[tiff.SOFTWARE] = "sealseg"
            directory[tiff.IMAGEDESCRIPTION] = f"{directory.get(tiff.IMAGEDESCRIPTION, '')} {note}".strip()
        start = _append(file, directory, holder)
        file.seek(link)
        file.write(start.to_bytes(4, "little" if little else "big"))
        link = start + 2 + _ENTRY_BYTES * len(directory)


def _copied(tags: tiff.ImageFileDirectory_v2, header: bytes) -> tiff.ImageFileDirectory_v2:
    directory = tiff.ImageFileDirectory_v2(header)
    for tag in sorted(set(tags).difference(_POINTERS)):
        places = tag in (tiff.STRIPOFFSETS, tiff.STRIPBYTECOUNTS, tiff.TILEOFFSETS, tiff.TILEBYTECOUNTS)
        directory.tagtype[tag] = 4 if places else tags.tagtype[tag]  # 32 bits, whatever they were
        directory[tag] = tags[tag]
    return directory


def _append(file: BinaryIO, directory: tiff.ImageFileDirectory_v2, holder: BinaryIO) -> int:
    """Write a page's directory and its strips or tiles. Return where the directory starts."""
    tiled = tiff.TILEOFFSETS in directory
    offsets = tiff.TILEOFFSETS if tiled else tiff.STRIPOFFSETS
    lengths = directory[tiff.TILEBYTECOUNTS if tiled else tiff.STRIPBYTECOUNTS]
    pieces = list(zip(directory[offsets], lengths, strict=True))
    start = file.seek(0, io.SEEK_END)
    start += file.write(bytes(start % 2))
    if start + sum(lengths) > 2**32 - 2**24:
        raise OutputError("a TIFF holds at most 4 GB. Write a PDF, or split the input.")
    # Pillow counts strips from the directory's end, and tiles from the file's start.
    first = start + len(directory.tobytes(start)) if tiled else 0
    directory[offsets] = tuple(accumulate(lengths[:-1], initial=first))
    file.write(directory.tobytes(start))
    for offset, length in pieces:
        holder.seek(offset)
        file.write(holder.read(length))
    return start
