"""From labeled pages to a model."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from sealseg import threads
from sealseg.color.cascade import Settings, Summary, fit_classifier, lack_of, summarize
from sealseg.color.features import Features
from sealseg.color.novelty import describe, probe
from sealseg.color.outliers import MAX_CHECKED, contradicted
from sealseg.color.samples import Colors, Samples, is_ink
from sealseg.detect.brush.lesson import Lesson
from sealseg.detect.detector import Detector
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.instances import mask_of
from sealseg.detect.page_cache import PageCache
from sealseg.errors import InputError, TrainingError
from sealseg.imaging.pixels import PageLike
from sealseg.io.models import load_detector, load_model
from sealseg.learn.labeled import LabeledPage, LabelSource, labeled_pages
from sealseg.learn.marks import MIN_VOTES, learn_marks, stretched_labels
from sealseg.learn.pixels import learn_pixels
from sealseg.model import Model
from sealseg.types import File, Ink, Mask

MAX_SAMPLES = 100_000
STORED_SAMPLES = 600  # enough for a plot
MAX_CONFUSED = 0.75  # of a class's points: if so many look like another class, the two were swapped

Image = File | PageLike
log = logging.getLogger(__name__)


def train(
    images: Image | Sequence[Image],
    labels: LabelSource | Sequence[LabelSource | None] | None = None,
    *,
    rgb: str | None = Settings.rgb,
    kernel: str = Settings.kernel,
    form: str = Settings.form,
    C: float = Settings.C,
    gamma: float | None = Settings.gamma,
    degree: int = Settings.degree,
    strategy: str = Settings.strategy,
    loss: str = Settings.loss,
    tune: bool = Settings.tune,
) -> Model:
    """Return a model fitted to one labeled page, or to a list of them.

    An image is a page or a path. Its labels are a path, points by class, or an H x W mask of Ink values;
    for a path, they default to the file beside it. The keywords are the options of `sealseg train`.

        model = train("cheque.bmp")
        model = train(rgb, {"seal": [(410, 220)], "background": [(5, 5), (90, 61)]}, kernel="rbf")
        model = train([first, second], [first_mask, second_mask], rgb="R,G,B")
    """
    settings = Settings(
        rgb=rgb,
        kernel=kernel,
        form=form,
        C=C,
        gamma=gamma,
        degree=degree,
        strategy=strategy,
        loss=loss,
        tune=tune,
    )
    many: list[Any] = list(images) if isinstance(images, list | tuple) else [images]
    given: list[Any] = list(labels) if isinstance(labels, list | tuple) else [labels]
    if labels is None:
        given *= len(many)
    if not many or len(given) != len(many):
        raise InputError(f"There are {len(many)} images and {len(given)} sets of labels. Give one for each.")
    examples = Examples.of(page for pair in zip(many, given, strict=True) for page in _pages(*pair))
    for doubt in examples.doubts(settings):
        log.warning("%s", doubt)
    return examples.fit(settings)


@dataclass(frozen=True)
class Examples:
    """All that training needs of some labeled pages, so that the pages themselves can be let go."""

    samples: Samples
    exemplars: tuple[Exemplar, ...] = ()
    probes: tuple[Colors, ...] = field(default=(), repr=False)
    files: tuple[str, ...] = ()  # the label files
    origins: tuple[str, ...] = field(default=(), repr=False)  # where each sample is from, if they are few
    swaps: tuple[str, ...] = ()  # warnings about classes that look swapped
    sources: tuple[str, ...] = ()  # the files that all this is from
    lessons: tuple[Lesson, ...] = ()
    are_corrections: bool = False  # whether they mean something even without two classes of pixels

    @classmethod
    def of(cls, pages: Iterable[LabeledPage]) -> Examples:
        return cls.joined([cls.of_page(page) for page in pages])

    @classmethod
    @threads.limited()
    def of_page(cls, page: LabeledPage) -> Examples:
        places, files = page.chosen(), (page.label_file,) if page.label_file else ()
        builtin, cache, labels = (
            load_detector(),
            page.cache.square,
            stretched_labels(page.labels, *page.cache.stretch),
        )
        exemplars = learn_marks(builtin, cache, labels)
        lesson = learn_pixels(replace(builtin, exemplars=exemplars), cache, labels)
        examples = cls(
            samples := page.samples(places),
            exemplars,
            (page.cache.once(_probe),),
            files,
            sources=tuple(os.path.realpath(name) for name in (page.name, *files) if name),
            lessons=(lesson,),
            are_corrections=labels.boxes is not None
            or any(each.sought and not any(each.answers.values()) for each in exemplars),
        )
        if len(places) > MAX_CHECKED:
            return examples
        title = f"{page.label_file}: " if page.label_file else ""
        y, x = np.divmod(places, page.rgb.shape[1])
        origins = tuple(f"{title}the point {point}" for point in np.column_stack([x, y]).tolist())
        swaps = tuple(title + swap for swap in _swaps(page, samples, y, x))
        return replace(examples, origins=origins, swaps=swaps)

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        lists = ("exemplars", "probes", "files", "origins", "swaps", "sources", "lessons")
        joined = {name: tuple(each for part in parts for each in getattr(part, name)) for name in lists}
        corrections = any(part.are_corrections for part in parts)
        return cls(Samples.joined([part.samples for part in parts]), are_corrections=corrections, **joined)

    @threads.limited()
    def fit(self, settings: Settings, *, described: bool = True) -> Model:
        """Return the fitted model. One that is not `described` never warns of strange ink."""
        detector = self.detector()
        if self.keeps_colors:
            return replace(load_model(), detector=detector, sources=self.sources)
        try:
            features, samples = self._prepared(settings.rgb)
            classifier = fit_classifier(samples, features, settings)
            description = describe(samples, self.probes) if described else None
        except TrainingError as error:
            others = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
            raise TrainingError(f"{self.files[0]}{others}: {error}" if self.files else error) from error
        return Model(
            features, classifier, samples.thinned(STORED_SAMPLES), detector, description, self.sources
        )

    def detector(self) -> Detector:
        return replace(_refitted(self.exemplars), lessons=self.lessons)

    @property
    def keeps_colors(self) -> bool:
        """Whether these are only corrections, with too few classes to replace the built-in color SVMs."""
        return self.are_corrections and bool(lack_of(self.samples))

    def summarize(self, model: Model) -> list[Summary]:
        """Return how each of a model's color SVMs does on these samples."""
        if self.keeps_colors:
            return []
        features, samples = self._prepared(model.features.rgb)
        return list(summarize(model.classifier, features.of(samples), samples))

    def doubts(self, settings: Settings) -> list[str]:
        """Return a sentence about each label that looks like a mistake."""
        origins = self.origins or [f"sample {row + 1}" for row in range(min(len(self.samples), MAX_CHECKED))]
        return [*self.swaps] + [
            f"{origins[row]} is labeled {Ink(self.samples.classes[row]).name.lower()}, but has the color of "
            f"the {Ink(other).name.lower()} points. The color SVMs leave it out; remove it if it was a slip."
            for row, other in self._slips(self._features(settings.rgb)).items()
        ]

    def _features(self, rgb: str | None) -> Features:
        # Samples that do not know their paper can only be taken raw.
        features = Features.named(rgb or (self.samples.channels if self.samples.paper is None else None))
        if missing := set(features.rgb or "") - set(self.samples.channels):
            raise TrainingError(
                f"the samples lack the channel {min(missing)}. Sample them with the same --rgb."
            )
        return features

    def _slips(self, features: Features) -> dict[int, int]:
        return (
            contradicted(features.of(self.samples), self.samples.classes)
            if len(self.samples) <= MAX_CHECKED
            else {}
        )

    def _prepared(self, rgb: str | None) -> tuple[Features, Samples]:
        features = self._features(rgb)
        samples = self.samples[np.delete(np.arange(len(self.samples)), list(self._slips(features)))]
        samples = samples.thinned(MAX_SAMPLES)
        return features, samples.raw(features.rgb) if features.rgb else samples


