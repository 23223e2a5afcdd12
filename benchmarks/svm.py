"""The solver beside LIBSVM, clustering beside testing every pair, and the jobs that they do on a page."""

from functools import partial
from itertools import islice

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn import svm as libsvm
from threadpoolctl import threadpool_limits

from benchmarks import harness
from benchmarks.harness import SEALSEG, Bench, duration, faster, row, seconds, within
from sealseg.color.samples import scattered
from sealseg.imaging.illumination import divide, fit_paper
from sealseg.imaging.paper import Paper
from sealseg.svm import SVC, SVR, DataDescription, Multiclass, SupportVectorClustering
from sealseg.svm.svdd import SPHERE_TOLERANCE
from sealseg.types import Ink

PAGES, PIXELS, SAMPLES, COLORS = 10, 100_000, 20_000, 5000
MAX_DIFFERENCE = 0.005  # in decision values; LIBSVM itself stops when it is within about 0.001
TIMED_PAIRS = 2000


def run(bench: Bench) -> None:
    X, y = pixels(bench)
    SVC().fit(X[:100], y[:100])  # loads cvxopt, as LIBSVM is loaded already
    classifiers(X, y)
    ordinary()
    regression()
    description(X[:SAMPLES])
    clustering(X)
    flattening(bench)
    inks, classify = (
        seconds(partial(harness.run, SEALSEG, *words, bench.bmp, "-o", bench.work / "out.png"))
        for words in (["inks"], ["classify", "-m", "builtin"])
    )
    within("`inks`, whole process", inks, "`classify`", classify)


def pixels(bench: Bench) -> tuple[np.ndarray, np.ndarray]:
    """Return shuffled colors / 255 from ten pages, half of them seal, and which ones are."""
    random, each = np.random.default_rng(0), PIXELS // PAGES // 2
    pages = (bench.labeled_page(index) for index in range(10 * PAGES))
    sealed = ((rgb, seal) for rgb, mask in pages if (seal := mask & Ink.SEAL > 0).any())
    colors = [random.choice(rgb[side], each) for rgb, seal in islice(sealed, PAGES) for side in (~seal, seal)]
    order = random.permutation(PIXELS)
    return np.concatenate(colors)[order] / 255, order // each % 2


def classifiers(X: np.ndarray, y: np.ndarray) -> None:
    for kernel, forms in (("linear", ("dual", "primal")), ("rbf", ("dual",))):
        peer = libsvm.SVC(kernel=kernel, gamma=10)
        theirs = seconds(partial(peer.fit, X, y), 1)
        for form in forms:
            ours, work = SVC(kernel, form=form, gamma=10), f"{kernel} {form} fit on {len(X):,} pixels"
            faster(work, seconds(partial(ours.fit, X, y)), "LIBSVM", theirs)
            same(ours.decision_function(X[:5000]), peer.decision_function(X[:5000]))


def ordinary() -> None:
    """Time general-purpose problems, whose samples are not pixel colors, against LIBSVM."""
    made = partial(datasets.make_classification, random_state=0)
    digits, cancer = datasets.load_digits(return_X_y=True), datasets.load_breast_cancer(return_X_y=True)
    friedman = datasets.make_friedman1(2000, noise=1, random_state=0)
    weighted = *made(3000, 80, n_informative=20), np.random.default_rng(0).uniform(0.2, 3, 3000)
    everywhere = {
        "digits": digits,
        "breast cancer, unscaled": cancer,
        "2,000 x 20": made(2000, 20),
        "1,000 x 500": made(1000, 500, n_informative=50),
        "26 classes": made(2600, 16, n_informative=12, n_classes=26, n_clusters_per_class=1, class_sep=2),
        "regression on 2,000": friedman,
    }
    problems = [(*named, kernel, 1) for named in everywhere.items() for kernel in ("linear", "poly", "rbf")]
    X, y = made(4000, 6)
    problems += [
        *(("2,000 x 20", made(2000, 20), "rbf", C) for C in (0.01, 100)),
        *(("10,000 x 20", made(10_000, 20), "rbf", C) for C in (1, 100)),
        ("3,000 x 80, weighted", weighted, "rbf", 5),
        ("many duplicates", (X.round(), y), "rbf", 1),
        ("regression on 2,000", friedman, "rbf", 100),
    ]
    times = []
    for name, data, kernel, C in problems:
        ours, peer = SVC(kernel, C), libsvm.SVC(kernel=kernel, C=C)
        if data[1].dtype.kind == "f":
            ours, peer = SVR(kernel, C), libsvm.SVR(kernel=kernel, C=C)
        elif data[1].max() > 1:
            ours = Multiclass(ours, "ovo")
        with threadpool_limits(1):
            mine, theirs = (seconds(partial(one.fit, *data), 3) for one in (ours, peer))
        within(f"{name}, {kernel}, C = {C:g}", mine, "LIBSVM", theirs)
        times.append((mine, theirs))
    mine, theirs = np.exp(np.log(times).mean(axis=0))
    faster(f"the geometric mean of these {len(times)}", mine, "LIBSVM", theirs)


