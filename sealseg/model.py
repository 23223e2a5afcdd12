"""What training gives: the color classifier, and a detector that knows the labeled marks."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sealseg.color.features import Features
from sealseg.color.novelty import strange_ink
from sealseg.color.samples import Colors, Samples
from sealseg.color.table import ColorTable
from sealseg.detect.detector import Detector
from sealseg.imaging.paper import Paper
from sealseg.imaging.pixels import PageLike, as_rgb
from sealseg.svm import DataDescription, Multiclass
from sealseg.types import Ink, Mask


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model. Keep one for many pages: its color table fills as it works."""

    features: Features
    classifier: Multiclass = field(repr=False)  # its labels are Ink values
    samples: Samples = field(repr=False)  # some of those that it learned from, for plots
    detector: Detector = field(repr=False)
    description: DataDescription | None = field(default=None, repr=False)
    # The files that it was made from. It holds pictures of them, so it is saved as privately as they are.
    sources: tuple[str, ...] = field(default=(), repr=False)

    @property
    def classes(self) -> tuple[Ink, ...]:
        return tuple(map(Ink, self.classifier.classes_.tolist()))

    def classify_colors(self, page: PageLike, paper: Paper | None = None) -> Mask:
        """Return the color SVMs' verdict on each pixel of a page, as H x W Ink values.

        Pass `paper` if it is known already. A model on raw channels does not use it.
        """
        rgb = as_rgb(page)
        if self.features.rgb:
            return self._table.look_up(rgb)
        return self._table.look_up(rgb, (paper or Paper.of(rgb)).color.round().astype(np.uint8))

    def evaluate(self, colors: Colors) -> NDArray[np.uint8]:
        """Ask the SVMs, not the table, about n x 3 colors. For relative features, these are balanced ones."""
        return _evaluate(self.features, self.classifier, colors)

    def unlearned(self) -> list[Ink]:
        """Return the classes that were taught, but that the SVMs give to none of their own samples."""
        right = self.classifier.predict(self.features.of(self.samples)) == self.samples.classes
        return [ink for ink in self.classes if not right[self.samples.classes == ink].any()]

    def warning(self, page: PageLike) -> str | None:
        """Return a sentence if a page has much ink unlike anything that this model was taught."""
        if self.description is None:
            return None
        return strange_ink(self.description, as_rgb(page), self.samples.channels)

    @cached_property
    def _table(self) -> ColorTable:
        # The judge must not refer to this model: in such a cycle, 16 MB would wait for the garbage collector.
        return ColorTable(partial(_evaluate, self.features, self.classifier))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_table"}


def _evaluate(features: Features, classifier: Multiclass, colors: Colors) -> NDArray[np.uint8]:
    return classifier.predict(features.of_colors(colors)).astype(np.uint8)
