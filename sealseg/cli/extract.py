"""`sealseg extract`."""

import os
from typing import Any

import click

from sealseg.batch.jobs import Extract
from sealseg.cli.batches import Request, batch_options, kind_option, report_option
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.pipeline.regions import Region
from sealseg.pipeline.removing import CHOICES
from sealseg.report.lines import PageReport


@click.command()
@click.option(
    "-o", "--output", type=PATH, metavar="FOLDER", help="Where the cut-outs go. Default: beside IMAGE."
)
@model_option
@region_option
@kind_option(CHOICES, default=",".join(CHOICES))
@report_option
@batch_options
def extract(output: str | None, region: Region | None, kinds: tuple[str, ...], **options: Any) -> None:
    """Cut out each mark, without the print across it.

    Writes transparent PNGs named NAME.seal-1.png, NAME.signature-1.png and so on, and prints their paths.
    """
    request = Request(**options)
    outputs = request.check({"-o": request.output("mark", output)})
    request.run(Extract(request.search(region), kinds), outputs, _paths)


def _paths(report: PageReport) -> bytes:
    return b"".join(os.fsencode(name) + b"\n" for name in report.written)
