"""One image of a PDF: how it looks, and a changed copy in the same color space, depth and compression."""

import io
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Array, Dictionary, Name, Stream

from sealseg.io.formats import check_size
from sealseg.io.raster.encoding import image_of, jpeg_quality, open_image, samples_of
from sealseg.io.raster.samples import Samples, retouch, unpacked
from sealseg.pdf.decoder import PDFIUM
from sealseg.pdf.edit import pictures
from sealseg.pdf.edit.pictures import Picture
from sealseg.pdf.edit.writer import VERBATIM
from sealseg.types import Color, Mask, Rgb

_CHANNELS = {"/DeviceRGB": 3, "/CalRGB": 3, "/Lab": 3, "/DeviceCMYK": 4}  # the other families have one
_FAINT = 245  # on a transparent image, what is left lighter than this would be a ghost of the ink


class PdfImage:
    """`rgb` is the image on white, at the resolution of its mask if that is finer."""

    def __init__(self, image: Any, color: Color) -> None:
        """`color` is what a stencil mask is painted in."""
        mask = image.get("/SMask", image.get("/Mask"))
        streams = [image, mask] if isinstance(mask, Stream) else [image]
        size = max(int(stream.Width) for stream in streams), max(int(stream.Height) for stream in streams)
        check_size(*size)
        self._layers = [_decoded(stream) for stream in streams]
        samples = self._layers[0][0]
        plain = image.get("/ColorSpace") == Name.DeviceRGB and mask is None and "/Decode" not in image
        if plain and samples.shape[2] == 3 and image.get("/BitsPerComponent") == 8:
            self.rgb, self._clear = samples.astype(np.uint8), None
        else:  # PDFium spares us every color space and kind of mask
            self.rgb, alpha = _drawn(image, size, color)
            self._clear = alpha == 0 if alpha.min() == 0 else None

    def showing(self, rgb: Rgb) -> Picture:
        """Return the picture that takes this image's place to look like `rgb`, which may be changed."""
        if self._clear is not None:
            rgb[(rgb != self.rgb).any(axis=2) & (rgb.min(axis=2) >= _FAINT)] = 255
        retouch([samples for samples, _ in self._layers], self.rgb, rgb, self._clear)
        colors, *masks = (encode(samples) for samples, encode in self._layers)
        return replace(colors, mask=masks[0]) if masks else colors


def on_white(rgba: Rgb) -> Rgb:
    """Return how transparent pixels look on white paper."""
    alpha = cv2.cvtColor(rgba[..., 3], cv2.COLOR_GRAY2RGB)
    ink = cv2.multiply(cv2.bitwise_not(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)), alpha, scale=1 / 255)
    return np.asarray(cv2.bitwise_not(ink), np.uint8)


def _decoded(image: Any) -> tuple[Samples, Callable[[Samples], Picture]]:
    """Return an image's samples, and what compresses them as they were."""
    named = image.get("/Filter")
    *outer, last = named if isinstance(named, Array) and len(named) else [named]
    width, height = size = int(image.Width), int(image.Height)
    if last in (Name.DCTDecode, Name.JPXDecode):
        with pikepdf.new() as scratch:
            wrapped = Stream(scratch, image.read_raw_bytes(), Filter=outer)
            data = wrapped.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        opened, limit = (
            open_image(io.BytesIO(data), "JPEG" if last == Name.DCTDecode else "JPEG2000"),
            len(data),
        )
        encode = (
            partial(pictures.jpeg, quality=jpeg_quality(opened))
            if opened.format == "JPEG"
            else pictures.jpeg_2000
        )
        mode = opened.mode
        return samples_of(opened), lambda new: encode(image_of(new, mode), size=pictures.GROWTH * limit)
    if last in (Name.CCITTFaxDecode, Name.JBIG2Decode):
        rgb, _ = _drawn(image, size, raw=True)
        return rgb[..., :1] >> np.uint8(7), partial(pictures.lossless, bits=1)
    bits, channels = int(image.get("/BitsPerComponent", 1)), _channels(image.get("/ColorSpace"))
    stride = -(-width * channels * bits // 8)
    data = image.read_bytes(pikepdf.StreamDecodeLevel.specialized).ljust(height * stride, b"\xff")
    rows = np.frombuffer(data, np.uint8, height * stride).reshape(height, stride)
    return unpacked(rows, width, channels, bits), partial(pictures.lossless, bits=bits)


def _channels(space: Any) -> int:
    family = space[0] if isinstance(space, Array) else space
    if family == Name.ICCBased:
        return int(space[1].N)
    return len(space[1]) if family == Name.DeviceN else _CHANNELS.get(str(family), 1)


def _drawn(
    image: Any, size: tuple[int, int], color: Color = (0, 0, 0), raw: bool = False
) -> tuple[Rgb, Mask]:
    """Return an image on white, and its alpha. `raw` takes its one-bit samples for black and white."""
    with pikepdf.new() as scratch:
        copy = scratch.copy_foreign(image)
        if raw:
            for key in set(copy.keys()) - {
                "/Subtype",
                "/Width",
                "/Height",
                "/Filter",
                "/DecodeParms",
                "/Length",
            }:
                del copy[key]
            copy.ColorSpace, copy.BitsPerComponent = Name.DeviceGray, 1
        content = b"%f %f %f rg %d 0 0 %d 0 0 cm /It Do" % (*np.divide(color, 255), *size)
        page = scratch.add_blank_page()
        page.MediaBox, page.Contents = [0, 0, *size], scratch.make_stream(content)
        page.Resources = Dictionary(XObject=Dictionary(It=copy))
        scratch.save(file := io.BytesIO(), **VERBATIM)
    with PDFIUM, closing(pdfium.PdfDocument(file.getvalue())) as document:
        rgba = document[0].render(fill_color=(0, 0, 0, 0), rev_byteorder=True).to_numpy()
        return on_white(rgba), rgba[..., 3].copy()
