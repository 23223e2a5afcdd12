"""The pages being labeled, and the model that their labels give."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path

from sealseg.api.classifying import classify
from sealseg.color.cascade import Settings, Summary
from sealseg.detect.detector import Detector
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.page_cache import PageCache
from sealseg.documents.reading import read_page
from sealseg.errors import OutputError, TrainingError
from sealseg.io.exemplars import encode_exemplar
from sealseg.io.guard import protect
from sealseg.io.models import load_detector, save_model
from sealseg.labeler.inherited import Inherited, saved_model
from sealseg.labeler.labelfile import LabelFile
from sealseg.labeler.pages import list_pages
from sealseg.learn.labeled import LabeledPage, labeled_pages
from sealseg.learn.training import Examples
from sealseg.model import Model
from sealseg.types import Segmentation

CACHED_PAGES = 3  # pages kept in memory


@dataclass(frozen=True)
class Trained:
    """The model for the labels as they are. If they give none yet, `lack` says why."""

    model: Model
    summaries: Sequence[Summary] = ()
    lack: str = ""
    doubts: Sequence[str] = ()  # about labels that look like mistakes
    kept: Examples | None = None  # of earlier models


class Workspace:
    """Not thread-safe: the server holds a lock around each use."""

    def __init__(self, images: Sequence[str], start: Model, settings: Settings, output: str) -> None:
        self.start, self.settings, self.output = start, settings, output
        self.files = list_pages(images)
        protect(
            output, [path for file in self.files for path in (file.image, file.source()) if path], "model"
        )
        self.revision = 0  # counts changes, so that one tab can notice another's
        self.inherited = Inherited(settings.rgb)
        self.inherited.add(start)
        self.cache = lru_cache(CACHED_PAGES)(lambda file: PageCache(read_page(file.image, file.number)))
        # Most strokes leave most marks as they were, and what is cached of a mark goes by its identity.
        self._exemplars: dict[LabelFile, dict[str, Exemplar]] = {}
        self._taught = lru_cache(1)(load_detector().refit)
        self._examples: dict[LabelFile, Examples | None] = {}
        self._checksums: dict[LabelFile, int] = {}  # of the pages that have labels
        self._output_seen: int | None = None
        self._trained: Trained | None = None
        self._found: tuple[tuple[LabelFile, Detector], Segmentation] | None = None
        self._read_output()

    def open(self, index: int) -> LabelFile:
        """Return a page's labels, with whatever another program has done to them meanwhile."""
        file = self.files[index]
        if file.is_stale():
            file.load(self.cache(file))
            self.changed(file)
        return file

    def changed(self, file: LabelFile) -> None:
        self._examples.pop(file, None)
        self._checksums.pop(file, None)
        self._trained = None
        self.revision += 1

    def trained(self) -> Trained:
        if self._trained is None:
            self._trained = self._train(self._parts())
        return self._trained

    def found(self, file: LabelFile) -> Segmentation:
        model = self.trained().model
        if self._found is None or self._found[0] != (file, model.detector):
            self._found = (file, model.detector), classify(self.cache(file), model)
        return self._found[1]

    def command(self) -> str:
        """Return the `sealseg train` command that writes the same model as `save`, if one does."""
        if self.trained().kept:
            return ""
        words = ["sealseg", "train", *self._labeled_images()]
        for setting in fields(Settings):
            if (value := getattr(self.settings, setting.name)) != setting.default:
                words.append("-C" if setting.name == "C" else f"--{setting.name}")
                words += [] if value is True else [",".join(value) if setting.name == "rgb" else str(value)]
        return shlex.join([*words, "-o", self.output])

    def save(self) -> None:
        """Train from the files on disk, as the command does, and from what is kept. Write the model."""
        for file in self.files:
            if file.save_error:
                raise OutputError(f"The labels must be saved first. {file.save_error}")
        if not (images := self._labeled_images()):
            raise TrainingError("No pixel is labeled yet.")
        protect(self.output, (), "model")
        self._read_output()
        parts = [Examples.of_page(page) for page in labeled_pages(images)]
        save_model(self.inherited.joined(self.trained().kept, parts).fit(self.settings), self.output)
        self._output_seen = Path(self.output).stat().st_mtime_ns

    def _read_output(self) -> None:
        """Take in the model that saving would replace, unless it is known already."""
        path = Path(self.output)
        if path.is_file() and (stamp := path.stat().st_mtime_ns) != self._output_seen:
            self._output_seen = stamp
            if model := saved_model(self.output):
                self.inherited.add(model)
                for file in self.files:
                    self.changed(file)

    def _labeled_images(self) -> list[str]:
        names = dict.fromkeys(str(file.image) for file in self.files if file.source())
        return [f"./{name}" if name.startswith("-") else name for name in names]

    def _parts(self) -> list[Examples]:
        for index, file in enumerate(self.files):
            if file not in self._examples:
                self._examples[file] = self._learn(self.open(index)) if file.points or file.source() else None
        return [part for file in self.files if (part := self._examples[file])]

    def _learn(self, file: LabelFile) -> Examples | None:
        cache = self.cache(file)
        self._checksums[file] = self.inherited.notice(cache)
        if not file.points:
            return None
        examples = Examples.of_page(LabeledPage(cache, file.labels(cache), label_file=file.title))
        known, keys = (
            self._exemplars.get(file, {}),
            [repr(encode_exemplar(each)) for each in examples.exemplars],
        )
        exemplars = tuple(map(known.get, keys, examples.exemplars))
        self._exemplars[file] = dict(zip(keys, exemplars, strict=True))
        return replace(examples, exemplars=exemplars)

    def _train(self, parts: list[Examples]) -> Trained:
        kept = self.inherited.kept(list(self._checksums.values()), parts)
        if not parts:
            return Trained(self.start, lack="Brush where the result is wrong.", kept=kept)
        examples, doubts = self.inherited.joined(kept, parts), Examples.joined(parts).doubts(self.settings)
        detector = self._taught(examples.exemplars)
        try:
            colors = Examples(examples.samples).fit(self.settings, described=False)
        except TrainingError as error:
            # The very first correction should show, although one class trains no colors.
            lack = str(error)[:1].upper() + str(error)[1:]
            return Trained(replace(self.start, detector=detector), (), lack, doubts, kept)
        return Trained(replace(colors, detector=detector), examples.summarize(colors), "", doubts, kept)
