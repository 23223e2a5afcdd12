"""Draw the pages in samples/, with their labels: python -m training.samples."""

import json
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import binary_dilation, binary_erosion

from sealseg.io.images import write_mask
from sealseg.types import KINDS, Box, Color, Ink, Mask, Rgb
from training.generator import dies, handwriting
from training.generator.lettering import Face, put
from training.generator.pressing import Layer, impression
from training.generator.rng import Rng, hsv

FOLDER = Path(__file__).parent.parent / "samples"
# These fonts come with matplotlib, so the benchmarks can draw invoices on any machine.
SANS, BOLD, SERIF, MONO = (
    Face("latin", Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVu{name}.ttf"))
    for name in ("Sans", "Sans-Bold", "Serif", "SansMono")
)
BLACK, RED, BLUE_PEN = (28, 28, 34), (214, 48, 56), (36, 48, 150)
GOODS = (
    "Copy paper, A4",
    "Toner cartridge",
    "Archive boxes",
    "Ledger, bound",
    "Envelopes, C5",
    "Desk lamp",
    "Courier",
)
TERMS = """Payment is due within thirty days of the date above. The goods remain the
property of the seller until they are paid for in full. Please quote the invoice
number with your transfer, and report any damage within five working days.
Received in good order and approved for payment by the accounts office."""


class Page:
    """A sheet that is printed, stamped, signed and scanned. Places and sizes are in millimeters."""

    def __init__(self, seed: int, size: tuple[int, int], width_mm: float) -> None:
        self.rng, self.mm = Rng(seed), size[0] / width_mm
        self.image = Image.new("RGB", size, "white")
        self.draw = ImageDraw.Draw(self.image)
        self.layers: list[Layer] = []

    def print(
        self, x: float, y: float, text: str, size: float, face: Face = SANS, color: Color = BLACK
    ) -> None:
        self.draw.text(
            (x * self.mm, y * self.mm), text, color, face.font(size * self.mm), spacing=size * self.mm * 0.7
        )

    def frame(self, *edges: float, color: Color = BLACK) -> None:
        self.draw.rectangle([edge * self.mm for edge in edges], None, color, max(round(self.mm / 5), 1))

    def stamp(self, x: float, y: float, words: tuple[str, str], color: Color) -> None:
        face = Image.new("L", (dies.SIZE,) * 2)
        dies.rim(face, dies.rim(face, 0, 11) + 6, 3)
        dies.arc(face, BOLD, words[0], 58, 48, 4.1, 255, 0)
        dies.arc(face, BOLD, words[1], 58, 36, -1.6, 255, 0)
        dies.rim(face, 98, 5)
        put(face, dies.star(170), dies.SIZE / 2, dies.SIZE / 2)
        amount = impression(self.rng, dies.Die(face, "round", 38), self.mm, self.rng.uniform(-25, 25), 0.45)
        self.layers.append(Layer("seal", amount, color, (x * self.mm, y * self.mm)))

    def write(
        self, x: float, y: float, strokes: list[handwriting.Stroke], width: float, color: Color
    ) -> None:
        zoom = self.mm * min((width, 20) / np.ptp(np.vstack(strokes), axis=0))
        cover = handwriting.draw(self.rng, strokes, zoom, 0.45 * self.mm)
        self.layers.append(
            Layer("signature", np.asarray(cover, np.float32) / 225, color, (x * self.mm, y * self.mm))
        )

    def scan(self, paper: Color) -> tuple[Rgb, Mask]:
        reflectance, shape, rng = np.asarray(self.image, np.float32) / 255, self.image.size[::-1], self.rng
        mask = np.zeros(shape, np.uint8)
        for layer in self.layers:
            layer.press(reflectance, Box.whole(mask))
            mask |= layer.cut(layer.ink, Box.whole(mask)) * np.uint8(KINDS[layer.kind])
        light = 0.985 + rng.clouds(shape, 90 * self.mm) * 0.012 + rng.clouds(shape, 0.4 * self.mm) * 0.008
        pixels = (reflectance * light[..., None] * np.float32(paper)).clip(0, 255).astype(np.uint8)
        soft = np.asarray(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(0.55)))
        return (soft + rng.normals(*shape, 3) * 1.6).clip(0, 255).astype(np.uint8), mask


