"""Make the built-in model: python -m training."""

import math
import os
from pathlib import Path

import click

from sealseg.io.models import BUILTIN
from training import recipe
from training.data.corpus import Corpus

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("scans", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--work", default="checkpoints", type=FOLDER, show_default=True, help="For pages and checkpoints."
)
@click.option(
    "--target", default=BUILTIN, type=FOLDER, help="The model to replace. Default: the built-in one."
)
@click.option(
    "--train",
    "names",
    multiple=True,
    type=click.Choice(list(recipe.TASKS)),
    help="Train only this network, and stop. It may be repeated.",
)
@click.option("--length", default=1.0, show_default=True, help="Times the usual number of steps.")
@click.option("--minutes", default=math.inf, help="End the training by then, with fewer steps if need be.")
@click.option("--size", default=1.0, show_default=True, help="Times the usual number of drawn pages.")
def main(
    scans: tuple[Path, ...],
    work: Path,
    target: Path,
    names: tuple[str, ...],
    length: float,
    minutes: float,
    size: float,
) -> None:
    """Train the networks, fit the SVMs, and replace the built-in model if the result is better.

    SCANS are folders of real pages with boxes, or of crops of real ink. A run that was stopped goes on where
    it was, and so does one that is given a greater --length.
    """
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    recipe.prepare_process()
    corpus = Corpus(work.absolute() / "corpus", scans, size)
    recipe.train(corpus, names or recipe.TASKS, length, minutes, work)
    if not names:
        recipe.assemble(corpus, work, BUILTIN, work / "model")
        installed = recipe.install_if_better(corpus, work / "model", target)
        click.echo(
            f"Wrote {target}." if installed else f"The new model is no better, so {target} stays as it is."
        )


if __name__ == "__main__":
    main()
