"""From labeled pages to a model."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sealseg.color.cascade import Settings, Summary, fit_classifier, summarize
from sealseg.color.features import Features
from sealseg.color.novelty import describe, probe
from sealseg.color.samples import Colors, Samples
from sealseg.detect import Lesson, learn
from sealseg.errors import InputError, TrainingError
from sealseg.io.pages import Page
from sealseg.model import Model
from sealseg.pipeline.labeled import File, LabeledPage, Labels, labeled_pages
from sealseg.types import Rgb

MAX_SAMPLES = 100_000
STORED_SAMPLES = 600  # enough for a plot

Image = File | Rgb | Page


def train(
    images: Image | Sequence[Image], labels: Labels | Sequence[Labels | None] | None = None, **settings: Any
) -> Model:
    """Fit a model to one labeled page, or to a list of them.

    An image is a path, a `Page` or an H x W x 3 array. Its labels are a path, points by class, or an
    H x W mask of Ink values; for a path, they default to the file beside it. `settings` are the options
    of `sealseg train`: rgb, kernel, form, C, gamma, degree, strategy, loss and tune.

        model = train("cheque.bmp")
        model = train(rgb, {"seal": [(410, 220)], "background": [(5, 5), (90, 61)]}, kernel="rbf")
        model = train([first, second], [first_mask, second_mask], rgb="R,G,B")
    """
    chosen = Settings(**settings)
    many: list[Any] = list(images) if isinstance(images, list | tuple) else [images]
    given: list[Any] = list(labels) if isinstance(labels, list | tuple) else [labels]
    if labels is None:
        given *= len(many)
    if not many or len(given) != len(many):
        raise InputError(f"There are {len(many)} images and {len(given)} sets of labels. Give one for each.")
    return Examples.of(page for pair in zip(many, given, strict=True) for page in _pages(*pair)).fit(chosen)


def fit(samples: Samples, settings: Settings) -> Model:
    """Fit a model to colors alone."""
    return Examples(samples).fit(settings)


@dataclass(frozen=True)
class Examples:
    """All that training needs of some labeled pages, so that the pages themselves can be let go."""

    samples: Samples
    lessons: tuple[Lesson, ...] = ()
    probes: tuple[Colors, ...] = field(default=(), repr=False)
    files: tuple[str, ...] = ()  # the label files

    @classmethod
    def of(cls, pages: Iterable[LabeledPage]) -> "Examples":
        return cls.joined([cls.of_page(page) for page in pages])

    @classmethod
    def of_page(cls, page: LabeledPage) -> "Examples":
        files = (page.label_file,) if page.label_file else ()
        return cls(page.samples(), learn(page.survey, page.labels), (probe(page.rgb),), files)

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(
            Samples.joined([part.samples for part in parts]),
            tuple(lesson for part in parts for lesson in part.lessons),
            tuple(colors for part in parts for colors in part.probes),
            tuple(file for part in parts for file in part.files),
        )

    def fit(self, settings: Settings, *, described: bool = True) -> Model:
        """Fit a model. One that is not `described` never warns of strange ink."""
        try:
            features, samples = self._prepared(settings.rgb)
            classifier = fit_classifier(samples, features, settings)
            description = describe(samples, self.probes) if described else None
        except TrainingError as error:
            others = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
            raise TrainingError(f"{self.files[0]}{others}: {error}" if self.files else error) from error
        return Model(features, classifier, samples.thinned(STORED_SAMPLES), description, self.lessons)

    def summarize(self, model: Model) -> list[Summary]:
        """Say how each of a model's SVMs does on these samples."""
        features, samples = self._prepared(model.features.rgb)
        return list(summarize(model.classifier, features.of(samples), samples))

    def _prepared(self, rgb: str | None) -> tuple[Features, Samples]:
        samples = self.samples.thinned(MAX_SAMPLES)
        # Samples that do not know their paper can only be taken raw.
        features = Features.named(rgb or (samples.channels if samples.paper is None else None))
        if missing := set(features.rgb or "") - set(samples.channels):
            raise TrainingError(
                f"the samples lack the channel {min(missing)}. Sample them with the same --rgb."
            )
        return features, samples.raw(features.rgb) if features.rgb else samples


def _pages(image: Image, labels: Labels | None) -> Iterable[LabeledPage]:
    if isinstance(image, str | os.PathLike):
        return labeled_pages([image], labels)
    if labels is None:
        raise InputError('A page in memory needs labels, such as {"seal": [(x, y)], "background": [(x, y)]}.')
    return [LabeledPage.of(image.rgb if isinstance(image, Page) else image, labels)]
