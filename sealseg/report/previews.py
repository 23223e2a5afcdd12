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

# The longer sides at which pictures are shown. A click shows a mark as it is stored, which is up to FULL_PX.
PAGE_PX, WHOLE_PAGE_PX, MARK_PX, LARGE_PX, FULL_PX = 200, 1000, 160, 300, 560
QUALITY = 65
NUMBER_PX = (18, 15)  # the width and height of the number beside a mark's outline


def surroundings(box: Box, rgb: Rgb) -> Rgb:
    """Return a mark's part of the page, with a margin that shows what it lies on."""
    return rgb[(box.grown(max(box.width, box.height) // 8) & Box.whole(rgb)).slices]


def previews(
    rgb: Rgb,
    report: PageReport,
    results: Mapping[int, Rgb],
    required: Sequence[Requirement],
    whole: Rgb | None,
) -> Fields:
    """Return upright pictures of a page, of its marks and of where it lacks one, with their places on it.

    `results` show what became of the marks, by their positions in the report. `whole` is shown in
    place of the page, and large enough to check it by.
    """
    turned, page = report.turned or 0, Box.whole(rgb)
    marks, regions = [], []
    for number, mark in enumerate(report.marks or ()):
        box, side = Box(*mark["box"]), LARGE_PX if concern_of(mark) else MARK_PX
        marks.append(preview := Fields(place=_place(box, page, turned)))
        if number in report.subjects:
            preview["before"] = _picture(surroundings(box, rgb), side, turned)
        if number in results:  # a comparison has three panels, which stand as its specimen does
            panels = (2 * side, 0, 2 * FULL_PX) if "match" in mark else (side, turned)
            preview["after"] = _picture(results[number], *panels)
    for each in required:
        box = each.region.box((page.width, page.height), turned) if each.region else page
        regions.append(preview := Fields(kind=each.kind, place=each.region and _place(box, page, turned)))
        if not report.required[each.text]:
            preview["picture"] = _picture(rgb[box.slices], LARGE_PX, turned)
    shown = (
        _picture(rgb, PAGE_PX, turned, PAGE_PX)
        if whole is None
        else _picture(whole, WHOLE_PAGE_PX, turned, WHOLE_PAGE_PX)
    )
    _place_numbers([marks[number] for number in report.subjects], shown["width"], shown["height"])
    return {"page": shown, "marks": marks, "regions": regions}


def _place_numbers(marks: Sequence[Fields], width: int, height: int) -> None:
    """Give each mark's number the first place along its outline where it covers no other."""
    taken: list[Box] = []
    for mark in marks:
        x, y, across, down = (
            round(share * side / 100) for share, side in zip(mark["place"], 2 * (width, height), strict=True)
        )
        tag = Box(0, 0, *NUMBER_PX)
        lefts = (x + step * tag.width for step in range(across // tag.width + len(marks)))
        places = (tag.moved(left, top) for left in lefts for top in (y - tag.height, y + down))
        taken.append(next((each for each in places if not any((each & other).area for other in taken)), tag))
        mark["number"] = [round(100 * taken[-1].x0 / width, 1), round(100 * taken[-1].y0 / height, 1)]


def _place(box: Box, page: Box, turned: int) -> list[float]:
    """Return a box's left, top, width and height, in percent of the upright page."""
    box, page = (each.turned(-turned, page[2:]) for each in (box, page))
    lengths = (box.x0, box.y0, box.width, box.height)
    return [round(100 * length / side, 1) for length, side in zip(lengths, 2 * page[2:], strict=True)]


def _picture(pixels: Rgb, side: int, turned: int, stored: int = FULL_PX) -> Fields:
    """Return a JPEG as a data URL, with the size to show it at. RGBA is put on white."""
    longer, size = max(pixels.shape[:2]), pixels.shape[1::-1]
    if longer > stored:
        width, height = (max(round(length * stored / longer), 1) for length in size)
        # Four samples for each pixel look nearly as good as all of them, and cost the same on any page.
        samples = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
        pixels = np.asarray(cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA))
    image = Image.fromarray(np.rot90(pixels, -turned // 90))
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image.save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY, optimize=True)
    width, height = (max(round(length * side / longer), 1) for length in size[:: -1 if turned % 180 else 1])
    url = "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
    return {"url": url, "width": width, "height": height}
