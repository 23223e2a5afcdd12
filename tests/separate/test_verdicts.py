"""Which marks are left alone, and when a removal is called full."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFont

from sealseg import classify
from sealseg.api.removing import clean, extract, remove
from sealseg.detect.segmenter import segment
from sealseg.separate import erasing
from sealseg.types import Box
from tests.stamped import (
    BLACK,
    BLUE,
    RED,
    found,
    layer,
    mark,
    page,
    reddish,
    seal,
    stamped,
    text,
)


def test_a_stamped_line_stays_unless_it_is_asked_for():
    rgb = page((text((300,)), RED))
    marks = found(rgb, mark(rgb, text((300,)) > 0.3, shape="line"))
    assert clean(rgb, marks).removed == ("no",)
    assert np.array_equal(remove(rgb, marks), rgb)
    assert not reddish(remove(rgb, marks, ["line"])).any()


def test_a_seal_that_is_not_all_gone_is_not_called_full(monkeypatch):
    def without_the_middle(*arguments):
        traced = segment(*arguments)
        traced.logits[:, 110:210, 110:210] = np.reshape([-9, 9, 9, 9, 9, -9], (6, 1, 1))  # taken for print
        return traced

    monkeypatch.setattr(erasing, "segment", without_the_middle)
    case, ink = stamped(under=[]), seal() > 0.3
    middle = Box(110, 110, 210, 210).moved(*Box.around(ink).grown(erasing.MARGIN)[:2])
    ink[middle.slices] = False
    cleaned = clean(case.rgb, found(case.rgb, mark(case.rgb, ink)))
    assert reddish(cleaned.rgb).any()
    assert cleaned.removed == ("partial",)


@pytest.mark.parametrize(("color", "shape", "score"), [(RED, "round", 0.7), (BLACK, "rectangle", 0.79)])
def test_a_doubtful_seal_stays_but_can_be_cut_out(color, shape, score):
    case = stamped(color)
    doubtful = found(case.rgb, replace(case.found.marks[0], shape=shape, score=score))
    cleaned = clean(case.rgb, doubtful)
    assert cleaned.removed == ("no",)
    assert np.array_equal(cleaned.rgb, case.rgb)
    assert len(extract(case.rgb, doubtful)) == 1
    assert clean(case.rgb, doubtful, doubtful=True).removed != ("no",)


def test_only_its_score_makes_a_seal_doubtful():
    ring = seal((500, 10, 660, 170))  # gray, and in the letterhead
    rgb = page((ring, BLACK))
    assert clean(rgb, found(rgb, mark(rgb, ring > 0.3))).removed != ("no",)


def test_a_ring_that_was_found_in_part_is_not_fully_removed():
    case = stamped(under=[])
    upper = (seal() > 0.3) & (np.arange(len(case.rgb)) < 340)[:, None]
    assert clean(case.rgb, case.found).removed == ("full",)
    assert clean(case.rgb, found(case.rgb, mark(case.rgb, upper))).removed == ("partial",)


def test_nothing_changes_outside_a_region_and_half_a_seal_is_not_full(invoice, truth):
    box = Box.around(truth & 1 > 0)
    region = box.grown(30)._replace(x1=(box.x0 + box.x1) // 2)
    cleaned = clean(invoice, classify(invoice, region=region))
    changed = Box.around((cleaned.rgb != invoice).any(axis=2))
    assert cleaned.removed == ("partial",)
    assert changed & region == changed
    assert changed.iou(box & region) > 0.8


def test_an_opaque_seal_that_hides_print_is_not_called_full():
    rgb = page((text(range(30, 540, 22)), BLACK))
    rgb[seal() > 0.3] = RED
    assert clean(rgb, found(rgb, mark(rgb, seal() > 0.3))).removed == ("partial",)


def test_a_stamp_of_bare_text_stays_if_writing_of_its_color_lies_against_it():
    stamp, pen = text((300,)), text((325,))
    rgb = page((stamp, BLUE), (pen, BLUE))
    marks = replace(mark(rgb, stamp > 0.3), shape="text"), replace(mark(rgb, pen > 0.3), kind="handwriting")
    assert clean(rgb, found(rgb, *marks)).rgb is rgb
    assert "--doubtful" in clean(rgb, found(rgb, *marks)).troubles[0]["left"]
    assert "--doubtful" not in str(clean(rgb, found(rgb, *marks), doubtful=True).troubles)


def test_a_stamp_of_bare_text_goes_from_under_a_signature_of_its_color_but_its_underline_stays():
    stamp = layer(
        lambda draw: draw.text((200, 300), "Assistant Registrar\nDistrict Court", 255, font_size=40)
    )
    x = np.arange(260, 440)
    loops = layer(lambda draw: draw.line([*zip(x, 250 + 28 * np.sin(x / 7), strict=True)], 255, 3))
    underline = layer(lambda draw: draw.line((250, 297, 450, 290), 255, 3))
    rgb = page((stamp, BLUE), (loops + underline, BLUE))
    marks = mark(rgb, stamp + underline > 0.3, shape="text"), mark(rgb, loops > 0.3, "signature")
    cleaned = clean(rgb, found(rgb, *marks)).rgb
    assert np.mean(cleaned[stamp > 0.5].mean(axis=1) > 220) > 0.8
    assert cleaned[loops + underline > 0.7].mean(axis=1).max() < 180


def test_a_gray_stamp_of_bare_text_goes_from_bare_paper_but_stays_on_print():
    font = ImageFont.load_default(40)
    stamp = layer(lambda draw: draw.text((200, 200), "Assistant Registrar\nDistrict Court", 255, font))
    stamp = np.asarray(Image.fromarray(np.float32(stamp)).rotate(8, Image.Resampling.BILINEAR))

    def cleaned(*under, **options):
        rgb = page(*under, (stamp, (90, 90, 90)))
        return rgb, clean(rgb, found(rgb, mark(rgb, stamp > 0.3, shape="text")), **options)

    rgb, on_print = cleaned((text(), BLACK))
    assert on_print.rgb is rgb
    assert "Print of its color" in on_print.troubles[0]["left"]
    assert cleaned((text(), BLACK), doubtful=True)[1].removed != ("no",)
    assert cleaned()[1].removed != ("no",)


def test_a_seal_amid_print_of_its_color_is_never_called_full():
    case = stamped(BLUE, under=[(text((115, 395)), BLUE)])
    cleaned = clean(case.rgb, case.found)
    assert cleaned.removed == ("partial",)
    assert "of its color" in cleaned.troubles[0]["hidden"]


@pytest.mark.parametrize(("gray", "removed"), [(255, "full"), (150, "partial"), (175, "partial")])
def test_dense_ink_is_full_on_bare_paper_but_not_on_pale_print_that_it_costs_strokes(gray, removed):
    case = stamped((40, 20, 120), under=[(text(range(30, 540, 30)), (gray,) * 3)], quality=80)
    assert clean(case.rgb, case.found).removed == (removed,)
