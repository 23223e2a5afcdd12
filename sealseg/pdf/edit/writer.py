"""A PDF put together from its source and the edits to its pages.

qpdf holds a new stream in memory, but copies one from the file that it has open without keeping it. So
new pictures are first appended to a copy of the source, as an incremental update, and that copy is edited.
"""

import io
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

import pikepdf
from pikepdf import Dictionary, Name, Object, ObjectStreamMode

from sealseg.pdf.edit.copies import Digest, remaining_copies, without_pictures
from sealseg.pdf.edit.editor import Editor
from sealseg.pdf.edit.edits import PageEdit
from sealseg.pdf.edit.pictures import Picture
from sealseg.pdf.edit.purge import purge
from sealseg.pdf.fields import is_signed
from sealseg.pdf.resources import drawn

# Streams are copied as they are. That is quick, and PDF/A wants its metadata left uncompressed.
VERBATIM: dict[str, Any] = {"compress_streams": False, "fix_metadata_version": False}


@dataclass
class Remarks:
    """What the user should know of a written document."""

    voids_signature: bool = False
    also_cleaned: list[int] = field(
        default_factory=list
    )  # pages that lost a further copy of a mark's picture
    copies: list[str] = field(default_factory=list)  # warnings about where a removed mark may still be


def write_pdf(
    file: BinaryIO,
    source: BinaryIO | None,
    pages: Mapping[int, PageEdit],
    chosen: Collection[int],
    work: BinaryIO,
    note: str,
) -> Remarks:
    """Write the source with these edits to its pages. Only those `chosen` may change at all.

    `work` is an empty file to work in.
    """
    with pikepdf.open(source) if source else pikepdf.new() as original:
        signed = is_signed(original)
        settings = VERBATIM | {"object_stream_mode": ObjectStreamMode.disable}  # PDF/A-1 forbids them
        if original.trailer.get("/Type") == Name.XRef:
            settings |= {"object_stream_mode": ObjectStreamMode.generate, "compress_streams": True}
        if original.is_encrypted:  # only the open file knows its keys, so its pictures stay in memory
            remarks = _edit(Editor(original), pages, chosen, note)
            original.save(file, encryption=True, **settings)
        else:
            original.save(work, object_stream_mode=ObjectStreamMode.disable, **VERBATIM)
            numbers = _append_pictures(work, pages)
            work.seek(0)
            with pikepdf.open(work) as pdf:

                def stored(picture: Picture) -> Object | None:
                    return pdf.get_object(number, 0) if (number := numbers.pop(picture.digest, 0)) else None

                remarks = _edit(Editor(pdf, stored), pages, chosen, note)
                pdf.save(file, stream_decode_level=pikepdf.StreamDecodeLevel.none, **settings)
    return replace(remarks, voids_signature=signed)


def _edit(editor: Editor, pages: Mapping[int, PageEdit], chosen: Collection[int], note: str) -> Remarks:
    pdf, seen, remarks = editor.pdf, set[tuple[int, int]](), Remarks()
    sheets, removed, removes_marks = list(pdf.pages), dict[Digest, bool](), False
    were_drawn = [it for number in pages if sheets for it in drawn(sheets[number - 1].obj, seen)]
    for number, edit in pages.items():
        editor.apply(edit, pdf.add_blank_page() if edit.size else sheets[number - 1])
        removed, removes_marks = removed | edit.removed, removes_marks or edit.removes_marks
        if edit.hidden or (edit.repainted and not _allows_rgb(pdf)):
            _renounce_archiving(pdf)
    marks = {digest for digest, is_only_a_mark in removed.items() if is_only_a_mark}
    for number in chosen if marks else ():
        if further := without_pictures(sheets[number - 1], marks):
            were_drawn += drawn(sheets[number - 1].obj, seen)
            editor.apply(further, sheets[number - 1])
            remarks.also_cleaned.append(number)
    purge(pdf, were_drawn, editor.successors)
    if removes_marks:
        remarks.copies += remaining_copies(pdf, removed)
    if note:
        _say(pdf, note)
    return remarks


def _append_pictures(work: BinaryIO, pages: Mapping[int, PageEdit]) -> dict[bytes, int]:
    """Add each distinct picture as an object, and return their numbers by their digests."""
    work.seek(0)
    with pikepdf.open(work) as pdf:
        trailer = Dictionary(dict(pdf.trailer.items()))
        first = int(trailer.Size)
        numbers, places = dict[bytes, int](), list[int]()
        for edit in pages.values():
            for picture in edit.pictures():
                if (digest := picture.digest) not in numbers:
                    numbers[digest] = first + len(places)
                    places.append(work.seek(0, io.SEEK_END))
                    head = b"%d 0 obj << /Length %d >>" % (numbers[digest], len(picture.data))
                    work.write(b"%s stream\n%s\nendstream endobj\n" % (head, picture.data))
        if not places:
            return numbers
        work.seek(places[0] - 32)
        trailer.Prev, trailer.Size = int(re.findall(rb"(\d+)\s+%%EOF", work.read(32))[0]), first + len(places)
        start = work.seek(0, io.SEEK_END)
        work.write(b"xref\n%d %d\n" % (first, len(places)))
        work.writelines(b"%010d 00000 n \n" % place for place in places)
        work.write(b"trailer %s\nstartxref\n%d\n%%%%EOF\n" % (trailer.unparse(), start))
    return numbers


def _allows_rgb(pdf: pikepdf.Pdf) -> bool:
    intents: Any = pdf.Root.get("/OutputIntents", [])
    return any(intent.get("/DestOutputProfile", {}).get("/N") == 3 for intent in intents)


def _renounce_archiving(pdf: pikepdf.Pdf) -> None:
    """Take back the claim to be PDF/A, which allows no hidden annotation, and RGB only by intent."""
    if "/Metadata" in pdf.Root:
        with pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as metadata:
            for key in ("pdfaid:part", "pdfaid:conformance"):
                metadata.pop(key, None)


def _say(pdf: pikepdf.Pdf, note: str) -> None:
    """Add the note to the name of the producer. PDF/A wants XMP and the older dictionary to agree."""
    producer = str(pdf.trailer.get("/Info", Dictionary()).get("/Producer", ""))
    if "/Metadata" in pdf.Root:
        with pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as metadata:
            producer = producer or metadata.get("pdf:Producer") or ""
            metadata["pdf:Producer"] = f"{producer} {note}".strip()
    if "/Info" in pdf.trailer or "/Metadata" not in pdf.Root:  # PDF/A-4 forbids the dictionary
        pdf.docinfo[Name.Producer] = f"{producer} {note}".strip()
