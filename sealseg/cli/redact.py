"""`sealseg redact`."""

from typing import Any

import click

from sealseg.cli.batches import batch_options, kind_option, report_option, run
from sealseg.cli.options import PATH, model_option
from sealseg.jobs.redact import redact_files
from sealseg.types import KINDS


@click.command()
@click.option("-o", "--output", type=PATH, metavar="FILE", help="The redacted file, or a folder for several.")
@model_option
@kind_option(tuple(KINDS), default="seal,signature")
@click.option(
    "--also",
    multiple=True,
    metavar="[PAGE:]REGION",
    help="Black out this box too, on one page or on all, as in 2:55%,80%,100%,95%. Can be repeated.",
)
@report_option
@batch_options
def redact(**options: Any) -> None:
    """Black out signatures and seals for good.

    Writes NAME.redacted.EXT beside each IMAGE. Whatever may be such a mark is covered, but some are missed:
    look at every page before you publish it. --report review.html shows them all.
    """
    run(redact_files, **options)
