"""sealseg inks"""

import logging
import re
from pathlib import Path

import click

from sealseg.cli.options import PATH, check_stdout, pages_option
from sealseg.color.clusters import P, Q
from sealseg.documents.reading import Page, open_pages
from sealseg.errors import InputError, OutputError
from sealseg.io.formats import PageChoice
from sealseg.io.guard import protect
from sealseg.io.images import save_picture
from sealseg.io.labels import points_path
from sealseg.io.labels.points import encode_points
from sealseg.io.outputs import STDIO, is_stream, write_output
from sealseg.learn.inks import captions, draw_sheet, find_inks, points_of
from sealseg.report import DRAWING_NOTE
from sealseg.types import Ink

log = logging.getLogger(__name__)


def _numbers(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> set[int]:
    if not all(re.fullmatch(r"\s*\d{1,9}\s*(,\s*\d{1,9}\s*)*", text) for text in lists):
        raise click.BadParameter("give the inks' numbers, as in 2 or 2,4")
    return {int(number) for text in lists for number in text.split(",")}


@click.command()
@click.argument("image", type=PATH)
@pages_option
@click.option("-o", "--output", type=PATH, metavar="FILE", help="The sheet. Default: NAME.inks.png.")
@click.option("--seal", multiple=True, callback=_numbers, metavar="N,...", help="The inks that are seal.")
@click.option("--signature", multiple=True, callback=_numbers, metavar="N,...", help="The inks that are pen.")
@click.option(
    "--points", type=PATH, metavar="FILE", help="The named inks' points. Default: NAME.labels.json."
)
@click.option(
    "-q",
    type=click.FloatRange(1, 2000),
    default=Q,
    show_default=True,
    help="The clustering's Gaussian width: raise it to tell closer hues apart.",
)
@click.option(
    "-p",
    type=click.FloatRange(0, 0.95),
    default=P,
    show_default=True,
    help="The clustering's share of outliers.",
)
def inks(
    image: str,
    pages: PageChoice,
    output: str | None,
    seal: set[int],
    signature: set[int],
    points: str | None,
    q: float,
    p: float,
) -> None:
    """Find a page's distinct inks, with no labels.

    Prints each ink's color and its share of all ink, and draws a sheet with a layer for each. Run it again
    with --seal or --signature to write points for `train`; the other inks are then background.
    """
    names = dict.fromkeys(seal, Ink.SEAL) | dict.fromkeys(signature, Ink.SIGNATURE)
    if seal & signature:
        raise click.UsageError(f"Ink {min(seal & signature)} cannot be both seal and signature.")
    if points and not names:
        raise click.UsageError("--points needs the inks named, as in --seal 2 --signature 3.")
    if image == STDIO and not (points if names else output):
        raise click.UsageError(
            f"A page from standard input has no name. Give {'--points' if names else '-o'}."
        )
    check_stdout({"-o": output}, {"--points -": points == STDIO})
    page = _one_page(image, pages)
    if names:
        points = points or str(points_path(Path(image), page.number, page.count))
        _check_points(points, output)
    elif not output:
        number = f".p{page.number}" if page.count > 1 else ""
        output = str(Path(image).with_name(f"{Path(image).stem}{number}.inks.png"))
    found = find_inks(page.rgb, q, p)
    try:
        labeled = points_of(page.rgb, found, names) if names else {}
    except InputError as error:
        raise InputError(f"{page.name}: {error}") from error
    if output:
        protect(output, [image])
        save_picture(output, draw_sheet(found), note=DRAWING_NOTE, source=image)
    if points:
        write_output(points, encode_points(labeled), [image])
    click.echo("\n".join(["ink color     share", *captions(found)]), err=STDIO in (output, points))
    if not found.found:
        log.info("%s: no ink found.", page.name)
    for target in filter(None, (output, points)):
        if target != STDIO:
            log.info("Wrote %s", target)


def _one_page(image: str, pages: PageChoice) -> Page:
    with open_pages(image) as file:
        numbers = pages.numbers(file.count, file.name)
        if len(numbers) > 1:
            raise click.UsageError(f"{file.name} has {file.count} pages. Choose one, as in --pages 1.")
        return file.page(numbers[0])


def _check_points(points: str, sheet: str | None) -> None:
    if sheet and Path(points).absolute() == Path(sheet).absolute():
        raise click.UsageError("-o and --points cannot be the same file.")
    if not is_stream(points) and Path(points).exists():
        raise OutputError(
            f"{points}: it exists, and labels are never replaced. Name a new file with --points."
        )
