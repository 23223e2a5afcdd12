"""Find the seals and the handwriting on a page."""

import numpy as np

from sealseg.ink.marks import Survey
from sealseg.ink.marks.grouping import ColorMarks
from sealseg.ink.model import Model
from sealseg.ink.types import Box, Rgb, Segmentation
from sealseg.io.models import load_model


def classify(
    page: Rgb | Survey, model: Model | None = None, *, color_only: bool = False, region: Box | None = None
) -> Segmentation:
    """Return the page's mask and marks."""
    survey = page if isinstance(page, Survey) else Survey(page)
    mask = (model or load_model("builtin")).classify_colors(survey.rgb, survey.paper)
    if region:
        whole, mask = mask, np.zeros_like(mask)
        inside = (region & Box.whole(mask)).slices
        mask[inside] = whole[inside]
    return Segmentation(mask, ColorMarks(survey.rgb, mask))
