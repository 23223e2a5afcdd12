"""Pictures and masks to files."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sealseg.io.formats import Dpi, JpegQuality, format_of_name
from sealseg.io.outputs import STDIO, open_output
from sealseg.io.raster.bmp import write_bmp
from sealseg.io.raster.encoding import load_plugin
from sealseg.types import INK_COLORS, Color, Ink, Mask

MASK_COLORS: dict[Ink, Color] = {
    Ink.BACKGROUND: (255, 255, 255),
    **INK_COLORS,
    Ink.UNLABELED: (128, 128, 128),
}
CLEANED_NOTE = "Changed by sealseg: ink marks were removed."

_DESCRIPTION, _SOFTWARE, _PREDICTOR = 270, 305, 317  # EXIF and TIFF tags
_JPEG_MAX_SIDE_PX = 65_500
# zlib's run-length strategy is several times quicker than its default, and on masks about as small.
_QUICK_PNG = {"compress_level": 1, "compress_type": 3}


def save_picture(
    target: str | Path,
    pixels: NDArray[np.uint8],
    dpi: Dpi | None = None,
    note: str | None = None,
    source: str | None = None,
) -> None:
    """Write pixels, made from `source`, in the format that the name asks for, or as PNG to `-`."""
    format = "PNG" if str(target) == STDIO else format_of_name(target)
    with open_output(target, [source] if source else ()) as file:
        write_picture(file, pixels, format, dpi, note=note)


def write_picture(
    file: BinaryIO,
    pixels: NDArray[Any],
    format: str = "PNG",
    dpi: Dpi | None = None,
    *,
    jpeg: JpegQuality | None = None,
    note: str | None = None,
    exif: bytes = b"",
) -> None:
    """Encode RGB, RGBA, gray or boolean pixels. Only JPEG and PDF lose any of them.

    `jpeg` repeats an input's compression. `note` and `exif` go into the metadata, which a BMP does not have.
    """
    if format == "BMP" and pixels.shape[2:] == (3,):
        write_bmp(file, pixels, dpi)
        return
    if format == "PNG":
        from sealseg.io.raster.png import write_png

        write_png(file, pixels, dpi, note, exif)
        return
    if format == "JPEG" and max(pixels.shape[:2]) > _JPEG_MAX_SIDE_PX:
        raise OSError(f"a JPEG holds at most {_JPEG_MAX_SIDE_PX:,} pixels a side, so name a PNG")
    settings = _compression(format, jpeg) | (_metadata(format, note) if note else {})
    if exif:
        settings["exif"] = b"Exif\0\0" + exif
    _save(Image.fromarray(pixels), file, format, dpi, settings)


def write_mask(file: BinaryIO, mask: Mask, dpi: Dpi | None = None) -> None:
    """Encode a mask as a palette PNG: the indices are the `Ink` values, and the colors `MASK_COLORS`."""
    palette = np.zeros((256, 3), np.uint8)
    palette[list(MASK_COLORS)] = list(MASK_COLORS.values())
    image = Image.frombuffer("P", mask.shape[::-1], np.ascontiguousarray(mask), "raw", "P", 0, 1)
    image.putpalette(palette.tobytes())
    _save(image, file, "PNG", dpi, _QUICK_PNG)


def _save(image: Image.Image, file: BinaryIO, format: str, dpi: Dpi | None, settings: dict[str, Any]) -> None:
    load_plugin(format)
    image.save(file, format, **settings, **({"dpi": dpi} if dpi else {}))


def _compression(format: str, jpeg: JpegQuality | None) -> dict[str, Any]:
    match format:
        case "JPEG" if jpeg:
            return jpeg._asdict()
        case "JPEG" | "PDF":
            return {"quality": 92, "subsampling": 0}  # thin colored strokes need color at full resolution
        case _:
            return {"compression": "tiff_lzw", "tiffinfo": {_PREDICTOR: 2}}  # differences pack far better


def _metadata(format: str, note: str) -> dict[str, Any]:
    match format:
        case "TIFF":
            return {"software": "sealseg", "description": note}
        case "PDF":
            return {"producer": "sealseg", "subject": note}
        case _:
            exif = Image.Exif()
            exif.update({_SOFTWARE: "sealseg", _DESCRIPTION: note})
            return {"exif": exif}
