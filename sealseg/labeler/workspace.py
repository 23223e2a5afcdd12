"""The pages being labeled, and the model that their labels give."""

import os
import shlex
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path

from sealseg.api.classifying import classify
from sealseg.color.cascade import Settings, Summary, lack_of
from sealseg.detect.page_cache import PageCache
from sealseg.documents.reading import read_page
from sealseg.errors import InputError, OutputError, TrainingError
from sealseg.io.formats import Page
from sealseg.io.guard import protect
from sealseg.io.models import load_model, save_model
from sealseg.labeler.inherited import Inherited, saved_model
from sealseg.labeler.labelfile import LabelFile
from sealseg.labeler.pages import list_pages
from sealseg.learn.labeled import LabeledPage
from sealseg.learn.training import Examples
from sealseg.model import Model
from sealseg.types import Segmentation

CACHED_PAGES = 3  # pages kept in memory


@dataclass(frozen=True)
class Trained:
    """The model for the labels as they are."""

    model: Model
    examples: Examples
    summaries: Sequence[Summary] = ()
    lack: str = ""  # why the labels give no color SVMs
    doubts: Sequence[str] = ()  # about labels that look like mistakes, or cannot be used
    kept: Examples | None = None  # of earlier models
    can_be_saved: bool = True


class Workspace:
    """Not thread-safe: the server holds a lock around each use."""

    def __init__(self, images: Sequence[str], start: Model, settings: Settings, output: str) -> None:
        self.settings, self.output = settings, output
        self.files = list_pages(images)
        protect(
            output, [path for file in self.files for path in (file.image, file.source()) if path], "model"
        )
        self.revision = 0  # counts changes, so that one tab can notice another's
        self.shown_model: Model | None = None  # the latest, which other threads may use
        self.inherited = Inherited(settings.rgb)
        self.inherited.add(start)
        self._read = lru_cache(CACHED_PAGES)(_read)
        self._examples: dict[LabelFile, Examples | None] = {}
        self._checksums: dict[LabelFile, int] = {}  # of the pages whose labels replace what was inherited
        self._unreadable: dict[LabelFile, str] = {}
        self._output_seen: int | None = None
        self._trained: Trained | None = None
        self._found: tuple[Hashable, Segmentation] | None = None
        self._read_output()

    def page(self, file: LabelFile) -> Page:
        return self._read(file, file.version())[0]

    def cache(self, file: LabelFile) -> PageCache:
        return self._read(file, file.version())[1]

    def open(self, file: LabelFile) -> LabelFile:
        """Return a page's labels, with whatever another program has done to them or to it meanwhile."""
        if file.is_stale():
            file.load(self.cache(file))
            if file.entries or self._examples.get(file) or file in self._unreadable or self._was_edited(file):
                self.changed(file)
        return file

    def changed(self, file: LabelFile) -> None:
        for known in (self._examples, self._checksums, self._unreadable):
            known.pop(file, None)
        self._trained = None
        self.revision += 1

    def trained(self) -> Trained:
        if self._trained is None:
            self._trained = self._train(self._parts())
            self.shown_model = self._trained.model
        return self._trained

    def found(self, file: LabelFile) -> Segmentation:
        model, cache = self.trained().model, self.cache(file)
        if self._found is None or self._found[0] != (cache, model):
            self._found = (cache, model), classify(cache, model)
        return self._found[1]

    def command(self) -> str:
        """Return the `sealseg train` command that writes the same model as `save`, if one does."""
        names = dict.fromkeys(str(file.image) for file in self.files if self._examples.get(file))
        if self.trained().kept or not names:
            return ""
        words = ["sealseg", "train", *(f"./{name}" if name.startswith("-") else name for name in names)]
        for setting in fields(Settings):
            if (value := getattr(self.settings, setting.name)) != setting.default:
                words.append("-C" if setting.name == "C" else f"--{setting.name}")
                words += [] if value is True else [",".join(value) if setting.name == "rgb" else str(value)]
        return shlex.join([*words, "-o", self.output])

    def save(self) -> None:
        """Write the model that the screen shows."""
        protect(self.output, (), "model")
        self._read_output()
        for file in self.files:
            if file.save_error:
                raise OutputError(f"The labels must be saved first. {file.save_error}")
            with suppress(InputError):  # it is listed among the doubts
                if (
                    file.source()
                    or file.entries
                    or self.inherited.edited_pages() - {*self._checksums.values()}
                ):
                    self.open(file)
        save_model(self.trained().examples.fit(self.settings), self.output)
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

    def _parts(self) -> list[Examples]:
        for file in (file for file in self.files if file not in self._examples):
            try:
                self._examples[file] = self._learn(file)
            except InputError as error:
                self._examples[file], self._unreadable[file] = None, f"{error} Its labels are left out."
        return [part for file in self.files if (part := self._examples[file])]

    def _was_edited(self, file: LabelFile) -> bool:
        return self.cache(file).checksum in self.inherited.edited_pages()

    def _learn(self, file: LabelFile) -> Examples | None:
        if not (file.source() or file.is_loaded):
            return None
        cache = self.cache(self.open(file))
        if file.source() or file.entries or self._was_edited(file):
            self._checksums[file] = self.inherited.notice(cache)
        if not file.entries:
            return None
        page = LabeledPage(cache, file.labels(cache), str(file.image), label_file=file.title)
        sources = tuple(os.path.realpath(path) for path in (file.image, file.source()) if path)
        return replace(Examples.of_page(page), sources=sources)

    def _train(self, parts: list[Examples]) -> Trained:
        kept = self.inherited.kept(list(self._checksums.values()), parts)
        examples = replace(self.inherited.joined(kept, parts), are_corrections=True)
        doubts = [
            *self._unreadable.values(),
            *(Examples.joined(parts).doubts(self.settings) if parts else ()),
        ]
        try:
            model = examples.fit(self.settings, described=False)
        except TrainingError as error:
            model = replace(load_model(), detector=examples.detector())
            return Trained(model, examples, (), str(error), doubts, kept, can_be_saved=False)
        lack = lack_of(examples.samples)
        lack = lack and f"These are the built-in color SVMs, as {lack}"
        can_be_saved = bool(parts or kept) or Path(self.output).exists()
        return Trained(model, examples, examples.summarize(model), lack, doubts, kept, can_be_saved)


def _read(file: LabelFile, version: Hashable) -> tuple[Page, PageCache]:
    return (page := read_page(file.image, file.number)), PageCache(page)
