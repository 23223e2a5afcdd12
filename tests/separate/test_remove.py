"""What is erased, and what stays under and beside it."""

import cv2
import numpy as np
import pytest

from sealseg import classify
from sealseg.api.removing import clean, extract, remove
from sealseg.errors import InputError
from sealseg.imaging.filters import dilate
from sealseg.separate.ground import ground_under
from sealseg.types import Box
from tests.stamped import (
    BLACK,
    BLUE,
    GREEN,
    NAVY,
    RED,
    VIOLET,
    found,
    layer,
    mark,
    page,
    pen,
    psnr,
    reddish,
    seal,
    stamped,
    text,
)


@pytest.mark.parametrize("quality", [None, 85])
@pytest.mark.parametrize("color", [RED, BLUE, VIOLET, GREEN, NAVY])
def test_a_seal_goes_and_the_print_under_it_stays(color, quality):
    case = stamped(color, quality=quality)
    cleaned = clean(case.rgb, case.found)
    assert cleaned.removed == ("full",)
    assert psnr(cleaned.rgb, case.twin) > (28 if color == NAVY else 30)
    assert (cleaned.rgb[(text() > 0.8) & (seal() > 0.5)].mean(axis=1) < 128).mean() > 0.97


@pytest.mark.parametrize("paper", [(255, 255, 255), (205, 228, 210), (235, 205, 160)])
def test_no_ghost_or_pale_patch_is_left_on_bare_paper(paper):
    case = stamped(VIOLET, under=[], paper=paper, quality=85)
    assert np.percentile(abs(remove(case.rgb, case.found).astype(int) - paper), 99.9) <= 5  # JPEG's ringing


@pytest.mark.parametrize("fill", [(222, 232, 250), (250, 225, 225), (190, 190, 190)])
def test_a_table_fill_under_half_of_the_seal_stays(fill):
    cell = layer(lambda draw: draw.rectangle((0, 280, 720, 560), 255))
    case = stamped(BLUE, under=[(text(), BLACK), (cell, fill)])
    assert psnr(remove(case.rgb, case.found), case.twin) > 30


def test_a_thin_stroke_darker_than_a_grayish_seal_stays():
    stroke = layer(lambda draw: draw.line((340, 250, 340, 290), 255, 2))
    case = stamped((130, 140, 175), under=[(stroke, (10, 15, 60))], quality=80)
    assert remove(case.rgb, case.found)[stroke > 0.7].mean() < 130


def test_pixels_away_from_the_mark_and_the_input_keep_their_values():
    case = stamped(quality=85)
    before = case.rgb.copy()
    changed = (remove(case.rgb, case.found) != before).any(axis=2)
    changed[case.found.marks[0].box.grown(21).slices] = False
    assert not changed.any()
    assert np.array_equal(case.rgb, before)


def test_a_page_with_no_mark_comes_back_as_an_equal_copy():
    rgb = page((text(), BLACK))
    result = remove(rgb, found(rgb))
    assert np.array_equal(result, rgb)
    assert not np.shares_memory(result, rgb)


@pytest.mark.parametrize(
    ("ink", "printed"), [(RED, (30, 60, 190)), (BLUE, (200, 40, 60)), (RED, (110, 80, 65))]
)
def test_colored_print_keeps_its_color(ink, printed):
    case = stamped(ink, under=[(text(), printed)])
    crossed = (text() > 0.8) & dilate(seal() > 0.3, 3)
    result = remove(case.rgb, case.found)
    color = result[crossed].mean(axis=0)
    assert np.corrcoef(color, printed)[0, 1] > 0.95
    assert np.ptp(color) > 0.6 * np.ptp(case.twin[crossed].mean(axis=0))
    assert psnr(result, case.twin) > 27


def test_a_signature_of_the_seals_own_blue_stays():
    rgb, twin = page((pen(), BLUE), (seal(), BLUE)), page((pen(), BLUE))
    marks = found(rgb, mark(rgb, seal() > 0.3), mark(rgb, pen() > 0.3, "signature"))
    cleaned = clean(rgb, marks)
    assert cleaned.removed == ("partial", "no")
    assert psnr(cleaned.rgb, twin) > 31


@pytest.mark.parametrize("color", [BLUE, BLACK])
def test_a_signature_goes_when_it_is_asked_for(color):
    rgb = page((pen(), color))
    cleaned = clean(rgb, found(rgb, mark(rgb, pen() > 0.3, "signature")), ["signature"])
    assert cleaned.removed == ("full",)
    assert cleaned.rgb.min() > 230


