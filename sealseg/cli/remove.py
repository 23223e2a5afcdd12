"""`sealseg remove`."""

from typing import Any

import click

from sealseg.batch.jobs import Remove
from sealseg.cli.batches import Request, batch_options, kind_option, report_option
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.pipeline.regions import Region
from sealseg.pipeline.removing import CHOICES


@click.command()
@click.option("-o", "--output", type=PATH, metavar="FILE", help="The cleaned page, or a folder for several.")
@model_option
@region_option
@kind_option(CHOICES, default="seal")
@report_option
@batch_options
def remove(output: str | None, region: Region | None, kinds: tuple[str, ...], **options: Any) -> None:
    """Take the seals off and keep the text under them.

    Writes NAME.clean.EXT beside each IMAGE, as PNG for a JPEG. A TIFF or PDF stays one document. A stamped
    line of text, such as a date, is content and stays unless --kind names `line`.
    """
    request = Request(**options)
    outputs = request.check({"-o": request.output("clean", output)})
    request.run(Remove(request.search(region), kinds), outputs)
