"""Train in several ways on the same samples, and measure each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from sealseg.color.cascade import Settings, Summary
from sealseg.color.samples import Samples, scattered
from sealseg.errors import TrainingError
from sealseg.learn.labeled import LabeledPage
from sealseg.learn.training import Examples
from sealseg.model import Model
from sealseg.svm import SVC, cross_validate
from sealseg.svm.tuning import thinned
from sealseg.types import Mask, Matrix

TIMED_PIXELS = 30_000  # the sum over support vectors can take minutes on a whole page
VALIDATION_SAMPLES = 3000


@dataclass(frozen=True)
class Trial:
    """How one way of training did. Times are in seconds, and all but the first are for the whole page."""

    training: float
    by_w: float | None  # linear machines only
    by_sum: float
    by_table: float  # from an empty table
    by_full_table: float
    svms: list[Summary]
    agreement: float  # the share of the page's pixels on which it agrees with the first trial
    accuracy: float | None  # cross-validated


def variants(
    base: Settings, kernels: Iterable[str] = (), strategies: Iterable[str] = (), losses: Iterable[str] = ()
) -> list[Settings]:
    """Return the primal and the dual form, and then the dual with one other choice at a time."""
    dual = replace(base, form="dual")
    others = [
        *(replace(dual, kernel=kernel) for kernel in kernels),
        *(replace(dual, strategy=strategy) for strategy in strategies),
        *(replace(dual, loss=loss) for loss in losses),
    ]
    return list(dict.fromkeys([replace(base, form="primal"), dual, *others]))


def compare(
    pages: Iterable[LabeledPage], choices: Iterable[Settings], *, validate: bool = False
) -> Iterator[Trial | TrainingError]:
    """Train on all pages with each of the settings, and classify the first page.

    Settings that cannot be fitted give their error, unless they are the first: then it is raised.
    """
    rest = iter(pages)
    page = next(rest)
    files = (page.label_file,) if page.label_file else ()
    examples = Examples(Samples.joined([page.samples(), *(other.samples() for other in rest)]), files=files)
    SVC().fit([[0], [1]], [0, 1])  # loads the solver, which the first trial should not pay for
    first: Mask | None = None
    for settings in choices:
        try:
            trial, mask = _try(examples, settings, page, first, validate)
        except TrainingError as error:
            if first is None:
                raise
            yield error
        else:
            first = mask if first is None else first
            yield trial


def _try(
    examples: Examples, settings: Settings, page: LabeledPage, first: Mask | None, validate: bool
) -> tuple[Trial, Mask]:
    training, model = _timed(lambda: examples.fit(settings, described=False))
    by_table, mask = _timed(lambda: model.classify_colors(page.rgb, page.cache.paper))
    by_full_table, _ = _timed(lambda: model.classify_colors(page.rgb, page.cache.paper))
    pixels, machines = page.samples(scattered(mask.size, TIMED_PIXELS)), model.classifier.machines_

    def direct(functions: list[Callable[[Matrix], Matrix]]) -> float:
        start, X = perf_counter(), model.features.of(pixels)
        model.classifier.decide(np.column_stack([function(X) for function in functions]))
        return (perf_counter() - start) * mask.size / len(pixels)

    return Trial(
        training=training,
        by_w=direct(list(machines)) if settings.kernel == "linear" else None,
        by_sum=direct([machine.by_support_vectors for machine in machines]),
        by_table=by_table,
        by_full_table=by_full_table,
        svms=examples.summarize(model),
        agreement=1.0 if first is None else np.count_nonzero(mask == first) / mask.size,
        accuracy=_accuracy(model, examples.samples) if validate else None,
    ), mask


def _accuracy(model: Model, samples: Samples) -> float | None:
    X, weight = model.features.of(samples), np.ones(len(samples))
    try:
        return cross_validate(model.classifier, *thinned(X, samples.classes, weight, VALIDATION_SAMPLES))
    except TrainingError:  # too few samples to hold any out
        return None


def _timed[T](work: Callable[[], T]) -> tuple[float, T]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result
