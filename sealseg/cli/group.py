"""`sealseg group`."""

from typing import Any

import click

from sealseg.cli.batches import batch_options, crop_option, report_option, run
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.jobs.group import group_files
from sealseg.report.page import PageReport


@click.command()
@crop_option
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="FOLDER",
    help="Write each die's best cut-outs, to serve as specimens.",
)
@model_option
@region_option
@report_option
@batch_options
def group(**options: Any) -> None:
    """Sort the seals by the die that made them, with no specimens.

    Prints a line for each seal: the page and its die, separated by a tab. die-1 is the commonest.
    """
    run(group_files, listing=_dies, **options)


def _dies(report: PageReport) -> bytes:
    return b"".join(report.row(mark["die"]) for mark in report.marks or () if "die" in mark)
