"""`sealseg remove`."""

from typing import Any

import click

from sealseg.cli.batches import batch_options, kind_option, report_option, run
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.jobs.remove import remove_files
from sealseg.separate.policy import CHOICES


@click.command()
@click.option("-o", "--output", type=PATH, metavar="FILE", help="The cleaned page, or a folder for several.")
@model_option
@region_option
@kind_option(CHOICES, default="seal")
@click.option(
    "--doubtful", is_flag=True, help="Also remove seals that may be print, or may take writing along."
)
@report_option
@batch_options
def remove(**options: Any) -> None:
    """Take the seals off and keep the text under them.

    Writes NAME.clean.EXT beside each IMAGE, as PNG for a JPEG. A TIFF or PDF stays one document. A stamped
    line of text, such as a date, is content and stays unless --kind names `line`.
    """
    run(remove_files, **options)
