"""The lessons about pixels in a model file. Damaged ones raise ValueError, or a LookupError or TypeError."""

from typing import Any

import numpy as np

from sealseg.color.samples import CLASSES
from sealseg.detect.brush.canvas import FEATURES
from sealseg.detect.brush.lesson import Lesson
from sealseg.svm import Multiclass
from sealseg.types import Label


def encode_lesson(lesson: Lesson) -> dict[str, Any]:
    return {
        "page": lesson.page,
        "edited": lesson.is_edited,
        "points": lesson.points.ravel().tolist(),
        "slips": lesson.slips.ravel().tolist(),
        "cascade": lesson.cascade and lesson.cascade.to_json(),
        "corrected": lesson.corrected.ravel().tolist(),
    }


def decode_lesson(data: Any) -> Lesson:
    points, slips = (np.array(data[name], np.intp).reshape(-1, 3) for name in ("points", "slips"))
    corrected = np.array(data["corrected"], np.float64).reshape(-1, len(FEATURES))
    cascade = None if data["cascade"] is None else Multiclass.from_json(data["cascade"])
    every = np.vstack([points, slips])
    if (every < 0).any() or (every[:, 2] >= 2 * max(Label)).any():
        raise ValueError("a labeled point has a wrong place or class")
    if cascade and not set(cascade.predict(corrected).tolist()) <= set(CLASSES):
        raise ValueError("the SVMs of a labeled page have a wrong class")
    return Lesson(int(data["page"]), points, slips, cascade, corrected, bool(data["edited"]))
