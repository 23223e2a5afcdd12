"""The color table beside OpenCV and scikit-learn, and each kernel and strategy beside the linear cascade."""

from dataclasses import replace
from functools import partial
from statistics import median

import cv2
import numpy as np
from sklearn.svm import SVC

import sealseg
from benchmarks import harness
from benchmarks.harness import SEALSEG, Bench, duration, faster, row, seconds, within
from sealseg.color.cascade import Settings
from sealseg.color.samples import Samples
from sealseg.learn.labeled import LabeledPage
from sealseg.learn.training import Examples
from sealseg.model import Model
from sealseg.svm import KERNELS, STRATEGIES
from sealseg.types import Rgb

POINTS = 20
WARM_UP, TIMED = 10, 5  # pages; each timed one is new to the table, and brings its own new colors
BATCHES = 5
PEER_STEP = 40  # scikit-learn gets every 40th row: its time is proportional to the pixels


def run(bench: Bench) -> None:
    pages = [bench.page(index) for index in range(WARM_UP + TIMED)]
    taught = LabeledPage.of(*bench.labeled_page(0))
    samples, raw = taught.samples(taught.chosen(POINTS)), Settings(rgb="R,G,B")

    recipe = median(seconds(partial(hue_recipe, page)) for page in pages[WARM_UP:])
    for name, settings in {"linear": raw, "RBF": replace(raw, kernel="rbf")}.items():
        work = f"`classify_colors`, {name}"
        row(f"{work}, first page", duration(once(fit(samples, settings), pages[0])))
        faster(f"{work}, each new page", each_new_page(samples, settings, pages), "OpenCV", recipe)
    masked = each_new_page(taught.samples(), replace(raw, kernel="rbf"), pages)
    faster("`classify_colors`, RBF from a mask, each new page", masked, "OpenCV", recipe)
    default = each_new_page(samples, Settings(), pages)
    row("`classify_colors`, default features, each new page, with finding the paper", duration(default))

    # scikit-learn's time grows with its support vectors, so with the samples: show few and many.
    rows = pages[-1][::PEER_STEP].reshape(-1, 3) / 255
    for some in samples, taught.samples():
        peer = SVC(kernel="rbf", C=raw.C).fit(some.colors / 255, some.classes)
        predict = seconds(partial(peer.predict, rows), 3) * pages[-1].size / rows.size
        for kernel in "linear", "rbf":
            warm = each_new_page(some, replace(raw, kernel=kernel), pages)
            work = f"`classify_colors`, {kernel} from {len(some.colors):,} samples, each new page"
            faster(work, warm, "scikit-learn RBF", predict)

    sealseg.save_model(fit(samples, raw), model_file := bench.work / "linear.json")
    command = (SEALSEG, "classify", bench.bmp, "--color-only", "-m", model_file, "-o", bench.work / "o.bmp")
    whole = seconds(lambda: harness.run(*command), 9)
    within("`classify --color-only`, whole process", whole, "copying the BMP", bench.copy_seconds())

    linear = each_new_page(samples, raw, pages)
    for option, choices in {"kernel": KERNELS[1:], "strategy": STRATEGIES[1:]}.items():
        for choice in choices:
            warm = each_new_page(samples, replace(raw, **{option: choice}), pages)
            within(f"`--{option} {choice}`, each new page", warm, "linear cascade", linear)


def fit(samples: Samples, settings: Settings) -> Model:
    return Examples(samples).fit(settings)


def once(model: Model, page: Rgb) -> float:
    return seconds(lambda: model.classify_colors(page), 1)


def each_new_page(samples: Samples, settings: Settings, pages: list[Rgb]) -> float:
    """Run the batch several times, each with an empty table, and return the median after the warm-up."""
    models = (fit(samples, settings) for _ in range(BATCHES))
    return median(time for model in models for time in [once(model, page) for page in pages][WARM_UP:])


def hue_recipe(rgb: Rgb) -> tuple[np.ndarray, np.ndarray]:
    """Red lies at both ends of the hue scale, so it takes two ranges."""
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    low, high, blue = (
        cv2.inRange(hsv, (a, 43, 46), (b, 255, 255)) for a, b in ((0, 10), (156, 180), (100, 130))
    )
    return cv2.bitwise_or(low, high), blue
