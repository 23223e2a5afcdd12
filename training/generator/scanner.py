"""What scanners, copiers and phones do to a page."""

import cv2
import numpy as np

from sealseg.types import Floats, Rgb
from training.generator.rng import Rng, hsv


def scan(rng: Rng, reflectance: Floats, colorless: float = 0.22, gentle: bool = False) -> Rgb:
    """Turn ink on white, from 0 to 1, into a file's pixels. The share `colorless` is gray or one-bit.

    A `gentle` scan is for a page that a real scanner has blurred once, and whose pale marks must survive.
    """
    shape = reflectance.shape[:2]
    if rng.chance(0.12):  # a page that was never on paper
        page = cv2.convertScaleAbs(reflectance, alpha=255)
        return jpeg(page, rng.randint(60, 95)) if rng.chance(0.4) else page
    tint = rng.choice([0, 0.04, 0.04, 0.3]) * rng.random()
    paper = hsv(
        rng.uniform(0, 360), tint, rng.uniform(0.85, 1) if rng.chance(0.85) else rng.uniform(0.55, 0.85)
    )
    light = 1 - rng.choice([0, 0, 0.04, 0.12]) * np.abs(rng.clouds(shape, rng.uniform(150, 600)))
    if grain := rng.choice([0, 0.01, 0.03]) * rng.random():
        light += rng.clouds(shape, rng.uniform(1.4, 2.5)) * grain
    haze = rng.choice([0, 0.1, 0.3]) * rng.random()
    tinted = cv2.transform(
        reflectance, np.column_stack([np.diag(paper) * (1 - haze), np.multiply(paper, haze)])
    )
    page = cv2.convertScaleAbs(tinted * cv2.merge([light] * 3))

    if rng.chance(0.08 if gentle else 0.15):  # a small picture from the web, enlarged
        zoom = rng.uniform(0.55, 0.8)
        small = jpeg(
            cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), rng.randint(55, 95)
        )
        page = cv2.resize(small, shape[::-1], interpolation=cv2.INTER_CUBIC)
    elif rng.chance(0.7):
        page = cv2.GaussianBlur(page, (0, 0), rng.scale(0.3, 0.7 if gentle else 1.05))
    if rng.chance(0.15):  # the sensor's three rows of cells do not quite line up
        shift = np.array([[1, 0, rng.gauss(0, 0.3)], [0, 1, rng.gauss(0, 0.3)]])
        page[..., 0] = cv2.warpAffine(page[..., 0], shift, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    if rng.chance(0.28):
        gain = rng.uniform(0.4, 1.6)
        page = cv2.addWeighted(page, 1 + gain, cv2.GaussianBlur(page, (0, 0), rng.uniform(1, 2)), -gain, 0)
    if rng.chance(0.55):  # a phone's scanning app bleaches the paper and deepens the ink
        gamma, white = rng.scale(0.7, 2.2), rng.uniform(0.93 if gentle else 0.82, 1) * max(paper)
        page = cv2.LUT(page, np.uint8(255 * np.minimum(np.arange(256) / white, 1) ** gamma))
    if rng.chance(colorless):
        gray = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
        if rng.chance(0.1 if gentle else 0.45):
            return cv2.merge([photocopy(rng, gray)] * 3)
        page = cv2.merge([gray] * 3)
    elif rng.chance(0.35):
        saturation = rng.uniform(0.45, 1.5)
        page = cv2.transform(page, np.eye(3) * saturation + (1 - saturation) / 3)
    return jpeg(page, rng.randint(40, 95)) if rng.chance(0.7) else page


def photocopy(rng: Rng, gray: np.ndarray) -> np.ndarray:
    """Reduce a page to black and white, by a threshold or as dots, often at a finer resolution."""
    fine = rng.choice([1, 2, 2])
    large = cv2.resize(gray, None, fx=fine, fy=fine, interpolation=cv2.INTER_CUBIC)
    threshold = np.percentile(gray[::4, ::4], 75) * rng.uniform(0.7, 0.86)
    if rng.chance(0.3):
        threshold = threshold * (0.85 + 0.12 * rng.normals(*large.shape).clip(-3, 2))
    return cv2.resize(np.uint8(255) * (large > threshold), gray.shape[::-1], interpolation=cv2.INTER_AREA)


def jpeg(rgb: Rgb, quality: int) -> Rgb:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.cvtColor(cv2.imdecode(data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