def test_a_pen_of_the_seals_color_is_traced_through_it_and_stays():
    rgb = page((pen(), BLUE), (seal(), BLUE))
    written = [each for each in classify(rgb).marks if each.kind != "seal"]
    result = remove(rgb, found(rgb, mark(rgb, seal() > 0.3), *written))
    assert (result[(pen() > 0.7) & ~dilate(seal() > 0.3, 2), 0] < 150).mean() > 0.97


def test_two_seals_of_different_inks_that_overlap_both_go():
    other = seal((330, 200, 610, 480))
    rgb = page((text(), BLACK), (seal(), RED), (other, BLUE))
    result = remove(rgb, found(rgb, mark(rgb, seal() > 0.3), mark(rgb, other > 0.3)))
    assert psnr(result, page((text(), BLACK)), (200, 130, 610, 480)) > 28


@pytest.mark.parametrize("color", [BLACK, BLUE])
def test_a_seal_on_print_of_its_own_color_goes_and_the_text_stays(color):
    line = text((260,))
    case = stamped(color, under=[(line, color)])
    cleaned = clean(case.rgb, case.found)
    was, now = (255 - rgb.mean(axis=2) for rgb in (case.twin, cleaned.rgb))
    assert (now > was / 2)[(line > 0.5) & ~dilate(seal() > 0.3, 1)].mean() > 0.98
    left = (now > 60)[(seal() > 0.5) & ~dilate(line > 0.1, 1)].mean()
    assert left < 0.2
    assert cleaned.removed == ("partial",) or left < 0.05


def test_colored_print_that_was_taken_for_part_of_a_black_seal_stays():
    word = text((260,)) * (abs(np.arange(720) - 260) < 30)
    rgb = page((word, BLUE), (seal(), BLACK))
    result = remove(rgb, found(rgb, mark(rgb, (seal() > 0.3) | (word > 0.3))))
    assert np.array_equal(result[word > 0.3], rgb[word > 0.3])


def test_a_black_and_white_page_stays_black_and_white():
    rgb = np.where(page((text((260,)), BLACK), (seal(), (0, 0, 0))) > 160, 255, 0).astype(np.uint8)[
        ..., [0, 0, 0]
    ]
    result = remove(rgb, found(rgb, mark(rgb, seal() > 0.3)))
    assert set(np.unique(result)) == {0, 255}
    assert result.sum() > rgb.sum()


def test_specks_and_edges_that_the_finder_missed_go_too():
    case = stamped(quality=85)
    holes = np.random.default_rng(1).random((70, 90)).repeat(8, 0).repeat(8, 1) < 0.25
    marks = found(case.rgb, mark(case.rgb, (seal() > 0.55) & ~holes & (text() < 0.2)))
    assert psnr(remove(case.rgb, marks), case.twin) > 30


def test_small_print_stays_when_the_finder_took_it_for_the_seal():
    case = stamped(under=[(text(), (90, 90, 90))], quality=80)
    ink = (seal() > 0.3) | (text() > 0.3) & dilate(seal() > 0.3, 14)
    assert psnr(remove(case.rgb, found(case.rgb, mark(case.rgb, ink))), case.twin) > 30


def test_a_seal_cut_by_the_edge_of_an_odd_sized_page_goes():
    case = stamped()
    crop = np.s_[151:362, 241:]
    rgb = case.rgb[crop]
    result = remove(rgb, found(rgb, mark(rgb, seal()[crop] > 0.3)))
    assert psnr(result, case.twin[crop], (0, 0, 240, 211)) > 30


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2), (30, 30)])
@pytest.mark.parametrize("color", [RED, (0, 0, 0), (255, 255, 255)])
def test_a_mark_that_fills_a_tiny_page_gives_a_page_of_that_size(shape, color):
    rgb = np.full((*shape, 3), color, np.uint8)
    marks = found(rgb, mark(rgb, np.ones(shape, bool)))
    with np.errstate(all="raise", under="ignore"):
        assert remove(rgb, marks).shape == rgb.shape
        assert extract(rgb, marks)[0].rgba.shape == (*shape, 4)


def test_an_unknown_kind_and_another_pages_marks_are_refused():
    case = stamped()
    with pytest.raises(InputError, match="no kind of mark called 'logo'"):
        remove(case.rgb, case.found, ["logo"])
    with pytest.raises(InputError, match="another page"):
        remove(case.rgb[1:], case.found)


