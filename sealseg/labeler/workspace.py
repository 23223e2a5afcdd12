"""The pages being labeled, and the model that their labels give."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path

from sealseg.color.cascade import Settings, Summary
from sealseg.detect.survey import Survey
from sealseg.detect.teaching import taught
from sealseg.errors import InputError, OutputError, TrainingError
from sealseg.io.guard import protect_labels
from sealseg.io.models import load_detector, save_model
from sealseg.io.pages import count_pages, read_page
from sealseg.labeler.labelfile import LabelFile
from sealseg.model import Model
from sealseg.pipeline.classifying import classify
from sealseg.pipeline.labeled import LabeledPage, labeled_pages
from sealseg.pipeline.training import Examples
from sealseg.types import Segmentation

SURVEYS = 3  # pages kept in memory


@dataclass(frozen=True)
class Trained:
    """The model for the labels as they are. If they give none yet, `lack` says why."""

    model: Model
    summaries: Sequence[Summary] = ()
    lack: str = ""


class Workspace:
    """Not thread-safe: the server holds a lock around each use."""

    def __init__(self, images: Sequence[str], start: Model, settings: Settings, output: str) -> None:
        self.start, self.settings, self.output = start, settings, output
        counts = {image: count_pages(image) for image in images}
        self.files = _without_twins(
            [LabelFile(Path(image), n + 1, count) for image, count in counts.items() for n in range(count)]
        )
        protect_labels(output, [*images, *filter(None, (file.source() for file in self.files))])
        self.survey = lru_cache(SURVEYS)(lambda file: Survey(read_page(file.image, file.number).rgb))
        self._examples: dict[LabelFile, Examples | None] = {}
        self._trained: Trained | None = None
        self._found: tuple[tuple[LabelFile, Model], Segmentation] | None = None

    def open(self, index: int) -> LabelFile:
        """Return a page's labels, with whatever another program has done to them meanwhile."""
        file = self.files[index]
        if file.is_stale():
            file.load(self.survey(file))
            self.changed(file)
        return file

    def changed(self, file: LabelFile) -> None:
        self._examples.pop(file, None)
        self._trained = None

    def trained(self) -> Trained:
        if self._trained is None:
            self._trained = self._train([part for i in range(len(self.files)) if (part := self._learn(i))])
        return self._trained

    def found(self, file: LabelFile) -> Segmentation:
        key = (file, self.trained().model)
        if self._found is None or self._found[0] != key:
            self._found = key, classify(self.survey(file), key[1])
        return self._found[1]

    def command(self) -> str:
        """Return the `sealseg train` command that writes the same model as `save`."""
        words = ["sealseg", "train", *self._labeled_images()]
        for setting in fields(Settings):
            if (value := getattr(self.settings, setting.name)) != setting.default:
                words.append("-C" if setting.name == "C" else f"--{setting.name}")
                words += [] if value is True else [",".join(value) if setting.name == "rgb" else str(value)]
        return shlex.join([*words, "-o", self.output])

    def save(self) -> None:
        """Train from the files on disk, as the command does, and write the model."""
        for file in self.files:
            if file.save_error:
                raise OutputError(f"The labels must be saved first. {file.save_error}")
        if not (images := self._labeled_images()):
            raise TrainingError("No pixel is labeled yet.")
        save_model(Examples.of(labeled_pages(images)).fit(self.settings), self.output)

    def _labeled_images(self) -> list[str]:
        names = dict.fromkeys(str(file.image) for file in self.files if file.source())
        return [f"./{name}" if name.startswith("-") else name for name in names]

    def _learn(self, index: int) -> Examples | None:
        file = self.files[index]
        if file not in self._examples:
            examples = None
            if (file.points or file.source()) and self.open(index).points:
                survey = self.survey(file)
                examples = Examples.of_page(LabeledPage(survey, file.labels(survey)))
            self._examples[file] = examples
        return self._examples[file]

    def _train(self, parts: list[Examples]) -> Trained:
        if not parts:
            return Trained(self.start, lack="Click or brush where the result is wrong.")
        examples = Examples.joined(parts)
        try:
            model = examples.fit(self.settings, described=False)
        except TrainingError as error:
            # The very first correction should show, although one class trains no colors.
            model = replace(
                self.start,
                detector=taught(load_detector(), self.start.detector.exemplars + examples.exemplars),
            )
            return Trained(model, lack=str(error)[:1].upper() + str(error)[1:])
        return Trained(model, examples.summarize(model))


def _without_twins(files: list[LabelFile]) -> list[LabelFile]:
    """Drop a file that is named twice, and refuse two whose labels would have one name."""
    by_labels: dict[Path, LabelFile] = {}
    for file in files:
        other = by_labels.setdefault(file.path.resolve(), file)
        if not other.image.samefile(file.image):
            raise InputError(f"{file.image}: it would share {file.path.name} with {other.image}. Rename one.")
    return list(by_labels.values())
