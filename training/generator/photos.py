"""Stand-ins for photographs, whose textures could pass for a pen's or a seal's."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from training.generator.rng import Rng, hsv


def photograph(rng: Rng, shape: tuple[int, int]) -> Image.Image:
    """Return a heap of shapes of every size, which has the statistics of a natural scene.

    This is the dead leaves model (Lee, Mumford and Huang, 2001).
    """
    hue, spread, vivid, light = (
        rng.uniform(0, 360),
        rng.scale(10, 150),
        rng.random(),
        rng.uniform(0.2, 0.9),
    )

    def color() -> tuple[int, int, int]:
        return hsv(rng.gauss(hue, spread), vivid * rng.random(), min(abs(rng.gauss(light, 0.3)), 1))

    photo = Image.new("RGB", shape[::-1], color())
    draw, count = ImageDraw.Draw(photo), round(rng.scale(8, 600))
    for rank in range(1, count):
        center = np.array([rng.uniform(0, shape[1]), rng.uniform(0, shape[0])])
        reach, style = max(shape) * 0.4 / rank**0.6 + 1, rng.random()
        if style < 0.5:
            half = reach * np.array([rng.uniform(0.4, 1), rng.uniform(0.4, 1)])
            draw.ellipse([*center - half, *center + half], color())
        elif style < 0.85:
            draw.polygon((center + rng.normals(rng.randint(3, 6), 2) * reach * 0.7).ravel().tolist(), color())
        else:  # twigs, hair or sparks
            own, paths = color(), rng.normals(rng.choice([1, 4, 80]), 3, 2) * (reach * 0.15)
            for path in paths + paths[:, :1] * 2:
                draw.line(np.cumsum([center, *path], axis=0).ravel().tolist(), own, rng.randint(1, 2))
    photo = photo.filter(ImageFilter.GaussianBlur(rng.scale(0.3, 2)))
    shading = sum(rng.clouds(shape, size) * size**0.4 for size in (2, 9, 40)) * rng.uniform(1, 7)
    return Image.fromarray(np.clip(np.asarray(photo) + shading[..., None], 0, 255).astype(np.uint8))
