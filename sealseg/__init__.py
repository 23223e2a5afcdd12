"""Tell seals, signatures and background apart on scanned pages.

for page in sealseg.read_pages("scan.tif"):
    found = sealseg.classify(page.rgb)
    clean = sealseg.remove(page.rgb, found)
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from sealseg.errors import InputError, OutputError, SealsegError, TrainingError

if TYPE_CHECKING:
    from sealseg import svm
    from sealseg.io.models import load_model, save_model
    from sealseg.io.pages import Page, read_pages
    from sealseg.model import Model
    from sealseg.pipeline.classifying import Findings, classify
    from sealseg.pipeline.flattening import flatten
    from sealseg.pipeline.recognizing import load_specimens, match, read
    from sealseg.pipeline.removing import clean, extract, remove
    from sealseg.pipeline.training import train
    from sealseg.types import Box, Ink, Mark, Segmentation

# ONNX Runtime reports to its maker, and leaves a device ID in the user's cache, unless this is set before it
# is imported. Workers import sealseg too, so it holds for them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Names load on first use, so that a command pays only for the modules that it needs.
_HOMES = {
    "model": ("Model",),
    "types": ("Box", "Ink", "Mark", "Segmentation"),
    "io.models": ("load_model", "save_model"),
    "io.pages": ("Page", "read_pages"),
    "pipeline.classifying": ("Findings", "classify"),
    "pipeline.flattening": ("flatten",),
    "pipeline.recognizing": ("load_specimens", "match", "read"),
    "pipeline.removing": ("clean", "extract", "remove"),
    "pipeline.training": ("train",),
}

__all__ = [
    "Box", "Findings", "Ink", "InputError", "Mark", "Model", "OutputError", "Page", "SealsegError",
    "Segmentation", "TrainingError", "classify", "clean", "extract", "flatten", "load_model",
    "load_specimens", "match", "read", "read_pages", "remove", "save_model", "svm", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "svm":
        return importlib.import_module("sealseg.svm")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"sealseg.{home}"), name)
    raise AttributeError(f"module 'sealseg' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
