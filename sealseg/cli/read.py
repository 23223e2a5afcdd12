"""`sealseg read`."""

from typing import Any

import click

from sealseg.cli.batches import batch_options, crop_option, report_option, run
from sealseg.cli.options import PATH, model_option, region_option
from sealseg.jobs.read import read_files
from sealseg.report.page import PageReport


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
def read(**options: Any) -> None:
    """Read the text of each seal.

    Prints a line for each seal: the page, then the seal's lines with the title first, separated by tabs.
    """
    run(read_files, listing=_texts, **options)


def _texts(report: PageReport) -> bytes:
    seals = (mark["text"] for mark in report.marks or () if "text" in mark)
    return b"".join(report.row(*(each["line"] for each in text)) for text in seals)
