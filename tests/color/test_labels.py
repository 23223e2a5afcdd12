import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from sealseg import Ink, InputError
from sealseg.io import small
from sealseg.io.images import MASK_COLORS, write_mask
from sealseg.io.labels import find_labels, labeled_images, read_labels
from tests.drawn import BLACK, POINTS, draw_page

PAGE, MASK = draw_page()
ALL_FIVE = MASK.copy()
ALL_FIVE[:3], ALL_FIVE[-3:] = Ink.BOTH, Ink.UNLABELED


@pytest.fixture
def read(tmp_path):
    def read(content, name="labels", page=PAGE):
        path = tmp_path / name
        if isinstance(content, Image.Image):
            content.save(path, "PNG")
        else:
            path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_labels(path, page).mask

    return read


def written(mask):
    file = io.BytesIO()
    write_mask(file, mask)
    return Image.open(file)


def shape(label, kind, *points, **more):
    return {"label": label, "shape_type": kind, "points": points, **more}


def test_points_label_their_pixels_and_no_others(read):
    labels = read({"Stamp": [[3, 1]], "印章": [[4.9, 1]], "签名": [[3, 1], [0, 199]], "底纹 ": [[319, 0]]})
    assert {(x, y): labels[y, x] for y, x in np.argwhere(labels != 255)} == {
        (3, 1): Ink.BOTH,
        (4, 1): Ink.SEAL,
        (0, 199): Ink.SIGNATURE,
        (319, 0): Ink.BACKGROUND,
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_points_as_windows_saves_them(read, encoding):
    assert np.array_equal(
        read(json.dumps(POINTS, indent=1).replace("\n", "\r\n").encode(encoding)), read(POINTS)
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b'{"seal": [[1, 2],]}', "not valid JSON .*line 1"),
        (b"[" * 100_000, "not valid JSON"),
        ('{"印章": []}'.encode("gbk"), "not UTF-8"),
        (b'{"seal": [[1, 2]], "seal": []}', "appears twice"),
        ([[1, 2]], "not points"),
        ({"logo": []}, "'logo' is unknown"),
        ({"seal": [[320, 0]]}, "outside the 320x200 page"),
        ({"seal": [[-0.5, 0]]}, "outside"),
        ({"seal": [1, 2]}, "not a point"),
        ({"seal": [[1, 2, 3]]}, "not a point"),
        ({"seal": [[1, True, 3]]}, "not a point"),
        ({"seal": ["12"]}, "not a point"),
        ({"seal": [[float("nan"), 2]]}, "not a point"),
        ({"seal": [[1, 2]], "background": [[1, 2]]}, "both background and ink"),
        ({"shapes": [], "imageWidth": 640, "imageHeight": 400}, "drawn on 640x400"),
        ({"shapes": [shape("cat", "point", [1, 1])]}, "'cat' is unknown"),
        ({"shapes": [shape("seal", "polygon", [1, 1], [5, 5])]}, "too few points"),
        ({"shapes": [shape("seal", "rectangle", [400, 1], [500, 5])]}, "outside the page"),
        ({"shapes": [shape("seal", "mask", [1, 1], [5, 5], mask="?")]}, "mask shape is damaged"),
        ({"shapes": [shape("seal", "rectangle", [0, 0], [320, 200])] * 21}, "more than 20 times"),
        (Image.new("L", (10, 20)), "10x20 pixels, but the page is 320x200"),
        (Image.new("RGB", (320, 200), (0, 255, 0)), r"#00ff00 at \[0, 0\]"),
        (b"\x89PNG\r\n\x1a\n", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_labels_are_explained(read, content, message):
    with pytest.raises(InputError, match=f"labels: .*{message}"):
        read(content)


def test_an_oversized_file_is_refused(read, monkeypatch):
    monkeypatch.setattr(small, "MAX_BYTES", 50)
    with pytest.raises(InputError, match="larger than"):
        read(POINTS)


@pytest.mark.parametrize(
    "saved",
    [
        lambda image: image,
        lambda image: image.convert("RGB"),
        lambda image: image.convert("RGBA"),
        lambda image: image.remap_palette([255, 3, 2, 1, 0]),
        lambda image: Image.fromarray(np.asarray(image)),
        lambda image: Image.fromarray(np.asarray(image).astype(np.uint16)),
    ],
    ids=["palette", "rgb", "rgba", "reordered", "gray", "16-bit"],
)
def test_a_mask_survives_other_programs(read, saved):
    assert np.array_equal(read(saved(written(ALL_FIVE))), ALL_FIVE)


def test_indices_count_under_a_foreign_palette(read):
    image = Image.fromarray(MASK).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    assert np.array_equal(read(image), MASK)


def test_soft_edges_and_transparency_are_unlabeled(read):
    image = written(MASK).convert("RGBA")
    image.putpixel((0, 0), tuple((value + 255) // 2 for value in MASK_COLORS[Ink.SEAL]))
    image.putpixel((1, 0), (0, 0, 0, 0))
    assert read(image)[0, :3].tolist() == [Ink.UNLABELED, Ink.UNLABELED, Ink.BACKGROUND]


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize(("name", "ink"), [("a.png", Ink.SEAL), ("a.Signature.PNG", Ink.SIGNATURE)])
def test_the_rarer_of_black_and_white_is_the_mark(read, mode, inverted, name, ink):
    image = Image.fromarray((ink == MASK) ^ inverted).convert(mode)
    assert np.array_equal(read(image, name), np.where(ink == MASK, ink, 0))


@pytest.mark.parametrize(
    "area",
    [
        shape("seal", "rectangle", [170, 180], [30, 40]),
        shape("seal", "circle", [100, 110], [100, 40]),
        {"label": "Seal", "points": [[-9, 40], [170, 40], [170, 220], [-9, 220]]},
    ],
)
def test_in_an_area_only_the_seal_takes_the_class(read, area):
    labels = read({"shapes": [area]})
    assert np.array_equal(labels == Ink.SEAL, MASK == Ink.SEAL)
    assert labels[110, 100] == labels[80, 100] == Ink.UNLABELED  # print and paper inside
    assert labels[20, 200] == Ink.BACKGROUND


def test_a_black_seal_takes_the_class_too(read):
    labels = read({"shapes": [shape("seal", "circle", [100, 110], [100, 40])]}, page=draw_page(seal=BLACK)[0])
    assert (labels[MASK == Ink.SEAL] == Ink.SEAL).all()


def test_paper_in_a_shadow_is_no_ink(read):
    page = (draw_page(seal=BLACK)[0] * np.linspace(0.55, 1, 320)[:, None]).astype(np.uint8)
    labels = read({"shapes": [shape("seal", "rectangle", [0, 40], [60, 180])]}, page=page)
    assert np.array_equal(labels[:, :60] == Ink.SEAL, MASK[:, :60] == Ink.SEAL)


def test_a_signatures_area_may_take_in_a_seal(read):
    labels = read({"shapes": [shape("signature", "rectangle", [30, 40], [310, 180])]})
    assert np.array_equal(labels == Ink.SIGNATURE, MASK == Ink.SIGNATURE)


def test_lines_points_and_mask_shapes(read):
    picture = io.BytesIO()
    Image.fromarray(np.ones((11, 21), np.uint8)).save(picture, "PNG")
    labels = read(
        {
            "shapes": [
                shape("signature", "linestrip", [190, 160], [242, 108], [290, 160]),
                shape("seal", "point", [43.5, 110.5]),
                shape(
                    "background",
                    "mask",
                    [10, 15],
                    [30, 25],
                    mask=base64.b64encode(picture.getvalue()).decode(),
                ),
            ]
        }
    )
    assert np.count_nonzero(labels == Ink.SIGNATURE) > 0.95 * np.count_nonzero(MASK == Ink.SIGNATURE)
    assert np.argwhere(labels == Ink.SEAL).tolist() == [[110, 43]]
    assert (
        np.count_nonzero(labels == Ink.BACKGROUND) == np.count_nonzero(labels[15:26, 10:31] == 0) == 11 * 21
    )


def test_labels_are_found_beside_the_image(tmp_path):
    files = {
        "a.png": "", "a.labels.json": "", "a.labels.png": "", "b.JPG": "", "b.json": '{"shapes": []}',
        "c.bmp": "", "c.json": '{"file": "c.bmp"}\n{"file": "c.bmp"}', "d.pdf": "", "d.p2.labels.png": "",
    }  # fmt: skip
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [path.name for path in labeled_images(tmp_path)] == ["a.png", "b.JPG", "d.pdf"]
    assert find_labels(tmp_path / "a.png").name == "a.labels.json"
    assert find_labels(tmp_path / "d.pdf", 1, 3) is None
    assert find_labels(tmp_path / "d.pdf", 2, 3).name == "d.p2.labels.png"
