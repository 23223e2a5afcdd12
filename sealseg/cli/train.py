"""sealseg train"""

import logging
import os
import stat
import sys
from typing import Any

import click

from sealseg.cli.options import pages_option
from sealseg.cli.training_options import (
    check_labels,
    images_argument,
    labels_option,
    output_option,
    settings_of,
    settings_options,
)
from sealseg.color.cascade import lack_of
from sealseg.io.formats import PageChoice
from sealseg.io.guard import protect
from sealseg.io.models import HOLDS_PICTURES, save_model
from sealseg.io.outputs import STDIO
from sealseg.io.samples import read_samples
from sealseg.io.small import name_of
from sealseg.learn.labeled import labeled_pages
from sealseg.learn.training import Examples

log = logging.getLogger(__name__)


@click.command()
@images_argument
@labels_option
@pages_option
@settings_options
@output_option
def train(
    images: tuple[str, ...], labels: str | None, pages: PageChoice, output: str, **options: Any
) -> None:
    """Fit a model to labeled pages, or to CSV from `sealseg sample`.

    With no IMAGE, it reads CSV from a pipe or file on standard input, or else takes the labeled images in
    the current folder. It prints each SVM's margin, support vectors and training errors.
    """
    settings = settings_of(options)
    check_labels(images, labels)
    if table := _table(images, labels):
        examples = Examples(read_samples(table), files=(name_of(table),), sources=(table,))
    else:
        examples = Examples.of(labeled_pages(images, labels, pages))
    protect(output, [*images, *examples.files], "model")
    for doubt in examples.doubts(settings):
        log.warning("%s", doubt)
    model = examples.fit(settings)
    save_model(model, output)
    for svm in examples.summarize(model):
        click.echo(
            f"{svm.name}: margin {svm.margin}, {len(svm.machine.vectors)} support vectors, "
            f"{svm.errors} training errors in {svm.samples} samples",
            err=output == STDIO,
        )
    if examples.keeps_colors:
        log.info("The built-in color SVMs are kept, as %s", lack_of(examples.samples))
    for ink in model.unlearned():
        log.warning(
            "No sample comes out as %s by its color. Check the labels, or raise -C.", ink.name.lower()
        )
    if output != STDIO:
        log.info("Wrote %s", output)
    if model.detector.exemplars:
        log.info(HOLDS_PICTURES)


def _table(images: tuple[str, ...], labels: str | None) -> str | None:
    """Return where samples come from as CSV, if they do."""
    if not images:
        # Terminals and the null device are character devices; pipes and files are not.
        return STDIO if sys.stdin and not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode) else None
    is_table = images[0] == STDIO or images[0].lower().endswith(".csv")
    return images[0] if is_table and len(images) == 1 and labels is None else None
