"""`sealseg extract`."""

import os
from typing import Any

import click

from sealseg.cli.batches import batch_options, kind_option, report_option, run
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.jobs.extract import extract_files
from sealseg.report.page import PageReport
from sealseg.separate.policy import CHOICES


@click.command()
@click.option(
    "-o", "--output", type=PATH, metavar="FOLDER", help="Where the cut-outs go. Default: beside IMAGE."
)
@model_option
@region_option
@kind_option(CHOICES, default=",".join(CHOICES))
@click.option("--straighten", is_flag=True, help="Turn each seal level and upright.")
@report_option
@batch_options
def extract(**options: Any) -> None:
    """Cut out each mark, without the print across it.

    Writes transparent PNGs named NAME.seal-1.png, NAME.signature-1.png and so on, and prints their paths.
    """
    run(extract_files, listing=_paths, **options)


def _paths(report: PageReport) -> bytes:
    return b"".join(os.fsencode(name) + b"\n" for name in report.written)
