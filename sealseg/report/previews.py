"""The web page's small pictures. Workers make them, while they have the page at hand."""

import base64
import io
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from PIL import Image

from sealseg.detect.regions import Requirement
from sealseg.report.concerns import concern_of
from sealseg.report.page import Fields, PageReport
from sealseg.types import Box, Rgb

# The longer sides. Only what needs a person is shown large, so that 10,000 pages still make one file.
PAGE_PX, MARK_PX, LARGE_PX = 200, 160, 300
QUALITY = 65


def surroundings(box: Box, rgb: Rgb) -> Rgb:
    """Return a mark's part of the page, with a margin that shows what it lies on."""
    return rgb[(box.grown(max(box.width, box.height) // 8) & Box.whole(rgb)).slices]


def previews(
    rgb: Rgb, report: PageReport, results: Mapping[int, Rgb], required: Sequence[Requirement]
) -> Fields:
    """Return upright pictures of a page, of its marks and of where it lacks one, with their places on it.

    `results` show what became of the marks, by their positions in the report.
    """
    turned, page = report.turned or 0, Box.whole(rgb)
    marks, regions = [], []
    for number, mark in enumerate(report.marks or ()):
        box, side = Box(*mark["box"]), LARGE_PX if concern_of(mark) else MARK_PX
        marks.append(preview := Fields(place=_place(box, page, turned)))
        if number in report.subjects:
            preview["before"] = _picture(surroundings(box, rgb), side, turned)
        if number in results:  # a comparison has three panels, which stand as its specimen does
            shown = (2 * side, 0) if "match" in mark else (side, turned)
            preview["after"] = _picture(results[number], *shown)
    for each in required:
        box = each.region.box((page.width, page.height), turned) if each.region else page
        regions.append(preview := Fields(kind=each.kind, place=each.region and _place(box, page, turned)))
        if not report.required[each.text]:
            preview["picture"] = _picture(rgb[box.slices], LARGE_PX, turned)
    return {"page": _picture(rgb, PAGE_PX, turned), "marks": marks, "regions": regions}


def _place(box: Box, page: Box, turned: int) -> list[float]:
    """Return a box's left, top, width and height, in percent of the upright page."""
    box, page = (each.turned(-turned, page[2:]) for each in (box, page))
    lengths = (box.x0, box.y0, box.width, box.height)
    return [round(100 * length / side, 1) for length, side in zip(lengths, 2 * page[2:], strict=True)]


def _picture(pixels: Rgb, side: int, turned: int) -> Fields:
    """Return a JPEG as a data URL, with the size to show it at. RGBA is put on white."""
    zoom = side / max(pixels.shape[:2])
    width, height = (max(round(length * zoom), 1) for length in pixels.shape[1::-1])
    if zoom < 1:
        # Four samples for each pixel look nearly as good as all of them, and cost the same on any page.
        samples = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
        pixels = np.asarray(cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA))
    image = Image.fromarray(np.rot90(pixels, -turned // 90))
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image.save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY, optimize=True)
    width, height = (height, width) if turned % 180 else (width, height)
    url = "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
    return {"url": url, "width": width, "height": height}
