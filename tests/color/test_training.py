import numpy as np
import pytest

import sealseg
from sealseg import Ink, InputError, TrainingError
from sealseg.color.samples import Samples, choose, scattered
from sealseg.io.models import encode_model
from sealseg.svm import KERNELS, STRATEGIES
from tests.drawn import PAPER, POINTS, draw_page

PAGE, MASK = draw_page()
SETTINGS = [
    *({"kernel": kernel} for kernel in KERNELS),
    *({"strategy": strategy} for strategy in STRATEGIES),
    *({"rgb": "R,G,B", "kernel": kernel} for kernel in KERNELS),
    {"rgb": "R,B"},
    {"form": "primal"},
    {"C": np.inf},
    {"loss": "squared"},
    {"kernel": "rbf", "tune": True},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_a_dozen_points_classify_the_page_also_after_saving(settings, tmp_path):
    model = sealseg.train(PAGE, POINTS, **settings)
    sealseg.save_model(model, tmp_path / "model.json")
    loaded = sealseg.load_model(tmp_path / "model.json")
    assert np.array_equal(model.classify_colors(PAGE), MASK)
    assert np.array_equal(loaded.classify_colors(PAGE), MASK)
    assert encode_model(loaded) == encode_model(model)


def test_primal_and_dual_give_the_same_svms():
    primal, dual = (sealseg.train(PAGE, MASK, rgb="RGB", form=form) for form in ("primal", "dual"))
    for one, other in zip(primal.classifier.machines_, dual.classifier.machines_, strict=True):
        assert [*one.w, one.bias] == pytest.approx([*other.w, other.bias], abs=1e-5)


@pytest.mark.parametrize("ink", [Ink.SEAL, Ink.SIGNATURE])
def test_two_classes_are_enough(ink):
    model = sealseg.train(PAGE, np.where(ink == MASK, ink, 0))
    assert model.classes == (ink, Ink.BACKGROUND)
    assert np.array_equal(model.classify_colors(PAGE), np.where(ink == MASK, ink, 0))


def test_the_default_features_carry_over_to_dim_tinted_paper():
    dim = (PAGE * np.array([0.75, 0.5, 0.45])).astype(np.uint8)
    assert np.array_equal(sealseg.train(PAGE, POINTS).classify_colors(dim), MASK)
    assert (sealseg.train(PAGE, POINTS, rgb="RGB").classify_colors(dim) != MASK).any()


def test_paths_pages_and_arrays_give_one_model(image):
    models = [
        sealseg.train(image),
        sealseg.train(image.parent),
        sealseg.train([str(image)]),
        sealseg.train("page.png", "page.labels.json"),
        sealseg.train(next(sealseg.read_pages(image)), POINTS),
        sealseg.train(PAGE, {name.upper(): np.array(points) for name, points in POINTS.items()}),
    ]
    assert len(set(map(encode_model, models))) == 1


def test_several_pages_teach_together():
    green, _ = draw_page(seal=(20, 140, 60))
    model = sealseg.train([PAGE, green], [POINTS, MASK], kernel="rbf")
    assert np.array_equal(model.classify_colors(PAGE), MASK)
    assert np.array_equal(model.classify_colors(green), MASK)


@pytest.mark.parametrize(
    ("labels", "settings", "error", "message"),
    [
        (None, {}, InputError, "needs labels"),
        ([POINTS, POINTS], {}, InputError, "one for each"),
        (MASK[1:], {}, InputError, r"shape \(200, 320\)"),
        (MASK + 4, {}, InputError, "0 background"),
        ({}, {}, TrainingError, "no pixel is labeled"),
        ({"seal": POINTS["seal"]}, {}, TrainingError, "only one class"),
        (POINTS | {"background": []}, {}, TrainingError, "no background"),
        (POINTS, {"rgb": "R,R"}, TrainingError, "two or three channels"),
        (POINTS, {"kernel": "cubic"}, TrainingError, "no kernel"),
        (POINTS, {"kernel": "rbf", "form": "primal"}, TrainingError, "linear only"),
    ],
)
def test_bad_calls_are_explained(labels, settings, error, message):
    with pytest.raises(error, match=message):
        sealseg.train(PAGE, labels, **settings)


def test_a_huge_mask_gives_each_group_its_share():
    page, mask = np.tile(PAGE, (4, 4, 1)), np.tile(MASK, (4, 4))
    mask[mask == Ink.SIGNATURE] = Ink.UNLABELED
    mask[110, 240] = Ink.SIGNATURE
    paper = np.array(PAPER, np.float32)
    samples = Samples.at(choose(page, mask, paper, 301), page, mask, paper)
    assert np.bincount(samples.classes).tolist() == [200, 100, 1]
    assert np.count_nonzero(samples.colors.max(axis=1) < 50) == 100  # half of the background is print


def test_spreading_does_not_fall_in_step_with_rows():
    places = scattered(1000 * 1000, 1000)
    assert len(set(places)) == 1000
    assert np.histogram(places % 1000, 10)[0].min() > 70
    assert len(set(np.diff(places))) > 500  # equal steps would draw streaks across the page


@pytest.mark.parametrize("rgb", [None, "R,G,B"])
@pytest.mark.parametrize("labels", [POINTS, MASK], ids=["points", "mask"])
def test_only_ink_of_a_new_hue_is_news(rgb, labels):
    model = sealseg.train(PAGE, labels, rgb=rgb)
    assert model.warning(PAGE) is None
    assert model.warning(draw_page(seal=(225, 120, 135), paper=(250, 250, 250), seed=1)[0]) is None
    assert model.warning(draw_page(seal=(30, 30, 30))[0]) is None
    assert model.warning(np.full((9, 9, 3), 255, np.uint8)) is None
    assert "unlike anything" in model.warning(draw_page(seal=(20, 140, 60))[0])


def test_unlabeled_ink_on_the_training_page_is_no_news():
    page = PAGE.copy()
    page[30:90, 200:300] = (20, 140, 60)
    assert sealseg.train(page, POINTS).warning(page) is None


def test_the_built_in_model_never_warns():
    assert sealseg.load_model("builtin").warning(draw_page(seal=(20, 140, 60))[0]) is None
