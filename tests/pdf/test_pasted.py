"""A seal that a PDF lays over its page is no printed emblem, however much it looks like one."""

from dataclasses import replace

import pikepdf
import pytest
from pikepdf import Name

from sealseg import Page, classify
from sealseg.detect.declared import with_pasted
from sealseg.documents.reading import read_page
from sealseg.types import Pasted
from tests.pdf.pdfs import PLACED, WORDS, add_page, annotate, form, saved, seal_image
from tests.stamped import RED, mark, reddish

HIDDEN_WORDS = b"q 3 Tr " + WORDS + b"Q "
WORDS_BESIDE = WORDS.replace(b"10 60 Td", b"105 60 Td")


def typeset(content, color=RED, rotation=0):
    pdf = pikepdf.new()
    seal = seal_image(pdf, color)
    inner = form(pdf, WORDS + PLACED, Seal=seal)
    inner.Matrix = [0.8, 0, 0, 0.8, 40, 25]
    add_page(pdf, content, Seal=seal, Inner=inner).Rotate = rotation
    return read_page(saved(pdf))


def score_of(page, score=0.7, kind="seal", **changes):
    seen = replace(mark(page.rgb, reddish(page.rgb), kind), score=score, **changes)
    return next((each.score for each in with_pasted([seen], page.pasted)), None)


def with_a_field(kind):
    pdf = pikepdf.new()
    look = form(pdf, PLACED, (48, 33, 112, 97), Seal=seal_image(pdf))
    annotate(pdf, add_page(pdf, b""), "Widget", look, FT=kind, T="Field", Ff=1 << 16)
    return read_page(saved(pdf))


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("content", [WORDS + PLACED, b"/Inner Do"], ids=["on the page", "in a form"])
def test_a_picture_over_the_text_is_a_sure_seal(content, rotation):
    assert score_of(typeset(content, rotation=rotation)) == 1


def test_classify_heeds_the_file(invoice):
    (seal,) = (each for each in classify(invoice).marks if each.kind == "seal")
    marks = classify(Page(invoice, pasted=(Pasted(seal.box, is_field=False),))).marks
    assert seal.score < 1
    assert [each.score for each in marks if each.kind == "seal"] == [1]


@pytest.mark.parametrize(
    "content",
    [PLACED + WORDS, WORDS_BESIDE + PLACED, HIDDEN_WORDS + PLACED],
    ids=["under the text", "beside it", "over OCR's text"],
)
def test_any_other_picture_may_be_a_logo(content):
    assert score_of(typeset(content)) == 0.7


def test_a_watermark_an_unlikely_seal_and_a_signature_keep_their_scores():
    page = typeset(WORDS + PLACED)
    assert score_of(page, color=(250, 200, 200)) == 0.7
    assert score_of(page, 0.4) == 0.4
    assert score_of(page, kind="signature") == 0.7


def test_a_seal_is_sure_in_a_signature_field_but_not_on_a_button():
    assert score_of(with_a_field(Name.Sig)) == 1
    assert score_of(with_a_field(Name.Btn)) == 0.7


def test_a_signature_fields_caption_is_no_seal():
    page = with_a_field(Name.Sig)
    assert score_of(page, shape="text") is None
    assert score_of(page, 0.98, shape="text") == 1
