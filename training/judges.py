"""Fit the color cascade, and the SVMs that judge candidate marks, on whole generated pages."""

import logging

import numpy as np

from sealseg.color.cascade import Settings
from sealseg.color.samples import Samples
from sealseg.detect import Survey
from sealseg.detect.judging import Judge, evidence
from sealseg.detect.network import Network
from sealseg.model import Model
from sealseg.pipeline.classifying import agreement
from sealseg.pipeline.labeled import LabeledPage
from sealseg.pipeline.training import Examples
from sealseg.svm import SVC, Platt
from sealseg.types import INKS, Kind
from training.generator.scenes import scene
from training.samples import invoice

PAGE = (990, 1400)
# Generated pages are crowded with marks. Real ones have few, so a false candidate counts this much more.
RARITY = 2
log = logging.getLogger(__name__)

Case = tuple[Kind, list[float], bool]  # a candidate's kind, its features, and whether it is a true mark


def fit_cascade() -> Model:
    """Fit the inks that color alone can tell apart: red and violet seals, blue pens, and black print."""
    pages = (LabeledPage.of(*invoice(seed, (827, 1169), plain=True)) for seed in range(100, 160))
    samples = Samples.joined([page.samples(page.chosen(600)) for page in pages])
    return Examples(samples).fit(Settings(), described=False)


def cases(seed: int, network: Network, cascade: Model) -> list[Case]:
    """Return the candidates that a network finds on one page."""
    rgb, sheet, _ = scene(seed, PAGE, crowding=0.5)
    survey, found = Survey(rgb), []
    for candidate in survey.candidates_of(network):
        mark = candidate.mark
        purity = np.mean(sheet.mask[mark.box.slices][mark.ink] & INKS[mark.kind] > 0)
        likeness = max((true.box.iou(mark.box) for true in sheet.marks if true.kind == mark.kind), default=0)
        whole = mark.kind == "signature" or likeness > 0.3  # a part of some handwriting is handwriting too
        features = evidence(candidate, agreement(mark, survey, cascade))
        found.append((mark.kind, features, bool(purity > 0.4 and whole)))
    return found


def fit_judge(kind: Kind, all_cases: list[Case]) -> Judge:
    """Fit on two thirds of the cases, and calibrate on the rest."""
    X, y = (np.array([case[part] for case in all_cases if case[0] == kind]) for part in (1, 2))
    weights, held_out = np.where(y, 1, RARITY), np.arange(len(y)) % 3 == 0
    svc = SVC("rbf", C=5, gamma=0.08).fit(X[~held_out].round(3), y[~held_out], weights[~held_out])
    values = svc.decision_function(X[held_out])
    calibration = Platt.fit(values, y[held_out], weights[held_out])
    bins = np.minimum(calibration(values) * 5, 4).astype(int)
    true_share = np.bincount(bins, (weights * y)[held_out], 5) / np.bincount(bins, weights[held_out], 5)
    log.info(
        "%s: %d of %d candidates true; true share by fifths of score %s",
        kind,
        y.sum(),
        len(y),
        true_share.round(2),
    )
    return Judge(svc.machine_, calibration)
