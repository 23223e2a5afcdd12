"""The step that most jobs begin with: finding a page's marks."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sealseg.api.arguments import ModelLike, as_model
from sealseg.api.classifying import classify
from sealseg.batch.tasks import Result
from sealseg.detect.regions import Region, RegionLike, Requirement
from sealseg.errors import UsageError
from sealseg.io.formats import Page
from sealseg.io.models import encode_model
from sealseg.jobs.request import Request
from sealseg.model import Model
from sealseg.report.files import writer_of
from sealseg.report.page import PageReport
from sealseg.types import Rgb, Segmentation


@dataclass(frozen=True, repr=False)
class Search:
    """How marks are looked for, and how much is reported of them."""

    model: Model | None = None  # None is the built-in one, which workers have and need not be sent
    name: str = "builtin"  # of the model
    region: Region | None = None
    color_only: bool = False
    crop: bool = False  # each picture is one seal
    previews: bool = False  # for a web page
    masks: bool = False  # for COCO

    @classmethod
    def of(
        cls,
        request: Request,
        model: ModelLike,
        region: RegionLike | None,
        color_only: bool = False,
        crop: bool = False,
    ) -> Search:
        name = "in memory" if isinstance(model, Model) else os.fspath(model or "builtin")
        if crop and (region or name != "builtin"):
            raise UsageError("With --crop the whole picture is the seal. Leave out --region and -m.")
        own, writers = None if name == "builtin" else as_model(model), set(map(writer_of, request.reports))
        area = None if region is None else Region.of(region)
        return cls(own, name, area, color_only, crop, "html" in writers, "coco" in writers)

    def find(self, page: Page, result: Result) -> Segmentation:
        if self.crop:
            from sealseg.api.recognizing import as_one_seal

            return as_one_seal(page)
        if self.model and (warning := self.model.warning(page.rgb)):
            result.report.warnings.append(warning)
        return classify(page, self.model, color_only=self.color_only, region=self.region)

    def find_seals(self, page: Page, result: Result) -> Segmentation:
        """Like `find`, but warn if there is no seal, since the page would otherwise pass for checked."""
        found = self.find(page, result)
        if not any(mark.kind == "seal" for mark in found.marks):
            result.report.warnings.append("no seal was found. If the whole picture is one seal, add --crop.")
        return found

    def illustrate(
        self,
        page: Page,
        found: Segmentation,
        report: PageReport,
        results: Mapping[int, Rgb] | None = None,
        required: Sequence[Requirement] = (),
        whole: Rgb | None = None,
    ) -> None:
        """Add what the report files need to a finished report. See `previews` for the arguments."""
        if self.previews:
            from sealseg.report.previews import previews

            report.previews = previews(page.rgb, report, results or {}, required, whole)
        if self.masks:
            from sealseg.report.coco import run_lengths

            report.masks = [run_lengths(mark, *found.mask.shape) for mark in found.marks]

    def __repr__(self) -> str:
        """Name all that the results depend on. `--resume` keeps only those of the same job."""
        model = as_model(self.model)
        return repr(vars(self) | {"model": (model.detector.fingerprint, encode_model(model)), "name": None})
