"""Points files: {"seal": [[x, y], ...], "signature": [...], "background": [...]}."""

import json
from collections.abc import Iterable, Mapping
from math import floor, isfinite, nan
from typing import Any
from unicodedata import normalize

import numpy as np

from sealseg.color.samples import CLASSES
from sealseg.errors import InputError
from sealseg.io.small import shown
from sealseg.types import Ink, Mask

Points = dict[tuple[int, int], Ink]  # by x and y

NAMES = {
    **dict.fromkeys(("seal", "stamp", "印章"), Ink.SEAL),
    **dict.fromkeys(("signature", "签字", "签名"), Ink.SIGNATURE),
    **dict.fromkeys(("background", "_background_", "底纹"), Ink.BACKGROUND),
}


def class_named(name: object) -> Ink:
    ink = NAMES.get(normalize("NFKC", str(name)).strip().lower())  # Chinese keyboards type full-width letters
    if ink is None:
        raise InputError(f"the class {shown(name)} is unknown. Use seal, signature or background.")
    return ink


def parse_points(document: object, shape: tuple[int, ...]) -> Points:
    """Check a points document against its page's height and width."""
    if not isinstance(document, Mapping):
        raise InputError('these are not points. Write {"seal": [[x, y], ...], "background": [[x, y], ...]}.')
    points: Points = {}
    for name, pairs in document.items():
        ink = class_named(name)
        if isinstance(pairs, str) or not isinstance(pairs, Iterable | None):
            raise InputError(f"{shown(name)} holds {shown(pairs)}. Give it a list of [x, y] points.")
        for pair in () if pairs is None else pairs:
            add_point(points, pair, ink, shape)
    return points


def add_point(points: Points, pair: object, ink: Ink, shape: tuple[int, ...]) -> None:
    x, y = map(floor, coordinates(pair))
    if not (0 <= x < shape[1] and 0 <= y < shape[0]):
        raise InputError(
            f"the {ink.name.lower()} point {shown(pair)} is outside the {shape[1]}x{shape[0]} page. "
            "Give [x, y] from the top left corner, starting at 0."
        )
    earlier = points.get((x, y), ink)
    if earlier != ink and Ink.BACKGROUND in (earlier, ink):
        raise InputError(f"the point [{x}, {y}] is labeled both background and ink. Remove one of the two.")
    points[x, y] = Ink(earlier | ink)


def coordinates(pair: Any) -> tuple[float, float]:
    try:
        x, y = (nan if isinstance(value, bool) else float(value) for value in pair)
        if isfinite(x) and isfinite(y) and not isinstance(pair, str | Mapping):
            return x, y
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{shown(pair)} is not a point. Write each as two numbers, [x, y].")


def mask_of_points(document: object, shape: tuple[int, ...]) -> Mask:
    return paint_points(parse_points(document, shape), np.full(shape, Ink.UNLABELED, np.uint8))


def paint_points(points: Points, labels: Mask) -> Mask:
    if points:
        x, y = np.array(list(points)).T
        labels[y, x] = list(points.values())
    return labels


def by_class(points: Points) -> dict[str, list[tuple[int, int]]]:
    return {
        ink.name.lower(): [point for point, label in points.items() if label == ink or label & ink]
        for ink in CLASSES
    }


def encode_points(points: Points) -> bytes:
    lines = (f'  "{name}": {json.dumps(pairs)}' for name, pairs in by_class(points).items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()
