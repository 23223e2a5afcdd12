"""What earlier models were taught on other pages, which a model saved now must not forget."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sealseg.color.samples import Samples
from sealseg.detect.brush.lesson import Lesson
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.page_cache import PageCache
from sealseg.errors import InputError
from sealseg.io.models import load_detector, load_model
from sealseg.learn.training import Examples
from sealseg.model import Model

Keys = NDArray[np.int64]  # one number for a sample's color and paper


def saved_model(path: str) -> Model | None:
    """Return the model in a file, if there is one."""
    try:
        return load_model(Path(path)) if Path(path).is_file() else None
    except InputError:
        return None


class Inherited:
    """The labeled marks, pixel lessons and color samples of some models.

    `rgb` names the raw channels being trained on.
    """

    def __init__(self, rgb: str | None) -> None:
        self.rgb = rgb
        self.exemplars: list[Exemplar] = []
        self.lessons: list[Lesson] = []
        self.samples: list[Samples] = []
        self.sources: list[str] = []
        self.loses_colors = False  # some samples are of other features
        self._stale: dict[int, Keys] = {}  # of the samples that come from a page, by its checksum

    def add(self, model: Model) -> None:
        """Take in a model's lessons, in place of any from the same pages."""
        if model is load_model():
            return
        own, samples, network = model.detector.exemplars, model.samples, load_detector().network
        lessons = model.detector.lessons
        pages = {each.page for each in own} | {each.page for each in lessons}
        self.lessons = [*(each for each in self.lessons if each.page not in pages), *lessons]
        self.sources += model.sources
        self.exemplars = [each for each in self.exemplars if each.page not in pages]
        # Proposed once here, and not again after each stroke.
        self.exemplars += [replace(each, proposal=each.proposed_by(network)) for each in own]
        self._stale.clear()
        if np.array_equal(samples.colors, load_model().samples.colors):  # it was taught no colors
            return
        if set(self.rgb) <= set(samples.channels) if self.rgb else samples.paper is not None:
            self.samples.insert(0, self._comparable(samples))
        else:
            self.loses_colors = True

    def edited_pages(self) -> set[int]:
        """Return the pages whose lessons came from points files. If such a file is gone, its lesson goes."""
        return {each.page for each in self.lessons if each.is_edited}

    def notice(self, cache: PageCache) -> int:
        """Return a labeled page's checksum, and work out which samples came from it.

        A sample does not name its page, so it is known by its paper, and by its color being on the page.
        """
        page = cache.checksum
        taught = {each.page for each in self.exemplars} | {each.page for each in self.lessons}
        if page not in self._stale and self.samples and page in taught:
            samples = Samples.joined(self.samples)
            seen = np.zeros((256,) * len(samples.channels), bool)
            seen[tuple(cache.rgb[..., "RGB".index(name)] for name in samples.channels)] = True
            own = seen[tuple(samples.colors.T)]
            if samples.paper is not None:
                own &= (samples.paper == cache.paper.color.round()).all(axis=1)
            self._stale[page] = _keys(samples[own])
        return page

    def kept(self, pages: Sequence[int], now: Sequence[Examples]) -> Examples | None:
        """Return all that the examples of these pages do not replace, if there is anything."""
        exemplars = tuple(each for each in self.exemplars if each.page not in pages)
        taken = [_keys(self._comparable(part.samples)) for part in now] if self.samples else []
        taken += [self._stale[page] for page in pages if page in self._stale]
        parts, lessons = [self._no_samples()], tuple(each for each in self.lessons if each.page not in pages)
        for samples in self.samples:
            parts.append(samples[~np.isin(_keys(samples), np.concatenate([_keys(parts[0]), *taken]))])
            taken.append(_keys(samples))
        kept = Examples(Samples.joined(parts), exemplars, sources=tuple(self.sources), lessons=lessons)
        return kept if exemplars or lessons or len(kept.samples) else None

    def joined(self, kept: Examples | None, now: Sequence[Examples]) -> Examples:
        """Return the kept examples with the new ones last, where they overrule the others."""
        if kept is None:
            return Examples.joined(now) if now else Examples(self._no_samples())
        return Examples.joined(
            [kept, *(replace(part, samples=self._comparable(part.samples)) for part in now)]
        )

    def _no_samples(self) -> Samples:
        none = np.zeros((0, 3), np.uint8)
        return self._comparable(Samples(none, none[:, 0], paper=none))

    def _comparable(self, samples: Samples) -> Samples:
        return samples.raw(self.rgb) if self.rgb else samples


def _keys(samples: Samples) -> Keys:
    rows = samples.colors if samples.paper is None else np.hstack([samples.colors, samples.paper])
    return np.asarray(rows @ 256 ** np.arange(rows.shape[1], dtype=np.int64))
