"""Masks as labels: Ink values as palette indices, the five mask colors, or black and white."""

import io
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from sealseg.color.samples import Colors
from sealseg.color.table import ColorTable
from sealseg.errors import InputError
from sealseg.imaging.pixels import bands
from sealseg.io.images import MASK_COLORS
from sealseg.types import Ink, Mask

PALETTE = np.array(list(MASK_COLORS.values()), np.float64)
OTHERS = ("BMP", "TIFF", "JPEG")  # formats that masks come in, besides PNG
TOLERANCE = 24  # how far a color profile or a color picked by eye may stray
STRAY = len(PALETTE)  # after the positions in PALETTE: a color that means nothing
BLEND = list(MASK_COLORS).index(Ink.UNLABELED)  # a brush's soft edge


def is_picture(data: bytes) -> bool:
    return data.startswith((b"\x89PNG", b"BM", b"II*\0", b"MM\0*", b"\xff\xd8\xff"))


def read_mask(data: bytes, name: str, shape: tuple[int, ...]) -> Mask:
    """Decode a mask for a page of this height and width. Its name says what black and white mean."""
    image = _decode(data, shape)
    marked = Ink.SIGNATURE if name.lower().rpartition(".")[0].endswith("signature") else Ink.SEAL
    if _holds_indices(image):
        labels = np.array(image)
        return labels * np.uint8(marked) if image.mode == "L" and labels.max() == 1 else labels
    if _is_black_and_white(image):
        light = np.asarray(image.convert("L")) > 127
        rarer = light if 2 * np.count_nonzero(light) <= light.size else ~light
        return rarer * np.uint8(marked)
    return _by_color(image)


def _decode(data: bytes, shape: tuple[int, ...]) -> Image.Image:
    try:
        # The page has passed sealseg's size limit, which is above the one that Image.open would apply.
        file = io.BytesIO(data)
        image = PngImageFile(file) if data.startswith(b"\x89PNG") else Image.open(file, formats=OTHERS)
        if image.size == shape[::-1]:
            image.load()
    except Exception as error:  # on damaged data, Pillow raises nearly every built-in exception
        raise InputError("the mask is damaged or truncated. Save it again as a PNG.") from error
    if image.size != shape[::-1]:
        raise InputError(
            f"the mask is {image.width}x{image.height} pixels, but the page is {shape[1]}x{shape[0]}. "
            "Export it at the page's size, without cropping or scaling."
        )
    if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
        values = np.asarray(image)
        return Image.fromarray((values >> 8 if values.max() > 255 else values).astype(np.uint8))
    return image


def _holds_indices(image: Image.Image) -> bool:
    if image.mode not in ("P", "L"):
        return False
    used = {value for value, count in enumerate(image.histogram()) if count}
    if image.mode == "L":
        return used <= set(Ink) and not used <= {0, 255}
    palette = image.getpalette() or []
    colors = {tuple(palette[3 * index : 3 * index + 3]) for index in used}
    # A program that saves a mask again keeps its colors, but may put the palette in another order.
    by_color = colors <= set(MASK_COLORS.values()) or colors <= {(0, 0, 0), (255, 255, 255)}
    return used <= set(Ink) and not by_color


def _is_black_and_white(image: Image.Image) -> bool:
    """Tell a mask with black, no color, and no more gray than soft edges explain."""
    tones = np.zeros(256, np.int64)
    for rows in bands(*image.size):
        band = _flatten(image, rows)
        red, green, blue = np.moveaxis(np.asarray(band, np.int16), 2, 0)
        if max(np.abs(red - green).max(), np.abs(blue - green).max()) > TOLERANCE:
            return False
        tones += band.convert("L").histogram()
    dark, gray, light = (int(part.sum()) for part in np.split(tones, [64, 192]))
    return dark > 0 and gray <= 2 * min(dark, light)


def _by_color(image: Image.Image) -> Mask:
    labels = np.empty(image.size[::-1], np.uint8)
    table, inks = ColorTable(_nearest), np.array(list(MASK_COLORS), np.uint8)
    for rows in bands(*image.size):
        band = np.asarray(_flatten(image, rows))
        verdicts = table.look_up(band)
        if verdicts.max() == STRAY:
            y, x = np.argwhere(verdicts == STRAY)[0]
            known = ", ".join(
                f"#{bytes(color).hex()} {ink.name.lower()}" for ink, color in MASK_COLORS.items()
            )
            raise InputError(
                f"the color #{band[y, x].tobytes().hex()} at [{x}, {rows.start + y}] names no class. "
                f"Paint with {known}; or in black and white only."
            )
        labels[rows] = inks[verdicts]
    return labels


def _flatten(image: Image.Image, rows: slice) -> Image.Image:
    """Return some rows as RGB. What is transparent is unlabeled."""
    band = image.crop((0, rows.start, image.width, rows.stop))
    if band.has_transparency_data:
        band = Image.alpha_composite(
            Image.new("RGBA", band.size, MASK_COLORS[Ink.UNLABELED]), band.convert("RGBA")
        )
    return band.convert("RGB")


def _nearest(colors: Colors) -> NDArray[np.uint8]:
    verdicts = np.full(len(colors), STRAY, np.uint8)
    for start, end in combinations(PALETTE, 2):
        along = np.clip((colors - start) @ (end - start) / np.sum((end - start) ** 2), 0, 1)
        verdicts[np.linalg.norm(colors - start - np.outer(along, end - start), axis=1) <= TOLERANCE] = BLEND
    for position, color in enumerate(PALETTE):
        verdicts[np.linalg.norm(colors - color, axis=1) <= TOLERANCE] = position
    return verdicts
