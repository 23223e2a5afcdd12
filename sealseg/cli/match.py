"""`sealseg match`."""

from typing import Any

import click

from sealseg.cli.batches import batch_options, crop_option, report_option, run
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.jobs.match import match_files
from sealseg.report.page import PageReport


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
def match(**options: Any) -> None:
    """Compare each seal with specimens of known seals.

    Prints a line for each seal: the page, the verdict (same, different or unsure), the nearest specimen and
    the score, separated by tabs. A photocopy of a seal matches too.
    """
    run(match_files, listing=_verdicts, **options)


def _verdicts(report: PageReport) -> bytes:
    matches = (mark["match"] for mark in report.marks or () if "match" in mark)
    return b"".join(report.row(each["verdict"], each["specimen"], f"{each['score']:.3f}") for each in matches)
