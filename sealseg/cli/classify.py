"""`sealseg classify`."""

import re
from typing import Any

import click

from sealseg.batch.jobs import Classify
from sealseg.cli.batches import Request, batch_options, report_option
from sealseg.cli.options import PATH, model_option, parsed, region_option
from sealseg.pipeline.regions import Region, Requirement


def _requirements(
    ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]
) -> tuple[Requirement, ...]:
    # A comma before a word begins another requirement, and one before a number goes on with a region.
    texts = (text.strip() for listed in lists for text in re.split(r",(?=\s*[^\W\d])", listed))
    return tuple(parsed(Requirement.parse, text) for text in dict.fromkeys(texts))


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
    callback=_requirements,
    metavar="KIND[@REGION]",
    help="Exit with 1 if a page has no seal, signature or handwriting there, "
    "as in signature@55%,45%,100%,100%. Can be repeated.",
)
@click.option(
    "--color-only", is_flag=True, help="Judge each pixel by its color alone. Faster, but logos pass."
)
@report_option
@batch_options
def classify(
    output: str | None,
    mask: str | None,
    region: Region | None,
    require: tuple[Requirement, ...],
    color_only: bool,
    **options: Any,
) -> None:
    """Find the seals, signatures and other handwriting on each page.

    IMAGE is a BMP, PNG, JPEG, TIFF or PDF file, a folder of them, or - for standard input. With
    none of -o, --mask, --json and --report, writes NAME.overlay.EXT beside it: seals in orange, pen strokes
    in sky blue, and purple where they cross.
    """
    if color_only:
        _check_by_color(require, region)
    request = Request(**options)
    reported = bool(request.as_json or request.reports)
    wanted = {}
    if output or not (mask or reported):
        wanted["-o"] = request.output("overlay", output)
    if mask:
        wanted["--mask"] = request.output("mask", mask, "--mask")
    outputs = request.check(wanted)
    job = Classify(request.search(region, color_only), require, not color_only or reported or bool(require))
    request.run(job, outputs, required=[each.text for each in require])


def _check_by_color(require: tuple[Requirement, ...], region: Region | None) -> None:
    if any(
        each.kind == "handwriting" or (each.kind == "signature" and not (each.region or region))
        for each in require
    ):
        raise click.UsageError(
            "--color-only takes all handwriting, such as an amount, for a signature. "
            "Leave it out, or use --require signature@REGION."
        )
