"""What the batch commands share: their options, and the call of their function on files."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import click

from sealseg.batch import limit
from sealseg.batch.inputs import read_list
from sealseg.cli.options import PATH, Words, json_option, name_model, pages_option
from sealseg.cli.progress import Listing, Reporter
from sealseg.io.guard import protect
from sealseg.io.outputs import STDIO, is_stream
from sealseg.jobs.request import Files
from sealseg.report.files import writer_of


def batch_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add the arguments of `run`, and the options that every function on files takes."""
    options = (
        click.argument("images", nargs=-1, type=PATH, metavar="IMAGE..."),
        json_option,
        pages_option,
        click.option(
            "--files-from", type=PATH, metavar="FILE", help="Take inputs from a list, one path a line."
        ),
        click.option(
            "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Pages at a time. Default: one a core."
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."),
        click.option(
            "--resume", is_flag=True, help="Do only what an earlier run of this command left undone."
        ),
        click.option(
            "--time-limit",
            type=click.IntRange(1, 86_400),
            default=limit.SECONDS,
            metavar="SECONDS",
            help=f"Give up on a page after this long. Default: {limit.SECONDS}.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def kind_option[Command: Callable[..., Any]](
    kinds: tuple[str, ...], default: str
) -> Callable[[Command], Command]:
    return click.option(
        "--kind",
        "kinds",
        multiple=True,
        default=[default],
        callback=Words(kinds),
        metavar="LIST",
        help=f"Which of {', '.join(kinds)} to act on. Default: {default}.",
    )


report_option = click.option(
    "--report",
    "reports",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="Write a web page (.html), a spreadsheet (.csv) or COCO masks (.json). Can be repeated.",
)


crop_option = click.option(
    "--crop", is_flag=True, help="Each picture is one seal, perhaps with print across it."
)


def run(
    function: Callable[..., object],
    images: tuple[str, ...],
    files_from: str | None,
    as_json: bool,
    listing: Listing | None = None,
    **options: Any,
) -> None:
    """Call a function on files with a command's options, tell of each page, and exit with the worst status.

    `listing` gives a page's lines for standard output, which --json takes the place of.
    """
    if (*images, files_from, options.get("model_name")).count(STDIO) > 1:
        raise click.UsageError("Only one of IMAGE, --files-from and --model can be standard input.")
    if (len(images) > 1 or files_from) and any(map(is_stream, images)):
        raise click.UsageError("A pipe can only be the one IMAGE. For a list of paths, use --files-from -")
    if "model_name" in options:
        named = options.pop("model_name")
        options["model"] = named if options.get("crop") else name_model(named)
    files: Files = images[0] if len(images) == 1 else images
    if files_from:
        files = [*images, *read_list(files_from)]
        for report in options.get("reports", ()):
            protect(report, [files_from], writer_of(report))
    with closing(Reporter(as_json, listing)) as reporter:
        function(files, listener=reporter, **options)
    reporter.finish()
