"""PDF pages as pixels: a scan at its own resolution, anything else at 300 dpi."""

import os
import threading
from contextlib import closing, suppress
from typing import BinaryIO, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from numpy.typing import NDArray

from sealseg.errors import InputError
from sealseg.io.formats import Page, check_size
from sealseg.pdf.objects import Matrix, is_visible, matrix_of, matrix_to_page, parts_of
from sealseg.pdf.rendering import pasted, render, stamp_annotations

PDFIUM = threading.RLock()  # PDFium is not thread-safe, not even across documents
DPI = 300
POINTS_PER_INCH = 72
PAGES_PER_OPENING = 8  # an open document keeps the data of every image that it has drawn
MIN_SCAN_COVER = 0.5  # of the page's area, which allows for a scan placed inside margins
MIN_SCAN_SIDE_PX = 1000  # a smaller image behind other content is a backdrop, and would blur that content

Pair = NDArray[np.float64]  # x and y


class Scan(NamedTuple):
    """An upright image that fills most of its page."""

    image: pdfium.PdfImage
    to_page: Matrix  # from the image's unit square
    pixels: NDArray[np.int_]  # along the page's x and y

    @property
    def corners(self) -> NDArray[np.float64]:
        """The lower left and the upper right one, in points."""
        return np.asarray(np.sort((np.array([[0, 0, 1], [1, 1, 1]]) @ self.to_page)[:, :2], axis=0))

    @property
    def extent(self) -> Pair:
        return np.asarray(np.ptp(self.corners, axis=0))


class PdfDecoder:
    def __init__(self, file: BinaryIO) -> None:
        _check_ending(file)
        self._file, self._units = file, _user_units(file)
        self._open()

    def _open(self) -> None:
        self._drawn = 0
        with PDFIUM:
            try:
                self._pdf = pdfium.PdfDocument(self._file)
            except pdfium.PdfiumError as error:
                if error.err_code in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY):
                    raise InputError(
                        "the PDF needs a password. Save a copy without one, as `qpdf --decrypt` does."
                    ) from error
                raise ValueError("no page of the PDF can be found") from error
            self._pdf.init_forms()  # electronic seals are often form widgets, which are not drawn without it
            self.count = len(self._pdf)

    def decode(self, index: int) -> Page:
        if self._drawn == PAGES_PER_OPENING:
            self.close()
            self._open()
        self._drawn += 1
        with PDFIUM, closing(self._pdf[index]) as page:
            size, dpi = _lay_out(page, POINTS_PER_INCH / self._units.get(index, 1))
            if page.get_rotation() in (90, 270):
                size, dpi = size[::-1], dpi[::-1]
            across, down = dpi.round(3).tolist()
            rgb = render(page, *map(int, size))
            if rgb[::8].min() == 255:
                _check_images(page)
            stamps = tuple(stamp_annotations(page, rgb))
            return Page(rgb, dpi=(across, down), stamps=stamps, pasted=tuple(pasted(page, rgb.shape[1::-1])))

    def close(self) -> None:
        with PDFIUM:
            self._pdf.close()


def _lay_out(page: pdfium.PdfPage, per_inch: float) -> tuple[Pair, Pair]:
    """Choose the unrotated page's size in pixels and its dpi, and line its scan up with those pixels."""
    origin, end = np.reshape(page.get_bbox(), (2, 2))
    if (end <= origin).any():
        raise ValueError("its CropBox lies outside the page")
    inches = (end - origin) / per_inch
    scan = _find_scan(page)
    dpi = scan.pixels / scan.extent * per_inch if scan else np.full(2, DPI)
    if not scan or dpi.max() > 1.01 * dpi.min():  # a fax has oblong pixels, which a viewer stretches
        return np.maximum(np.rint(inches * dpi.max()), 1), np.full(2, dpi.max())
    size = np.maximum(np.rint(inches * dpi), 1)
    _snap_to_pixels(scan, origin, size / (end - origin))
    return size, size / inches


def _find_scan(page: pdfium.PdfPage) -> Scan | None:
    """Return the scanned image that a page shows. Of several layers, that is the finest."""
    images, others = list[Scan | None](), 0
    for part in parts_of(page):
        if part.type == pdfium_c.FPDF_PAGEOBJ_IMAGE:
            images.append(_placed(part))
        else:
            others += is_visible(part)
    alone = len(images) + others == 1
    scans = [
        scan
        for scan in images
        if scan
        and scan.extent.prod() >= MIN_SCAN_COVER * page.get_width() * page.get_height()
        and (alone or scan.pixels.max() >= MIN_SCAN_SIDE_PX)
    ]
    return max(scans, key=lambda scan: int(scan.pixels.prod()), default=None)


def _placed(image: pdfium.PdfImage) -> Scan | None:
    """Work out where an image lies, through any forms that hold it. None if it is askew."""
    pixels = np.array(image.get_px_size())
    check_size(*map(int, pixels))  # PDFium decodes all of it, however small it is drawn
    to_page = matrix_to_page(image)
    a, b, c, d = np.abs(to_page[:2, :2]).ravel()
    if max(b, c) < 1e-4 * min(a, d):
        return Scan(image, to_page, pixels)
    if max(a, d) < 1e-4 * min(b, c):
        return Scan(image, to_page, pixels[::-1])
    return None


def _snap_to_pixels(scan: Scan, origin: Pair, scale: Pair) -> None:
    """Nudge the scan, in memory, so that PDFium copies its pixels and does not resample them.

    PDFium stretches an image over every pixel that it touches, so the scan must end just inside its last
    ones. Drawing it, unlike taking its bitmap, keeps its transparency and all that lies on top.
    """
    first = np.rint((scan.corners[0] - origin) * scale)
    low, high = origin + (first + 0.1) / scale, origin + (first + scan.pixels - 0.1) / scale
    nudge = np.diag([*(high - low) / scan.extent, 1])
    nudge[2, :2] = low - scan.corners[0] * nudge.diagonal()[:2]
    matrix = scan.to_page @ nudge @ np.linalg.inv(scan.to_page) @ matrix_of(scan.image)
    scan.image.set_matrix(pdfium.PdfMatrix(*matrix[:, :2].ravel()))


def _check_images(page: pdfium.PdfPage) -> None:
    """Tell a blank page from one whose scan is damaged, which PDFium leaves out without a word."""
    for image in page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE]):
        if not image.get_metadata().bits_per_pixel:
            raise ValueError("its image cannot be decoded")


def _user_units(file: BinaryIO) -> dict[int, float]:
    """Return the size in points of each page's unit, which PDFium ignores."""
    file.seek(0)
    # Loading pikepdf takes as long as drawing a page, so look first. An object stream could hide the word.
    blocks = iter(lambda: file.read(2**20) + file.readline(2**20), b"")
    if not any(b"/UserUnit" in block or b"/ObjStm" in block for block in blocks):
        return {}
    import pikepdf

    file.seek(0)
    with suppress(pikepdf.PdfError, pikepdf.PasswordError, TypeError), pikepdf.open(file) as pdf:
        units = (float(page.obj.get("/UserUnit", 1)) for page in pdf.pages)
        return {index: unit for index, unit in enumerate(units) if unit > 0}
    return {}  # PDFium says what is wrong


def _check_ending(file: BinaryIO) -> None:
    """Refuse a PDF that is cut short, of which PDFium would draw the missing pages blank."""
    file.seek(max(file.seek(0, os.SEEK_END) - 2**16, 0))
    if b"%%EOF" not in file.read().rstrip(b"\0\r\n ")[-2048:]:
        raise EOFError("the PDF has no end marker")
