"""Draw pairs of impressions, compare them as `match` does, and fit and calibrate the SVM."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from sealseg.recognize.comparison import Comparison
from sealseg.recognize.match import FILE, SAME, Specimens, Verifier
from sealseg.svm import SVC, Platt
from sealseg.types import Matrix
from training.generator.chance import Dice
from training.generator.dies import any_die
from training.matching.impressions import press
from training.matching.lookalikes import Design, carved_again

DIES = 500
FOLDS = 4
GENUINE = "genuine"


def pairs(seed: int) -> Iterator[tuple[str, Comparison]]:
    """Yield the comparisons of one specimen with its own die and with others, each with its kind."""
    dice = Dice(seed)
    if dice.chance(0.75):
        design = Design.pick(dice)
        face = design.cut()
        others = {"misspelled": design.misspelled(dice).cut()}
        if dice.chance(0.3):
            others["another font"] = design.in_another_font(dice).cut()
        else:
            others["carved again"] = carved_again(dice, face)
    else:
        face = any_die(dice).face
        others = {"carved again": carved_again(dice, face), "stranger": any_die(dice).face}
    wear = dice.choice([0.15, 0.6, 1, 1])  # some dies always print well
    specimen = press(dice, face, wear * dice.random(), dice.chance(0.1))
    if not len(specimen.points()):
        return
    specimens = Specimens.of(["die"], [specimen])
    for kind, die in [(GENUINE, face), (GENUINE, face), *others.items()]:
        seal = press(dice, die, wear * dice.uniform(0.3, 1), dice.chance(0.6))
        if len(seal.points()):
            yield kind, specimens.nearest(seal)[0][1]


def fit(features: Matrix, kinds: np.ndarray, seeds: np.ndarray) -> Verifier:
    """Return the SVM fitted on all pairs, and calibrated on dies that each fold's SVM had not seen."""
    mean, spread = features.mean(axis=0).round(3), features.std(axis=0).round(3)
    X, y = ((features - mean) / spread).round(2), kinds == GENUINE
    svc, values = SVC("rbf", C=10, gamma=0.02), np.empty(len(y))
    for fold in range(FOLDS):
        out = seeds % FOLDS == fold
        values[out] = svc.fit(X[~out], y[~out]).decision_function(X[out])
    calibration = Platt.fit(values, y)
    chances = calibration(values)
    for kind in np.unique(kinds):
        accepted = chances[kinds == kind] >= SAME
        print(f"{kind}: {accepted.mean():.3f} of {len(accepted)} score {SAME} or more")
    fifths = np.minimum(chances * 5, 4).astype(int)
    print("genuine, by fifths of the score:", (np.bincount(fifths, y) / np.bincount(fifths)).round(2))
    return Verifier(mean, spread, svc.fit(X, y).machine_, calibration)


def main() -> None:
    threadpool_limits(1)
    cases = [(each.features(), kind, seed) for seed in range(DIES) for kind, each in pairs(seed)]
    verifier = fit(*map(np.array, zip(*cases, strict=True)))
    Path(str(FILE)).write_text(verifier.to_json() + "\n")


if __name__ == "__main__":
    main()
