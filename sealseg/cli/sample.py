"""sealseg sample"""

import sys
from collections.abc import Iterator

import click
import numpy as np

from sealseg.cli.options import PATH, check_stdout, pages_option
from sealseg.cli.training_options import check_labels, images_argument, labels_option, rgb_option
from sealseg.color.samples import Places, Samples, scattered
from sealseg.imaging.pixels import bands
from sealseg.io.formats import PageChoice
from sealseg.io.guard import protect
from sealseg.io.outputs import STDIO
from sealseg.io.samples import header, rows
from sealseg.learn.labeled import SAMPLES_PER_PAGE, LabeledPage, labeled_pages


@click.command()
@images_argument
@labels_option
@pages_option
@rgb_option
@click.option(
    "-n",
    "count",
    type=click.IntRange(1),
    metavar="N",
    help=f"At most N rows a page, shared among the classes. Default: {SAMPLES_PER_PAGE}, as `train` takes.",
)
@click.option("--all", "everything", is_flag=True, help="A row for every pixel, labeled or not.")
@click.option(
    "--plot",
    type=PATH,
    metavar="FILE",
    help="Draw the samples by class, as PNG, SVG or PDF; - prints it, not CSV.",
)
def sample(
    images: tuple[str, ...],
    labels: str | None,
    pages: PageChoice,
    rgb: str | None,
    count: int | None,
    everything: bool,
    plot: str | None,
) -> None:
    """Print labeled pixels as CSV, for `train` or a spreadsheet.

    A page with no labels is sampled all over. With no IMAGE, it takes the labeled images in the
    current folder.
    """
    if everything and count:
        raise click.UsageError("-n and --all exclude each other.")
    check_labels(images, labels)
    check_stdout({"--plot": plot})
    waiting, drawn, files = [header(rgb)], [], list(images)
    for page in labeled_pages(images, labels, pages, required=False):
        files += [page.name, page.label_file or page.name]
        places = page.chosen(count or SAMPLES_PER_PAGE)
        if not len(places):
            places = scattered(page.labels.mask.size, count or SAMPLES_PER_PAGE)
        if plot:
            drawn.append(page.samples(places).raw(rgb or "RGB"))
        if plot == STDIO:
            continue
        for part in _all_places(page) if everything else [places]:
            samples = page.samples(part)
            waiting.append(
                rows(page.name, page.number, page.rgb.shape[1], part, samples.raw(rgb) if rgb else samples)
            )
            # Rows wait, so that a failure leaves `train` nothing to mistake for all. These are too many.
            if everything:
                _print(waiting)
    if plot:
        from sealseg.report.plots import plot_samples

        protect(plot, files)
        plot_samples(Samples.joined(drawn), plot)
    if plot != STDIO:
        _print(waiting)


def _all_places(page: LabeledPage) -> Iterator[Places]:
    height, width = page.rgb.shape[:2]
    return (np.arange(band.start * width, band.stop * width) for band in bands(width, height))


def _print(waiting: list[str]) -> None:
    sys.stdout.buffer.write("".join(waiting).encode())
    waiting.clear()