@lru_cache(1)
def _refitted(exemplars: tuple[Exemplar, ...]) -> Detector:
    """Return the detector that knows these marks. Most strokes in the labeler leave them as they were."""
    return load_detector().refit(exemplars)


def _builtin_mask(cache: PageCache) -> Mask:
    return mask_of(load_detector().detect(cache)[1], cache.rgb.shape[:2])


def _probe(cache: PageCache) -> Colors:
    return probe(cache.rgb)


def _swaps(page: LabeledPage, samples: Samples, y: np.ndarray, x: np.ndarray) -> Iterable[str]:
    """Yield a warning for each two classes whose points lie mostly on what the other one names."""
    seen = page.cache.once(_builtin_mask)[y, x]
    seen[~is_ink(samples.colors, page.cache.paper.color)] = Ink.BACKGROUND

    def lies_on(label: Ink, other: Ink) -> bool:
        own = seen[samples.classes == label]
        return len(own) >= MIN_VOTES and bool(np.mean(own == other) >= MAX_CONFUSED)

    for one, other in (
        (Ink.SEAL, Ink.SIGNATURE),
        (Ink.SEAL, Ink.BACKGROUND),
        (Ink.SIGNATURE, Ink.BACKGROUND),
    ):
        if lies_on(one, other) and lies_on(other, one):
            yield f"the {one.name.lower()} and {other.name.lower()} points look swapped. Check the labels."


def _pages(image: Image, labels: LabelSource | None) -> Iterable[LabeledPage]:
    if isinstance(image, str | os.PathLike):
        return labeled_pages([image], labels)
    if labels is None:
        raise InputError('A page in memory needs labels, such as {"seal": [(x, y)], "background": [(x, y)]}.')
    return [LabeledPage.of(image, labels)]
