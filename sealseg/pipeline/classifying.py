"""Find the seals and the handwriting on a page."""

from dataclasses import replace

import numpy as np

from sealseg.detect import Survey
from sealseg.detect.assembling import cut, joined, mask_of
from sealseg.detect.finder import builtin_finder
from sealseg.detect.grouping import ColorMarks, ink_sample
from sealseg.detect.judging import evidence
from sealseg.detect.lessons import corrected
from sealseg.imaging.filters import within
from sealseg.io.models import load_model
from sealseg.model import Model, as_rgb
from sealseg.pipeline.regions import Region
from sealseg.types import INKS, Box, Mark, Rgb, Segmentation


def classify(
    page: Rgb | Survey,
    model: Model | None = None,
    *,
    color_only: bool = False,
    region: Region | tuple[int, int, int, int] | None = None,
) -> Segmentation:
    """Return the mask and the marks of an H x W x 3 uint8 page, the topmost mark first.

    `model` defaults to the built-in one. `color_only` gives the color cascade's verdict and no more.
    Nothing is reported outside `region`, which is x0, y0, x1, y1 in pixels, or a `Region`.
    """
    survey = page if isinstance(page, Survey) else Survey(as_rgb(page))
    model = model or load_model("builtin")
    if color_only:
        mask = model.classify_colors(survey.rgb, None if model.features.rgb else survey.paper)
        if region:
            mask *= within(_box_of(region, survey.rgb, turned=0), mask.shape)
        return Segmentation(mask, ColorMarks(survey.rgb, mask))

    judges = builtin_finder().judges
    scored = [
        replace(each.mark, score=judges[each.mark.kind](evidence(each, agreement(each.mark, survey, model))))
        for each in survey.candidates
    ]
    marks = joined(survey.rgb, corrected(scored, survey, model.lessons))
    if region:
        marks = list(cut(survey.rgb, marks, _box_of(region, survey.rgb, turned=0)))
    return Segmentation(mask_of(marks, survey.rgb.shape[:2]), marks)


def _box_of(region: Region | tuple[int, int, int, int], rgb: Rgb, turned: int) -> Box:
    return region.box((rgb.shape[1], rgb.shape[0]), turned) if isinstance(region, Region) else Box(*region)


def agreement(mark: Mark, survey: Survey, model: Model) -> float:
    """Return the share of a mark's pixels that the color cascade takes for its kind of ink.

    A user's cascade can add to the built-in one's share, so teaching one ink never hides the others.
    """
    colors = ink_sample(survey.rgb[mark.box.slices], mark.ink)[None]
    verdicts = (each.classify_colors(colors, survey.paper) for each in {model, load_model("builtin")})
    return max(float(np.mean(verdict == INKS[mark.kind])) for verdict in verdicts)
