"""A PDF put together from its source and the edits to its pages.

qpdf holds a new stream in memory, but copies one from the file that it has open without keeping it. So
new pictures are first appended to a copy of the source, as an incremental update, and that copy is edited.
"""

import hashlib
import io
import logging
import re
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import pikepdf
from pikepdf import Dictionary, Name

from sealseg.io.pdf import edits
from sealseg.io.pdf.edits import Drawing, PageEdit
from sealseg.io.pdf.pictures import Picture

log = logging.getLogger(__name__)

_AS_THEY_ARE = pikepdf.StreamDecodeLevel.none
_OF_THE_PLACE = ("/OC", "/Intent", "/Interpolate", "/StructParent")  # what a new image takes from the old
_OF_THE_DATA = ("/Length", "/Filter", "/DecodeParms", "/PieceInfo")  # what a new form does not
_OF_A_STAMP = ("/Type", "/Rect", "/P", "/F", "/OC", "/StructParent")


def write_pdf(
    file: BinaryIO,
    source: BinaryIO | None,
    pages: Mapping[int, PageEdit],
    work: BinaryIO,
    note: str,
    name: str,
) -> None:
    """Write the source with these edits to its pages. `work` is an empty file to work in."""
    with pikepdf.open(source) if source else pikepdf.new() as pdf:
        signed = any(
            field.get("/FT") == Name.Sig and "/V" in field for field in _fields(pdf.Root.get("/AcroForm", {}))
        )
        pdf.save(work, object_stream_mode=pikepdf.ObjectStreamMode.disable, stream_decode_level=_AS_THEY_ARE)
    numbers = _append_pictures(work, pages)
    work.seek(0)
    with pikepdf.open(work) as pdf:
        editor = _Editor(pdf, numbers)
        sheets = list(pdf.pages)
        for number, edit in pages.items():
            editor.apply(edit, pdf.add_blank_page() if edit.size else sheets[number - 1])
        editor.forget_unused(sheets)
        if note:
            _say(pdf, note)
        pdf.save(file, object_stream_mode=pikepdf.ObjectStreamMode.generate, stream_decode_level=_AS_THEY_ARE)
    if signed:
        log.warning("%s: the change voids its digital signature. Keep the original as the signed copy.", name)


def _append_pictures(work: BinaryIO, pages: Mapping[int, PageEdit]) -> dict[bytes, int]:
    """Add each distinct picture as an object, and return their numbers by their digests."""
    work.seek(0)
    with pikepdf.open(work) as pdf:
        trailer = Dictionary(dict(pdf.trailer.items()))
        first = int(trailer.Size)
        numbers, places = dict[bytes, int](), list[int]()
        for edit in pages.values():
            for picture in edit.pictures():
                if (digest := _digest(picture)) not in numbers:
                    numbers[digest] = first + len(places)
                    places.append(work.seek(0, io.SEEK_END))
                    head = f"{numbers[digest]} 0 obj << {picture.entries} /Length {len(picture.data)} >>"
                    work.write(b"%s stream\n%s\nendstream endobj\n" % (head.encode(), picture.data))
        if not places:
            return numbers
        work.seek(places[0] - 32)
        trailer.Prev, trailer.Size = int(re.findall(rb"(\d+)\s+%%EOF", work.read(32))[0]), first + len(places)
        start = work.seek(0, io.SEEK_END)
        work.write(b"xref\n%d %d\n" % (first, len(places)))
        work.writelines(b"%010d 00000 n \n" % place for place in places)
        work.write(b"trailer %s\nstartxref\n%d\n%%%%EOF\n" % (trailer.unparse(), start))
    return numbers


