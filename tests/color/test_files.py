"""Sample CSV and model files; and for every reader, that any input gives a result or a SealsegError."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sealseg
from sealseg import InputError, SealsegError
from sealseg.io.labels.labelme import FEWEST_POINTS, draw_shapes
from sealseg.io.labels.masks import read_mask
from sealseg.io.labels.points import read_points
from sealseg.io.models import decode_model, encode_model
from sealseg.io.samples import parse_samples
from tests.color.test_labels import written
from tests.drawn import POINTS, draw_page

PAGE, MASK = draw_page()
TABLE = "x,R,G,class\n1,200,40,seal\n2,0,255,background\n"
MODEL = encode_model(sealseg.train(PAGE, POINTS, kernel="rbf"))

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.just(10**400)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=6,
)
classes = st.sampled_from(["seal", "signature", "background"])
points = st.lists(st.lists(st.floats(-50, 350), min_size=2, max_size=2), max_size=4) | st.lists(
    values, max_size=3
)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        "sep=;\n" + TABLE.replace(",", ";").replace("200", "200,00"),
        TABLE.replace(",", "\t").upper(),
        "Samples, March\n\n" + TABLE.replace("seal\n", "seal\n,,,\n\n"),
        TABLE.replace(",", " , ").replace("200", "200.0").replace("class", "Label"),
        TABLE + "x,R,G,class\n3,1,1,\n4,1,1,both\n",
    ],
)
def test_csv_as_spreadsheets_save_it(text):
    samples = parse_samples(text.encode())
    assert (samples.channels, samples.paper) == ("RG", None)
    assert samples.colors.tolist() == [[200, 40], [0, 255]]
    assert samples.classes.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "it is empty"),
        ("200,40,seal\n", "no header"),
        ("R,G,class\n1,2,\n", "no row has a class"),
        ("R,G,R,class\n", "'r' appears twice"),
        ("R,G,B,paper_R,class\n", "only some of the columns"),
        (TABLE.replace("200", "0.78"), "line 2: '0.78' is not a color value"),
        (TABLE.replace("200", "256"), "line 2: '256' is not"),
        (TABLE.replace("200", ""), "line 2: '' is not"),
        (TABLE.replace("200", "200,0"), "line 2: it has 5 cells"),
        (TABLE + "3,4", "line 4: it has 2 cells"),
        (TABLE.replace("seal", "logo"), "line 2: the class 'logo' is unknown"),
    ],
)
def test_bad_csv_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse_samples(text.encode())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (MODEL[:200], "damaged"),
        (json.dumps(POINTS).encode(), "not a sealseg model"),
        (MODEL.replace(b'"format": 3', b'"format": 4'), "newer format 4. Upgrade"),
        (MODEL.replace(b'"classifier"', b'"other"'), "lacks 'classifier'"),
        (MODEL.replace(b'"lightness", "red-green", "yellow-blue"', b'"R", "G"'), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_models_are_explained(data, message, tmp_path):
    (tmp_path / "m.json").write_bytes(data)
    with pytest.raises(InputError, match=f"m.json: .*{message}"):
        sealseg.load_model(tmp_path / "m.json")


def spliced(data):
    """A file with a few of its bytes replaced."""
    cuts = st.tuples(st.integers(0, len(data)), st.integers(0, 8), st.binary(max_size=4))
    return cuts.map(lambda cut: data[: cut[0]] + cut[2] + data[cut[0] + cut[1] :])


@seeded
@given(spliced(TABLE.encode()) | st.text('RGclase,;"\n\r012. ').map(lambda text: (TABLE + text).encode()))
def test_any_csv(data):
    with suppress(SealsegError):
        samples = parse_samples(data)
        assert samples.colors.shape == (len(samples), len(samples.channels))


@seeded
@given(st.dictionaries(classes, points | values) | values)
def test_any_points(document):
    with suppress(SealsegError):
        assert read_points(document, MASK.shape).mask.shape == MASK.shape


@seeded
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "label": classes,
                "points": points,
                "shape_type": st.sampled_from([*FEWEST_POINTS, "point", []]),
            },
            optional={"mask": values},
        )
        | values,
        max_size=2,
    )
)
def test_any_labelme(shapes):
    with suppress(SealsegError):
        assert draw_shapes({"shapes": shapes}, PAGE).mask.shape == MASK.shape


@seeded
@given(spliced(written(MASK).fp.getvalue()))
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_any_mask(data):
    with suppress(SealsegError):
        assert read_mask(data, "mask.png", MASK.shape).shape == MASK.shape


@settings(seeded, max_examples=400)
@given(st.lists(st.integers(0, 100), min_size=1, max_size=6), values)
def test_any_model(turns, value):
    document = node = json.loads(MODEL)
    for turn in turns:
        if node and isinstance(node, dict | list):
            parent, key = node, list(node if isinstance(node, dict) else range(len(node)))[turn % len(node)]
            node = parent[key]
    parent[key] = value
    try:
        model = decode_model(json.dumps(document).encode())
    except SealsegError:
        return
    assert model.classify_colors(PAGE[100:120]).max() <= 2
