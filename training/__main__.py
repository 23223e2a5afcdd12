"""Fit the built-in model: python -m training."""

import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

from sealseg.color.cascade import Settings
from sealseg.color.samples import Samples
from sealseg.detect.network import Network
from sealseg.io.models import BUILTIN, save_model
from sealseg.learn.labeled import LabeledPage
from sealseg.learn.training import Examples
from sealseg.model import Model
from training import scoring
from training.corpus import Corpus
from training.jobs import NETWORKS, prepare_process, train
from training.quantizing import quantize
from training.samples import invoice

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("scans", nargs=-1, type=FOLDER)
@click.option(
    "--work", default="checkpoints", type=FOLDER, show_default=True, help="For pages and checkpoints."
)
@click.option("--train", "names", multiple=True, type=click.Choice([*NETWORKS, "none"]), help="Default: all.")
@click.option("--length", default=1.0, show_default=True, help="Times the usual number of steps.")
@click.option("--afresh", is_flag=True, help="Start from random weights, and not from the built-in ones.")
def main(scans: tuple[Path, ...], work: Path, names: tuple[str, ...], length: float, afresh: bool) -> None:
    """Train the networks, fit the SVMs, and write them all to sealseg/builtin/.

    SCANS are folders of real pages with labelme files. A run that was stopped goes on where it was.
    """
    prepare_process()
    corpus = Corpus(work / "corpus", scans)
    corpus.fill()
    with ProcessPoolExecutor(2, get_context("spawn"), prepare_process) as pool:
        chosen = [name for name in NETWORKS if name in names or not names]
        jobs = [pool.submit(train, name, length, work, scans, afresh) for name in chosen]
        for file in [job.result() for job in jobs]:
            if file.stem == "locator":
                quantize(file, BUILTIN / file.name, corpus)
            else:  # the segmenter's shades would suffer
                shutil.copy(file, BUILTIN)
    scorer = scoring.fit_scorer(
        list(scoring.examples(Network((BUILTIN / "locator.onnx").read_bytes()), corpus))
    )
    (BUILTIN / "scorer.json").write_text(json.dumps(scorer.to_json(), separators=(",", ":")) + "\n")
    save_model(_cascade(), BUILTIN / "model.json")


def _cascade() -> Model:
    """Fit the inks that color alone can tell apart: red and violet seals, blue pens, and black print."""
    pages = (LabeledPage.of(*invoice(seed, (827, 1169), plain=True)) for seed in range(100, 160))
    samples = Samples.joined([page.samples(page.chosen(600)) for page in pages])
    return Examples(samples).fit(Settings(), described=False)


if __name__ == "__main__":
    main()
