"""`sealseg classify`."""

from typing import Any

import click

from sealseg.batch.jobs import Classify
from sealseg.cli.batches import Request, batch_options, report_option
from sealseg.cli.options import PATH, Words, model_option, region_option
from sealseg.types import Box


@click.command()
@click.option(
    "-o", "--output", type=PATH, metavar="OVERLAY", help="The recolored page, or a folder for several."
)
@click.option(
    "--mask", type=PATH, metavar="FILE", help="A PNG with each pixel's class, or a folder for several."
)
@model_option
@region_option
@click.option(
    "--require",
    multiple=True,
    callback=Words(("seal", "signature")),
    metavar="seal,signature",
    help="Exit with 1 if a page lacks one. A signature needs --region.",
)
@click.option(
    "--color-only", is_flag=True, help="Judge each pixel by its color alone. Faster, but logos pass."
)
@report_option
@batch_options
def classify(
    output: str | None,
    mask: str | None,
    region: Box | None,
    require: tuple[str, ...],
    color_only: bool,
    **options: Any,
) -> None:
    """Find the seals and signatures on each page.

    IMAGE is a BMP, PNG, JPEG, TIFF or PDF file, a folder of them, or - for standard input. With
    none of -o, --mask, --json and --report, writes NAME.overlay.EXT beside it: seals in orange, handwriting
    in sky blue, and purple where they cross.
    """
    if "signature" in require and not region:
        raise click.UsageError(
            "--require signature needs --region: any handwriting, such as an amount, would pass."
        )
    request = Request(**options)
    wanted = {}
    if output or not (mask or request.as_json or request.report):
        wanted["-o"] = request.output("overlay", output)
    if mask:
        wanted["--mask"] = request.output("mask", mask, "--mask")
    outputs = request.check(wanted)
    search, model = request.search(region, color_only)
    reports_marks = bool(not color_only or request.as_json or request.report or require)
    request.run(Classify(search, reports_marks), outputs, model, require)
