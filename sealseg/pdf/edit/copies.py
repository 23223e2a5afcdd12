"""Copies of a removed mark that a PDF holds elsewhere: taken out where that is safe, and else reported."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from sealseg.pdf import geometry
from sealseg.pdf.content import Content, Parser
from sealseg.pdf.edit.edits import Address, PageEdit, revised
from sealseg.pdf.resources import DECODED, drawn, entries, xobject

Digest = tuple[bytes, ...]  # of an image's data, and of its mask's
_OPEN_DOCUMENT = "/application/vnd.oasis.opendocument"
_TEXT = (b"<", b"{", b"[")  # how XML and JSON begin


def digest_of(image: Any) -> Digest:
    layers = (image, image.get("/SMask", image.get("/Mask")))
    return tuple(hashlib.sha1(each.read_raw_bytes()).digest() for each in layers if isinstance(each, Stream))


def without_pictures(page: pikepdf.Page, pictures: Collection[Digest]) -> PageEdit | None:
    """Return the edit that takes these pictures off a page, however they are placed, if it draws any."""
    if not any(digest_of(image) in pictures for image in _images(page)):
        return None
    parser, edit = Parser(), PageEdit()
    content = parser.parse(page.obj, page.resources)
    if places := list(_places(content, (), pictures)):
        edit.drawing = revised(content, dict.fromkeys(places))
    for index, annotation in geometry.annotations(page):
        if (form := geometry.appearance(annotation)) is not None:
            content = parser.parse(form, page.resources)
            if places := list(_places(content, (), pictures)):
                edit.annotations[index] = revised(content, dict.fromkeys(places))
    return edit


def drop_source_document(pdf: pikepdf.Pdf) -> None:
    """Take out the copy of the document from which LibreOffice can edit its "hybrid" PDFs."""
    for key in {"/AdditionalStreams", "/DocChecksum"}.intersection(pdf.trailer.keys()):
        del pdf.trailer[key]
    for name, attachment in list(pdf.attachments.items()):
        embedded = entries(attachment.obj, "/EF").get("/F", Dictionary())
        is_source = attachment.obj.get("/AFRelationship") == Name.Source or name.startswith("Original.od")
        if is_source and str(embedded.get("/Subtype", "")).startswith(_OPEN_DOCUMENT):
            listed: Any = pdf.Root.get("/AF", Array())
            others = [each for each in listed if each.objgen != attachment.obj.objgen]
            del pdf.attachments[name]
            if "/AF" in pdf.Root:
                pdf.Root.AF = others


def remaining_copies(pdf: pikepdf.Pdf, removed: Collection[Digest]) -> Iterator[str]:
    """Yield a warning for each place in which a mark may still be. `removed` are its pictures."""
    parts = {part for digest in removed for part in digest}
    showing = [
        str(number)
        for number, page in enumerate(pdf.pages if parts else (), 1)
        if any(parts.intersection(digest_of(image)) for image in _images(page))
    ]
    if showing:
        yield (
            f"a picture that was removed is still drawn on page {', '.join(showing)}, perhaps pale, in part "
            "or on a hidden layer. Check that, or write a TIFF."
        )
    for name in _attached_files(pdf):
        yield f"the attached file {name!r} may show the mark too. Check it, or delete it from the PDF."
    forms = entries(pdf.Root, "/AcroForm").get("/XFA")
    packets = [each for each in (forms if isinstance(forms, Array) else [forms]) if isinstance(each, Stream)]
    if any(b'contentType="image/' in packet.read_bytes(DECODED) for packet in packets):
        yield "its XFA form holds pictures, which may show the mark too. Check it, or write a TIFF."


def _images(page: pikepdf.Page) -> Iterator[Any]:
    return (thing for thing in drawn(page.obj, set()) if thing.get("/Subtype") == Name.Image)


def _places(content: Content, at: Address, pictures: Collection[Digest]) -> Iterator[Address]:
    for number, span in enumerate(content.spans):
        if span.form:
            yield from _places(span.form, (*at, number), pictures)
        elif span.kind == "image":
            image = xobject(content.resources, content.steps[span.steps[0]].origin)
            if isinstance(image, Stream) and digest_of(image) in pictures:
                yield (*at, number)


def _attached_files(pdf: pikepdf.Pdf) -> Iterator[str]:
    """Yield the names of the attachments, but not of those that are data, such as an e-invoice's XML."""
    listed = [attachment.obj for attachment in pdf.attachments.values()]
    listed += [note.get("/FS") for page in pdf.pages for _, note in geometry.annotations(page)]
    associated: Any = pdf.Root.get("/AF", [])
    listed.extend(associated)
    streams = {
        str(each.get("/UF", each.get("/F", ""))): stream
        for each in listed
        for stream in entries(each, "/EF").values()
    }
    for name, stream in streams.items():
        with suppress(pikepdf.PdfError):  # one that cannot be read is reported
            head = stream.read_bytes(DECODED)[:2000]
            is_data = head.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(_TEXT) and b"<svg" not in head
            if (is_data and not head.startswith(b"{\\rtf")) or name.lower().endswith((".txt", ".csv")):
                continue
        yield name
