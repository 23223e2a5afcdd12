"""Draw samples/specimens/, and the pictures of `read` and `match`: python -m training.specimens."""

import numpy as np
from PIL import Image, ImageDraw

import sealseg
from sealseg.api.recognizing import as_one_seal, compared
from sealseg.recognize import picture
from sealseg.types import Rgb
from training.samples import BLACK, BOLD, FOLDER, RED, SANS, Page

SPECIMENS, IMAGES = FOLDER / "specimens", FOLDER.parent / "docs" / "images"


def card(seed: int, title: str) -> Rgb:
    """Return the cheque's seal with this title, alone on white paper, at 200 dpi."""
    page = Page(seed, (378, 378), 48)
    page.stamp(24, 24, (title, "FINANCE"), RED)
    return page.scan((252, 252, 250))[0]


def reading(rgb: Rgb, seal: sealseg.Mark) -> Image.Image:
    """Return a seal as it lies on its page, and beside it what was read."""
    crop = Image.fromarray(rgb[seal.box.grown(12).slices])
    picture = Image.new("RGB", (crop.width + 480, crop.height), "white")
    picture.paste(crop)
    for row, (line, score) in enumerate(seal.text):
        ImageDraw.Draw(picture).text((crop.width + 30, 90 + 44 * row), f"{score:.2f}", BLACK, SANS.font(24))
        ImageDraw.Draw(picture).text((crop.width + 110, 90 + 44 * row), line, BLACK, BOLD.font(24))
    return picture


def main() -> None:
    SPECIMENS.mkdir(exist_ok=True)
    Image.fromarray(card(7, "EXAMPLE TRADING LTD")).save(SPECIMENS / "example-trading.jpg", quality=90)
    (page,) = sealseg.read_pages(FOLDER / "cheque.bmp")
    found = sealseg.read(page.rgb, sealseg.classify(page.rgb))
    (seal,) = (mark for mark in found.marks if mark.kind == "seal")
    reading(page.rgb, seal).save(IMAGES / "read.jpg", quality=88, subsampling=0)

    forged = card(6, "EXAMPLE GRADING LTD")
    alone = as_one_seal(forged)
    rows = [
        picture.draw(*compared(*each, sealseg.load_specimens(SPECIMENS))[1].values())
        for each in ((page.rgb, found), (forged, alone))
    ]
    Image.fromarray(np.vstack(rows)).save(IMAGES / "match.jpg", quality=80)


if __name__ == "__main__":
    main()
