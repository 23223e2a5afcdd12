"""Finding marks on an A4 page, beside scikit-image's trainable segmentation."""

import numpy as np
from skimage.feature import multiscale_basic_features
from skimage.future import fit_segmenter, predict_segmenter
from sklearn.ensemble import RandomForestClassifier

import sealseg
from benchmarks import harness
from benchmarks.harness import SEALSEG, Bench, faster, peak_megabytes, row, seconds, within
from sealseg.types import Floats, Rgb


def run(bench: Bench) -> None:
    page = bench.page()
    mask = sealseg.classify(page).mask
    ours = seconds(lambda: sealseg.classify(page))

    # The forest learns from 2,000 pixels of each class, which is not timed.
    labels, random = np.zeros(mask.shape, np.uint8), np.random.default_rng(0)
    for ink in np.unique(mask):
        labels.flat[random.choice(np.flatnonzero(mask == ink), 2000)] = ink + 1
    forest = RandomForestClassifier(50, max_depth=10, n_jobs=-1, random_state=0)
    fit_segmenter(labels, _features(page), forest)
    theirs = seconds(lambda: predict_segmenter(_features(page), forest), 1)
    faster("`sealseg.classify`", ours, "scikit-image features and a 50-tree forest", theirs, 50)

    command = (SEALSEG, "classify", bench.bmp, "-m", "builtin", "-o", bench.work / "overlay.bmp")
    whole = seconds(lambda: harness.run(*command), 9)
    within("`sealseg classify`, BMP to BMP", whole, "copying the BMP", bench.copy_seconds(), 4)
    row("its memory", f"{peak_megabytes(*command):.0f} MB", verdict="limit 400 MB")


def _features(page: Rgb) -> Floats:
    return multiscale_basic_features(page, sigma_min=1, sigma_max=8, channel_axis=-1)
