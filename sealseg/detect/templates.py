"""Template matching: a labeled mark found again in its own place, or anywhere, turned and rescaled."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np

from sealseg.detect.candidates import Candidate
from sealseg.detect.classifier import QUESTIONS, Scores
from sealseg.detect.exemplars import LABELED_SCORE, Exemplar
from sealseg.detect.inputs import paper_under
from sealseg.detect.page_cache import PageCache
from sealseg.detect.proposals import MIN_MATCHING_IOU
from sealseg.imaging.filters import rotate, within
from sealseg.imaging.hue import chroma, has_hue
from sealseg.types import Bits, Box, Color, Floats, Ink, Matrix, Rgb, Turn

MAX_DRIFT = 24  # coarse pixels by which two scans of one form differ
# The correlation from which a picture shows the same mark. Two impressions of a die differ, but print
# is always alike, and a pen's strokes are the same only on the very page.
SAME_DIE, SAME_PICTURE = 0.65, 0.85
THUMBNAIL = 600  # pixels: a model with no more is too small for keypoints
MAX_MISSING = 0.12  # the share of its ink that may be absent: the print under a mark is not the mark
LOWE_RATIO, MIN_INLIERS = 0.85, 4  # Lowe's ratio test (2004), and keypoints that must agree
SCALES = (0.4, 2.5)
MAX_SIGHTINGS = 8  # of one exemplar on a page

Keypoints = tuple[Floats, Floats]  # places and descriptors


def matched(
    candidates: list[Candidate], exemplars: Sequence[Exemplar], cache: PageCache, turned: Turn
) -> list[Candidate]:
    """Return the candidates, corrected wherever the page shows a mark that its user labeled."""
    for exemplar in (each for each in exemplars if each.pinned):
        own = [each for each in candidates if QUESTIONS[next(iter(each.scores))] == exemplar.ink]
        suspects = tuple(each.box for each in own if exemplar.sought and not each.color)
        exact = exemplar.exact and exemplar.page == cache.checksum
        drawn = [exemplar.box_on(Box.whole(rotate(cache.coarse, -turned)))] if exact else []
        for box in drawn or cache.once(_sightings, exemplar, turned, suspects):
            same = [
                each
                for each in own
                if each.box.iou(box) >= MIN_MATCHING_IOU and (exact or _covers(box, each.box))
            ]
            # What a user boxed on this page outweighs what was learned elsewhere, and other boxes.
            if not exact and any(each.exact for each in same):
                continue
            same = [each for each in same if not each.exact] + [
                each
                for each in own
                if exact and not each.exact and each not in same and _covers(box, each.box)
            ]
            candidates = [each for each in candidates if not any(each is other for other in same)]
            best = max(same, key=lambda each: each.presence, default=None)
            unasked: Scores = {question: 0 for question, ink in QUESTIONS.items() if ink == exemplar.ink}
            said = {
                question: LABELED_SCORE if yes else 1 - LABELED_SCORE
                for question, yes in exemplar.answers.items()
            }
            box = best.box if best and not exact and best.box.iou(box) > 0.7 else box
            scores = (best.scores if best else unasked) | said
            candidates.append(Candidate(box, scores, best and best.shape, exemplar.color, exact))
    return candidates


def ink_like(rgb: Rgb, color: Color) -> Bits:
    """Return the pixels that have an ink's hue, and at least half of its strength."""
    paper = paper_under(rgb, 2)
    light, ink = rgb / paper, np.divide(color, paper.mean(axis=(0, 1)))
    dark = 1 - light.min(axis=2) > max((1 - ink.min()) / 2, 0.1)
    return np.asarray(dark & has_hue(chroma(light), complex(chroma(ink))))


def darkest(rgb: Rgb) -> Color:
    """Return the color of a picture's darkest tenth, or of fewer pixels if those are all its ink."""
    colors = rgb.reshape(-1, 3)
    light = colors.min(axis=1)
    limit = min(np.percentile(light, 10), (int(light.min()) + int(light.max())) / 2)
    red, green, blue = np.median(colors[light <= limit], axis=0).astype(int).tolist()
    return red, green, blue


def _covers(box: Box, other: Box) -> bool:
    return 2 * (box & other).area > other.area


def _sightings(cache: PageCache, exemplar: Exemplar, turned: Turn, suspects: Sequence[Box]) -> list[Box]:
    """Return the boxes of the upright coarse page in which an exemplar is seen."""
    page, model = cache.once(_page_darkness, turned), _darkness(exemplar.picture)[exemplar.box.slices]
    placings = [*_in_place(page, model, exemplar.box_on(Box.whole(page)))]
    if model.size <= THUMBNAIL:  # it has no keypoints, so it is tried on what the detector proposes
        placings += (placing for box in suspects for placing in _in_place(page, model, box))
    elif exemplar.sought and exemplar.ink == Ink.SEAL and exemplar.page != cache.checksum:
        placings += _anywhere(_own_keypoints(exemplar), cache.once(_page_keypoints, turned))
    loose = exemplar.answers.get("seal") and model.size > THUMBNAIL
    least, boxes = SAME_DIE if loose else SAME_PICTURE, list[Box]()
    for placing in placings:
        corners = np.array([[0, 0, 1], [1, 0, 1], [0, 1, 1], [1, 1, 1]]) * (*model.shape[::-1], 1) @ placing.T
        box = Box(*np.round([*corners.min(axis=0), *corners.max(axis=0)]).astype(int).tolist())
        box &= Box.whole(page)
        if (
            box.area
            and all(box.iou(seen) < MIN_MATCHING_IOU for seen in boxes)
            and _shows(page, model, placing, least)
        ):
            boxes.append(box)
    return boxes