def regression() -> None:
    """The job of `flatten`, on many more samples: uneven light with noise, and ink on a tenth of them."""
    random = np.random.default_rng(0)
    X = random.random((SAMPLES, 2))
    y = light(*X.T) * np.where(random.random(SAMPLES) < 0.1, 0.3, 1) + random.normal(0, 0.02, SAMPLES)
    for kernel in "linear", "rbf":
        ours, peer = SVR(kernel, gamma=10, epsilon=0.02), libsvm.SVR(kernel=kernel, gamma=10, epsilon=0.02)
        times = seconds(partial(ours.fit, X, y), 3), seconds(partial(peer.fit, X, y), 1)
        faster(f"{kernel} SVR on {SAMPLES:,} samples", times[0], "LIBSVM", times[1])
        same(ours.predict(X[:2000]), peer.predict(X[:2000]))


def description(X: np.ndarray, share: float = 0.05) -> None:
    ours, peer = DataDescription(gamma=10, outliers=share), libsvm.OneClassSVM(gamma=10, nu=share)
    times = seconds(lambda: ours.fit(X)), seconds(lambda: peer.fit(X), 3)
    faster(f"data description of {len(X):,} pixels, {share:.0%} outside", times[0], "LIBSVM", times[1])
    same(ours.decision_function(X), peer.decision_function(X) * 2 / (share * len(X)))


def clustering(X: np.ndarray) -> None:
    """Time against testing every pair, scaled up from a sample of pairs, and check the clusters on all."""
    distinct = np.unique(X, axis=0)
    colors, ours = distinct[scattered(len(distinct), COLORS)], SupportVectorClustering(q=400, p=0.3)
    time = seconds(lambda: ours.fit(colors), 3)
    inside, sphere, stops = ours.inside_, ours.description_, np.arange(1, 21) / 21
    a, b = np.random.default_rng(0).choice(inside, (2, TIMED_PAIRS))
    some = seconds(lambda: [sphere.contains(a + t * (b - a)) for t in stops], 3)
    every = some * len(inside) * (len(inside) - 1) / 2 / TIMED_PAIRS
    faster(f"clustering {len(colors):,} colors", time, f"every pair, scaled from {TIMED_PAIRS:,}", every)

    machine, linked = sphere.machine_, np.ones((len(inside), len(inside)), bool)
    to_vectors, lengths = (
        ours.q * cdist(inside, other, "sqeuclidean") for other in (machine.vectors, inside)
    )
    for t in stops:
        sums = (np.exp((t - 1) * to_vectors) * machine.weights) @ np.exp(-t * to_vectors).T
        linked &= 2 * (sums * np.exp(t * (1 - t) * lengths) + machine.bias) - 1 >= -SPHERE_TOLERANCE
    count, labels = connected_components(linked, directed=False)
    alike = count == ours.n_clusters_ == len(set(zip(labels, ours.inside_labels_, strict=True)))
    row(
        "its clusters",
        str(ours.n_clusters_),
        f"every pair: {count}",
        "the same" if alike else "**different**",
    )


def flattening(bench: Bench) -> None:
    """Light a page whose paper is white unevenly, and see how well each fit finds that light."""
    page = bench.page()
    page = divide(page, Paper.of(page))
    height, width = page.shape[:2]
    random = np.random.default_rng(0)
    for y, x in random.uniform(0.03, 0.75, (14, 2)):  # pictures and fills, over about two fifths of it
        page[int(y * height) :, int(x * width) :][: height // 5, : width // 5] = random.integers(0, 170, 3)
    down, across = np.ogrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    paper = Paper.of((page * light(across, down)[..., None].astype(np.float32)).astype(np.uint8))
    rows, columns = paper.samples.shape[:2]
    y, x = (np.indices((rows, columns)).reshape(2, -1) + 0.5) / [[rows], [columns]]
    terms = np.column_stack([x**i * y**j for i in range(5) for j in range(5 - i)])
    samples, truth = paper.samples.reshape(-1, 3), 255 * light(x, y)[:, None]
    ours = np.abs(fit_paper(paper).grid.reshape(-1, 3) - truth).mean()
    row("`flatten`, fitting the paper", duration(seconds(lambda: fit_paper(paper), 3)))
    # The paper's grid has its small islands of ink filled, which is the usual help for least squares.
    for name, cells in {"the same samples": samples, "the closed grid": paper.grid.reshape(-1, 3)}.items():
        theirs = np.abs(terms @ np.linalg.lstsq(terms, cells)[0] - truth).mean()
        row(
            "`flatten` on a page full of ink: mean error of the paper, in gray levels",
            f"ink left out, then SVR: {ours:.1f}",
            f"least squares of degree 4 on {name}: {theirs:.1f}",
            f"{theirs / ours:.0f}x closer",
        )


def light(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A lamp near one corner of the unit square."""
    return 0.5 + 0.45 * np.exp(-2 * ((x - 0.25) ** 2 + (y - 0.3) ** 2))


def same(ours: np.ndarray, theirs: np.ndarray) -> None:
    apart = np.abs(ours - theirs).max()
    row(
        "its values, beside LIBSVM's",
        f"at most {apart:.1e} apart",
        "",
        "the same" if apart < MAX_DIFFERENCE else "**different**",
    )
