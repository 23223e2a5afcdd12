"""The model file: JSON that a person can read, the same bytes for the same model."""

import json
import os
import re
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sealseg.color.features import RELATIVE, Features
from sealseg.color.samples import CLASSES, Samples
from sealseg.detect.classifier import MarkClassifier
from sealseg.detect.detector import Detector
from sealseg.detect.network import Network
from sealseg.detect.second_opinion import SegmenterPair
from sealseg.errors import InputError, SealsegError
from sealseg.io.exemplars import decode_exemplar, encode_exemplar, exemplars_of_lesson
from sealseg.io.lessons import decode_lesson, encode_lesson
from sealseg.io.outputs import write_output
from sealseg.io.small import name_of, parse_json, read_small, shown
from sealseg.model import Model
from sealseg.svm import DataDescription, Multiclass

FORMAT = 3
BUILTIN = Path(__file__).parent.parent / "builtin"
DETECTOR_FILES = (
    "orientation.onnx",
    "detector.onnx",
    "segmenter.onnx",
    "second_opinion.onnx",
    "classifier.json",
)  # written by training/
CLASS_NAMES = {ink.name.lower(): ink for ink in CLASSES}
FIX = "Make one with `sealseg train`."
HOLDS_PICTURES = "The model holds pictures of the labeled marks and of the print near them. Keep it private."


def load_model(source: str | Path = "builtin") -> Model:
    """Read a model file. `builtin` is the model that comes with sealseg, and `-` is standard input."""
    if source == "builtin":
        return _builtin()
    data = read_small(source, f"It is no model. {FIX}")
    try:
        return replace(decode_model(data), sources=(os.path.realpath(source),))
    except InputError as error:
        raise InputError(f"{name_of(source)}: {error}") from error


def save_model(model: Model, target: str | Path) -> None:
    """Write a model file, whole or not at all, and as private as its pages. `-` is standard output."""
    write_output(target, encode_model(model), model.sources)


@cache
def _builtin() -> Model:
    return load_model(BUILTIN / "model.json")


@cache
def load_detector() -> Detector:
    """Return the built-in detector, which every model's own starts from."""
    return detector_in(BUILTIN)


def detector_in(folder: Path) -> Detector:
    *networks, classifier = files = [(folder / name).read_bytes() for name in DETECTOR_FILES]
    fingerprint = "".join(f"{zlib.crc32(file):08x}" for file in files)
    orientation, network, *segmenters = map(Network, networks)
    return Detector(
        orientation,
        network,
        SegmenterPair(*segmenters),
        MarkClassifier.from_json(json.loads(classifier)),
        fingerprint,
    )


def encode_model(model: Model) -> bytes:
    samples, detector = model.samples, model.detector
    rows = samples.colors if samples.paper is None else np.hstack([samples.colors, samples.paper])
    document = {
        "format": FORMAT,
        "features": model.features.names,
        "classifier": model.classifier.to_json() | {"classes": [ink.name.lower() for ink in model.classes]},
        "description": model.description and model.description.to_json(),
        "exemplars": [encode_exemplar(exemplar) for exemplar in detector.exemplars],
        "scorer": {"detector": detector.fingerprint, **detector.classifier.to_json()}
        if detector.exemplars
        else None,
        "pixels": [encode_lesson(lesson) for lesson in detector.lessons],
        "samples": {name: rows[samples.classes == ink].tolist() for name, ink in CLASS_NAMES.items()},
    }
    text = json.dumps(document, indent=2)
    # Innermost lists go on one line each.
    return re.sub(r"\[([^\[\]{}]*)\]", lambda found: f"[{' '.join(found[1].split())}]", text).encode() + b"\n"


def decode_model(data: bytes) -> Model:
    document = parse_json(data, f"The model is damaged, or is no model. {FIX}")
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"it is not a sealseg model, having no format number. {FIX}")
    if version > FORMAT:
        raise InputError(f"the model has the newer format {shown(version)}. Upgrade sealseg to use it.")
    try:
        with np.errstate(over="raise", invalid="raise"):
            return _build(document)
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, SealsegError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"the model is damaged ({' '.join(cause.split())[:100]}). Train it again."
        ) from error


def _build(document: dict[str, Any]) -> Model:
    names = document["features"]
    features = Features() if tuple(names) == RELATIVE else Features.named(names)
    classes = [CLASS_NAMES[name].value for name in document["classifier"]["classes"]]
    description, detector = document["description"], _detector(document)
    lessons = tuple(map(decode_lesson, document["pixels"])) if document["format"] > 2 else ()
    model = Model(
        features,
        Multiclass.from_json(document["classifier"] | {"classes": classes}),
        _samples(document["samples"], features),
        replace(detector, lessons=lessons) if lessons else detector,
        None if description is None else DataDescription.from_json(description),
    )
    # Parts that do not fit together must fail now, and not in the middle of a batch.
    corners = np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255], [255, 255, 255]], np.uint8)
    model.evaluate(corners)
    model.warning(corners[None])
    return model


def _detector(document: dict[str, Any]) -> Detector:
    builtin = load_detector()
    if document["format"] == 1:
        exemplars = tuple(each for lesson in document["lessons"] for each in exemplars_of_lesson(lesson))
        return replace(builtin, exemplars=exemplars)
    exemplars, scorer = tuple(map(decode_exemplar, document["exemplars"])), document["scorer"]
    if not exemplars:
        return builtin
    if scorer["detector"] != builtin.fingerprint:  # its SVMs are of another network's features
        return builtin.refit(exemplars)
    own = MarkClassifier.from_json(scorer)
    for question, svm in own.svms.items():
        usual = builtin.classifier.svms[question]
        parts = [
            (each.projection.shape, each.machine.vectors.shape[1], each.replay.shape[1:])
            for each in (svm, usual)
        ]
        if parts[0] != parts[1]:
            raise ValueError("its SVMs do not fit the detector's features")
    return replace(builtin, classifier=own, exemplars=exemplars)


def _samples(by_name: dict[str, Any], features: Features) -> Samples:
    channels = features.rgb or "RGB"
    classes = np.array([ink for name, ink in CLASS_NAMES.items() for _ in by_name[name]], np.uint8)
    rows = np.array([row for name in CLASS_NAMES for row in by_name[name]], np.uint8)
    rows = rows.reshape(len(classes), len(channels) if features.rgb else 6)
    return Samples(rows[:, :3], classes, channels, None if features.rgb else rows[:, 3:])
