"""The fields of a PDF's form, which inherit what they do not say themselves."""

from collections.abc import Iterator
from typing import Any

import pikepdf
from pikepdf import Dictionary, Name

from sealseg.pdf.geometry import annotations

_MAX_DEPTH = 32  # a damaged field may be its own ancestor


def lineage(field: Any) -> Iterator[Any]:
    """Yield a field or widget, and then its ancestors."""
    for _ in range(_MAX_DEPTH):
        if not isinstance(field, Dictionary):
            return
        yield field
        field = field.get("/Parent")


def kind_of(annotation: Any) -> str:
    """Return an annotation's subtype, such as Stamp, or a widget's type of field, such as Sig."""
    kinds = [field.FT for field in lineage(annotation) if "/FT" in field]
    return str(kinds[0] if kinds else annotation.get("/Subtype", "/Unknown"))[1:]


def is_signed(pdf: pikepdf.Pdf) -> bool:
    """Return whether the file has a digital signature, seen on a page or not."""
    waiting: list[tuple[Any, Any]] = [
        (field, None) for field in pdf.Root.get("/AcroForm", Dictionary()).get("/Fields", ())
    ]
    waiting += [(note, Name("/" + kind_of(note))) for page in pdf.pages for _, note in annotations(page)]
    seen = set[tuple[int, int]]()
    while waiting:
        field, kind = waiting.pop()
        if isinstance(field, Dictionary) and field.objgen not in seen:
            seen |= {field.objgen} - {(0, 0)}
            kind = field.get("/FT", kind)
            if kind == Name.Sig and any("/V" in each for each in lineage(field)):
                return True
            waiting += [(kid, kind) for kid in field.get("/Kids", ())]
    return "/Perms" in pdf.Root
