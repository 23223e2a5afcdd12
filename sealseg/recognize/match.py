"""The specimen that is most like a seal, and the verdict on whether one die made both."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import islice

import numpy as np

from sealseg.recognize import details
from sealseg.recognize.comparison import Comparison
from sealseg.recognize.impression import Impression, straighten
from sealseg.recognize.registration import register
from sealseg.recognize.search import Index
from sealseg.svm import Machine, Platt
from sealseg.types import Match, Matrix

FILE = files("sealseg") / "builtin" / "match.json"  # written by training/matching
SIDE = 224  # that seals are compared at: the strokes of a company seal's title are then two pixels wide
SHORTLIST = 24  # poses that the search hands on, however many specimens there are
MIN_SAME, MAX_DIFFERENT = 0.9, 0.5  # the scores between which the verdict is `unsure`
MIN_POSSIBLE, MIN_ALIKE = 0.25, 0.9  # and a lower score that is `unsure` too, at such a correlation
MIN_FOUND = 0.5  # of a specimen's corners: with fewer, what tells it from a look-alike is likely to be absent
MIN_FOREIGN = 0.15  # of a seal's outlines: with this much that the specimen lacks, it is no mere fragment
MIN_SIDE = 64  # pixels along the side of a seal, below which its strokes run together
MIN_OMISSION = 0.025  # of the outlines: a short word
MAX_CRISP_WEAR = 0.02  # of the outlines: an impression that lacks no more did not lose a whole word to wear
MIN_HEAVY_WEAR = 0.3  # and one that lacks this much, and adds little, may be genuine whatever it scores
MAX_GRAINY_DIFFERENCE, MIN_CRISP = 0.06, 0.8  # of the outlines, and a correlation
MIN_PREFERENCE = 0.75  # of the places in which two specimens differ


@dataclass(frozen=True, eq=False)
class Specimens:
    """The known seals, ready to be searched. Several may have one name, as impressions of one die."""

    names: tuple[str, ...]
    impressions: tuple[Impression, ...] = field(repr=False)
    index: Index = field(repr=False)

    @classmethod
    def of(cls, names: Sequence[str], impressions: Iterable[Impression]) -> Specimens:
        straight = [straighten(each, SIDE) for each in impressions]
        return cls(tuple(names), tuple(straight), Index.of(straight))

    def __add__(self, other: Specimens) -> Specimens:
        frames, spectra = [self.index.frames, other.index.frames], [self.index.spectra, other.index.spectra]
        index = Index(np.concatenate(frames), np.concatenate(spectra, axis=1))
        return Specimens(self.names + other.names, self.impressions + other.impressions, index)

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


def match_seal(
    seal: Impression, specimens: Specimens, *, distinct: bool = True
) -> tuple[Match, Comparison | None]:
    """Return the verdict on the nearest specimen, and the comparison, of which a blank picture has none.

    Unless the specimens' names are of `distinct` dies, a seal that fits two of them takes the better one.
    """
    if not len(points := seal.points()):
        return Match(specimens.names[0], 0.0, "unsure", "No ink was found."), None
    is_tiny = bool(np.ptp(points, axis=0).prod() < MIN_SIDE**2)
    nearest = specimens.nearest(seal)
    scores = builtin_verifier()(np.array([comparison.features() for _, comparison in nearest])).tolist()
    fitting = [n for n, score in enumerate(scores) if score > MAX_DIFFERENT] or [0]
    verdicts = {n: _verdict(*nearest[n], scores[n], is_tiny) for n in fitting}
    # Of each die that fits, its best specimen. The one that correlates most is tried first.
    by_score = sorted(fitting, key=lambda n: verdicts[n].score)
    dies = {nearest[n][0]: n for n in by_score}.values()
    best, *rivals = sorted(
        dies, key=lambda n: (verdicts[n].verdict == "different", -nearest[n][1].correlation)
    )
    tied = None
    for rival in (n for n in rivals if verdicts[n].verdict != "different"):
        preferred = details.preference(nearest[best][1], nearest[rival][1])
        if preferred is not None and preferred <= 1 - MIN_PREFERENCE:
            best = rival
        elif preferred is None or preferred < MIN_PREFERENCE:
            tied = nearest[rival][0]
    match = verdicts[best]
    if tied and distinct and match.verdict == "same":
        reason = f"It fits {tied} too, and what tells the two apart cannot be seen."
        match = Match(match.specimen, MAX_DIFFERENT, "unsure", reason)
    return match, nearest[best][1]


def _verdict(name: str, comparison: Comparison, score: float, is_tiny: bool) -> Match:
    """Return the SVM's verdict on one specimen, unless the details speak against it."""

    def unsure(reason: str) -> Match:
        return Match(name, min(score, MAX_DIFFERENT), "unsure", reason)

    (ours, theirs, seen), (shown, _, found, extra) = comparison.planes, comparison.shares
    if shown >= MIN_FOUND and details.are_one_picture(comparison):
        return Match(name, max(score, MIN_SAME), "same")
    if is_tiny:
        return unsure("It is too small to tell. Scan it at a higher resolution.")
    if found < MIN_FOUND and (extra < MIN_FOREIGN or score > MAX_DIFFERENT):
        return unsure("Too much of it is hidden or did not print.")
    lacking = details.omission(theirs, ours, seen)
    if score <= MAX_DIFFERENT:
        if score > MIN_POSSIBLE and comparison.correlation > MIN_ALIKE:
            return Match(name, score, "unsure", "It is very like the specimen, but some strokes differ.")
        # A grainy impression correlates badly, although neither has a stroke that the other lacks.
        is_grainy = max(1 - found, extra) < MAX_GRAINY_DIFFERENCE and comparison.correlation < MIN_CRISP
        is_worn = is_grainy or (lacking.wear > MIN_HEAVY_WEAR and extra < MIN_FOREIGN)
        return unsure("It is too worn to tell.") if is_worn else Match(name, score, "different")
    added = details.omission(ours, theirs, seen)
    for omission, reason in (
        (lacking, "It lacks a word or an emblem that the specimen has."),
        (added, "It has a word or an emblem that the specimen lacks."),
    ):
        if omission.size > max(MIN_OMISSION, omission.wear):
            is_crisp = max(lacking.wear, added.wear) < MAX_CRISP_WEAR
            return Match(name, 0.0, "different", reason) if is_crisp else unsure(reason)
    if details.has_odd_letter(comparison):
        return unsure("One character looks different.")
    if score < MIN_SAME:
        return Match(name, score, "unsure", "Its strokes differ a little more than pressure would explain.")
    return Match(name, score, "same")
