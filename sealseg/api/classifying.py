"""Find the seals, signatures and other handwriting on a page."""

import io
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from sealseg import threads
from sealseg.api.arguments import ModelLike, as_model
from sealseg.detect.components import ColorMarks
from sealseg.detect.declared import with_annotations, with_pasted
from sealseg.detect.instances import cut, mask_of
from sealseg.detect.page_cache import PageCache
from sealseg.detect.regions import Region, RegionLike
from sealseg.imaging.filters import within
from sealseg.imaging.pixels import PageLike
from sealseg.report.overlay import overlay
from sealseg.report.page import to_json
from sealseg.types import Rgb, Segmentation

NOTEBOOK_SIDE = 1200  # pixels


@dataclass(frozen=True)
class Findings(Segmentation):
    """A segmentation that knows its page, and shows itself in a notebook."""

    rgb: Rgb = field(repr=False, compare=False, kw_only=True)

    def to_json(self) -> dict[str, Any]:
        """Return `size`, `turned` and `marks`, as `--json` reports them."""
        return to_json(self)

    def overlay(self) -> Rgb:
        """Return a copy of the page with seals in orange, pens in blue and their crossings in purple."""
        return overlay(self.rgb, self.mask)

    def _repr_png_(self) -> bytes:
        picture = Image.fromarray(self.overlay())
        picture.thumbnail((NOTEBOOK_SIDE, NOTEBOOK_SIDE))
        picture.save(file := io.BytesIO(), "PNG")
        return file.getvalue()


@threads.limited()
def classify(
    page: PageLike | PageCache,
    model: ModelLike = None,
    *,
    color_only: bool = False,
    region: RegionLike | None = None,
) -> Findings:
    """Return a page's mask, its marks, the topmost first, and how it is turned.

    `model` defaults to the built-in one. `color_only` gives the color cascade's verdict and no more.
    Nothing is reported outside `region`: x0, y0, x1, y1 in pixels, or text such as "55%,45%,100%,100%".

        found = classify(Image.open("cheque.bmp"))
        signed = any(mark.kind == "signature" for mark in found.marks)
    """
    cache, model = page if isinstance(page, PageCache) else PageCache(page), as_model(model)
    rgb, wanted = cache.rgb, None if region is None else Region.of(region)
    turned, marks = (0, []) if color_only else model.detector.detect(cache)
    area = wanted.box((rgb.shape[1], rgb.shape[0]), turned) if wanted else None
    if color_only:
        mask = model.classify_colors(rgb, None if model.features.rgb else cache.paper)
        if area:
            mask *= within(area, mask.shape)
        return Findings(mask, ColorMarks(rgb, mask), region=area, rgb=rgb)
    marks = with_annotations(rgb, list(with_pasted(marks, cache.pasted)), cache.stamps)
    if area:
        marks = list(cut(marks, area))
    mask = mask_of(marks, rgb.shape[:2])
    return Findings(mask, [mark for mark in marks if mark.score], turned, area, rgb=rgb)
