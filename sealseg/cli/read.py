"""`sealseg read`."""

from typing import Any

import click

from sealseg.batch.recognizing import Read
from sealseg.cli.batches import Request, batch_options, crop_option, report_option
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.pipeline.regions import Region
from sealseg.report.lines import PageReport


@click.command()
@crop_option
@click.option(
    "--lang", metavar="LANG", help="A Tesseract code, such as vie or rus. Default: Chinese and Latin."
)
@click.option("--recognizer", type=PATH, metavar="FOLDER", help="Read with the PP-OCR model in this folder.")
@model_option
@region_option
@report_option
@batch_options
def read(lang: str | None, recognizer: str | None, region: Region | None, **options: Any) -> None:
    """Read the text of each seal.

    Prints a line for each seal: the page, then the seal's lines with the title first, separated by tabs.
    """
    if lang and recognizer:
        raise click.UsageError("--lang and --recognizer each choose what reads the text. Give one of them.")
    request = Request(**options)
    request.run(Read.of(request.search(region), request.crop, lang, recognizer), request.check({}), _texts)


def _texts(report: PageReport) -> bytes:
    seals = (mark["text"] for mark in report.marks or () if "text" in mark)
    return b"".join(report.row(*(each["line"] for each in text)) for text in seals)
