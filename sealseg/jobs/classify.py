"""Find the marks of every page, and check what each must have."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

from sealseg.api.arguments import ModelLike
from sealseg.batch.tasks import Result
from sealseg.detect.regions import RegionLike, Requirement
from sealseg.errors import UsageError
from sealseg.io.formats import Page
from sealseg.io.images import write_mask
from sealseg.jobs.products import MASK, OVERLAY
from sealseg.jobs.request import BatchOptions, Files, Request
from sealseg.jobs.search import Search
from sealseg.report.overlay import paint
from sealseg.report.page import PageReport
from sealseg.types import File


def classify_files(
    files: Files,
    overlay: File | bool = False,
    *,
    mask: File | None = None,
    require: str | Iterable[str] = (),
    model: ModelLike = None,
    region: RegionLike | None = None,
    color_only: bool = False,
    list_marks: bool = True,
    **options: Unpack[BatchOptions],
) -> list[PageReport]:
    """Return a report on the marks of each page, as `sealseg classify` does.

    `overlay` and `mask` name a file or a folder; with True, each overlay goes beside its input. Without
    `list_marks` the reports have no marks, which saves most of the time of `color_only`.

        for report in classify_files("scans/", require=["seal", "signature@55%,45%,100%,100%"]):
            print(report.file, report.required)
    """
    request, required = Request("classify", files, options), Requirement.parse_all(require)
    # By color alone all that a pen writes is one class, so only its place can tell a signature.
    if color_only and any(
        it.kind == "handwriting" or (it.kind == "signature" and not (it.region or region)) for it in required
    ):
        raise UsageError(
            "--color-only takes all handwriting, such as an amount, for a signature. "
            "Leave it out, or use --require signature@REGION."
        )
    if overlay:
        request.writes(OVERLAY, None if overlay is True else overlay)
    if mask:
        request.writes(MASK, mask, "--mask")
    search = Search.of(request, model, region, color_only)
    job = Classify(search, required, list_marks or bool(required or request.reports))
    return request.run(job, search.name, [each.text for each in required])


@dataclass(frozen=True)
class Classify:
    search: Search
    required: tuple[Requirement, ...]
    list_marks: bool

    def __call__(self, page: Page, result: Result) -> None:
        found, report = self.search.find(page, result), result.report
        if self.list_marks:
            report.take(found, {"seal", "line", "signature", *(each.kind for each in self.required)})
            shortfalls = {each.text: each.shortfall(found) for each in self.required}
            report.required = {text: not shortfall for text, shortfall in shortfalls.items()}
            report.warnings += filter(None, shortfalls.values())
            self.search.illustrate(page, found, report, required=self.required)
        if OVERLAY in result.task.targets:
            # The page is ours to paint on, except that a document's writer compares the picture with it.
            picture = page.rgb.copy() if result.task.targets[OVERLAY].is_document else page.rgb
            paint(picture, found.mask)
            result.save(OVERLAY, page, picture)
        if MASK in result.task.targets:
            with result.open(MASK) as file:
                write_mask(file, found.mask, page.dpi)
