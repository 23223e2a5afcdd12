"""Edits applied to the pages of an open PDF."""

from collections.abc import Callable
from typing import Any

import pikepdf
from isal import isal_zlib
from pikepdf import Dictionary, Name, Object

from sealseg.pdf import fields, geometry
from sealseg.pdf.edit.edits import Drawing, PageEdit
from sealseg.pdf.edit.pictures import Picture
from sealseg.pdf.resources import entries, pruned, xobject
from sealseg.pdf.words import FONT, invisible_font

# What a new image or form does not take from the old one: its encoding, and further pictures of it.
_OF_THE_DATA = {
    "/Length",
    "/DL",
    "/Filter",
    "/DecodeParms",
    "/PieceInfo",
    "/Alternates",
    "/Metadata",
    "/SMaskInData",
}


class Editor:
    """Never changes an image or a form, since other pages may share it: a page gets a new one of its own."""

    def __init__(self, pdf: pikepdf.Pdf, stored: Callable[[Picture], Object | None] = lambda _: None) -> None:
        """`stored` gives away the stream that already holds a picture's data, if there is one."""
        self.pdf, self._stored = pdf, stored
        self.successors: dict[tuple[int, int], Object] = {}  # the new images and forms, by the old ones
        self._images: dict[tuple[bytes, object], Object] = {}

    def apply(self, edit: PageEdit, page: pikepdf.Page) -> None:
        if edit.size:
            page.MediaBox = [0, 0, *edit.size]
        drop(page.obj, "/Thumb", "/PieceInfo")  # pictures of the page as it was
        annotations: Any = page.obj.get("/Annots", [])
        for index in edit.hidden:
            annotations[index].F = int(annotations[index].get("/F", 0)) | geometry.HIDDEN
        gone = {
            index
            for index, drawing in edit.annotations.items()
            if drawing.blank and _is_only_a_picture(annotations[index], annotations)
        }
        for index in edit.annotations.keys() - gone:
            self._annotate(annotations[index], edit.annotations[index], page.resources)
        if gone:
            page.Annots = [annotation for index, annotation in enumerate(annotations) if index not in gone]
        if edit.drawing:
            geometry.lend_resources(page)
            page.Resources = self._resources(edit.drawing, page.resources)
            page.Contents = self._stream(edit.drawing, {})
        if edit.alphabet:
            page.Resources.Font = Dictionary({FONT: invisible_font(self.pdf, edit.alphabet)})

    def _annotate(self, annotation: Any, drawing: Drawing, resources: Any) -> None:
        """Give an annotation a new appearance, and take away the others, which show the same picture."""
        if (old := geometry.appearance(annotation)) is None:
            old = self.pdf.make_stream(b"", Subtype=Name.Form, BBox=annotation.Rect)
        form, normal = self._form(drawing, old, resources), entries(annotation, "/AP").get("/N")
        if isinstance(normal, Dictionary):
            form = Dictionary({**dict(normal.items()), str(annotation.get("/AS", "/Off")): form})
        annotation.AP = Dictionary(N=form)
        drop(annotation.get("/MK", Dictionary()), "/I", "/RI", "/IX")
        if fields.kind_of(annotation) == "Sig":  # a signature's data may hold the seal's image too
            for field in fields.lineage(annotation):
                drop(field, "/V")
            drop(self.pdf.Root, "/Perms")

    def _resources(self, drawing: Drawing, old: Any) -> Dictionary:
        objects = entries(old, "/XObject")
        for name, (origin, new) in drawing.added.items():
            source = xobject(old, origin)
            objects[name] = (
                self._form(new, source, old) if isinstance(new, Drawing) else self._image(new, source)
            )
        return pruned(drawing.content, Dictionary({**dict(old.items()), "/XObject": Dictionary(objects)}))

    def _form(self, drawing: Drawing, old: Any, resources: Any) -> Object:
        form = self._stream(drawing, _inherited(old))
        form.Resources = self._resources(drawing, old.get("/Resources", resources))
        self.successors[old.objgen] = form
        return form

    def _stream(self, drawing: Drawing, settings: dict[str, Any]) -> Object:
        return self.pdf.make_stream(
            isal_zlib.compress(drawing.content), {**settings, "/Filter": Name.FlateDecode}
        )

    def _image(self, picture: Picture, old: Any) -> Object:
        """Return the image that shows a picture. Pages that shared the old one share it."""
        key = picture.digest, old.objgen if old is not None else None
        if key not in self._images:
            image = self._stored(picture)
            image = self._images[key] = self.pdf.make_stream(picture.data) if image is None else image
            for name, value in (_inherited(old) | dict(Object.parse(picture.dictionary).items())).items():
                image[name] = value
            if picture.mask:
                name = "/SMask" if "/SMask" in old else "/Mask"
                image[name] = self._image(picture.mask, old[name])
            if old is not None:
                self.successors[old.objgen] = image
        return self._images[key]


def drop(dictionary: Any, *keys: str) -> None:
    for key in keys:
        if key in dictionary:
            del dictionary[key]


def _inherited(old: Any) -> dict[str, Any]:
    return {} if old is None else {key: value for key, value in old.items() if key not in _OF_THE_DATA}


def _is_only_a_picture(annotation: Any, annotations: Any) -> bool:
    """Return whether nothing is lost with an annotation but its look: it is no field and has no comment."""
    answered = {
        getattr(other.get("/IRT"), "objgen", None) for other in annotations if isinstance(other, Dictionary)
    }
    said = str(annotation.get("/Contents", "")) or "/Popup" in annotation or annotation.objgen in answered
    return annotation.get("/Subtype") in (Name.Stamp, Name.Watermark, Name.Ink) and not said
