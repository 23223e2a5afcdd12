"""Draw the README's pictures from what sealseg makes of the samples: python -m training.pictures."""

import numpy as np
from PIL import Image

import sealseg
from sealseg.report.overlay import overlay
from training.samples import FOLDER

IMAGES = FOLDER.parent / "docs" / "images"
GAP = 16


def side_by_side(name: str, *pictures: Image.Image) -> None:
    width, height = pictures[0].size
    sheet = Image.new("RGB", (len(pictures) * (width + GAP) - GAP, height), "white")
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index * (width + GAP), 0))
    sheet.save(IMAGES / name, quality=88, subsampling=0)


def main() -> None:
    (page,) = sealseg.read_pages(FOLDER / "cheque.bmp")
    found = sealseg.classify(page.rgb)
    side_by_side("overlay.jpg", *map(Image.fromarray, (page.rgb, overlay(page.rgb, found.mask))))

    (cutout,) = sealseg.extract(page.rgb, found)
    around = sealseg.Box(cutout.box.x0 - 60, cutout.box.y0 - 16, cutout.box.x1 + 200, cutout.box.y1 + 16)
    squares = np.indices((around.height, around.width)) // 12
    alone = Image.fromarray((255 - 20 * (squares.sum(axis=0) % 2)).astype(np.uint8)).convert("RGB")
    seal = Image.fromarray(cutout.rgba)
    alone.paste(seal, cutout.box.inside(around)[:2], seal)
    before, after = (
        Image.fromarray(rgb[around.slices]) for rgb in (page.rgb, sealseg.remove(page.rgb, found))
    )
    side_by_side("remove.jpg", before, after, alone)


if __name__ == "__main__":
    main()
