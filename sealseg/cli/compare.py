"""sealseg compare"""

import logging
from collections.abc import Callable
from math import floor

import click

from sealseg.cli.options import Words, pages_option
from sealseg.cli.training_options import Command, check_labels, images_argument, labels_option, rgb_option
from sealseg.color.cascade import Settings
from sealseg.errors import TrainingError
from sealseg.io.formats import PageChoice
from sealseg.learn import comparing
from sealseg.learn.comparing import Trial
from sealseg.learn.labeled import labeled_pages
from sealseg.svm import KERNELS, LOSSES, STRATEGIES

log = logging.getLogger(__name__)

HEADINGS = (
    "form", "kernel", "strategy", "loss", "training", "by w, b", "by sum", "by table", "warm table",
    "margin", "support vectors", "agreement", "accuracy",
)  # fmt: skip
NAMED = 4  # columns of words, before those of numbers


def _rows_option(name: str, plural: str, choices: tuple[str, ...]) -> Callable[[Command], Command]:
    def chosen(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...]:
        words = Words((*choices, "all"))(ctx, param, lists)
        return choices if "all" in words else words

    help = f"Add a row for each of these {plural}: {', '.join(choices)}, or all."
    return click.option(f"--{name}", plural, multiple=True, callback=chosen, metavar="LIST", help=help)


@click.command()
@images_argument
@labels_option
@pages_option
@rgb_option
@click.option(
    "-C",
    "C",
    type=click.FloatRange(0, min_open=True),
    default=Settings.C,
    show_default=True,
    metavar="N",
    help="The price of a margin error, as for `train`.",
)
@_rows_option("kernel", "kernels", KERNELS)
@_rows_option("strategy", "strategies", STRATEGIES)
@_rows_option("loss", "losses", LOSSES)
def compare(
    images: tuple[str, ...],
    labels: str | None,
    pages: PageChoice,
    rgb: str | None,
    C: float,
    **rows: tuple[str, ...],
) -> None:
    """Compare forms, kernels and strategies on labeled pages.

    Each row trains on all pages and classifies the first: by w and b, by the sum over support vectors
    (both timed on a sample of the pixels), and by the color table, empty and then warm. Agreement is the
    share of pixels classified as in the first row. Added rows bring cross-validated accuracy.
    """
    check_labels(images, labels)
    choices, validate = comparing.variants(Settings(rgb=rgb, C=C), **rows), any(rows.values())
    trials = comparing.compare(labeled_pages(images, labels, pages), choices, validate=validate)
    lines: list[tuple[str, ...]] = [HEADINGS]
    for settings, trial in zip(choices, trials, strict=True):
        names = (settings.form, settings.kernel, settings.strategy, settings.loss)
        if isinstance(trial, TrainingError):
            log.warning("No row for %s: %s", " ".join(names), trial)
        else:
            lines.append((*names, *_figures(trial)))
    columns = list(zip(*lines, strict=True))[: None if validate else -1]
    widths = [max(map(len, column)) for column in columns]
    for line in zip(*columns, strict=True):
        cells = (f"{cell:{'<' if n < NAMED else '>'}{widths[n]}}" for n, cell in enumerate(line))
        click.echo("  ".join(cells))


def _figures(trial: Trial) -> tuple[str, ...]:
    times = (trial.training, trial.by_w, trial.by_sum, trial.by_table, trial.by_full_table)
    return (
        *(
            "-" if time is None else f"{time * 1000:.1f} ms" if time < 1 else f"{time:.1f} s"
            for time in times
        ),
        "/".join(svm.margin for svm in trial.svms),
        "/".join(str(len(svm.machine.vectors)) for svm in trial.svms),
        f"{floor(trial.agreement * 1e5) / 1e3:.3f}%",  # rounded down, so that 100% means every pixel
        "-" if trial.accuracy is None else f"{trial.accuracy:.1%}",
    )
