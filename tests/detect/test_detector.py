from collections import Counter
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from scipy.ndimage import binary_dilation
from threadpoolctl import threadpool_info, threadpool_limits

import sealseg
from sealseg import Box, Ink
from sealseg.io.models import BUILTIN
from sealseg.types import KINDS
from tests.recognize.seals import ring
from training.generator import handwriting
from training.samples import BLACK, RED, TERMS, Page


def of_kind(found, kind):
    return [mark for mark in found.marks if mark.kind == kind]


def f_score(found, true):
    """With one pixel of tolerance."""
    precision, recall = (
        binary_dilation(one, np.ones((3, 3)))[other].mean() for one, other in ((true, found), (found, true))
    )
    return 2 * precision * recall / (precision + recall)


def letter(*seals, pen=None):
    """Return a page of print, its mask and its marks' boxes, with seals at (x, y, color) in millimeters."""
    page = Page(5, (1050, 1485), 210)
    page.print(20, 30, "\n".join([TERMS] * 3), 4)
    for x, y, color in seals:
        page.stamp(x, y, ("HARBOR SUPPLIES", "OFFICE"), color)
    if pen:
        page.write(125, 180, handwriting.signature(page.rng, lettering=False), 50, pen)
    return *page.scan((250, 250, 246)), [layer.box_in(Box(0, 0, 1050, 1485)) for layer in page.layers]


def recompressed(image):
    file = BytesIO()
    image.save(file, "JPEG", quality=40)
    return Image.open(file)


def shaded(image):
    light = np.linspace(0.55, 1, image.width)[:, None] * (1, 0.92, 0.75)
    return Image.fromarray((np.asarray(image) * light).astype(np.uint8))


def test_the_invoice_has_one_seal_and_one_signature_and_its_logo_is_neither(invoice, truth):
    found = sealseg.classify(invoice)
    assert [(mark.kind, mark.shape) for mark in found.marks] == [("seal", "round"), ("signature", None)]
    assert all(0.5 <= mark.score <= 1 for mark in found.marks)
    for ink in (Ink.SEAL, Ink.SIGNATURE):
        assert f_score(found.mask & ink > 0, truth & ink > 0) > 0.93


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.resize((620, 877), Image.Resampling.LANCZOS),
        lambda image: image.resize((3720, 5262)),
        lambda image: image.rotate(90, expand=True),
        lambda image: image.rotate(8, Image.Resampling.BICUBIC, fillcolor="white"),
        lambda image: Image.blend(image, Image.new("RGB", image.size, "white"), 0.4),
        ImageOps.grayscale,
        recompressed,
        shaded,
    ],
    ids=["small", "large", "sideways", "skewed", "faded", "gray", "recompressed", "shaded"],
)
def test_how_a_page_was_scanned_does_not_matter(invoice, change):
    found = sealseg.classify(np.asarray(change(Image.fromarray(invoice)).convert("RGB")))
    assert sorted(mark.kind for mark in found.marks) == ["seal", "signature"]


@pytest.mark.parametrize("side", [150, 500, 2000])
def test_a_tight_crop_is_one_seal(invoice, truth, side):
    crop = Image.fromarray(invoice).crop(Box.around(truth & 1 > 0).grown(4)).resize((side, side))
    (seal,) = of_kind(sealseg.classify(np.asarray(crop)), "seal")
    assert seal.box.iou(Box(0, 0, side, side)) > 0.85


@pytest.mark.parametrize(
    "seals",
    [
        [(100, 60, BLACK)],
        [(100, 60, (40, 130, 70))],
        [(80, 180, RED), (116, 183, RED)],
        [(205, 180, RED)],
        [],
    ],
    ids=["black on print", "green", "two that touch", "cut by the edge", "none"],
)
def test_each_seal_is_one_mark(seals):
    rgb, _, boxes = letter(*seals)
    found = sorted(mark.box for mark in sealseg.classify(rgb).marks)
    assert len(found) == len(seals)
    assert all(box.iou(true) > 0.8 for box, true in zip(found, boxes, strict=True))


@pytest.mark.parametrize(("seal", "pen", "least"), [(RED, BLACK, 0.6), ((60, 90, 200), (30, 40, 140), 0.6)])
def test_a_signature_across_a_seal_is_its_own_mark_and_crossings_are_both(seal, pen, least):
    rgb, mask, _ = letter((110, 180, seal), pen=pen)
    found = sealseg.classify(rgb)
    assert sorted(mark.kind for mark in found.marks) == ["seal", "signature"]
    assert f_score(found.mask == Ink.BOTH, mask == Ink.BOTH) > least


def test_the_mask_is_the_marks_ink(cheque):
    found, mask = sealseg.classify(cheque), np.zeros(cheque.shape[:2], np.uint8)
    for mark in found.marks:
        assert Box.around(mark.ink) == Box.whole(mark.ink)
        mask[mark.box.slices][mark.ink] |= KINDS[mark.kind].value
    assert np.array_equal(mask, found.mask)
    assert set(np.unique(mask)) == {0, 1, 2, 3}


