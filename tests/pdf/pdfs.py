"""Small PDFs drawn by hand, and `remove` run on them with marks that are known, not found."""

import io
import math
import pickle
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name

from sealseg.documents.cleaning import clean_page
from sealseg.documents.reading import read_pages
from sealseg.documents.writing import Document
from sealseg.separate.policy import Selection
from tests.stamped import RED, encoded, found, mark, reddish, seal

POINTS = (172.8, 134.4)  # the test page at 300 dpi
WHOLE = b"q 172.8 0 0 134.4 0 0 cm /Scan Do Q "
WORDS = b"BT /Font 9 Tf 10 60 Td (Pay the bearer on demand the sum) Tj ET "
PLACED = b"q 60 0 0 60 50 35 cm /Seal Do Q "
RING = b"110 65 m 110 82 97 95 80 95 c 63 95 50 82 50 65 c 50 48 63 35 80 35 c 97 35 110 48 110 65 c "
CIRCLE = b"2 w " + RING + b"S "
PLACE = [48, 33, 112, 97]  # around either


def lettering(words=b"NORTHBANK"):
    """Return letters that follow the ring."""
    turns = enumerate(np.linspace(1.1, -1.1, len(words)))
    places = ((words[k : k + 1], math.cos(turn), math.sin(turn)) for k, turn in turns)
    return b"".join(
        b"BT /Font 7 Tf %f %f %f %f %f %f Tm (%s) Tj ET " % (c, s, -s, c, 78 - 21 * s, 65 + 21 * c, letter)
        for letter, c, s in places
    )


def image(pdf, rgb, how="DCTDecode", **entries):
    data = {
        "DCTDecode": lambda: encoded(rgb, "JPEG", quality=85),
        "JPXDecode": lambda: encoded(rgb, "JPEG2000", quality_layers=[12], irreversible=True),
        "FlateDecode": lambda: zlib.compress(rgb.tobytes(), 1),
    }[how]()
    space = Name.DeviceRGB if rgb.ndim == 3 else Name.DeviceGray
    size = {"Width": rgb.shape[1], "Height": rgb.shape[0], "BitsPerComponent": 8}
    return pdf.make_stream(
        data, **{"Subtype": Name.Image, "ColorSpace": space, "Filter": Name("/" + how)} | size | entries
    )


def seal_alpha():
    return (255 * seal()[130:411, 200:481]).astype(np.uint8)


def seal_image(pdf, color=RED):
    ink = np.full((*seal_alpha().shape, 3), color, np.uint8)
    return image(pdf, ink, "FlateDecode", SMask=image(pdf, seal_alpha(), "FlateDecode"))


def resources(**objects):
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    return Dictionary(XObject=Dictionary(**objects), Font=Dictionary(Font=font))


def form(pdf, content, box=(0, 0, *POINTS), **objects):
    return pdf.make_stream(content, Subtype=Name.Form, BBox=list(box), Resources=resources(**objects))


def add_page(pdf, content, **objects):
    added = pdf.add_blank_page(page_size=POINTS)
    added.Contents, added.Resources = pdf.make_stream(content), resources(**objects)
    return added


def annotate(pdf, page, subtype, look=None, place=PLACE, **entries):
    note = pdf.make_indirect(Dictionary(**{"Subtype": Name("/" + subtype), "Rect": place, "F": 4} | entries))
    if look is not None:
        note.AP = Dictionary(N=look)
    page.Annots = [*page.obj.get("/Annots", []), note]
    if "FT" in entries:
        pdf.Root.AcroForm = Dictionary(Fields=[*pdf.Root.get("/AcroForm", {}).get("/Fields", []), note])
    return note


@dataclass
class Run:
    source: Path
    target: Path
    removed: list
    reasons: list
    warnings: dict


def cleaned(pdf, folder, find=reddish, pages=None, **saving):
    """Save a PDF and remove from each page the mark whose ink `find` returns."""
    run = Run(folder / "in.pdf", folder / "out.pdf", [], [], {})
    pdf.save(run.source, **saving)
    with run.target.open("w+b") as file, Document(file, run.source, "PDF") as document:
        for each in read_pages(run.source, pages):
            ink = find(each.rgb)
            marks = found(each.rgb, *([mark(each.rgb, ink)] if ink.sum() > 1000 else []))
            done, encoded_page = clean_page(run.source, each, marks, Selection(("seal",)), "PDF")
            document.add(pickle.loads(pickle.dumps(encoded_page)))
            run.removed += done.removed
            run.reasons += [" ".join(troubles.values()) for troubles in done.troubles.values()]
    run.warnings = {number: " ".join(said) for number, said in document.warnings.items() if said}
    with pikepdf.open(run.target) as written:
        assert not written.check_pdf_syntax()
    return run


def saved(pdf):
    pdf.save(file := io.BytesIO())
    return file.getvalue()


def images_in(path):
    with pikepdf.open(path) as pdf:
        streams = [thing for thing in pdf.objects if isinstance(thing, pikepdf.Stream)]
        return [thing.read_raw_bytes() for thing in streams if thing.get("/Subtype") == Name.Image]


def text_of(file, index=0):
    data = file if isinstance(file, bytes) else file.read_bytes()
    return "".join(pdfium.PdfDocument(data)[index].get_textpage().get_text_range().split())
