"""All that is printed on a page, with every decoy that a seal or a signature could be confused with."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from sealseg.types import Box, Color
from training.generator.chance import Dice, hsv
from training.generator.lettering import Face, number, picture, put, stretched
from training.generator.logos import any_logo, photograph

Part = Callable[[Box], None]


class Blank(NamedTuple):
    """A place that a page leaves for someone's words, figures, closing stroke, or signature and seal."""

    use: Literal["words", "figures", "squiggle", "signature"]
    box: Box


class Form:
    """A white sheet that is printed on, part by part, at `mm` pixels a millimeter."""

    def __init__(self, dice: Dice, size: tuple[int, int], mm: float) -> None:
        self.dice, self.mm = dice, mm
        self.image = Image.new("RGB", size, "white")
        self.draw = ImageDraw.Draw(self.image)
        self.face, self.accent = Face.pick(dice), self.any_color()
        self.black = hsv(
            dice.uniform(0, 360), dice.uniform(0, 0.25), dice.choice([0.4, 0.2, 0.15]) * dice.random()
        )
        self.body = self.accent if dice.chance(0.08) else self.black
        self.filled_in = 0.3  # the chance that a table is left for a pen
        self.blanks: list[Blank] = []
        self.colored = False  # whether the last part was

    def any_color(self) -> Color:
        hue = self.dice.choice([self.dice.uniform(0, 360), self.dice.gauss(0, 8), self.dice.gauss(220, 15)])
        return hsv(hue, self.dice.uniform(0.55, 1), self.dice.uniform(0.45, 1))

    def color(self, colored: float) -> Color:
        if not self.dice.chance(colored):
            self.colored |= self.body != self.black
            return self.body
        self.colored = True
        return self.accent if self.dice.chance(0.6) else self.any_color()

    def at(self, *edges: float) -> Box:
        """Return the box whose edges are these shares of the page's width and height."""
        return Box(*(round(edge * side) for edge, side in zip(edges, 2 * self.image.size, strict=True)))

    def leave(self, use: str, *edges: float) -> None:
        self.blanks.append(Blank(use, Box(*map(round, edges))))

    def fill(self, parts: dict[Part, float], blank: float) -> None:
        """Print rows of parts from top to bottom, leaving this share of the places empty."""
        dice, (width, height) = self.dice, self.image.size
        weights = [weight * dice.random() for weight in parts.values()]
        y = -dice.randint(0, 40)
        while y < height:
            tall = round(self.mm * dice.uniform(14, 55))
            cuts = sorted(
                dice.uniform(0, width) for _ in range(dice.randint(0, 1 + int(width / self.mm / 80)))
            )
            for x0, x1 in zip([-20, *cuts], [*cuts, width + 20], strict=True):
                if x1 - x0 > 14 * self.mm and not dice.chance(blank):
                    box = Box(round(x0 + self.mm), y, round(x1 - self.mm), y + tall)
                    self.colored = False
                    dice.choices(list(parts), weights)[0](box)
                    if dice.chance(0.08 if self.colored else 0.25):
                        self.wear(box)
            y += tall + round(self.mm * dice.uniform(0, 5))

    def age(self) -> None:
        if self.dice.chance(0.1):
            self.wear(self.at(0, 0, 1, 1))
        for _ in range(self.dice.choice([0, 0, 0, 1, 2])):
            self.blemish()

    def caption(self, x: float, y: float, letters: int, size: float, anchor: str = "la") -> float:
        """Print a few words, and return where they end."""
        text, font = self.face.words(self.dice, letters, self.dice.chance(0.3)), self.face.font(size)
        self.draw.text((x, y), text, self.body, font, anchor)
        return x + font.getlength(text)

    def underline(self, x0: float, x1: float, y: float, dotted: bool) -> None:
        if dotted:
            for x in np.arange(x0, x1, self.mm * 0.9):
                self.rule(x, y, x + self.mm * 0.3, y, self.body, 0.3)
        else:
            self.rule(x0, y, x1, y, self.body, self.dice.scale(0.12, 0.4))

    def sign_off(self, box: Box) -> None:
        """Print where to sign: a company or a closing, a gap, and a name or a title."""
        dice, mm = self.dice, self.mm
        size, gap = mm * dice.uniform(2.4, 4.4), min(mm * dice.uniform(8, 20), box.height * 0.7)
        width, top = min(box.width, mm * dice.uniform(35, 70)), box.y0 + size * 1.2
        left = box.x0 + (box.width - width) * dice.random()
        anchor, x = dice.choice([("la", left), ("ma", left + width / 2), ("ra", left + width)])
        if dice.chance(0.7):
            self.caption(x, box.y0, dice.randint(8, 26), size, anchor)
        if dice.chance(0.4):
            self.underline(left, left + width, top + gap, dice.chance(0.25))
        for row in range(dice.choice([0, 1, 1, 1, 1, 2, 3])):
            self.caption(x, top + gap + size * (0.2 + 1.2 * row), dice.randint(8, 22), size, anchor)
        self.leave("signature", left, top, left + width, top + gap)

    def write(
        self, x: float, y: float, room: float, size: float, color: Color, face: Face, **how: bool
    ) -> None:
        text = face.words(self.dice, max(round(room / size * 1.8), 2), **how)
        self.draw.text((x, y), text, color, face.font(size))

    def rule(self, x0: float, y0: float, x1: float, y1: float, color: Color, width_mm: float = 0.25) -> None:
        self.draw.line((x0, y0, x1, y1), color, max(round(self.mm * width_mm), 1))

    def paragraph(self, box: Box) -> None:
        dice = self.dice
        size, color, ragged = self.mm * dice.uniform(2.3, 5), self.color(0.15), dice.choice([0, 0, 0.6])
        face = (
            self.face if dice.chance(0.6) else Face.pick(dice, "calligraphy" if dice.chance(0.05) else None)
        )
        for y in np.arange(box.y0, box.y1 - size, size * dice.uniform(1.1, 1.8)):
            room = box.width * (1 - ragged * dice.random())
            self.write(box.x0, y, room, size, color, face, capitals=dice.chance(0.1))
            if dice.chance(0.04):
                self.rule(box.x0, y + size * 1.1, box.x0 + room, y + size * 1.1, color)

    def table(self, box: Box) -> None:
        dice = self.dice
        size, lines, color = self.mm * dice.uniform(2.4, 4.2), self.color(0.3), self.color(0.1)
        rows = np.linspace(box.y0, box.y1, max(round(box.height / size / dice.scale(1.3, 6)), 1) + 1)
        columns = [box.x0, *sorted(dice.uniform(box.x0, box.x1) for _ in range(dice.randint(0, 4))), box.x1]
        if dice.chance(0.3):
            shade = hsv(dice.uniform(0, 360), dice.uniform(0, 0.3), dice.uniform(0.82, 1))
            self.draw.rectangle((box.x0, box.y0, box.x1, dice.choice(rows[1:].tolist())), shade)
        weight, by_hand = dice.scale(0.12, 0.5), dice.chance(self.filled_in)
        for y in rows if dice.chance(0.7) else rows[[0, 1, -1]]:
            self.rule(box.x0, y, box.x1, y, lines, weight)
        for x, next_x in zip(columns, [*columns[1:], box.x1], strict=True):
            self.rule(x, box.y0, x, box.y1, lines, weight)
            if by_hand and next_x - x > 10 * self.mm and dice.chance(0.3):
                self.leave("squiggle", x, dice.uniform(box.y0, box.y0 + box.height / 2), next_x, box.y1)
            for y in rows[:-1] if next_x - x > 5 * size else ():
                if by_hand and y > box.y0:
                    if dice.chance(0.3):
                        use = "words" if next_x - x > 45 * self.mm else "figures"
                        self.leave(use, x, y, next_x, y + min(rows[1] - rows[0], 9 * self.mm))
                elif dice.chance(0.35):
                    self.draw.text(
                        (x + size / 2, y + size / 8), number(dice)[:9], color, self.face.font(size)
                    )
                elif dice.chance(0.7):
                    self.write(
                        x + size / 2,
                        y + size / 8,
                        (next_x - x) * dice.uniform(0.3, 0.9),
                        size,
                        color,
                        self.face,
                    )

    def fields(self, box: Box) -> None:
        """Print labels with blanks to fill in, some of them filled by another printer."""
        dice = self.dice
        size, color, typed = self.mm * dice.uniform(2.3, 4.2), self.color(0.2), Face.pick(dice, "latin")
        for y in np.arange(box.y0, box.y1 - size, size * dice.uniform(2, 4)):
            x, style = box.x0 + box.width * dice.uniform(0.1, 0.45), dice.random()
            self.write(box.x0, y, x - box.x0 - size, size, color, self.face, capitals=dice.chance(0.3))
            if style < 0.62:
                self.underline(x, box.x1, y + size, style < 0.25)
            elif style < 0.72:
                frame = (x, y - size / 2, box.x1, y + size * 1.6)
                self.draw.rounded_rectangle(
                    frame, dice.choice([0, size / 2]), None, color, round(self.mm / 4 + 0.3)
                )
            elif style < 0.8:
                for left in np.arange(x, box.x1 - size, size * 1.6):
                    self.draw.rectangle((left, y - size / 3, left + size * 1.6, y + size * 1.4), None, color)
            if dice.chance(0.25):
                self.draw.text(
                    (x + size, y - size / 4), number(dice), self.color(0.03), typed.font(size * 1.2)
                )
            elif dice.chance(0.6):
                self.leave(dice.choice(["words", "figures"]), x, y - size, box.x1, y + size * 1.2)

    def heading(self, box: Box) -> None:
        dice = self.dice
        face = Face.pick(dice, dice.choices(["calligraphy", "chinese", None], (6, 20, 74))[0])
        size = min(self.mm * dice.scale(3.5, 19), box.height * 0.8)
        color = self.color(0.7 if size > 7 * self.mm else 0.3)
        spacing, bold, narrow = (
            dice.choice(["", "", " "]),
            dice.choice([0, size / 60, size / 35]),
            dice.choice([1, 1, 0.7]),
        )
        if dice.chance(0.12):
            self.draw.rectangle((box.x0, box.y0, box.x1, box.y0 + size * 1.5), color)
            color = (255, 255, 255)
        for y in np.arange(box.y0, box.y1 - size, size * 1.4)[: dice.randint(1, 3)]:
            room = box.width * dice.uniform(0.4, 0.95)
            text = face.words(
                dice, max(round(room / size * 1.5), 2), face.script != "calligraphy" and dice.chance(0.6)
            )
            line = face.set(spacing.join(text), size, bold)
            line = stretched(line, line.width * narrow, line.height)
            if size > 7 * self.mm and dice.chance(0.25):  # foil or shaded letters
                shading = dice.clouds(line.size[::-1], size * dice.uniform(0.1, 0.6)) * 0.22 + 0.8
                line = Image.fromarray((np.asarray(line) * shading.clip(0.2, 1)).astype(np.uint8))
            put(self.image, line, (box.x0 + box.x1) / 2, y + size * 0.7, color)
        if dice.chance(0.3):
            self.rule(box.x0, box.y1, box.x1, box.y1, color, dice.scale(0.2, 1.4))

    def banner(self, box: Box) -> None:
        """Print a bold title in a frame, or left out of a band of color."""
        dice, face, color = self.dice, Face.pick(self.dice), self.color(0.7)
        tall = min(self.mm * dice.uniform(5, 16), box.height)
        wide = min(tall * dice.uniform(2.5, 12), box.width)
        x, y, solid = (box.x0 + box.x1) / 2, box.y0 + tall / 2, dice.chance(0.55)
        edges = (x - wide / 2, box.y0, x + wide / 2, box.y0 + tall)
        if dice.chance(0.8):
            corner, width = tall * dice.choice([0, 0.15, 0.45]), dice.randint(1, 3)
            self.draw.rounded_rectangle(edges, corner, color if solid else None, color, width)
        title = face.set(
            face.words(dice, round(wide / tall * 1.7) + 1, dice.chance(0.7)), 48, dice.uniform(0, 2.5)
        )
        title = stretched(title, wide * 0.88, tall * 0.7)
        if dice.chance(0.3):  # a drop shadow
            put(self.image, title, x + self.mm / 3, y + self.mm / 3, self.black)
        put(self.image, title, x, y, (255, 255, 255) if solid else color)

    def illustration(self, box: Box) -> None:
        """Print a product or a scene, as a heap of drawings in one ink or several."""
        dice, side, color = self.dice, min(box.width, box.height), self.color(0.7)
        for _ in range(dice.randint(2, 6)):
            x, y = np.add(box[:2], side * (0.5 + dice.normals(2) * 0.12))
            ink = dice.choice([color, color, color, (255, 255, 255), self.color(0.6)])
            put(self.image, picture(dice, side * dice.uniform(0.4, 0.9)), x, y, ink)

    def logo(self, box: Box) -> None:
        dice = self.dice
        size = min(self.mm * dice.uniform(10, 36), box.height, box.width)
        x, y = box.x0 + dice.uniform(size / 2, box.width - size / 2), box.y0 + size / 2
        logo = any_logo(dice, self.color)
        logo = stretched(logo, size * logo.width / logo.height, size)
        if dice.chance(0.3):  # halftone printing softens it
            logo = logo.filter(ImageFilter.GaussianBlur(self.mm * dice.uniform(0.05, 0.14)))
        self.image.paste(logo, (round(x - logo.width / 2), box.y0), logo)
        if dice.chance(0.7):
            left, top = (
                (x + logo.width * 0.6, y - size * 0.3)
                if dice.chance(0.5)
                else (x - size * 0.7, y + size * 0.52)
            )
            tall, face = max(size * dice.uniform(0.12, 0.4), 2 * self.mm), Face.pick(dice)
            self.write(
                left, top, tall * dice.uniform(3, 9), tall, self.color(0.6), face, capitals=dice.chance(0.5)
            )

    def address(self, box: Box) -> None:
        """Print a letterhead's few short lines, which only their evenness tells from a text stamp."""
        dice = self.dice
        size, color, face = self.mm * dice.uniform(2, 4.5), self.color(0.7), Face.pick(dice)
        anchor, x = dice.choice([("la", box.x0), ("ma", (box.x0 + box.x1) / 2)])
        for y in np.arange(box.y0, box.y1 - size, size * dice.uniform(1.1, 1.5))[: dice.randint(2, 8)]:
            text = (
                number(dice) if dice.chance(0.25) else face.words(dice, dice.randint(6, 22), dice.chance(0.2))
            )
            self.draw.text((x, y), text * dice.chance(0.85), color, face.font(size), anchor)

    def wear(self, box: Box) -> None:
        """Make print faint, patchy or heavy, as ribbons, copiers and age do."""
        dice, part = self.dice, self.image.crop(box)
        if dice.chance(0.35):
            part = Image.blend(
                part, part.filter(ImageFilter.MinFilter(3)), min(self.mm / 9, 1) * dice.uniform(0.5, 1)
            )
        shape = part.size[::-1]
        left = dice.uniform(0.35, 1.1) + dice.clouds(shape, self.mm * dice.scale(3, 40)) * dice.uniform(
            0, 0.2
        )
        left = left + dice.clouds(shape, max(self.mm * dice.uniform(0.15, 0.5), 1)) * dice.uniform(0, 0.25)
        self.image.paste("white", box)
        self.image.paste(part, box, Image.fromarray((left.clip(0.05, 1) * 255).astype(np.uint8)))

    def code(self, box: Box) -> None:
        """Print a QR code or a bar code."""
        side, cells = round(min(self.mm * self.dice.uniform(12, 28), box.height)), self.dice.randint(21, 45)
        if self.dice.chance(0.5):
            modules = self.dice.normals(cells, cells) > 0
            eye = np.abs(np.mgrid[-3:4, -3:4]).max(axis=0) != 2
            modules[:7, :7] = modules[:7, -7:] = modules[-7:, :7] = eye
            size = (side, side)
        else:
            modules, size = self.dice.normals(1, 2 * cells) > 0, (2 * side, side // 2)
        code = Image.fromarray(modules).convert("L").resize(size, Image.Resampling.BOX)
        self.image.paste(self.color(0.1), box[:2], code.rotate(self.dice.choice([0, 0, 90]), expand=True))

    def photo(self, box: Box) -> None:
        dice = self.dice
        shape = (box.height, min(box.width, round(box.height * dice.uniform(0.7, 1.6))))
        photo = photograph(dice, shape)
        put(photo, picture(dice, min(shape) * 0.8), shape[1] / 2, shape[0] / 2, self.any_color())
        self.image.paste(photo, box[:2])

    def ornament(self, box: Box) -> None:
        """Print a certificate's border, a chart or a technical drawing."""
        dice, color = self.dice, self.color(0.6)
        if dice.chance(0.6):
            motif, across = picture(dice, self.mm * dice.uniform(3, 9)), dice.chance(0.5)
            if dice.chance(0.5):
                x, y, half = box.x0, box.y0, max(motif.size) / 2
                self.rule(
                    *((0, y, self.image.width, y) if across else (x, 0, x, self.image.height)),
                    color,
                    2 * half / self.mm,
                )
                color = (235, 235, 235)
            for step in range(0, max(self.image.size), max(max(motif.size) - 1, 2)):
                put(self.image, motif, *((step, box.y0) if across else (box.x0, step)), color)
            return
        for _ in range(dice.randint(2, 6)):
            x, y, radius = (
                dice.uniform(box.x0, box.x1),
                dice.uniform(box.y0, box.y1),
                self.mm * dice.uniform(2, 12),
            )
            self.rule(box.x0, y, x, y, color)
            self.rule(x, box.y0, x, box.y1, color)
            self.draw.circle((x, y), radius, None, color, round(self.mm / 4 + 0.3))

    def security_pattern(self) -> None:
        dice, (width, height), style = self.dice, self.image.size, self.dice.random()
        color = hsv(dice.uniform(0, 360), dice.uniform(0.05, 0.35), dice.uniform(0.72, 0.98))
        curves = []
        if dice.chance(0.3):
            tints = 245 + dice.normals(2, 3, 3) * 22
            self.image.paste(Image.fromarray(tints.clip(170, 255).astype(np.uint8)).resize((width, height)))
        if style < 0.15:
            size, face = self.mm * dice.uniform(1, 3), Face.pick(dice, "latin")
            tile = face.set(face.words(dice, 12, True), size)
            for y in range(0, height, round(size * 1.2) + 1):
                for x in range(-y % (tile.width + 3) - tile.width, width, tile.width + 3):
                    self.image.paste(color, (x, y), tile)
        elif style < 0.4:  # a ribbon of curves that fan out and cross
            x, ends = np.linspace(-0.1, 1.1, 80), dice.normals(2, 4)
            lines = dice.randint(12, 50)
            for share in np.linspace(0, 1, lines):
                a, b, c, d = ends[0] + share * ends[1] * 0.5
                y = 0.5 + 0.2 * a + 0.3 * b * np.sin((3 + c) * x + 2 * d)
                curves.append(np.column_stack([x * width, y * height]))
        elif style < 0.65:
            turn, radius = np.linspace(0, 14 * math.pi, 2500), self.mm * dice.uniform(15, 45)
            reach = radius * (1 + dice.uniform(0.2, 0.8) * np.sin(turn * dice.randint(20, 90) / 7))
            center = (dice.uniform(0, width), dice.uniform(0, height))
            curves.append(np.column_stack([np.cos(turn), np.sin(turn)]) * reach[:, None] + center)
        else:
            y, x = np.ogrid[:height, :width]
            wave = np.sin(x / self.mm / dice.uniform(0.8, 6)) * dice.uniform(0.3, 4) + y / self.mm
            lines = np.clip(np.sin(wave * dice.uniform(2.5, 7)) * 2 - dice.uniform(0, 1), 0, 1)
            self.image.paste(color, (0, 0), Image.fromarray((lines * 255).astype(np.uint8)))
        fine = Image.new("L", (2 * width, 2 * height))
        for curve in curves:
            ImageDraw.Draw(fine).line((2 * curve).ravel().tolist(), 255, 1 + int(self.mm / 4))
        self.image.paste(
            hsv(dice.uniform(0, 360), dice.uniform(0.1, 0.5), dice.uniform(0.5, 0.9)), (0, 0), fine.reduce(2)
        )

    def watermark(self) -> None:
        dice, size = self.dice, self.mm * self.dice.uniform(30, 90)
        words = self.face.set(self.face.words(dice, dice.randint(6, 18), dice.chance(0.5)), size / 5, 1)
        figure = dice.choice([picture(dice, size), words.rotate(dice.uniform(20, 50), expand=True)])
        color = hsv(dice.uniform(0, 360), dice.uniform(0, 0.45), dice.uniform(0.6, 0.95))
        put(self.image, figure, dice.uniform(0, self.image.width), dice.uniform(0, self.image.height), color)

    def blemish(self) -> None:
        """Add a punched hole, a staple, a fold, dust, or a field that is blotted or blurred out."""
        dice, mm = self.dice, self.mm
        x, y, style = dice.uniform(0, self.image.width), dice.uniform(0, self.image.height), dice.random()
        gray = (dice.randint(0, 200),) * 3
        if style < 0.2:
            self.draw.circle((x, y), mm * dice.uniform(1.5, 3), dice.choice([gray, None]), gray)
        elif style < 0.35:
            self.rule(x, y, x + mm * dice.uniform(-8, 8), y + mm * dice.uniform(-8, 8), gray, 0.5)
        elif style < 0.55:
            self.rule(0, y, self.image.width, y + mm * dice.gauss(0, 3), (dice.randint(150, 230),) * 3)
        elif style < 0.7:
            for _ in range(dice.randint(3, 60)):
                self.draw.circle(
                    (dice.gauss(x, 20 * mm), dice.gauss(y, 20 * mm)), mm * dice.scale(0.05, 0.4), gray
                )
        elif style < 0.9:
            self.draw.rectangle((x, y, x + mm * dice.uniform(20, 150), y + mm * dice.uniform(5, 25)), gray)
        else:
            field = (
                round(x),
                round(y),
                round(x + mm * dice.uniform(15, 60)),
                round(y + mm * dice.uniform(4, 12)),
            )
            self.image.paste(self.image.crop(field).filter(ImageFilter.GaussianBlur(mm)), field)
