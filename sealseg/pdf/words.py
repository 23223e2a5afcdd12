"""The words of a PDF page's text layer, and an invisible layer that holds some of them again."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from pikepdf import Dictionary, Name

from sealseg.pdf.decoder import PDFIUM
from sealseg.types import Box, Matrix

FONT = "/Words"  # the name under which a page's resources hold the invisible font
_PRECISION = 64  # PDFium maps points to whole pixels, so it is asked about a page this much larger


class Word(NamedTuple):
    text: str
    box: Box  # in the page's pixels
    direction: tuple[int, int]  # in which it reads, across and down


def words_in(source: Path | BinaryIO, number: int, size: tuple[int, int]) -> list[Word]:
    """Return the words of a page that was drawn at this width and height, in reading order."""
    with PDFIUM, closing(pdfium.PdfDocument(source)) as document:
        page = document[number - 1]
        text, to_pixels = page.get_textpage(), _to_pixels(page, size)
        letters = [
            chr(min(pdfium_c.FPDFText_GetUnicode(text, n), 0x10FFFF)) for n in range(text.count_chars())
        ]
        runs = groupby(
            range(len(letters)), lambda index: letters[index].isprintable() and letters[index] != " "
        )
        return [
            word for is_word, run in runs if is_word for word in _words(text, list(run), letters, to_pixels)
        ]


def _words(text: pdfium.PdfTextPage, run: list[int], letters: list[str], to_pixels: Matrix) -> Iterator[Word]:
    """Yield a run of letters as one word. Chinese has no spaces, so each of its characters is a word."""
    parts = [[index] for index in run] if max(letters[index] for index in run) >= "\u2e80" else [run]
    for part in parts:
        corners = np.reshape([text.get_charbox(index, loose=True) for index in part], (-1, 2))
        places = corners @ to_pixels[:2] + to_pixels[2]
        angle = max(pdfium_c.FPDFText_GetCharAngle(text, part[0]), 0)  # clockwise on the page
        way = np.array([np.cos(angle), -np.sin(angle)]) @ to_pixels[:2]
        across, down = (np.sign(way) * (np.arange(2) == np.abs(way).argmax())).astype(int).tolist()
        box = Box(
            *np.floor(places.min(axis=0)).astype(int).tolist(),
            *np.ceil(places.max(axis=0)).astype(int).tolist(),
        )
        yield Word("".join(letters[index] for index in part), box, (across, down))


def _to_pixels(page: pdfium.PdfPage, size: tuple[int, int]) -> Matrix:
    """Return the 3 x 2 affine map from a page's points to its pixels."""
    x, y, places = ctypes.c_int(), ctypes.c_int(), []
    for point in ((1000, 0), (0, 1000), (0, 0)):
        pdfium_c.FPDF_PageToDevice(page, 0, 0, size[0] * _PRECISION, size[1] * _PRECISION, 0, *point, x, y)
        places.append(np.divide((x.value, y.value), _PRECISION))
    return np.array([(places[0] - places[2]) / 1000, (places[1] - places[2]) / 1000, places[2]])


def invisible_text(words: Sequence[Word], to_points: tuple[float, float], height: float) -> tuple[bytes, str]:
    """Return the content that lays words over a page so many points high, and its font's alphabet."""
    alphabet = "".join(sorted({" ", *(letter for word in words for letter in word.text)}))
    codes, lines = {letter: f"{code:04x}" for code, letter in enumerate(alphabet, 1)}, []
    for text, box, (across, down) in words:
        # Each letter is one unit wide and high, with a fifth of it under the baseline.
        along = np.array([across * box.width, down * box.height]) * to_points * (1, -1)
        up = np.array([down * box.width, -across * box.height]) * to_points * (1, -1)
        middle = np.array([box.x0 + box.x1, -box.y0 - box.y1]) / 2 * to_points + (0, height)
        matrix = " ".join(
            f"{value:.2f}" for value in (*along / len(text), *up, *middle - along / 2 - 0.3 * up)
        )
        lines.append(f"{matrix} Tm <{''.join(codes[letter] for letter in text)}> Tj")
    return "\n".join([f"BT 3 Tr {FONT} 1 Tf", *lines, "ET"]).encode(), alphabet


def invisible_font(pdf: pikepdf.Pdf, alphabet: str) -> Any:
    """Return a font without glyphs, whose codes from 1 stand for these letters."""
    pairs = [f"<{code:04x}> <{letter.encode('utf-16-be').hex()}>" for code, letter in enumerate(alphabet, 1)]
    blocks = (pairs[start : start + 100] for start in range(0, len(pairs), 100))  # the most that one may hold
    mapping = "".join(f"{len(block)} beginbfchar\n{' '.join(block)}\nendbfchar\n" for block in blocks)
    cmap = (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Words def /CMapType 2 def\n"
        f"1 begincodespacerange <0000> <ffff> endcodespacerange\n{mapping}"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    )
    name = Name("/Words")
    descriptor = Dictionary(
        Type=Name.FontDescriptor, FontName=name, Flags=4, FontBBox=[0, -200, 1000, 800],
        ItalicAngle=0, Ascent=800, Descent=-200, CapHeight=800, StemV=80,
    )  # fmt: skip
    system = Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0)
    glyphs = Dictionary(
        Type=Name.Font, Subtype=Name.CIDFontType2, BaseFont=name, CIDSystemInfo=system,
        CIDToGIDMap=Name.Identity, FontDescriptor=pdf.make_indirect(descriptor),
    )  # fmt: skip
    return Dictionary(
        Type=Name.Font, Subtype=Name.Type0, BaseFont=name, Encoding=Name("/Identity-H"),
        DescendantFonts=[pdf.make_indirect(glyphs)], ToUnicode=pdf.make_stream(cmap.encode()),
    )  # fmt: skip
