"""Stamp and sign a printed form, keeping the truth about every mark."""

import math
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageFilter

from sealseg.types import INKS, Box, Color, Floats, Kind, Mask, Rgb, Shape
from training.generator import handwriting
from training.generator.chance import Dice, hsv
from training.generator.dies import Die, any_die, line_die, name_die
from training.generator.forms import Form
from training.generator.lettering import stretched
from training.generator.scanner import scan

# The share of each ink, and the ranges of its hue, saturation and value.
SEAL_INKS = (
    (36, (-18, 14), (0.6, 1), (0.65, 1)),  # red
    (34, (205, 245), (0.5, 1), (0.5, 0.95)),  # blue
    (12, (245, 300), (0.4, 0.85), (0.4, 0.85)),  # violet
    (8, (140, 205), (0.6, 1), (0.4, 0.85)),  # green and teal
    (14, (0, 360), (0, 0.25), (0.08, 0.4)),  # black
)
PEN_INKS = (
    (55, (212, 262), (0.4, 0.97), (0.25, 0.88)),
    (40, (180, 340), (0, 0.4), (0.03, 0.3)),
    (3, (-15, 10), (0.7, 1), (0.6, 0.9)),
    (2, (130, 200), (0.6, 1), (0.3, 0.6)),
)
BARE = ("text", "line")  # only tilt, color and wear tell such stamps from print


@dataclass(frozen=True)
class Truth:
    kind: Kind
    box: Box
    shape: Shape | None


@dataclass
class Sheet:
    """A page being marked. Inks are filters, so each multiplies the light that is left."""

    reflectance: Floats
    mask: Mask
    marks: list[Truth] = field(default_factory=list)

    @classmethod
    def printed(cls, image: Image.Image) -> "Sheet":
        return cls(np.asarray(image, np.float32) / 255, np.zeros(image.size[::-1], np.uint8))

    def add(
        self, kind: Kind, amount: Floats, color: Color, x: float, y: float, shape: Shape | None = None
    ) -> None:
        """Lay ink down around x, y. An amount of 1 gives `color`."""
        height, width = amount.shape
        place = Box(0, 0, width, height).moved(round(x - width / 2), round(y - height / 2))
        seen = place & Box.whole(self.mask)
        # Ink is what a person would trace: a good part of the mark's usual strength, however faint that is.
        ink = (
            amount > max(0.36 * np.percentile(amount[amount > 0.02], 75), 0.07)
            if amount.max() > 0.1
            else None
        )
        if ink is None or ink[seen.inside(place).slices].sum() < 0.3 * ink.sum():
            return
        amount, ink = amount[seen.inside(place).slices], ink[seen.inside(place).slices]
        density = -np.log(np.maximum(color, 12).astype(np.float32) / 255)
        halftone = 1 - np.minimum(amount, 1)[..., None] * (1 - np.exp(-density))
        # A partly covered pixel and a thin film of ink differ in color, and real marks are something of both.
        self.reflectance[seen.slices] *= (halftone + np.exp(-amount[..., None] * density)) / 2
        self.mask[seen.slices] |= ink * np.uint8(INKS[kind])
        self.marks.append(Truth(kind, Box.around(ink).moved(seen.x0, seen.y0), shape))


