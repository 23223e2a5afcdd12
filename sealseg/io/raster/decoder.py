"""Image files through Pillow."""

import ctypes
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, BinaryIO

from PIL import Image

from sealseg.imaging.pixels import srgb
from sealseg.io.formats import Dpi, Page
from sealseg.io.raster.bmp import read_bmp_pixels
from sealseg.io.raster.encoding import exif_of, jpeg_quality, open_image, orientation

_X_RESOLUTION = 282  # an EXIF and TIFF tag
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class RasterDecoder:
    """Only a TIFF has pages: the further frames of other formats are previews or animation."""

    def __init__(self, file: BinaryIO, format: str) -> None:
        self._file, self._format, self.count = file, format, 1
        if format == "TIFF":
            from sealseg.io.raster.tiff import Tiff

            _silence_libtiff()
            self._tiff = Tiff(file)
            self.count = self._tiff.count
            self._tiff.tags(0)
        else:
            open_image(file, format, limited=False)

    def decode(self, index: int) -> Page:
        image = self._tiff.open(index) if self._format == "TIFF" else open_image(self._file, self._format)
        if image.format == "BMP" and _is_plain_24_bit(image):
            self._file.seek(image.tile[0].offset)
            return Page(read_bmp_pixels(self._file, *image.size), dpi=_dpi(image))
        if image.format == "PNG":
            image.load()  # looking for EXIF would, and would hide that the pixels are damaged
        dpi = _dpi(image)
        if dpi and orientation(image) > 4:
            dpi = dpi[1], dpi[0]
        image.load()  # turns a TIFF upright and drops its orientation tag
        turn = _UPRIGHT.get(orientation(image))
        quality = jpeg_quality(image) if image.format == "JPEG" and image.mode != "CMYK" else None
        return Page(srgb(image if turn is None else image.transpose(turn)), dpi=dpi, jpeg=quality)

    def close(self) -> None:
        """Nothing stays open between pages."""


@cache
def _silence_libtiff() -> None:
    """Keep libtiff from printing the errors that Pillow raises anyway. Pillow has no setting for it."""
    with suppress(OSError, AttributeError):  # where it is linked in statically
        ctypes.CDLL(import_module("PIL._imaging").__file__).TIFFSetErrorHandler(None)


def _is_plain_24_bit(bmp: Any) -> bool:
    return bool(bmp.tile[0].codec_name == "raw" and bmp.tile[0].args[::2] == ("BGR", -1))


def _dpi(image: Image.Image) -> Dpi | None:
    """Return the resolution that the file states, and none of those that Pillow makes up."""
    in_header = image.format not in ("TIFF", "JPEG") or image.info.get("jfif_unit") in (1, 2)
    if not in_header and _X_RESOLUTION not in exif_of(image):
        return None
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if not (1 < across < 2**16 and 1 < down < 2**16):
        return None
    # BMP and PNG count whole dots per meter, which turns 300 into 299.9994.
    across, down = (round(dots) if abs(dots - round(dots)) < 0.026 else dots for dots in (across, down))
    return across, down
