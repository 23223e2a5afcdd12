"""Points files: {"seal": [[x, y], ...], "signature": [...], "background": [...], "boxes": [...]}."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import ceil, floor, isfinite, nan
from typing import Any, cast
from unicodedata import normalize

import numpy as np

from sealseg.errors import InputError
from sealseg.io.small import shown
from sealseg.types import Box, Ink, Kind, Label, Labels, MarkBox, Mask

Points = dict[tuple[int, int], Label]  # by x and y

BOX_FORM = 'Write {"kind": "seal", "box": [x0, y0, x1, y1]}, with "not" in place of "kind" for a false mark.'
NAMES = {
    **dict.fromkeys(("seal", "stamp", "印章"), Label.SEAL),
    **dict.fromkeys(("signature", "签字", "签名"), Label.SIGNATURE),
    **dict.fromkeys(("handwriting", "手写"), Label.HANDWRITING),
    **dict.fromkeys(("background", "_background_", "底纹"), Label.BACKGROUND),
}


def class_named(name: object) -> Label:
    # Chinese keyboards type full-width letters.
    label = NAMES.get(normalize("NFKC", str(name)).strip().lower())
    if label is None:
        raise InputError(
            f"the class {shown(name)} is unknown. Use seal, signature, handwriting or background."
        )
    return label


def name_of(label: Label) -> str:
    return str(label.name).lower()


def parse_points(document: object, shape: tuple[int, ...]) -> Points:
    """Check a points document against its page's height and width."""
    if not isinstance(document, Mapping):
        raise InputError('these are not points. Write {"seal": [[x, y], ...], "background": [[x, y], ...]}.')
    points: Points = {}
    for name, pairs in document.items():
        if _is_boxes(name):
            continue
        label = class_named(name)
        if isinstance(pairs, str) or not isinstance(pairs, Iterable | None):
            raise InputError(f"{shown(name)} holds {shown(pairs)}. Give it a list of [x, y] points.")
        for pair in () if pairs is None else pairs:
            add_point(points, pair, label, shape)
    return points


def parse_boxes(document: Mapping[str, Any], shape: tuple[int, ...]) -> list[MarkBox] | None:
    """Return a points document's boxes, or None if it has no such list."""
    lists = [entries or [] for name, entries in document.items() if _is_boxes(name)]
    if not all(isinstance(entries, list | tuple) for entries in lists):
        raise InputError(f'"boxes" is not a list. {BOX_FORM}')
    return [mark_box(entry, shape) for entries in lists for entry in entries] if lists else None


def mark_box(entry: Any, shape: tuple[int, ...]) -> MarkBox:
    """Check one entry of a list of boxes against its page's height and width."""
    match entry:
        case {"kind": name, "box": [x0, y0, x1, y1]} | {"not": name, "box": [x0, y0, x1, y1]} if class_named(
            name
        ):
            (x0, y0), (x1, y1) = coordinates((x0, y0)), coordinates((x1, y1))
            box = Box(floor(x0), floor(y0), ceil(x1), ceil(y1)) & Box(0, 0, shape[1], shape[0])
            if box.area:
                return MarkBox(cast(Kind, name_of(class_named(name))), box, "kind" in entry)
    raise InputError(f"{shown(entry)} is no box on the {shape[1]}x{shape[0]} page. {BOX_FORM}")


def box_json(box: MarkBox) -> dict[str, Any]:
    return {"kind" if box.present else "not": box.kind, "box": list(box.box)}


def names_handwriting(document: Mapping[str, Any]) -> bool:
    return any(class_named(name) == Label.HANDWRITING for name in document if not _is_boxes(name))


def _is_boxes(name: object) -> bool:
    return str(name).strip().lower() == "boxes"


def add_point(points: Points, pair: object, label: Label, shape: tuple[int, ...]) -> None:
    x, y = map(floor, coordinates(pair))
    if not (0 <= x < shape[1] and 0 <= y < shape[0]):
        raise InputError(
            f"the {name_of(label)} point {shown(pair)} is outside the {shape[1]}x{shape[0]} page. "
            "Give [x, y] from the top left corner, starting at 0."
        )
    earlier = points.get((x, y), label)
    if earlier != label and Label.BACKGROUND in (earlier, label):
        raise InputError(f"the point [{x}, {y}] is labeled both background and ink. Remove one of the two.")
    points[x, y] = earlier | label


def coordinates(pair: Any) -> tuple[float, float]:
    try:
        x, y = (nan if isinstance(value, bool) else float(value) for value in pair)
        if isfinite(x) and isfinite(y) and not isinstance(pair, str | Mapping):
            return x, y
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError(f"{shown(pair)} is not a point. Write each as two numbers, [x, y].")


def read_points(document: Any, shape: tuple[int, ...]) -> Labels:
    """Return a points document's labels. Unless it lists handwriting, its signature is any pen's ink."""
    points = parse_points(document, shape)
    return replace(labels_of(points, shape, names_handwriting(document)), boxes=parse_boxes(document, shape))


def labels_of(points: Points, shape: tuple[int, ...], knows_handwriting: bool) -> Labels:
    mask, written = paint_points(points, np.full(shape, Ink.UNLABELED, np.uint8)), np.zeros(shape, bool)
    for (x, y), label in points.items():
        written[y, x] = label & Label.HANDWRITING
    return Labels(mask, mask, written if knows_handwriting else None)


def paint_points(points: Points, mask: Mask) -> Mask:
    for (x, y), label in points.items():
        mask[y, x] = Label(label).ink
    return mask


def by_class(points: Points) -> dict[str, list[tuple[int, int]]]:
    return {
        name_of(label): [point for point, own in points.items() if own == label or own & label]
        for label in dict.fromkeys(NAMES.values())
    }


def encode_points(
    points: Points, knows_handwriting: bool = False, boxes: Iterable[MarkBox] | None = None
) -> bytes:
    classes: dict[str, Any] = {
        name: pairs
        for name, pairs in by_class(points).items()
        if pairs or knows_handwriting or name != "handwriting"
    }
    classes |= {} if boxes is None else {"boxes": list(map(box_json, boxes))}
    lines = (f'  "{name}": {json.dumps(pairs)}' for name, pairs in classes.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()
