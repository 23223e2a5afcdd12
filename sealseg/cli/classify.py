"""`sealseg classify`."""

from typing import Any

import click

from sealseg.cli.batches import batch_options, report_option, run
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.jobs.classify import classify_files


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
    metavar="KIND[:COUNT][@REGION]",
    help="Exit with 1 if a page lacks a seal, signature or handwriting, as in seal:2 or "
    "signature@55%,45%,100%,100%. Can be repeated.",
)
@click.option(
    "--color-only", is_flag=True, help="Judge each pixel by its color alone. Faster, but logos pass."
)
@report_option
@batch_options
def classify(output: str | None, **options: Any) -> None:
    """Find the seals, signatures and other handwriting on each page.

    IMAGE is a BMP, PNG, JPEG, TIFF or PDF file, a folder of them, or - for standard input. With
    none of -o, --mask, --json and --report, writes NAME.overlay.EXT beside it: seals in orange, pen strokes
    in sky blue, and purple where they cross.
    """
    reported = bool(options["as_json"] or options["reports"])
    overlay, list_marks = output or not (options["mask"] or reported), reported or not options["color_only"]
    run(classify_files, overlay=overlay, list_marks=list_marks, **options)