def impression(dice: Dice, die: Die, mm: float, angle: float, wear: float) -> Floats:
    """Return the ink that a die leaves: even at a `wear` of 0, as in an electronic seal, and patchy at 1."""
    width = die.width_mm * mm
    face = stretched(die.face, 2 * width, 2 * width * die.face.height / die.face.width)
    face = face.crop((-8, -8, face.width + 8, face.height + 8)).rotate(
        angle, Image.Resampling.BILINEAR, expand=True
    )
    if wear and dice.chance(0.35):  # wet ink spreads
        gain = dice.uniform(1.2, 2.6)
        face = face.filter(ImageFilter.GaussianBlur(mm * dice.uniform(0.1, 0.3))).point(
            lambda level: level * gain
        )
    face = face.reduce(2)
    cover = np.asarray(face, np.float32) / 255
    if wear and dice.chance(0.3):  # the rubber squeezes ink out to the edges of its strokes
        inner = np.asarray(face.filter(ImageFilter.GaussianBlur(mm * 0.35)), np.float32) / 255
        cover = cover * (1.15 - dice.uniform(0.3, 0.7) * inner**2)
    if wear and dice.chance(0.06):  # the stamp slipped
        cover = np.maximum(cover, 0.5 * np.roll(cover, (dice.randint(-3, 3), dice.randint(-3, 3)), (0, 1)))
    pressure = 1 + wear * 0.3 * dice.clouds(cover.shape, width * dice.uniform(0.15, 0.8))
    grain = dice.clouds(cover.shape, max(mm * dice.uniform(0.15, 0.5), 1)) * wear * dice.uniform(0.1, 0.6)
    return np.asarray(cover * np.clip(pressure + grain, 0, 1.35), np.float32)


def ink_color(
    dice: Dice, inks: tuple[tuple[int, tuple[float, float], tuple[float, float], tuple[float, float]], ...]
) -> Color:
    _, *ranges = dice.choices(inks, [ink[0] for ink in inks])[0]
    return hsv(*(dice.uniform(*bounds) for bounds in ranges))


def scene(seed: int, size: tuple[int, int], crowding: float = 1) -> tuple[Rgb, Sheet, float]:
    """Return a scanned piece of a random page, its truth, and its pixels a millimeter."""
    dice = Dice(seed)
    mm = dice.scale(2.6, 5.2) if dice.chance(0.5) else dice.scale(5.2, 11.5)
    skew = dice.choice([0, dice.gauss(0, 0.6), dice.gauss(0, 1), dice.gauss(0, 4)])
    printed = Form(dice, size, mm).fill()
    if dice.chance(0.12):  # the back shows through
        back = printed.transpose(Image.Transpose.ROTATE_180).filter(ImageFilter.GaussianBlur(mm / 4))
        printed = Image.blend(printed, back, dice.uniform(0.04, 0.14))
    sheet = Sheet.printed(printed.rotate(skew, Image.Resampling.BICUBIC, fillcolor="white"))
    places = crowding * size[0] * size[1] / (mm * 65) ** 2
    for _ in range(round(dice.uniform(0.1, 0.75) * places + dice.random())):
        _stamp(dice, sheet, mm, skew)
    for _ in range(round(dice.uniform(0.3, 1.0) * places + 1.8 * dice.random())):
        _sign(dice, sheet, mm)
    if dice.chance(0.12):  # the page's edge, and the desk or the scanner's lid beyond it
        edge = np.rot90(sheet.reflectance, dice.randrange(4))[: dice.randint(2, 40)]
        edge *= dice.uniform(0.05, 0.8)
    return scan(dice, sheet.reflectance), sheet, mm


def _stamp(dice: Dice, sheet: Sheet, mm: float, skew: float) -> None:
    """Stamp a seal. An office's round one often comes with a name or a date, from the same pad or another."""
    die, color = any_die(dice), ink_color(dice, SEAL_INKS)
    if die.shape in BARE and max(color) < 110 and dice.chance(0.4):
        color = ink_color(dice, SEAL_INKS)
    _press(dice, sheet, die, color, mm, skew, beside=0.25)
    if die.shape == "round" and dice.chance(0.4):
        color = color if dice.chance(0.7) else ink_color(dice, SEAL_INKS)
        _press(dice, sheet, dice.choice([line_die, line_die, name_die])(dice), color, mm, skew, beside=1)