def _in_place(page: Floats, model: Floats, place: Box) -> Iterator[Matrix]:
    """Yield the map from the model's pixels to where they fit best, near their own place."""
    area = place.grown(MAX_DRIFT) & Box.whole(page)
    if (place & area) == place and place.area:
        template = cv2.resize(model, (place.width, place.height))
        *_, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(page[area.slices], template, cv2.TM_CCOEFF_NORMED))
        yield np.array(
            [[place.width / model.shape[1], 0, area.x0 + x], [0, place.height / len(model), area.y0 + y]]
        )


def _anywhere(own: Keypoints, page: Keypoints) -> Iterator[Matrix]:
    """Yield the similarity transforms on which many of the matching keypoints agree."""
    if min(len(own[0]), len(page[0])) < MIN_INLIERS:
        return
    # From the page to the model, so that a stamp which is on the page twice matches twice.
    pairs = [
        a for a, b in cv2.BFMatcher().knnMatch(page[1], own[1], 2) if a.distance < LOWE_RATIO * b.distance
    ]
    pairs = sorted(pairs, key=lambda pair: pair.distance)[: 3 * len(own[0])]
    source, target = own[0][[pair.trainIdx for pair in pairs]], page[0][[pair.queryIdx for pair in pairs]]
    for _ in range(MAX_SIGHTINGS):
        if len(source) < MIN_INLIERS:
            return
        placing, inliers = cv2.estimateAffinePartial2D(source, target, maxIters=3000)
        if placing is None or inliers.sum() < MIN_INLIERS:
            return
        if SCALES[0] < np.hypot(*placing[0, :2]) < SCALES[1]:
            yield np.asarray(placing, np.float64)
        source, target = source[inliers[:, 0] == 0], target[inliers[:, 0] == 0]


def _shows(page: Floats, model: Floats, placing: Matrix, least: float) -> bool:
    """Return whether the page, where `placing` puts the model, has the same picture."""
    zoom = max(int(np.abs(placing[:, :2]).max()), 1)  # a thumbnail is compared with a thumbnail
    fine = placing / (zoom, zoom, 1)
    size = (model.shape[1] * zoom, len(model) * zoom)
    warped = cv2.warpAffine(page, fine, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    warped = cv2.resize(warped, model.shape[::-1], interpolation=cv2.INTER_AREA)
    seen, model = (np.asarray(cv2.GaussianBlur(each, (0, 0), 0.8), np.float32) for each in (warped, model))
    if min(seen.std(), model.std()) < 0.005 or np.corrcoef(seen.ravel(), model.ravel())[0, 1] < least:
        return False
    present = 2 * cv2.dilate(seen, np.ones((3, 3))) * model.max() / seen.max()
    return bool((model - present).clip(0).sum() < MAX_MISSING * model.sum())


def _darkness(rgb: Rgb) -> Floats:
    """Return how dark each pixel's darkest channel is, so that pale colors count."""
    light = cv2.divide(
        np.ascontiguousarray(rgb), paper_under(rgb, max(max(rgb.shape) // 64, 1)), dtype=cv2.CV_32F
    )
    red, green, blue = cv2.split(light)
    return np.asarray((1 - np.minimum(np.minimum(red, green), blue)).clip(0, 1), np.float32)


def _page_darkness(cache: PageCache, turned: Turn) -> Floats:
    return _darkness(np.ascontiguousarray(rotate(cache.coarse, -turned)))


def _page_keypoints(cache: PageCache, turned: Turn) -> Keypoints:
    return _keypoints(cache.once(_page_darkness, turned), None)


@lru_cache(1000)
def _own_keypoints(exemplar: Exemplar) -> Keypoints:
    places, descriptors = _keypoints(_darkness(exemplar.picture), exemplar.box)
    return places - np.array(exemplar.box[:2], np.float32), np.asarray(descriptors)


def _keypoints(darkness: Floats, box: Box | None) -> Keypoints:
    mask = box and within(box, darkness.shape).view(np.uint8)
    levels = cv2.convertScaleAbs(darkness, alpha=255)
    points, descriptors = cv2.SIFT.create(contrastThreshold=0.02).detectAndCompute(levels, mask)
    places = np.array([point.pt for point in points], np.float32).reshape(-1, 2)
    return places, np.asarray(descriptors, np.float32)
