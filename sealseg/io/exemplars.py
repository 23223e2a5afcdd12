"""The labeled marks in a model file. Damaged ones raise ValueError, or a LookupError or TypeError."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from PIL import Image

from sealseg.detect.classifier import QUESTIONS, Answers
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.inputs import COARSE_PIXELS
from sealseg.types import Box

LESSON_SIDE = 16  # of the thumbnails in format 1
LESSON_ANSWERS: dict[str, list[Answers]] = {
    "seal": [{"seal": True}],
    "signature": [{"pen": True}],
    "background": [{"seal": False}, {"pen": False, "signature": False}],
}


def encode_exemplar(exemplar: Exemplar) -> dict[str, Any]:
    names = ("answers", "box", "place", "color", "pinned", "sought", "page", "exact")
    return {name: getattr(exemplar, name) for name in names} | {
        "image": base64.b64encode(exemplar.image).decode()
    }


def decode_exemplar(data: Any) -> Exemplar:
    image, box = base64.b64decode(data["image"], validate=True), Box(*map(int, data["box"]))
    x0, y0, x1, y1 = place = tuple(map(float, data["place"]))
    red, green, blue = bytes(list(data["color"]))
    answers = {question: bool(yes) for question, yes in data["answers"].items()}
    try:
        with Image.open(io.BytesIO(image), formats=["JPEG", "PNG"]) as picture:
            whole = Box(0, 0, *picture.size)
            if whole.area < 2 * COARSE_PIXELS:
                picture.load()
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError("a labeled mark's picture cannot be read") from error
    placed = 0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1 and box.area and (box & whole) == box
    if not placed or whole.area >= 2 * COARSE_PIXELS or len({QUESTIONS[each] for each in answers}) != 1:
        raise ValueError("a labeled mark has a wrong place, picture or class")
    return Exemplar(
        answers,
        image,
        box,
        place,
        (red, green, blue),
        bool(data["pinned"]),
        bool(data["sought"]),
        int(data["page"]),
        bool(data.get("exact")),
    )


def exemplars_of_lesson(lesson: Any) -> Iterator[Exemplar]:
    """Yield what a lesson of format 1 stands for: a mark's class, place, color and raw thumbnail."""
    pixels = np.frombuffer(base64.b64decode(lesson["thumbnail"], validate=True), np.uint8)
    _, png = cv2.imencode(".png", pixels.reshape(LESSON_SIDE, LESSON_SIDE, 3)[..., ::-1])
    picture = {"image": base64.b64encode(png.tobytes()), "box": (0, 0, LESSON_SIDE, LESSON_SIDE)}
    for answers in LESSON_ANSWERS[lesson["class"]]:
        yield decode_exemplar(
            lesson | picture | {"answers": answers, "pinned": True, "sought": True, "page": 0}
        )