def cheque() -> tuple[Rgb, Mask]:
    page, green = Page(3, (1100, 500), 176), (22, 92, 84)
    y, x = np.ogrid[:500, :1100]
    waves = np.sin(y * 0.8 + 5 * np.sin(x / 31)) + np.sin(y * 0.8 + 5 * np.cos(x / 43 + y / 160))
    pattern = np.clip(waves - 0.7, 0, 1) * (y < 425) * 170
    page.image.paste((160, 208, 196), (0, 0), Image.fromarray(pattern.astype(np.uint8)))
    page.print(8, 5, "SPECIMEN SAVINGS BANK", 5, BOLD, green)
    page.print(8, 11.5, "1 Example Street, Sampletown", 2.6, color=green)
    page.print(124, 7, "Date   14 / 03 / 2026", 3.2)
    for top, label in ((22, "Pay"), (34, "The sum of")):
        page.print(8, top, label, 3.2)
        page.frame(10 + 1.9 * len(label), top + 4, 124, top + 4.1)
    page.frame(130, 18, 168, 28)
    page.print(8, 50, "Account 0000 1234 5678\nValid for six months", 2.8)
    page.print(100, 43, "For and on behalf of Example Trading Ltd", 2.8)
    page.frame(104, 62, 168, 62.1)
    page.print(122, 63, "Authorized signatory", 2.6)
    page.print(34, 71.5, ":000123:  00-00-00  0012345678", 4.2, MONO)
    page.stamp(112, 50, ("EXAMPLE TRADING LTD", "FINANCE"), RED)
    for *place, text, font, width in (
        (50, 23, "Harbor Supplies", "cursive", 56), (70, 35, "Two thousand and forty", "cursive", 76),
        (149, 23, "2,040.00", "futural", 26),
    ):  # fmt: skip
        page.write(*place, handwriting.lettered(page.rng, text, font, 0.15), width, BLUE_PEN)
    name = handwriting.lettered(page.rng, "Specimen", "cursive", 0.55)
    name = [stroke @ np.array([[1, -0.1], [-0.35, 1]]) for stroke in name]
    page.write(139, 55, name, 50, BLUE_PEN)
    return page.scan((247, 250, 243))


def invoice(seed: int, size: tuple[int, int], plain: bool = False) -> tuple[Rgb, Mask]:
    """Draw an A4 invoice. A `plain` one has black print alone, a red or violet seal and a blue pen."""
    page = Page(seed, size, 210)
    rng = page.rng
    accent = BLACK if plain else hsv(rng.choice([215, 0, 160]), 0.8, 0.65)
    page.draw.regular_polygon((28 * page.mm, 28 * page.mm, 9 * page.mm), 6, 0, accent)
    page.print(41, 20, "Harbor Supplies", 8, BOLD, accent)
    page.print(41, 31, "12 Example Quay, Sampletown", 3.4, color=accent)
    page.print(20, 56, "Example Trading Ltd\n1 Specimen Road\nSampletown", 3.8, SERIF)
    page.print(138, 56, f"Invoice {rng.randint(10000, 99999)}\n2 March 2026", 3.8, SERIF)
    for row, name in enumerate(rng.sample(GOODS * 2, 10)):
        top = 90 + 9 * row
        page.frame(20, top, 190, top + 9)
        page.print(23, top + 2, f"{name:28}{rng.randint(1, 40):14}{rng.uniform(5, 900):26.2f}", 3.8, MONO)
    page.print(20, 194, TERMS, 4, SERIF)
    page.frame(120, 252, 185, 252.1)
    page.print(120, 254, "Accounts office", 3.2)
    hue = rng.choice([rng.uniform(-15, 12)] * 3 + [rng.uniform(280, 320) if plain else 222] * 2)
    color = hsv(hue, rng.uniform(0.6, 0.95), rng.uniform(0.65, 0.95))
    page.stamp(rng.uniform(60, 130), rng.uniform(205, 222), ("ACCOUNTS OFFICE", "PAID"), color)
    pen = hsv(rng.uniform(212, 250), rng.uniform(0.55, 0.9), rng.uniform(0.4, 0.8))
    page.write(152, 244, handwriting.signature(rng, lettering=False), 48, pen)
    return page.scan(hsv(rng.uniform(0, 360), rng.uniform(0, 0.06), 0.98))


def twenty_points(rgb: Rgb, mask: Mask) -> dict[str, list[list[int]]]:
    """Pick what a person would click: the middle of each ink's strokes, and paper and print clear of them."""
    rng, clear, dark = Rng(1), ~binary_dilation(mask > 0, iterations=4), rgb.max(axis=2) < 130
    choices = [
        ("seal", binary_erosion(mask == Ink.SEAL) & ~dark, 6),
        ("signature", binary_erosion(mask == Ink.SIGNATURE), 6),
        ("background", clear & dark, 4),
        ("background", clear & ~dark, 4),
    ]
    points: dict[str, list[list[int]]] = {}
    for name, bits, count in choices:
        points.setdefault(name, []).extend(rng.sample(np.argwhere(bits.T).tolist(), count))
    return points


def main() -> None:
    rgb, mask = cheque()
    Image.fromarray(rgb).save(FOLDER / "cheque.bmp", dpi=(159, 159))
    lines = (f'  "{name}": {json.dumps(points)}' for name, points in twenty_points(rgb, mask).items())
    (FOLDER / "cheque.labels.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    rgb, mask = invoice(2, (1240, 1754))
    Image.fromarray(rgb).save(FOLDER / "invoice.jpg", dpi=(150, 150), quality=88)
    with (FOLDER / "invoice.labels.png").open("wb") as file:
        write_mask(file, mask, (150, 150))


if __name__ == "__main__":
    main()