@pytest.mark.parametrize("color", [RED, BLUE])
def test_a_cutout_has_the_seal_in_its_color_and_none_of_the_print(color):
    case = stamped(color, paper=(235, 225, 190), quality=90)
    (cutout,) = extract(case.rgb, case.found)
    alpha, cover, printed = cutout.rgba[..., 3] / 255, seal()[cutout.box.slices], text()[cutout.box.slices]
    assert cutout.box == Box.around(seal() > 0.3).grown(4)
    assert alpha[(printed > 0.5) & ~dilate(cover > 0.1, 2)].mean() < 0.03
    assert alpha[(printed > 0.5) & (cover > 0.6)].mean() > 0.6
    assert np.corrcoef(alpha.ravel(), cover.ravel())[0, 1] > 0.95
    assert abs(cutout.rgba[0, 0, :3] - (255 - 0.85 * (255 - np.array(color)))).max() < 25


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_page_is_cleaned_and_cut_as_the_upright_one(cheque, quarters):
    turned = np.rot90(cheque, quarters)
    (cleaned, cutout), (upright, upright_cutout) = (
        (remove(page, marks := classify(page)), extract(page, marks)[0].rgba) for page in (turned, cheque)
    )
    assert np.abs(np.rot90(upright, quarters).astype(int) - cleaned).mean() < 0.05
    assert np.allclose(np.rot90(upright_cutout, quarters).shape, cutout.shape, atol=2)


def test_no_stroke_appears_that_the_scan_does_not_show():
    case = stamped(quality=60)
    darkest = case.rgb.min(axis=2).astype(int)
    assert (
        remove(case.rgb, case.found).min(axis=2) >= darkest - 12
    ).all()  # the paper's tint differs by channel


@pytest.mark.parametrize("color", [RED, BLUE])
def test_print_under_half_opaque_paste_stays(color):
    cover, twin = seal()[..., None] * 0.5, page((text(), BLACK))
    rgb = (page((text(), BLACK), (seal(), color)) * (1 - cover) + cover * color).astype(np.uint8)
    result = remove(rgb, found(rgb, mark(rgb, seal() > 0.3)))
    assert (result[(text() > 0.8) & (seal() > 0.5)].mean(axis=1) < 140).mean() > 0.9
    assert psnr(result, twin) > 28


def test_a_line_of_print_in_the_seals_color_may_be_an_amount_so_it_stays_and_is_reported():
    line = text((330,)) * (abs(np.arange(720) - 340) < 100)
    rgb = page((np.maximum(seal(), 0.8 * line), RED))
    cleaned = clean(rgb, found(rgb, mark(rgb, seal() > 0.3)))
    assert reddish(cleaned.rgb)[(line > 0.8) & (seal() < 0.1)].mean() > 0.98
    assert reddish(cleaned.rgb)[line == 0].sum() < 0.02 * reddish(rgb).sum()
    assert cleaned.removed == ("partial",)


@pytest.mark.parametrize(("ink", "printed"), [(RED, (150, 35, 75)), (VIOLET, (30, 40, 170))])
def test_a_logo_of_nearly_the_seals_color_stays(ink, printed):
    logo = layer(lambda draw: draw.polygon([(190, 330), (260, 150), (300, 150), (230, 330)], 255))
    case = stamped(ink, under=[(logo, printed)], quality=90)
    error = abs(remove(case.rgb, case.found).astype(int) - case.twin).max(axis=2)
    assert (error[logo > 0.9] < 60).mean() > 0.95


def test_faint_print_under_the_seal_stays():
    case = stamped(under=[(text(), (175, 175, 175))])
    crossed = (text() > 0.8) & (seal() > 0.5)
    assert (remove(case.rgb, case.found)[crossed].mean(axis=1) < 215).mean() > 0.85


def test_the_light_halo_of_a_sharpened_scan_goes_with_the_seal():
    case = stamped(NAVY, under=[], paper=(205, 205, 205))
    sharp = cv2.addWeighted(case.rgb, 2, cv2.GaussianBlur(case.rgb, (0, 0), 2), -1, 0)
    assert np.percentile(sharp.mean(axis=2), 99) > 215
    assert np.percentile(remove(sharp, case.found).mean(axis=2), 99) < 209


def test_white_print_beside_a_seals_strokes_is_no_halo():
    band = layer(lambda draw: draw.rectangle((0, 230, 720, 320), 255))
    letters = text((260,))
    case = stamped(RED, under=[(band * (1 - letters), (110, 110, 110))])
    beside = (letters > 0.8) & dilate(seal() > 0.1, 5) & ~dilate(seal() > 0.1, 2)
    assert remove(case.rgb, case.found)[beside].mean() > 200


def test_a_solid_patch_amid_dense_ink_does_not_bleed_into_the_ground():
    darkness, inked = np.zeros((3, 120, 120), np.float32), np.zeros((120, 120), bool)
    darkness[:, 50:70, 50:70], inked[::10] = 0.8, True
    inked[40:80, 40:80] = False
    assert ground_under(darkness, inked, 13)[:, :35].max() < 0.05
