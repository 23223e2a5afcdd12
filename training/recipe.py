"""From pages to the built-in model: train, quantize, fit the SVMs, validate, and install if it is better."""

import json
import logging
import shutil
import time
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import torch
from threadpoolctl import threadpool_limits

from sealseg.color.cascade import Settings
from sealseg.color.samples import Samples
from sealseg.detect.detector import Detector
from sealseg.detect.network import Network
from sealseg.detect.page_cache import PageCache
from sealseg.io.models import DETECTOR_FILES, detector_in, encode_model
from sealseg.learn.labeled import LabeledPage
from sealseg.learn.training import Examples
from sealseg.model import Model
from sealseg.types import INKS
from training import classifiers, loop
from training.data.corpus import Corpus, Split
from training.export import quantized
from training.metrics import Found, f_score
from training.networks.mobilenet import WEIGHTS
from training.samples import invoice
from training.tasks import detection, orientation, segmentation
from training.tasks.task import Figures, scored
from training.validation import altered_pages, real_pages

TASKS = {task.name: task for task in (detection.TASK, segmentation.TASK, orientation.TASK)}
CALIBRATION_BATCHES = 5  # on which the ranges of a network's values are measured, for quantizing
COLOR_PAGES = 60  # that the color cascade is fitted on
MANIFEST = "manifest.json"
log = logging.getLogger(__name__)


def prepare_process() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    # A core for each network is faster than sharing them, and denormal numbers would halve the speed.
    torch.set_num_threads(1 if torch.cuda.is_available() else max(torch.get_num_threads() // 2, 1))
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    cv2.setNumThreads(0)
    threadpool_limits(1, "blas")


def train(corpus: Corpus, names: Collection[str], length: float, minutes: float, work: Path) -> None:
    """Train some of the networks side by side, for `length` times their usual steps or for some minutes."""
    deadline = time.time() + 60 * minutes
    corpus.fill()
    with ProcessPoolExecutor(len(names), get_context("spawn"), prepare_process) as pool:
        steps = {TASKS[name]: max(round(length * TASKS[name].steps), 1) for name in names}
        for job in [pool.submit(loop.train, task, corpus, steps[task], work, deadline) for task in steps]:
            job.result()


def assemble(corpus: Corpus, work: Path, present: Path, folder: Path) -> None:
    """Write a whole model to a folder: the networks, the SVMs that fit them, and the manifest.

    Each network is its best checkpoint, unless that of the `present` model validates better.
    """
    fitted, held_out = corpus.split(held_out=False), corpus.split(held_out=True)
    records = json.loads((present / MANIFEST).read_text())["networks"]
    folder.mkdir(exist_ok=True)
    for name, task in TASKS.items():
        batches = max(round(CALIBRATION_BATCHES * corpus.size), 1)
        new = quantized((work / f"{name}.onnx").read_bytes(), task, fitted, batches)
        old = (present / f"{name}.onnx").read_bytes()
        best = max(old, new, key=lambda onnx: task.validate(Network(onnx), held_out)["score"])
        (folder / f"{name}.onnx").write_bytes(best)
        if best is new:
            history = json.loads((work / f"{name}.json").read_text())
            records[name] = {
                "started from": WEIGHTS if task is detection.TASK else "random weights",
                "steps": history[-1]["step"],
                "best checkpoint": max(history, key=lambda each: each["score"]),
            }
    shutil.copy(present / "second_opinion.onnx", folder)
    examples = list(classifiers.examples(Network((folder / "detector.onnx").read_bytes()), fitted, held_out))
    classifier = classifiers.fit_classifier(examples)
    (folder / "classifier.json").write_text(json.dumps(classifier.to_json(), separators=(",", ":")) + "\n")
    colors = _color_cascade(max(round(COLOR_PAGES * corpus.size), 2))
    (folder / "model.json").write_bytes(encode_model(colors))
    manifest = {
        "networks": records,
        "fitted on": _contents(fitted),
        "held out": _contents(held_out),
        "validation": validate(detector_in(folder), held_out),
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def install_if_better(corpus: Corpus, folder: Path, target: Path) -> bool:
    """Copy a model over the one in `target`, unless that does at least as well on the same held-out pages."""
    new = json.loads((folder / MANIFEST).read_text())["validation"]
    if (target / MANIFEST).exists():
        old = validate(detector_in(target), corpus.split(held_out=True))
        log.info("The present model: %s\nThe new one: %s", old, new)
        if old["score"] >= new["score"]:
            return False
    target.mkdir(exist_ok=True)
    for name in (*DETECTOR_FILES, "model.json", MANIFEST):
        shutil.copy(folder / name, target)
    return True


def validate(detector: Detector, split: Split) -> Figures:
    """Return the figures of a whole model: those of its marks, of its masks and of its turns."""
    results: dict[str, list[Found]] = {kind: [] for kind in INKS}
    for page in [page for page in real_pages(split) if page.group == "real"] or altered_pages(split, 0):
        _, marks = detector.detect(PageCache(page.coarse))
        for kind in page.kinds.intersection(results):
            found = [(mark.score, mark.box) for mark in marks if mark.kind == kind]
            results[kind].append(
                Found(kind, found, [each.box for each in page.marks if each.kind == kind], page.ignored)
            )
    figures = {f"F of {kind}s": f_score(pages) for kind, pages in results.items()}
    figures["segmenter"] = segmentation.validate(detector.segmenters.main, split)["score"]
    figures["orientation"] = orientation.validate(detector.orientation, split)["score"]
    return scored(figures, sum(figures.values()) / len(figures))


def _contents(split: Split) -> dict[str, object]:
    real = Counter(f"{sheet.folder}/{sheet.source}".rstrip("/") for sheet in split.real)
    return {"drawn pages": len(split.drawn), "real pages": dict(sorted(real.items()))}


def _color_cascade(count: int) -> Model:
    """Fit the inks that color alone can tell apart: red and violet seals, blue pens, and black print."""
    pages = (LabeledPage.of(*invoice(100 + number, (827, 1169), plain=True)) for number in range(count))
    samples = Samples.joined([page.samples(page.chosen(600)) for page in pages])
    return Examples(samples).fit(Settings(), described=False)