class _Editor:
    """Never changes an image or a form, since other pages may share it: a page gets a new one of its own."""

    def __init__(self, pdf: pikepdf.Pdf, numbers: dict[bytes, int]) -> None:
        self.pdf, self.numbers = pdf, numbers
        self.retired: set[tuple[int, int]] = set()  # objects that some page no longer draws
        self.edited: set[tuple[int, int]] = set()  # pages

    def apply(self, edit: PageEdit, page: pikepdf.Page) -> None:
        if edit.size:
            page.MediaBox = [0, 0, *edit.size]
        else:
            edits.name_inline_images(page)
        self.edited.add(page.obj.objgen)
        _drop(page.obj, "/Thumb", "/PieceInfo")  # pictures of the page as it was
        annotations: Any = page.obj.get("/Annots", [])
        for index in edit.hidden:
            annotations[index].F = int(annotations[index].get("/F", 0)) | edits.HIDDEN
        for index, drawing in edit.annotations.items():
            self._annotate(annotations[index], drawing, page.resources)
        if edit.annotations:
            gone = {index for index, drawing in edit.annotations.items() if drawing is None}
            page.Annots = [annotation for index, annotation in enumerate(annotations) if index not in gone]
        if edit.drawing:
            page.Resources = self._resources(edit.drawing, page.resources)
            page.Contents = self.pdf.make_stream(edit.drawing.content)

    def forget_unused(self, pages: list[pikepdf.Page]) -> None:
        """Pages often share one list of all images, which would keep an old one in the file."""
        for page in pages:
            listed: Any = page.obj.get("/Resources", Dictionary()).get("/XObject", Dictionary())
            stale = any(getattr(listed[name], "objgen", None) in self.retired for name in list(listed.keys()))
            if stale or page.obj.objgen in self.edited:
                page.remove_unreferenced_resources()

    def _annotate(self, annotation: Any, drawing: Drawing | None, resources: Any) -> None:
        """Leave a plain stamp, or nothing: a signature's data may hold the seal's image too."""
        old = edits.appearance(annotation)
        if annotation.get("/Subtype") == Name.Widget:
            self._take_out_of_form(annotation)
        _drop(annotation, *set(annotation.keys()).difference(_OF_A_STAMP))
        annotation.Subtype = Name.Stamp
        if drawing and old is not None:
            annotation.AP = Dictionary(N=self._form(drawing, old, resources))

    def _take_out_of_form(self, widget: Any) -> None:
        form: Any = self.pdf.Root.get("/AcroForm", Dictionary())
        _drop(form.get("/DR", Dictionary()), "/XObject")
        _drop(self.pdf.Root, "/Perms")
        parent = widget.get("/Parent")
        holder, key = (form, "/Fields") if parent is None else (parent, "/Kids")
        holder[key] = [
            field for field in holder.get(key, []) if getattr(field, "objgen", None) != widget.objgen
        ]
        if holder.get("/FT") == Name.Sig:
            _drop(holder, "/V")

    def _resources(self, drawing: Drawing, old: Any) -> Dictionary:
        before = dict(old.get("/XObject", {}).items())
        objects = {name: thing for name, thing in before.items() if name not in drawing.unused}
        self.retired.update(before[name].objgen for name in drawing.unused.intersection(before))
        for name, (origin, new) in drawing.added.items():
            if isinstance(new, Drawing):
                objects[name] = self._form(new, before[origin], old)
            else:
                objects[name] = self._image(new, before.get(origin, {}))
        return Dictionary({**dict(old.items()), "/XObject": Dictionary(objects)})

    def _form(self, drawing: Drawing, old: Any, resources: Any) -> pikepdf.Object:
        entries = {key: value for key, value in old.items() if key not in _OF_THE_DATA}
        entries["/Resources"] = self._resources(drawing, old.get("/Resources", resources))
        return self.pdf.make_stream(drawing.content, Dictionary(entries))

    def _image(self, picture: Picture, old: Any) -> pikepdf.Object:
        image = self.pdf.get_object(self.numbers[_digest(picture)], 0)
        for key in _OF_THE_PLACE:
            if key in old:
                image[key] = old[key]
        if picture.alpha:
            image.SMask = self._image(picture.alpha, {})
        return image


def _fields(parent: Any, depth: int = 0) -> Iterator[Any]:
    for field in parent.get("/Kids" if depth else "/Fields", []) if depth < 12 else ():
        if isinstance(field, Dictionary):
            yield field
            yield from _fields(field, depth + 1)


def _say(pdf: pikepdf.Pdf, note: str) -> None:
    producer = f"{pdf.docinfo.get('/Producer', '')} {note}".strip()
    pdf.docinfo[Name.Producer] = producer
    if "/Metadata" in pdf.Root:  # viewers prefer it, and PDF/A wants the two to agree
        with pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as metadata:
            metadata["pdf:Producer"] = producer


def _digest(picture: Picture) -> bytes:
    digest = hashlib.sha1(picture.entries.encode() + (_digest(picture.alpha) if picture.alpha else b""))
    digest.update(picture.data)
    return digest.digest()


def _drop(dictionary: Any, *keys: str) -> None:
    for key in keys:
        if key in dictionary:
            del dictionary[key]
