"""Whatever a caller has of a page, as H x W x 3 uint8 sRGB."""

import io
import logging
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from PIL import Image, ImageOps

from sealseg.errors import InputError
from sealseg.types import Rgb

log = logging.getLogger(__name__)

BAND_PIXELS = 100_000  # a band of rows this large stays in the processor's cache between passes
_BITS, _PHOTOMETRIC = 258, 262  # TIFF tags


class HasPixels(Protocol):
    @property
    def rgb(self) -> Rgb: ...


PageLike = HasPixels | Image.Image | np.ndarray


def as_rgb(page: PageLike) -> Rgb:
    """Return the pixels of a `Page`, a Pillow image, or an RGB, RGBA or gray array."""
    if isinstance(page, Image.Image) and page.width and page.height:
        return srgb(ImageOps.exif_transpose(page))
    array = getattr(page, "rgb", page)
    if not isinstance(array, np.ndarray):
        raise InputError(
            f"The page is a {type(page).__name__}. Give a Pillow image, an array, or a page from read_pages."
        )
    array = array[..., 0] if array.shape[2:] == (1,) else array
    gray = array.ndim == 2 and array.dtype in (np.bool_, np.uint8, np.uint16)
    if not array.size or not (gray or (array.dtype == np.uint8 and array.shape[2:] in ((3,), (4,)))):
        raise InputError(
            f"The page is an array of {array.dtype} with the shape {array.shape}. "
            "Give uint8 from 0 to 255: H x W x 3 for RGB, H x W x 4 for RGBA, or H x W for gray."
        )
    return array if array.shape[2:] == (3,) else srgb(Image.fromarray(array))


def stretch_of(page: PageLike) -> tuple[int, int]:
    """Return the factors across and down that make a page's pixels square.

    A fax in standard mode has 204 x 98 dpi, and one in superfine mode 204 x 391. Other tags are not trusted,
    and neither is one that a program left on a fax that it had stretched already.
    """
    across, down = getattr(page, "dpi", None) or getattr(page, "info", {}).get("dpi") or (1, 1)
    width, height = page.size if isinstance(page, Image.Image) else as_rgb(page).shape[1::-1]
    if 1.7 * down < across < 2.3 * down and height < 1.15 * width:
        return 1, 2
    return (2, 1) if 1.7 * across < down < 2.3 * across and width < 1.15 * height else (1, 1)


def bands(width: int, height: int) -> Iterator[slice]:
    """Cut a page's rows into bands, so that no conversion needs a second copy of the page."""
    rows = max(BAND_PIXELS // width, 1)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))


def srgb(image: Image.Image) -> Rgb:
    """Return an image as a viewer shows it, with the steps that Pillow's `convert("RGB")` leaves out."""
    profile = _profile_transform(image)
    rgb = np.empty((image.height, image.width, 3), np.uint8)
    for band in bands(*image.size):
        strip = image.crop((0, band.start, image.width, band.stop))
        if strip.mode[0] in "IF":
            strip = _eight_bit(strip, image)
        alpha = strip.convert("RGBA").getchannel("A") if strip.has_transparency_data else None
        if profile:
            strip = profile.apply(strip.convert(profile.input_mode))
        elif strip.mode != "RGB":
            strip = strip.convert("RGBA" if alpha else "RGB")
        if alpha:
            strip = Image.composite(strip.convert("RGB"), Image.new("RGB", strip.size, "white"), alpha)
        rgb[band] = np.asarray(strip)
    return rgb


def _eight_bit(strip: Image.Image, image: Image.Image) -> Image.Image:
    """Scale deep gray, which Pillow would clip."""
    tags = getattr(image, "tag_v2", {})
    values = np.asarray(strip)
    white = 1 if strip.mode == "F" else 2 ** tags.get(_BITS, (16,))[0] - 1
    light = np.clip(values / white, 0, 1)
    if tags.get(_PHOTOMETRIC) == 0:  # white is zero
        light = 1 - light
    if "transparency" in image.info:
        light[values == image.info["transparency"]] = 1
    return Image.fromarray(np.rint(255 * light).astype(np.uint8))


def _profile_transform(image: Image.Image) -> Any:
    """Return the conversion from the image's ICC profile to sRGB, or None if none is needed."""
    if not (icc := image.info.get("icc_profile")):
        return None
    from PIL import ImageCms

    mode = "CMYK" if image.mode == "CMYK" else "RGB" if image.mode[0] in "RP" else "L"
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(icc))
        transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError) as error:
        log.debug("Ignoring an unusable ICC profile, as viewers do: %s", error)
        return None
    if mode == "RGB":
        # Most profiles are sRGB under another name. Converting would be slow, and only add rounding.
        probes = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).T * np.uint8(51)
        converted = np.asarray(transform.apply(Image.fromarray(probes)), np.int16)
        if np.abs(converted - probes).max() <= 2:
            return None
    return transform
