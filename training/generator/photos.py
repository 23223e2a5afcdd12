"""Stand-ins for photographs, whose textures could pass for a pen's or a seal's."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from training.generator.chance import Dice, hsv


def photograph(dice: Dice, shape: tuple[int, int]) -> Image.Image:
    """Return a heap of shapes of every size, which has the statistics of a natural scene.

    This is the dead leaves model (Lee, Mumford and Huang, 2001).
    """
    hue, spread, vivid, light = (
        dice.uniform(0, 360),
        dice.scale(10, 150),
        dice.random(),
        dice.uniform(0.2, 0.9),
    )

    def color() -> tuple[int, int, int]:
        return hsv(dice.gauss(hue, spread), vivid * dice.random(), min(abs(dice.gauss(light, 0.3)), 1))

    photo = Image.new("RGB", shape[::-1], color())
    draw, count = ImageDraw.Draw(photo), round(dice.scale(8, 600))
    for rank in range(1, count):
        center = np.array([dice.uniform(0, shape[1]), dice.uniform(0, shape[0])])
        reach, style = max(shape) * 0.4 / rank**0.6 + 1, dice.random()
        if style < 0.5:
            half = reach * np.array([dice.uniform(0.4, 1), dice.uniform(0.4, 1)])
            draw.ellipse([*center - half, *center + half], color())
        elif style < 0.85:
            draw.polygon(
                (center + dice.normals(dice.randint(3, 6), 2) * reach * 0.7).ravel().tolist(), color()
            )
        else:  # twigs, hair or sparks
            own, paths = color(), dice.normals(dice.choice([1, 4, 80]), 3, 2) * (reach * 0.15)
            for path in paths + paths[:, :1] * 2:
                draw.line(np.cumsum([center, *path], axis=0).ravel().tolist(), own, dice.randint(1, 2))
    photo = photo.filter(ImageFilter.GaussianBlur(dice.scale(0.3, 2)))
    shading = sum(dice.clouds(shape, size) * size**0.4 for size in (2, 9, 40)) * dice.uniform(1, 7)
    return Image.fromarray(np.clip(np.asarray(photo) + shading[..., None], 0, 255).astype(np.uint8))
