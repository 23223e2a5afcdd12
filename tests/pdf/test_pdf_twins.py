"""Random PDFs, each of which must come out of `remove` as its twin that never had a seal."""

import random
import zlib

import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name

from sealseg.documents.reading import read_page
from sealseg.types import Box
from tests.pdf.pdfs import (
    CIRCLE,
    PLACE,
    PLACED,
    RING,
    add_page,
    annotate,
    cleaned,
    form,
    image,
    images_in,
    lettering,
    resources,
    saved,
    seal_alpha,
    seal_image,
    text_of,
)

INKS = [(215, 45, 55), (50, 85, 200), (130, 60, 180), (20, 20, 20)]
PICTURES = ["soft mask", "stencil", "color key", "multiplied", "inline", "strips"]
DRAWINGS = ["lines", "block", "clip", "pattern", "luminosity"]
HOLDERS = ["page", "page", "form", "stamp", "no rotate", "print only", "signature", "button"]


def paint(color):
    numbers = b"%f %f %f" % tuple(np.divide(color, 255))
    return b"%s rg %s RG " % (numbers, numbers)


def draw_seal(pdf, kind, ink):
    """Return the content that draws a seal, and its resources."""
    alpha, used = seal_alpha(), resources()
    on_white = (255 - alpha[..., None] / 255 * (255 - np.array(ink))).astype(np.uint8)
    bits, size = np.packbits(alpha < 100, axis=1).tobytes(), {"Width": 281, "Height": 281}
    match kind:
        case "soft mask":
            used.XObject.Seal = seal_image(pdf, ink)
        case "stencil":
            used.XObject.Seal = pdf.make_stream(bits, Subtype=Name.Image, ImageMask=True, **size)
        case "color key":
            used.XObject.Seal = image(pdf, on_white, "FlateDecode", Mask=[240, 255] * 3)
        case "multiplied":
            used.XObject.Seal, used.ExtGState = (
                image(pdf, on_white),
                Dictionary(G=Dictionary(BM=Name.Multiply)),
            )
            return b"q /G gs " + PLACED + b"Q ", used
        case "inline":
            inline = b"BI /W 281 /H 281 /IM true /F [/AHx /Fl] ID %s> EI" % zlib.compress(bits).hex().encode()
            return b"q " + paint(ink) + PLACED.replace(b"/Seal Do", inline) + b"Q ", used
        case "strips":
            for k in range(4):
                mask = image(pdf, alpha[70 * k : 70 * k + 70], "FlateDecode")
                used.XObject[f"/Seal{k}"] = image(
                    pdf, np.full((2, 2, 3), ink, np.uint8), "FlateDecode", SMask=mask
                )
            return b"".join(b"q 60 0 0 15 50 %d cm /Seal%d Do Q " % (80 - 15 * k, k) for k in range(4)), used
        case "lines":
            return paint(ink) + CIRCLE + lettering() + b"BT /Font 8 Tf 70 42 Td (PAID) Tj ET ", used
        case "block":
            return b"q " + paint(ink) + lettering() + CIRCLE + b"BT /Font 8 Tf 70 42 Td (PAID) Tj ET Q ", used
        case "clip":
            return b"q " + paint(
                ink
            ) + RING + b"80 40 m 105 65 l 80 90 l 55 65 l W* n 0 0 170 130 re f Q ", used
        case "pattern":
            tile = form(pdf, PLACED, PLACE, Seal=seal_image(pdf, ink))
            del tile.Subtype
            tile.PatternType, tile.PaintType, tile.TilingType, tile.XStep, tile.YStep = 1, 1, 1, 500, 500
            used.Pattern = Dictionary(Tile=tile)
            return b"/Pattern cs /Tile scn 48 33 64 64 re f ", used
        case "luminosity":
            shape = form(pdf, PLACED, Seal=image(pdf, alpha, "FlateDecode"))
            shape.Group = Dictionary(S=Name.Transparency, CS=Name.DeviceGray)
            used.ExtGState = Dictionary(G=Dictionary(SMask=Dictionary(S=Name.Luminosity, G=shape)))
            return b"q /G gs " + paint(ink) + b"48 33 64 64 re f Q ", used
    return b"q " + paint(ink) + PLACED + b"Q ", used


