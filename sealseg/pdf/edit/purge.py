"""What no page draws any more, taken out of the file. It would stay for as long as anything points to it."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream

from sealseg.io.raster.samples import without_thumbnails
from sealseg.pdf.edit.copies import drop_source_document
from sealseg.pdf.edit.editor import drop
from sealseg.pdf.resources import DECODED, drawn

Id = tuple[int, int]


def purge(pdf: pikepdf.Pdf, were_drawn: Iterable[Object], successors: Mapping[Id, Object]) -> None:
    """Cut every reference to those of `were_drawn` that no page draws now, to their copies and thumbnails.

    The structure tree points to an object's successor instead, where it has one.
    """
    seen = set[Id]()
    live = {thing.objgen for page in pdf.pages for thing in drawn(page.obj, seen)}
    retired = [thing for thing in were_drawn if thing.objgen not in live]
    dead = {thing.objgen for thing in retired}
    known = live | dead
    idle = [thing for thing in pdf.objects if _is_image(thing) and thing.objgen not in known]
    pictures = {_digest(thing) for thing in retired if idle and _is_image(thing)}
    dead.update(thing.objgen for thing in idle if _digest(thing) in pictures)
    drop(pdf.Root, "/PieceInfo")  # an editor's own copy of the document
    drop_source_document(pdf)
    holders = [thing for thing in pdf.objects if isinstance(thing, Array | Dictionary | Stream)]
    for holder in holders:
        xmp = None if isinstance(holder, Array) else holder.get("/Metadata")
        if isinstance(xmp, Stream) and (plain := without_thumbnails(data := xmp.read_bytes(DECODED))) != data:
            xmp.write(plain)
        _cut(holder, dead, successors)


def _cut(holder: Any, dead: set[Id], successors: Mapping[Id, Object]) -> None:
    items: list[tuple[Any, Any]]
    if isinstance(holder, Array):
        items = list(enumerate(holder))[::-1]
    elif isinstance(holder, Dictionary | Stream):
        items = list(holder.items())
    else:
        return
    for key, value in items:
        if not isinstance(value, Object):
            continue
        pointer = value.get("/Obj", value.get("/Stm")) if isinstance(value, Dictionary) else None
        target = getattr(pointer, "objgen", None)
        if key in ("/Obj", "/Stm") and value.objgen in dead:
            holder[key] = successors.get(value.objgen, value)  # with none, the holder itself goes
        elif value.objgen in dead or (target in dead and target not in successors):
            del holder[key]
        elif not value.is_indirect:
            _cut(value, dead, successors)


def _is_image(thing: Any) -> bool:
    return isinstance(thing, Stream) and thing.get("/Subtype") == Name.Image


def _digest(image: Object) -> bytes:
    return hashlib.sha1(image.read_raw_bytes()).digest()
