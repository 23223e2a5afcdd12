"""The specimen that is most like a seal, and the verdict on whether one die made both."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import islice

import numpy as np

from sealseg.recognize.comparison import Comparison
from sealseg.recognize.impression import Impression, straighten
from sealseg.recognize.registration import register
from sealseg.recognize.search import Index
from sealseg.svm import Machine, Platt
from sealseg.types import Match, Matrix

FILE = files("sealseg") / "builtin" / "match.json"  # written by training/matching
SIDE = 224  # that seals are compared at: the strokes of a company seal's title are then two pixels wide
SHORTLIST = 24  # poses that the search hands on, however many specimens there are
SAME, DIFFERENT = 0.85, 0.5  # the scores between which the verdict is `unsure`
ENOUGH = 0.5  # of a specimen's corners: with fewer, what tells it from a look-alike is likely to be absent
FOREIGN = 0.15  # of a seal's outlines: this much that the specimen lacks is no mere fragment of it
SMALLEST = 64  # pixels along the side of a seal, below which its strokes run together


@dataclass(frozen=True, eq=False)
class Specimens:
    """The known seals, ready to be searched. Several may have one name, as impressions of one die."""

    names: tuple[str, ...]
    impressions: tuple[Impression, ...] = field(repr=False)
    index: Index = field(repr=False)

    @classmethod
    def of(cls, names: Sequence[str], impressions: Iterable[Impression]) -> "Specimens":
        straight = [straighten(each, SIDE) for each in impressions]
        return cls(tuple(names), tuple(straight), Index.of(straight))

    def nearest(self, seal: Impression, shortlist: int = SHORTLIST) -> list[tuple[str, Comparison]]:
        """Return the few specimens that a seal fits best, the best first. The seal must have some ink."""
        seal = straighten(seal, SIDE)
        poses = list(islice(self.index.search(seal), shortlist))
        return [
            (self.names[number], Comparison(seal, self.impressions[number], pose))
            for number, pose in register(seal, self.impressions, poses)
        ]


@dataclass(frozen=True)
class Verifier:
    """The SVM on a comparison's standardized features, and its calibration."""

    mean: Matrix
    spread: Matrix
    machine: Machine
    calibration: Platt

    def __call__(self, features: Matrix) -> Matrix:
        """Return, for each row of features, the chance that one die made both."""
        return self.calibration(self.machine((features - self.mean) / self.spread))

    def to_json(self) -> str:
        parts = self.mean.tolist(), self.spread.tolist(), self.machine.to_json(), self.calibration
        return json.dumps(dict(zip(("mean", "spread", "machine", "calibration"), parts, strict=True)))


@cache
def builtin_verifier() -> Verifier:
    data = json.loads(FILE.read_bytes())
    mean, spread = np.array([data["mean"], data["spread"]])
    return Verifier(mean, spread, Machine.from_json(data["machine"]), Platt(*data["calibration"]))


def match_seal(seal: Impression, specimens: Specimens) -> tuple[Match, Comparison | None]:
    """Return the verdict on the nearest specimen, and the comparison, of which a blank picture has none."""
    points = seal.points()
    if not len(points):
        return Match(specimens.names[0], 0.0, "unsure"), None
    nearest = specimens.nearest(seal)
    scores = builtin_verifier()(np.array([comparison.features() for _, comparison in nearest]))
    chosen = int(scores.argmax()) if scores.max() > DIFFERENT else 0  # else no score says which is nearer
    (name, comparison), score = nearest[chosen], float(scores[chosen])
    _, _, found, extra = comparison.shares
    too_little = np.ptp(points, axis=0).prod() < SMALLEST**2 or (found < ENOUGH and extra < FOREIGN)
    if too_little or (score > DIFFERENT and found < ENOUGH):
        return Match(name, min(score, 0.5), "unsure"), comparison
    return Match(
        name, score, "same" if score >= SAME else "unsure" if score > DIFFERENT else "different"
    ), comparison