def build(seed, sealed=True, content=True):
    """Return a PDF of two pages with a seal on the first, and how that is drawn."""
    chance, pdf = random.Random(seed), pikepdf.new()
    ink, kind, holder = chance.choice(INKS), chance.choice(PICTURES + DRAWINGS), chance.choice(HOLDERS)
    colors = [(0, 0, 0), (38, 51, 115), (158, 82, 36), ink, ink]
    words = [b"BT /Font 9 Tf 10 52 Td (Pay the bearer on demand the sum) Tj ET ", b"1 w 60 72 m 100 72 l S "]
    words += [b"BT /Font 6 Tf 62 %d Td (EUR 9,800.00) Tj ET " % y for y in (61, 66)] + [b"5 5 160 70 re S "]
    plain = b"".join(
        paint(chance.choice(colors)) + each for each in chance.sample(words, chance.randint(1, 5))
    )
    plain = (b"BT /Font 9 Tf 10 115 Td (Invoice) Tj ET " + plain) * content
    drawing, used = draw_seal(pdf, kind, ink) if sealed else (b"", resources())
    look, listed = pdf.make_stream(drawing, Subtype=Name.Form, BBox=PLACE, Resources=used), used
    if holder != "page":
        drawing, listed = b"/Look Do " * (holder == "form"), resources(Look=look)
    closing = b"0 g BT /Font 9 Tf 10 15 Td (Thanks) Tj ET " * (chance.random() < 0.5) * content
    page, other = add_page(pdf, plain + drawing + closing), add_page(pdf, plain)
    page.Resources, page.Rotate = pdf.make_indirect(listed), chance.choice([0, 0, 90, 180, 270])
    if chance.random() < 0.5:
        other.Resources = page.Resources
    if chance.random() < 0.5 and content:
        value = form(pdf, paint(ink) + b"BT /Font 6 Tf 1 2 Td (2031-03-14) Tj ET", (0, 0, 40, 8))
        annotate(pdf, page, "Widget", value, [60, 75, 100, 83], FT=Name.Tx, T="date", V="2031-03-14")
        annotate(pdf, page, "Link", Border=[0, 0, 0])
    if holder in ("signature", "button"):
        field = {"FT": Name.Sig} if holder == "signature" else {"FT": Name.Btn, "Ff": 1 << 16}
        annotate(pdf, page, "Widget", look, T="seal", MK=Dictionary(I=look), **field)
    elif holder not in ("page", "form") and sealed:
        annotate(pdf, page, "Stamp", look, F={"stamp": 4, "no rotate": 4 + 16, "print only": 4 + 32}[holder])
    return pdf, kind, holder


def fields_of(pdf):
    return [(note.Subtype, note.get("/T"), note.get("/V")) for note in pdf.pages[0].obj.get("/Annots", [])]


@pytest.mark.parametrize("seed", range(80))
def test_a_pdf_comes_out_as_its_twin(tmp_path, seed):
    (pdf, kind, holder), twin = build(seed), build(seed, sealed=False)[0]
    ink = read_page(saved(build(seed, content=False)[0])).rgb.min(axis=2) < 180
    if seed % 2:  # a detector may also take print of the seal's color for its ink
        rgb, box = read_page(saved(pdf)).rgb, Box.around(ink).slices
        ink[box] |= np.abs(rgb[box] - np.median(rgb[ink], axis=0)).max(axis=2) < 60
    run = cleaned(pdf, tmp_path, lambda rgb: ink, pages=[1])
    for number in (1, 2):
        assert np.array_equal(read_page(run.target, number).rgb, read_page(saved(twin), number).rgb)
        assert text_of(run.target, number - 1) == text_of(saved(twin), number - 1)
    with pikepdf.open(run.target) as written:
        assert fields_of(written) == fields_of(twin)
        streams = [thing.read_bytes() for thing in written.objects if isinstance(thing, pikepdf.Stream)]
    assert not images_in(run.target)
    assert not any(trace in stream for stream in streams for trace in (b"110 82", b"PAID", b"BI", b"/Seal"))
    # Among loose lines, the page's own of the very same color leave a doubt.
    assert run.removed == ["full"] or (
        kind in DRAWINGS and holder == "page" and "cannot be told" in run.reasons[0]
    )