def _press(dice: Dice, sheet: Sheet, die: Die, color: Color, mm: float, skew: float, beside: float) -> None:
    bare, careless = die.shape in BARE, dice.chance(0.08 if die.shape == "line" or beside == 1 else 0.35)
    angle = dice.uniform(-180, 180) if careless else dice.gauss(0, 2.5 if bare else 9)
    wear = 0 if not bare and dice.chance(0.12) else dice.uniform(0.3 if bare else 0.15, 1.1)
    strength = dice.uniform(0.85, 1.2) if not wear or dice.chance(0.5) else dice.uniform(0.35, 0.9)
    amount = impression(dice, die, mm, angle + skew, wear) * strength
    if not bare and dice.chance(0.07):  # stamped across the edges of several sheets
        amount[:, : round(amount.shape[1] * dice.uniform(0.3, 0.6))] = 0
    x, y = _place(dice, sheet, amount, "seal", beside, crowding=0.3)
    sheet.add("seal", amount, color, x, y, die.shape)


def _sign(dice: Dice, sheet: Sheet, mm: float) -> None:
    signed, style = dice.chance(0.62), dice.random()
    if signed:
        strokes = handwriting.signature(dice)
        extent = np.maximum(np.ptp(np.vstack(strokes), axis=0), 1)
        length = dice.uniform(5, 16) if style < 0.12 else dice.uniform(18, 68)
        zoom = mm * min((length, dice.uniform(18, 40)) / extent)
        cover = handwriting.draw(dice, strokes, zoom, max(min(mm * dice.scale(0.15, 0.7), zoom / 2), 0.6))
    elif style < 0.7:
        zoom = mm * dice.uniform(1.4, 3.4)
        cover = handwriting.draw(dice, handwriting.entry(dice), zoom, max(zoom * dice.scale(0.09, 0.27), 0.7))
    else:
        cover = handwriting.in_a_known_hand(dice, mm * dice.uniform(5, 10))
    tilt = dice.gauss(7, 14) if signed else dice.gauss(0, 3)
    amount = np.asarray(cover.rotate(tilt, Image.Resampling.BICUBIC, expand=True), np.float32) / 255
    skips = np.clip(1 + dice.clouds(amount.shape, 1.5) * dice.uniform(0, 0.2), 0, 2)
    amount *= skips * dice.uniform(0.6, 1.4)
    x, y = _place(dice, sheet, amount, "signature", beside=0.7 if signed else 0.15, crowding=0.1)
    if not signed and dice.chance(0.5):  # the line that it is written on
        row = round(y + amount.shape[0] * dice.uniform(0.1, 0.4))
        rule = Box(round(x - 50 * mm), row, round(x + 50 * mm), row + 1 + int(mm / 5)) & Box.whole(sheet.mask)
        sheet.reflectance[rule.slices][:, :: dice.choice([1, 1, 2, 3])] *= dice.uniform(0.1, 0.6)
    sheet.add("signature", amount, ink_color(dice, PEN_INKS), x, y)


def _place(
    dice: Dice, sheet: Sheet, amount: Floats, kind: Kind, beside: float, crowding: float
) -> tuple[float, float]:
    """Choose a spot, often by a seal, that overlaps marks of its own kind by at most `crowding`."""
    (height, width), (page_height, page_width) = amount.shape, sheet.mask.shape
    seals = [mark.box for mark in sheet.marks if mark.kind == "seal"]
    near = dice.choice([*seals, seals[-1], seals[-1]]) if seals and dice.chance(beside) else None
    for _ in range(12):
        x, y = dice.uniform(0.05, 0.95) * page_width, dice.uniform(0.05, 0.95) * page_height
        if near:
            angle, reach = (
                dice.uniform(0, 2 * math.pi),
                dice.uniform(*((0.7, 1.4) if kind == "seal" else (0, 0.95))) / 2,
            )
            x = (near.x0 + near.x1) / 2 + math.cos(angle) * reach * (near.width + width)
            y = (near.y0 + near.y1) / 2 + math.sin(angle) * reach * (near.height + height * (kind == "seal"))
        box = Box(0, 0, width, height).moved(round(x - width / 2), round(y - height / 2))
        rivals = [mark.box for mark in sheet.marks if mark.kind == kind]
        if all((box & rival).area <= crowding * min(box.area, rival.area) for rival in rivals):
            return x, y
    return -page_width, -page_height  # no room: off the page
