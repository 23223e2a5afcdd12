"""A PDF's images and colors as PDFium draws them, which spares us every filter and color space."""

import io
from contextlib import closing
from typing import Any

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from PIL import Image, JpegImagePlugin

from sealseg.io.formats import JpegQuality, bands, check_size
from sealseg.io.pdf.content import Paint
from sealseg.io.pdf.decoder import PDFIUM
from sealseg.types import Color, Mask, Rgb


def image_size(image: Any) -> tuple[int, int]:
    """Return the width and height of an image, or of its mask if that is finer."""
    layers = [image, image.get("/SMask"), image.get("/Mask")]
    sizes = [(int(layer.Width), int(layer.Height)) for layer in layers if isinstance(layer, pikepdf.Stream)]
    return max(sizes, key=lambda size: size[0] * size[1])


def draw_image(image: Any, color: Color) -> tuple[Rgb, Mask]:
    """Return an image's own pixels on white, and their alpha. A stencil is painted in `color`."""
    width, height = size = image_size(image)
    check_size(width, height)
    fill = " ".join(f"{channel / 255:f}" for channel in color)
    return _draw(f"{fill} rg {width} 0 0 {height} 0 0 cm /It Do", size, "/XObject", image)


def draw_color(paint: Paint, resources: Any) -> Color:
    name, numbers = paint
    space = resources.get("/ColorSpace", {}).get(name, pikepdf.Name(name))
    fill = f"{numbers} scn" if numbers else ""
    rgb, _ = _draw(f"/It cs {fill} 0 0 1 1 re f", (1, 1), "/ColorSpace", space)
    red, green, blue = rgb[0, 0].tolist()
    return red, green, blue


def filters(image: Any) -> list[Any]:
    named = image.get("/Filter", [])
    return [named] if isinstance(named, pikepdf.Name) else list(named)


def quality_of(image: Any) -> JpegQuality | None:
    """Return how a JPEG image was compressed."""
    with pikepdf.new() as scratch:
        outer = pikepdf.Stream(scratch, image.read_raw_bytes(), Filter=filters(image)[:-1])
        jpeg = JpegImagePlugin.JpegImageFile(io.BytesIO(outer.read_bytes()))
    return None if jpeg.mode == "CMYK" else JpegQuality(jpeg.quantization, JpegImagePlugin.get_sampling(jpeg))


def _draw(content: str, size: tuple[int, int], group: str, resource: Any) -> tuple[Rgb, Mask]:
    """Draw a page of one point for each pixel, on which a resource is called It."""
    file = io.BytesIO()
    with pikepdf.new() as scratch:
        page = scratch.add_blank_page()
        page.MediaBox, page.Contents = [0, 0, *size], scratch.make_stream(content.encode())
        page.Resources = pikepdf.Dictionary({group: pikepdf.Dictionary(It=_copied(scratch, resource))})
        scratch.save(file, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    with PDFIUM, closing(pdfium.PdfDocument(file.getvalue())) as document:
        bitmap = document[0].render(fill_color=(0, 0, 0, 0), rev_byteorder=True)
    with PDFIUM, closing(bitmap):
        return _on_white(bitmap.to_numpy())


def _on_white(rgba: Rgb) -> tuple[Rgb, Mask]:
    rgb = np.empty((*rgba.shape[:2], 3), np.uint8)
    for rows in bands(rgba.shape[1], rgba.shape[0]):
        strip = Image.fromarray(rgba[rows])
        white = Image.new("RGB", strip.size, "white")
        white.paste(strip, mask=strip)
        rgb[rows] = np.asarray(white)
    return rgb, rgba[..., 3].copy()


def _copied(scratch: pikepdf.Pdf, value: Any) -> Any:
    """Copy from another PDF. pikepdf copies only what is an object of its own."""
    if getattr(value, "is_indirect", False):
        return scratch.copy_foreign(value)
    if isinstance(value, pikepdf.Array):
        return pikepdf.Array([_copied(scratch, item) for item in value])
    if isinstance(value, pikepdf.Dictionary):
        return pikepdf.Dictionary({key: _copied(scratch, item) for key, item in value.items()})
    return pikepdf.Object.parse(value.unparse()) if isinstance(value, pikepdf.Object) else value
