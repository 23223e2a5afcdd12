"""`sealseg match`."""

from typing import Any

import click

from sealseg.batch.recognizing import Match
from sealseg.cli.batches import Request, batch_options, crop_option, report_option
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.pipeline.regions import Region
from sealseg.report.lines import PageReport


@click.command()
@click.option(
    "--specimens",
    required=True,
    type=PATH,
    metavar="FOLDER",
    help="A picture of each known seal, or a subfolder with several impressions of it.",
)
@crop_option
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="FOLDER",
    help="Draw each seal over its specimen, as NAME.match-1.png.",
)
@model_option
@region_option
@report_option
@batch_options
def match(specimens: str, output: str | None, region: Region | None, **options: Any) -> None:
    """Compare each seal with specimens of known seals.

    Prints a line for each seal: the page, the verdict (same, different or unsure), the nearest specimen and
    the score, separated by tabs. A photocopy of a seal matches too.
    """
    request = Request(**options)
    outputs = request.check({"-o": request.output("mark", output)} if output else {})
    job = Match.of(request.search(region), request.crop, specimens)
    request.run(job, outputs, _verdicts, specimens=specimens)


def _verdicts(report: PageReport) -> bytes:
    matches = (mark["match"] for mark in report.marks or () if "match" in mark)
    return b"".join(report.row(each["verdict"], each["specimen"], f"{each['score']:.3f}") for each in matches)
