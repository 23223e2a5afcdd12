"""`sealseg flatten`."""

from typing import Any

import click

from sealseg.cli.batches import batch_options, run
from sealseg.cli.options import PATH
from sealseg.jobs.flatten import flatten_files


@click.command()
@click.option("-o", "--output", type=PATH, metavar="FILE", help="The evened page, or a folder for several.")
@batch_options
def flatten(**options: Any) -> None:
    """Even out the light and paper tint of a photo.

    Writes NAME.flat.EXT beside each IMAGE: white paper, and the ink in its own colors.
    """
    run(flatten_files, **options)
