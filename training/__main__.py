"""Rebuild the built-in model from generated pages: python -m training."""

import json
import logging
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from sealseg.detect.finder import FILE
from sealseg.detect.network import Network
from sealseg.io.models import BUILTIN, save_model
from sealseg.types import INKS
from training.judges import cases, fit_cascade, fit_judge

FIRST_UNSEEN = 1_000_000  # the judges' pages are new to the network


@click.command()
@click.option(
    "--scenes", default=8000, show_default=True, help="Scenes for the network; 1.6 MB of scratch space each."
)
@click.option(
    "--steps", default=24000, show_default=True, help="Steps of training. 0 keeps the network that is there."
)
@click.option("--pages", default=600, show_default=True, help="Pages for the SVMs that judge marks.")
def main(scenes: int, steps: int, pages: int) -> None:
    """Fit the color cascade, the stroke network and the judges, and write them to sealseg/builtin/."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    cascade = fit_cascade()
    save_model(cascade, BUILTIN)
    target = Path(str(FILE))
    with ProcessPoolExecutor(
        mp_context=get_context("spawn"), initializer=threadpool_limits, initargs=(1,)
    ) as pool:
        if steps:
            from training import network  # PyTorch is needed for this part alone

            with tempfile.TemporaryFile() as scratch:
                weights = network.fit(
                    network.stored(pool.map(network.example, range(scenes)), scratch), steps
                )
        else:
            weights = {name: array for name, array in np.load(target).items() if name != "judges"}
        find = partial(cases, network=Network(weights), cascade=cascade)
        found = [
            case
            for page in pool.map(find, range(FIRST_UNSEEN, FIRST_UNSEEN + pages), chunksize=20)
            for case in page
        ]
    judges = {kind: fit_judge(kind, found) for kind in INKS}
    text = json.dumps({kind: (judge.machine.to_json(), judge.calibration) for kind, judge in judges.items()})
    np.savez(target, judges=np.frombuffer(text.encode(), np.uint8), **weights)


if __name__ == "__main__":
    main()
