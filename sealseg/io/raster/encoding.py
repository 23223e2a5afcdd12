"""Between arrays and Pillow's images, and from those to bytes."""

import io
import struct
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sealseg.errors import InputError
from sealseg.imaging.pixels import bands
from sealseg.io.formats import MAX_PIXELS, JpegQuality, check_size
from sealseg.types import Rgb

ORIENTATION = 274  # the tag
_PLUGINS = {
    "BMP": "Bmp", "PNG": "Png", "JPEG": "Jpeg", "JPEG2000": "Jpeg2K", "TIFF": "Tiff", "PDF": "Pdf",
    "WEBP": "WebP", "AVIF": "Avif",
}  # fmt: skip


def load_plugin(format: str) -> ModuleType:
    """Return Pillow's code for one format. Left to itself, it imports that of all formats to find some."""
    return import_module(f"PIL.{_PLUGINS[format]}ImagePlugin")


def open_image(file: BinaryIO, format: str, limited: bool = True) -> Any:
    """Return a file's first image, undecoded. `Image.open` has a pixel limit that is too low for scans."""
    file.seek(0)
    image = (
        _open_heic(file)
        if format == "HEIC"
        else getattr(load_plugin(format), f"{_PLUGINS[format]}ImageFile")(file)
    )
    if limited:
        admit(*image.size)
    return image


def _open_heic(file: BinaryIO) -> Any:
    if not find_spec("pillow_heif"):
        raise InputError("reading HEIC needs the `heic` extra. Install it with: pip install pillow-heif")
    return import_module("pillow_heif").HeifImageFile(file)


def admit(width: int, height: int) -> None:
    """Refuse a page past our limit. Pillow's is global, so it is lifted only once a page needs that."""
    check_size(width, height)
    if Image.MAX_IMAGE_PIXELS and width * height > Image.MAX_IMAGE_PIXELS:
        Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def exif_of(image: Any) -> Mapping[int, Any]:
    """Return an image's EXIF tags. If they are broken, viewers show the pixels all the same."""
    try:
        return image.getexif()  # type: ignore[no-any-return]
    except SyntaxError, struct.error, ValueError, TypeError, OSError:
        return {}


def orientation(image: Any) -> int:
    """Return how an image must be turned, as EXIF numbers it."""
    turn = exif_of(image).get(ORIENTATION, 1)
    return int(turn) if turn in range(1, 9) else 1


def encoded(image: Image.Image, format: str, **settings: object) -> bytes:
    load_plugin(format)
    image.save(file := io.BytesIO(), format, **settings)
    return file.getvalue()


def samples_of(image: Image.Image) -> NDArray[Any]:
    """Return an image's values as H x W x channels."""
    return np.atleast_3d(np.array(image, np.uint8 if image.mode == "1" else None))


def image_of(samples: NDArray[Any], mode: str) -> Image.Image:
    """Return the image that `samples_of` took apart."""
    if mode == "1":
        return Image.fromarray(samples[..., 0] > 0)
    return Image.frombytes(mode, samples.shape[1::-1], np.ascontiguousarray(samples).data)


def jpeg_quality(image: Any) -> JpegQuality:
    return JpegQuality(dict(image.quantization), load_plugin("JPEG").get_sampling(image))


def simplest(rgb: Rgb) -> Image.Image:
    """Return the pixels in black and white, or in gray, if that loses nothing."""
    if not all((rgb[rows] == rgb[rows, :, :1]).all() for rows in bands(*rgb.shape[1::-1])):
        return Image.fromarray(rgb)
    gray = Image.fromarray(rgb[..., 0])
    return gray if any(gray.histogram()[1:255]) else gray.convert("1", dither=Image.Dither.NONE)


def paletted(image: Image.Image) -> Image.Image:
    """Return a picture of few colors, such as the overlay of a fax, with a palette of exactly those."""
    few = image.mode == "RGB" and image.getcolors(256)
    return image.quantize(256, Image.Quantize.MEDIANCUT) if few else image
