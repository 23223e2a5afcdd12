"""Tell seals, signatures and background apart on scanned pages.

for page in sealseg.read_pages("scan.tif"):
    found = sealseg.classify(page)
    clean = sealseg.remove(page, found)
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from sealseg.errors import InputError, OutputError, SealsegError, TrainingError

if TYPE_CHECKING:
    from sealseg import svm
    from sealseg.api.classifying import Findings, classify
    from sealseg.api.flattening import flatten
    from sealseg.api.recognizing import load_specimens, match, read
    from sealseg.api.removing import clean, extract, remove
    from sealseg.documents.reading import Page, read_pages
    from sealseg.io.models import load_model, save_model
    from sealseg.jobs.classify import classify_files
    from sealseg.jobs.extract import extract_files
    from sealseg.jobs.flatten import flatten_files
    from sealseg.jobs.group import group_files
    from sealseg.jobs.match import match_files
    from sealseg.jobs.read import read_files
    from sealseg.jobs.redact import redact_files
    from sealseg.jobs.remove import remove_files
    from sealseg.jobs.request import Listener
    from sealseg.learn.training import train
    from sealseg.model import Model
    from sealseg.report.page import PageReport
    from sealseg.types import Box, Ink, Mark, Segmentation

# ONNX Runtime reports to its maker, and leaves a device ID in the user's cache, unless this is set before it
# is imported. Workers import sealseg too, so it holds for them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Names load on first use, so that a command pays only for the modules that it needs.
_HOMES = {
    "model": ("Model",),
    "types": ("Box", "Ink", "Mark", "Segmentation"),
    "io.models": ("load_model", "save_model"),
    "documents.reading": ("Page", "read_pages"),
    "api.classifying": ("Findings", "classify"),
    "api.flattening": ("flatten",),
    "api.recognizing": ("load_specimens", "match", "read"),
    "api.removing": ("clean", "extract", "remove"),
    "learn.training": ("train",),
    "report.page": ("PageReport",),
    "jobs.request": ("Listener",),
}

__all__ = [
    "Box", "Findings", "Ink", "InputError", "Listener", "Mark", "Model", "OutputError", "Page", "PageReport",
    "SealsegError", "Segmentation", "TrainingError", "classify", "classify_files", "clean", "extract",
    "extract_files", "flatten", "flatten_files", "group_files", "load_model", "load_specimens", "match",
    "match_files", "read", "read_files", "read_pages", "redact_files", "remove", "remove_files", "save_model",
    "svm", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "svm":
        return importlib.import_module("sealseg.svm")
    if name in __all__ and name.endswith("_files"):
        return getattr(importlib.import_module(f"sealseg.jobs.{name.removesuffix('_files')}"), name)
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"sealseg.{home}"), name)
    raise AttributeError(f"module 'sealseg' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
