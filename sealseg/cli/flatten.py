"""`sealseg flatten`."""

from typing import Any

import click

from sealseg.batch.jobs import Flatten
from sealseg.cli.batches import Request, batch_options
from sealseg.cli.options import PATH


@click.command()
@click.option("-o", "--output", type=PATH, metavar="FILE", help="The evened page, or a folder for several.")
@batch_options
def flatten(output: str | None, **options: Any) -> None:
    """Even out the light and paper tint of a photo.

    Writes NAME.flat.EXT beside each IMAGE: white paper, and the ink in its own colors.
    """
    request = Request(**options)
    request.run(Flatten(), request.check({"-o": request.output("flat", output)}))
