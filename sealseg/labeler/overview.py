"""The marks and doubts of every page in the list, worked out in the background."""

import io
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from sealseg.api.classifying import classify
from sealseg.detect.candidates import MIN_SCORE
from sealseg.detect.page_cache import PageCache
from sealseg.documents.reading import read_page
from sealseg.errors import InputError
from sealseg.imaging.filters import resize
from sealseg.labeler.labelfile import LabelFile
from sealseg.labeler.workspace import Workspace
from sealseg.model import Model
from sealseg.types import Rgb, Segmentation

THUMBNAIL_SIDE = 176  # pixels
IDLE_SECONDS = 0.7  # since the user's last action, before the cores are used for other pages
MIN_NEAR_MISS = 0.2  # the score from which a proposal that is not reported is a doubt too


@dataclass
class Overview:
    workspace: Workspace
    summaries: dict[LabelFile, dict[str, Any]] = field(default_factory=dict)
    revision: int = 0  # counts changes to them
    _bases: dict[LabelFile, Hashable] = field(default_factory=dict)  # what each one was worked out from
    _thumbnails: dict[LabelFile, tuple[Hashable, bytes]] = field(default_factory=dict)
    _shown: int = 0
    _last_action: float = 0

    def run(self, stop: threading.Event) -> None:
        """Keep the summaries up to date until `stop` is set."""
        while not stop.wait(0 if self._is_idle() and self.step() else 0.2):
            pass

    def notice_action(self) -> None:
        self._last_action = time.monotonic()

    def show(self, index: int, found: Segmentation) -> None:
        """Take the result for the page on the screen, which the others are then worked out from."""
        file, self._shown = self.workspace.files[index], index
        model = self.workspace.trained().model
        self._store(file, model, _summary(found, model, self.workspace.cache(file)))

    def step(self) -> bool:
        """Work out the next page whose summary is stale, and return whether there was one."""
        files, model = self.workspace.files, self.workspace.shown_model
        if model is None:
            return False
        ahead = (*files[self._shown :], *files[: self._shown])
        if not (file := next((each for each in ahead if self._bases.get(each) != _basis(each, model)), None)):
            return False
        try:
            cache = PageCache(read_page(file.image, file.number))
            self._thumbnails[file] = file.version(), _thumbnail(cache.rgb)
            summary = _summary(classify(cache, model), model, cache)
        except InputError as error:
            summary = {"marks": [], "doubts": 1, "error": str(error)}
        self._store(file, model, summary)
        return True

    def thumbnail(self, file: LabelFile) -> bytes:
        if file not in self._thumbnails or self._thumbnails[file][0] != file.version():
            self._thumbnails[file] = file.version(), _thumbnail(read_page(file.image, file.number).rgb)
        return self._thumbnails[file][1]

    def _is_idle(self) -> bool:
        return time.monotonic() - self._last_action > IDLE_SECONDS

    def _store(self, file: LabelFile, model: Model, summary: dict[str, Any]) -> None:
        self._bases[file] = _basis(file, model)
        if self.summaries.get(file) != summary:
            self.summaries[file], self.revision = summary, self.revision + 1


def _basis(file: LabelFile, model: Model) -> Hashable:
    """Return what a page's marks follow from. Strokes on other pages only move their edges."""
    return file.version(), model.detector.exemplars


def _summary(found: Segmentation, model: Model, cache: PageCache) -> dict[str, Any]:
    weak = (each for each in model.detector.candidates(cache.square) if each.presence < MIN_SCORE)
    near_misses = sum(
        max(each.scores.get("seal", 0), each.scores.get("signature", 0)) > MIN_NEAR_MISS for each in weak
    )
    marks = [mark for mark in found.marks if mark.kind != "handwriting"]
    return {
        "size": found.mask.shape[::-1],
        "marks": [{"kind": mark.kind, "box": list(map(int, mark.box))} for mark in marks],
        "doubts": near_misses + sum(mark.is_doubtful for mark in marks),
    }


def _thumbnail(rgb: Rgb) -> bytes:
    Image.fromarray(resize(rgb, min(THUMBNAIL_SIDE / max(rgb.shape), 1))).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