@pytest.mark.parametrize("color_only", [False, True])
def test_nothing_is_found_outside_the_region(cheque, color_only):
    region = Box(700, 280, 1060, 420)
    found = sealseg.classify(cheque, region=region, color_only=color_only)
    assert of_kind(found, "signature")
    assert np.count_nonzero(found.mask) == np.count_nonzero(found.mask[region.slices])


def test_a_tail_that_strays_into_the_region_is_no_signature(invoice, truth):
    box = Box.around(truth == Ink.SIGNATURE)
    beside = (box.x1 - box.width // 12, box.y0 - 50, box.x1 + 200, box.y1 + 50)
    assert not sealseg.classify(invoice, region=beside).marks


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (40_000, 30), (700, 500)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_page_has_no_marks(shape, level):
    found = sealseg.classify(np.full((*shape, 3), level, np.uint8))
    assert found.mask.shape == shape
    assert not found.marks


@pytest.mark.parametrize("shift", range(0, 16, 3))
def test_a_shift_loses_nothing(invoice, shift):
    found = sealseg.classify(np.roll(invoice, (shift, shift), (0, 1)))
    assert [mark.kind for mark in found.marks] == ["seal", "signature"]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_turned_cheque_gives_the_same_marks_turned(cheque, turn):
    upright, found = sealseg.classify(cheque), sealseg.classify(np.rot90(cheque, turn // 90))
    assert found.turned == turn
    assert [mark.kind for mark in found.marks] == [mark.kind for mark in upright.marks]
    assert np.mean(np.rot90(upright.mask, turn // 90) != found.mask) < 0.001


def test_a_cheques_entries_are_handwriting_and_no_signature(cheque):
    assert Counter(mark.kind for mark in sealseg.classify(cheque).marks) == {
        "handwriting": 3,
        "seal": 1,
        "signature": 1,
    }


def test_every_seal_of_a_crowded_page_is_found(invoice, truth):
    page = np.tile(invoice[Box.around(truth & 1 > 0).grown(20).slices], (9, 6, 1))
    assert len(of_kind(sealseg.classify(page), "seal")) == 54


@pytest.mark.parametrize("left", [0, 60, 120])
def test_a_strip_of_a_seal_on_the_edge_is_one_seal(invoice, truth, left):
    box, page = Box.around(truth & 1 > 0), Image.new("RGB", (1240, 1754), tuple(invoice[5, 5]))
    page.paste(Image.fromarray(invoice[:1000]))
    page.paste(Image.fromarray(invoice[box.slices][:, left : left + 55]), (1185, 1200))
    (seal,) = sealseg.classify(page).marks
    assert seal.shape == "round"
    assert seal.box.x0 >= 1183


def test_a_small_seal_at_the_head_of_a_page_is_found(invoice, truth):
    page = Image.fromarray(invoice)
    page.paste(page.crop(Box.around(truth & 1 > 0)).resize((80, 80), Image.Resampling.LANCZOS), (640, 20))
    assert of_kind(sealseg.classify(page), "seal")[0].box.iou(Box(640, 20, 720, 100)) > 0.8


def test_an_oval_is_called_oval(invoice, truth):
    box, page = Box.around(truth & 1 > 0).grown(5), Image.fromarray(invoice)
    page.paste(page.crop(box).resize((260, 170), Image.Resampling.LANCZOS), (100, 1500))
    assert [mark.shape for mark in of_kind(sealseg.classify(page), "seal")] == ["round", "oval"]


def test_a_faxs_oblong_pixels_do_not_flatten_its_seal(invoice, truth, tmp_path):
    Image.fromarray(invoice).resize((1240, 877), Image.Resampling.BOX).save(tmp_path / "a.tif", dpi=(204, 98))
    (seal,) = of_kind(sealseg.classify(*sealseg.read_pages(tmp_path / "a.tif")), "seal")
    assert seal.shape == "round"
    assert seal.box.iou(Box.around(truth[::2] & 1 > 0)) > 0.85


def test_the_callers_threads_are_left_as_they_were(cheque):
    with threadpool_limits(2):
        before = threadpool_info()
        sealseg.classify(cheque)
        assert threadpool_info() == before


def test_the_built_in_model_is_under_ten_megabytes():
    assert sum(file.stat().st_size for file in BUILTIN.iterdir()) <= 10_000_000


def test_one_straight_stroke_on_the_line_to_sign_on_is_no_signature():
    page = Image.fromarray(letter()[0]).resize((2100, 2970))
    draw = ImageDraw.Draw(page)
    draw.line((300, 1900, 900, 1900), (30, 30, 30), 4)
    draw.line((320, 1880, 860, 1780), (40, 60, 160), 6)
    assert not of_kind(sealseg.classify(page.reduce(2)), "signature")


def test_a_crisp_emblem_in_the_letterhead_is_not_erased():
    page = Image.fromarray(letter()[0])
    page.paste((250, 250, 246), (0, 0, 1050, 300))
    page.paste(
        (25, 40, 110), (90, 50), ring("UNIVERSITY OF EXAMPLE").resize((160, 160), Image.Resampling.LANCZOS)
    )
    ImageDraw.Draw(page).text((290, 95), "Example Trading Limited", (20, 20, 20), font_size=40)
    assert np.array_equal(sealseg.remove(page, sealseg.classify(page)), page)
