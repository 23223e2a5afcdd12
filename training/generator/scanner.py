"""What scanners, copiers and phones do to a page."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from sealseg.types import Floats, Rgb
from training.generator.chance import Dice, hsv


def scan(dice: Dice, reflectance: Floats) -> Rgb:
    """Turn ink on white, from 0 to 1, into a file's pixels."""
    shape = reflectance.shape[:2]
    paper = hsv(dice.uniform(0, 360), dice.choice([0, 0.04, 0.25]) * dice.random(), dice.uniform(0.85, 1))
    light = 1 - dice.choice([0, 0, 0.04, 0.12]) * np.abs(dice.clouds(shape, dice.uniform(150, 600)))
    light = light + dice.clouds(shape, dice.uniform(1, 2.5)) * dice.choice([0, 0.01, 0.035]) * dice.random()
    haze = dice.choice([0, 0.1, 0.3]) * dice.random()
    pixels = (reflectance * (1 - haze) + haze) * light[..., None] * np.float32(paper)
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

    if dice.chance(0.12):  # a small picture from the web, enlarged
        small = image.resize(
            [round(side * dice.uniform(0.65, 0.75)) for side in image.size], Image.Resampling.LANCZOS
        )
        image = jpeg(small, dice.randint(60, 95)).resize(image.size, Image.Resampling.BICUBIC)
    elif dice.chance(0.7):
        image = image.filter(ImageFilter.GaussianBlur(dice.scale(0.3, 0.95)))
    if dice.chance(0.15):  # the sensor's three rows of cells do not quite line up
        red, green, blue = image.split()
        shift = (1, 0, dice.gauss(0, 0.3), 0, 1, dice.gauss(0, 0.3))
        red = red.transform(
            red.size, Image.Transform.AFFINE, shift, Image.Resampling.BILINEAR, fillcolor=paper[0]
        )
        image = Image.merge("RGB", (red, green, blue))
    if dice.chance(0.25):
        image = image.filter(ImageFilter.UnsharpMask(dice.uniform(1, 2), dice.randint(40, 160), 0))
    if dice.chance(0.5):
        gamma, white = dice.scale(0.7, 1.7), dice.uniform(0.85, 1)
        image = image.point([round(255 * min(level / 255 / white, 1) ** gamma) for level in range(256)] * 3)
    style = dice.random()
    if style < 0.03:
        image = photocopy(dice, image)
    elif style < 0.13:
        image = image.convert("L").convert("RGB")
    elif style < 0.4:
        image = ImageEnhance.Color(image).enhance(dice.uniform(0.5, 1.4))
    return np.asarray(jpeg(image, dice.randint(35, 95)) if dice.chance(0.65) else image)


def photocopy(dice: Dice, image: Image.Image) -> Image.Image:
    """Reduce a page to black and white, by a threshold or as halftone dots."""
    fine = image.convert("L").resize((2 * image.width, 2 * image.height), Image.Resampling.BICUBIC)
    paper = float(np.percentile(np.asarray(image.convert("L")), 75))
    if dice.chance(0.4):
        return fine.point(lambda level: level * 270 / paper).convert("1").convert("RGB").reduce(2)
    threshold = paper * dice.uniform(0.75, 0.88)
    return fine.point(lambda level: 255 * (level > threshold)).convert("RGB").reduce(2)


def jpeg(image: Image.Image, quality: int) -> Image.Image:
    file = BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file)
