"""What each process of a training run does."""

import logging
from pathlib import Path

import cv2
import torch

from sealseg.io.models import BUILTIN
from training import fitting, locating, orienting, tracing
from training.corpus import Corpus
from training.networks import Locator, Orienter, Tracer

NETWORKS = {  # each one's layers, what it learns from, and its steps
    "locator": (Locator, locating, 24000),
    "tracer": (Tracer, tracing, 5000),
    "orienter": (Orienter, orienting, 3000),
}


def prepare_process() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # A core for each network is faster than sharing them, and denormal numbers would halve the speed.
    torch.set_num_threads(max(torch.get_num_threads() // 2, 1))
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    cv2.setNumThreads(1)


def train(name: str, length: float, work: Path, scans: tuple[Path, ...], afresh: bool) -> Path:
    """Train one network, and return its ONNX file."""
    corpus, checkpoint = Corpus(work / "corpus", scans), work / f"{name}.pt"
    layers, task, steps = NETWORKS[name]
    network, sheets = layers(), corpus.cuttings if task is tracing else corpus.pages()
    if not afresh:
        network.load(BUILTIN / f"{name}.onnx")
    fitting.fit(
        network,
        lambda dice: task.batch(dice, sheets, corpus.stock),
        task.losses,
        round(length * steps),
        checkpoint,
    )
    return checkpoint.with_suffix(".onnx")
