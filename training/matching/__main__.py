"""Draw pairs of impressions, compare them as `match` does, and fit and calibrate the SVM."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from sealseg.recognize.comparison import Comparison
from sealseg.recognize.impression import Impression, blur
from sealseg.recognize.match import FILE, MIN_SAME, Specimens, Verifier
from sealseg.svm import SVC, Platt
from sealseg.types import Matrix
from training.generator.office import any_die
from training.generator.rng import Rng
from training.matching.impressions import press
from training.matching.lookalikes import Design, blotted, carved_again

DIES = 560
FOLDS = 4
VISIBLE = 0.12  # the mean squared difference, over the size of a small letter, that an eye would notice
REGISTERED = (
    0.45  # a genuine pair that correlates less was laid wrongly, and would teach that strangers match
)
PRIOR = 0.8  # the share of genuine seals that the score is calibrated for. Half of the pairs are forged.
GENUINE = "genuine"


def pairs(seed: int) -> Iterator[tuple[str, Comparison]]:
    """Yield the comparisons of one specimen with its own die and with others, each with its kind."""
    rng = Rng(seed)
    if rng.chance(0.7):
        design = Design.pick(rng)
        die = design.cut()
        others = {"misspelled": design.misspelled(rng).cut()}
        if rng.chance(0.2):
            others["another font"] = design.in_another_font(rng).cut()
        else:
            others["carved again"] = carved_again(rng, die)
    else:
        die = any_die(rng)
        others = {"carved again": carved_again(rng, die), "stranger": any_die(rng)}
        if rng.chance(0.3):
            others["blot"] = blotted(rng, die)
    # Some dies always print well.
    wear = rng.choice([0.15, 0.15, 0.5, 1] if die.shape == "round" else [0.3, 1, 1.2])
    specimen = press(rng, die, wear * rng.uniform(0.3, 1), rng.chance(0.1))
    if not len(specimen.points()):
        return
    specimens = Specimens.of(["die"], [specimen])
    for kind, other in others.items():
        # Both dies are pressed in just the same way, so that the SVM learns the difference and not the wear.
        twin, worn, crossed = rng.getrandbits(32), wear * rng.uniform(0.4, 1), rng.chance(0.5)
        genuine, forged = (press(Rng(twin), each, worn, crossed) for each in (die, other))
        if len(genuine.points()) and (pair := specimens.nearest(genuine)[0][1]).correlation > REGISTERED:
            yield GENUINE, pair
        if len(forged.points()) and (kind == "stranger" or differ(genuine, forged)):
            yield kind, specimens.nearest(forged)[0][1]


def differ(one: Impression, other: Impression) -> bool:
    """Tell whether a forgery shows. Its other letter may lie under print, or be an l for an I."""
    side = np.sqrt(np.prod(one.size))
    return bool(blur(np.abs(one.ink - other.ink) ** 2 * (1 - one.hidden), side / 70).max() > VISIBLE)


def fit(features: Matrix, kinds: np.ndarray, seeds: np.ndarray) -> Verifier:
    """Return the SVM fitted on all pairs, and calibrated on dies that each fold's SVM had not seen."""
    mean, spread = features.mean(axis=0).round(3), features.std(axis=0).round(3)
    X, y = ((features - mean) / spread).round(2), kinds == GENUINE
    svc, values = SVC("rbf", C=10, gamma=0.015), np.empty(len(y))
    for fold in range(FOLDS):
        out = seeds % FOLDS == fold
        values[out] = svc.fit(X[~out], y[~out]).decision_function(X[out])
    weights = np.where(y, PRIOR / y.mean(), (1 - PRIOR) / (1 - y.mean()))
    calibration = Platt.fit(values, y, weights)
    chances = calibration(values)
    for kind in np.unique(kinds):
        accepted = chances[kinds == kind] >= MIN_SAME
        print(f"{kind}: {accepted.mean():.3f} of {len(accepted)} score {MIN_SAME} or more")
    fifths = np.minimum(chances * 5, 4).astype(int)
    print(
        "genuine, by fifths of the score:",
        (np.bincount(fifths, weights * y) / np.bincount(fifths, weights)).round(2),
    )
    return Verifier(mean, spread, svc.fit(X, y).machine_, calibration)


def main() -> None:
    threadpool_limits(1)
    cases = [(each.features(), kind, seed) for seed in range(DIES) for kind, each in pairs(seed)]
    verifier = fit(*map(np.array, zip(*cases, strict=True)))
    Path(str(FILE)).write_text(verifier.to_json() + "\n")


if __name__ == "__main__":
    main()
