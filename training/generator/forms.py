"""A page's text, tables and blanks."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from sealseg.types import Box, Color
from training.generator.lettering import Face, number, put, stretched
from training.generator.rng import Rng, hsv

Part = Callable[["Form", Box], None]


class Blank(NamedTuple):
    """A place that a page leaves for someone's words, figures, closing stroke, or signature.

    A seal may go with a signature. A countersignature shares the seal of the one above it.
    """

    use: Literal["words", "figures", "squiggle", "signature", "countersignature"]
    box: Box


class Form:
    """A white sheet that is printed on, part by part, at `mm` pixels a millimeter."""

    def __init__(self, rng: Rng, size: tuple[int, int], mm: float) -> None:
        self.rng, self.mm = rng, mm
        self.image = Image.new("RGB", size, "white")
        self.draw = ImageDraw.Draw(self.image)
        self.face, self.accent = Face.pick(rng), self.any_color()
        self.black = hsv(
            rng.uniform(0, 360), rng.uniform(0, 0.25), rng.choice([0.4, 0.2, 0.15]) * rng.random()
        )
        self.body = self.accent if rng.chance(0.08) else self.black
        self.bold = rng.choice([0, 0, 0.012, 0.025])  # the ink spreads by this share of a letter's size
        self.filled_in = 0.3  # the chance that a table is left for a pen
        self.blanks: list[Blank] = []
        self.colored = False  # whether the last part was

    def any_color(self) -> Color:
        hue = self.rng.choice([self.rng.uniform(0, 360), self.rng.gauss(0, 8), self.rng.gauss(220, 15)])
        return hsv(hue, self.rng.uniform(0.55, 1), self.rng.uniform(0.45, 1))

    def color(self, colored: float) -> Color:
        if not self.rng.chance(colored):
            self.colored |= self.body != self.black
            return self.body
        self.colored = True
        return self.accent if self.rng.chance(0.6) else self.any_color()

    def at(self, *edges: float) -> Box:
        """Return the box whose edges are these shares of the page's width and height."""
        return Box(*(round(edge * side) for edge, side in zip(edges, 2 * self.image.size, strict=True)))

    def leave(self, use: str, *edges: float) -> None:
        self.blanks.append(Blank(use, Box(*map(round, edges))))

    def fill(self, parts: dict[Part, float], blank: float) -> None:
        """Print rows of parts from top to bottom, leaving this share of the places empty."""
        rng, (width, height) = self.rng, self.image.size
        weights = [weight * rng.random() for weight in parts.values()]
        y = -rng.randint(0, 40)
        while y < height:
            tall = round(self.mm * rng.uniform(14, 55))
            cuts = sorted(rng.uniform(0, width) for _ in range(rng.randint(0, 1 + int(width / self.mm / 80))))
            for x0, x1 in zip([-20, *cuts], [*cuts, width + 20], strict=True):
                if x1 - x0 > 14 * self.mm and not rng.chance(blank):
                    box = Box(round(x0 + self.mm), y, round(x1 - self.mm), y + tall)
                    self.colored = False
                    rng.choices(list(parts), weights)[0](self, box)
                    if rng.chance(0.03 if self.colored else 0.12):
                        self.wear(box)
            y += tall + round(self.mm * rng.uniform(0, 5))

    def caption(self, x: float, y: float, letters: int, size: float, anchor: str = "la") -> float:
        """Print a few words, and return where they end."""
        text, font = self.face.words(self.rng, letters, self.rng.chance(0.3)), self.face.font(size)
        self.draw.text((x, y), text, self.body, font, anchor, stroke_width=self.bold * size)
        return x + font.getlength(text)

    def underline(self, x0: float, x1: float, y: float, dotted: bool) -> None:
        if dotted:
            for x in np.arange(x0, x1, self.mm * 0.9):
                self.rule(x, y, x + self.mm * 0.3, y, self.body, 0.3)
        else:
            self.rule(x0, y, x1, y, self.body, self.rng.scale(0.12, 0.4))

    def sign_off(self, box: Box) -> None:
        """Print where to sign: a company or a closing, a gap, and a name or a title."""
        rng, mm = self.rng, self.mm
        size, gap = mm * rng.uniform(2.4, 4.4), min(mm * rng.uniform(8, 20), box.height * 0.7)
        width, top = min(box.width, mm * rng.uniform(35, 70)), box.y0 + size * 1.2
        left = box.x0 + (box.width - width) * rng.random()
        anchor, x = rng.choice([("la", left), ("ma", left + width / 2), ("ra", left + width)])
        if rng.chance(0.7):
            self.caption(x, box.y0, rng.randint(8, 26), size, anchor)
        if rng.chance(0.4):
            self.underline(left, left + width, top + gap, rng.chance(0.25))
        for row in range(rng.choice([0, 1, 1, 1, 1, 2, 3])):
            self.caption(x, top + gap + size * (0.2 + 1.2 * row), rng.randint(8, 22), size, anchor)
        self.leave("signature", left, top, left + width, top + gap)
        side = -1 if 2 * left + width > self.image.width else 1
        beside = left + width / 2 + side * (width / 2 + mm * rng.uniform(22, 60))
        if rng.chance(0.2):
            self.date_line(beside, top + gap, size)
        elif rng.chance(0.15):
            self.stamp_box(beside, top + gap / 2, size)

    def stamp_box(self, x: float, y: float, size: float) -> None:
        """Print an empty frame or circle that asks for a stamp."""
        rng, half = self.rng, self.mm * self.rng.uniform(9, 17)
        wide, width = half * rng.choice([1, rng.uniform(1, 2)]), rng.randint(1, 2)
        edges, color = (x - wide, y - half, x + wide, y + half), self.color(0.15)
        if rng.chance(0.7):
            self.draw.rounded_rectangle(edges, rng.choice([0, 0, 2 * self.mm]), None, color, width)
        else:
            dash = rng.choice([6, 12])
            for start in range(0, 360, 12):
                self.draw.arc(edges, start, start + dash, color, width)
        for row in range(rng.randint(1, 2)):
            self.caption(
                x, y + (row - 0.7) * size, rng.randint(3, round(3 * wide / size) + 3), size * 0.8, "ma"
            )

    def date_line(self, x: float, y: float, size: float) -> None:
        """Print a line that looks like one to sign on, so that only the writing tells the two apart."""
        half = self.mm * self.rng.uniform(14, 24)
        self.underline(x - half, x + half, y, False)
        self.caption(x, y + 0.2 * size, self.rng.randint(4, 6), size, "ma")
        self.leave("figures", x - half, y - 8 * self.mm, x + half, y)

    def signers(self, box: Box) -> None:
        """Print rows of a title, a gap and a name, so close that the signatures may touch."""
        rng, mm = self.rng, self.mm
        size, pitch, ruled = mm * rng.uniform(2.8, 4.4), mm * rng.uniform(7, 16), rng.chance(0.4)
        left = box.x0 + box.width * rng.uniform(0.3, 0.55)
        right, style = left + mm * rng.uniform(30, 55), rng.random()
        for row in range(rng.choice([1, 2, 2, 3, 3, 4])):
            y = box.y0 + row * pitch
            if style < 0.75:
                self.caption(box.x0, y, rng.randint(8, 24), size)
                self.caption(right + mm, y, rng.randint(8, 16), size)
            if ruled:
                self.underline(left, right, y + size, False)
                self.caption(left + 8 * mm, y + size, 9, size * 0.7)
            self.leave("countersignature" if row else "signature", left, y - 5 * mm, right, y + 6 * mm)
            if style > 0.75:
                self.date_line(left - 28 * mm, y + size, size * 0.8)

    def write(
        self, x: float, y: float, room: float, size: float, color: Color, face: Face, **how: bool
    ) -> None:
        text = face.words(self.rng, max(round(room / size * 1.8), 2), **how)
        self.draw.text((x, y), text, color, face.font(size), stroke_width=self.bold * size)

    def rule(self, x0: float, y0: float, x1: float, y1: float, color: Color, width_mm: float = 0.25) -> None:
        self.draw.line((x0, y0, x1, y1), color, max(round(self.mm * width_mm), 1))

    def paragraph(self, box: Box) -> None:
        rng = self.rng
        size, color, ragged = self.mm * rng.uniform(2.3, 5), self.color(0.1), rng.choice([0, 0, 0.6])
        face = self.face if rng.chance(0.6) else Face.pick(rng, "calligraphy" if rng.chance(0.05) else None)
        for y in np.arange(box.y0, box.y1 - size, size * rng.uniform(1.1, 1.8)):
            room = box.width * (1 - ragged * rng.random())
            self.write(box.x0, y, room, size, color, face, capitals=rng.chance(0.1))
            if rng.chance(0.04):
                self.rule(box.x0, y + size * 1.1, box.x0 + room, y + size * 1.1, color)

    def table(self, box: Box) -> None:
        rng = self.rng
        size, lines, color = self.mm * rng.uniform(2.4, 4.2), self.color(0.3), self.color(0.1)
        rows = np.linspace(box.y0, box.y1, max(round(box.height / size / rng.scale(1.3, 6)), 1) + 1)
        columns = [box.x0, *sorted(rng.uniform(box.x0, box.x1) for _ in range(rng.randint(0, 4))), box.x1]
        if rng.chance(0.3):
            shade = hsv(rng.uniform(0, 360), rng.uniform(0, 0.3), rng.uniform(0.82, 1))
            self.draw.rectangle((box.x0, box.y0, box.x1, rng.choice(rows[1:].tolist())), shade)
        weight, by_hand = rng.scale(0.12, 0.5), rng.chance(self.filled_in)
        for y in rows if rng.chance(0.7) else rows[[0, 1, -1]]:
            self.rule(box.x0, y, box.x1, y, lines, weight)
        for x, next_x in zip(columns, [*columns[1:], box.x1], strict=True):
            self.rule(x, box.y0, x, box.y1, lines, weight)
            if by_hand and next_x - x > 10 * self.mm and rng.chance(0.3):
                self.leave("squiggle", x, rng.uniform(box.y0, box.y0 + box.height / 2), next_x, box.y1)
            for y in rows[:-1] if next_x - x > 5 * size else ():
                if by_hand and y > box.y0:
                    if rng.chance(0.3):
                        use = "words" if next_x - x > 45 * self.mm else "figures"
                        self.leave(use, x, y, next_x, y + min(rows[1] - rows[0], 9 * self.mm))
                elif rng.chance(0.35):
                    self.draw.text((x + size / 2, y + size / 8), number(rng)[:9], color, self.face.font(size))
                elif rng.chance(0.7):
                    self.write(
                        x + size / 2,
                        y + size / 8,
                        (next_x - x) * rng.uniform(0.3, 0.9),
                        size,
                        color,
                        self.face,
                    )

    def small_table(self, box: Box) -> None:
        """Print a table of a stamp's size."""
        width, height = (round(self.mm * self.rng.uniform(*bounds)) for bounds in ((30, 75), (14, 40)))
        self.table(box & Box(0, 0, width, height).moved(*box[:2]))

    def fields(self, box: Box) -> None:
        """Print labels with blanks to fill in, some of them filled by another printer."""
        rng = self.rng
        size, color, typed = self.mm * rng.uniform(2.3, 4.2), self.color(0.2), Face.pick(rng, "latin")
        for y in np.arange(box.y0, box.y1 - size, size * rng.uniform(2, 4)):
            x, style = box.x0 + box.width * rng.uniform(0.1, 0.45), rng.random()
            self.write(box.x0, y, x - box.x0 - size, size, color, self.face, capitals=rng.chance(0.3))
            if style < 0.62:
                self.underline(x, box.x1, y + size, style < 0.25)
            elif style < 0.72:
                frame = (x, y - size / 2, box.x1, y + size * 1.6)
                self.draw.rounded_rectangle(
                    frame, rng.choice([0, size / 2]), None, color, round(self.mm / 4 + 0.3)
                )
            elif style < 0.8:
                for left in np.arange(x, box.x1 - size, size * 1.6):
                    self.draw.rectangle((left, y - size / 3, left + size * 1.6, y + size * 1.4), None, color)
            if rng.chance(0.25):
                self.draw.text(
                    (x + size, y - size / 4), number(rng), self.color(0.03), typed.font(size * 1.2)
                )
            elif rng.chance(0.6):
                self.leave(rng.choice(["words", "figures"]), x, y - size, box.x1, y + size * 1.2)

    def heading(self, box: Box) -> None:
        rng = self.rng
        face = Face.pick(rng, rng.choices(["calligraphy", "chinese", None], (6, 20, 74))[0])
        size = min(self.mm * rng.scale(3.5, 19), box.height * 0.8)
        color = self.color(0.7 if size > 7 * self.mm else 0.3)
        spacing, bold, narrow = (
            rng.choice(["", "", " "]),
            rng.choice([0, size / 60, size / 35]),
            rng.choice([1, 1, 0.7]),
        )
        if rng.chance(0.12):
            self.draw.rectangle((box.x0, box.y0, box.x1, box.y0 + size * 1.5), color)
            color = (255, 255, 255)
        for y in np.arange(box.y0, box.y1 - size, size * 1.4)[: rng.randint(1, 3)]:
            room = box.width * rng.uniform(0.4, 0.95)
            text = face.words(
                rng, max(round(room / size * 1.5), 2), face.script != "calligraphy" and rng.chance(0.6)
            )
            line = face.set(spacing.join(text), size, bold)
            line = stretched(line, line.width * narrow, line.height)
            if size > 7 * self.mm and rng.chance(0.25):  # foil or shaded letters
                shading = rng.clouds(line.size[::-1], size * rng.uniform(0.1, 0.6)) * 0.22 + 0.8
                line = Image.fromarray((np.asarray(line) * shading.clip(0.2, 1)).astype(np.uint8))
            put(self.image, line, (box.x0 + box.x1) / 2, y + size * 0.7, color)
        if rng.chance(0.3):
            self.rule(box.x0, box.y1, box.x1, box.y1, color, rng.scale(0.2, 1.4))

    def address(self, box: Box) -> None:
        """Print a letterhead's few short lines, which only their evenness tells from a text stamp."""
        rng = self.rng
        size, color, face = self.mm * rng.uniform(2, 4.5), self.color(0.45), Face.pick(rng)
        anchor, x = rng.choice([("la", box.x0), ("ma", (box.x0 + box.x1) / 2)])
        for y in np.arange(box.y0, box.y1 - size, size * rng.uniform(1.1, 1.5))[: rng.randint(2, 8)]:
            text = number(rng) if rng.chance(0.25) else face.words(rng, rng.randint(6, 22), rng.chance(0.2))
            self.draw.text((x, y), text * rng.chance(0.85), color, face.font(size), anchor)

    def wear(self, box: Box) -> None:
        """Make print faint, patchy or heavy, as ribbons, copiers and age do."""
        rng, part = self.rng, self.image.crop(box)
        if rng.chance(0.35):
            part = Image.blend(
                part, part.filter(ImageFilter.MinFilter(3)), min(self.mm / 9, 1) * rng.uniform(0.5, 1)
            )
        shape = part.size[::-1]
        left = rng.uniform(0.35, 1.1) + rng.clouds(shape, self.mm * rng.scale(3, 40)) * rng.uniform(0, 0.2)
        left = left + rng.clouds(shape, max(self.mm * rng.uniform(0.15, 0.5), 1)) * rng.uniform(0, 0.25)
        self.image.paste("white", box)
        self.image.paste(part, box, Image.fromarray((left.clip(0.05, 1) * 255).astype(np.uint8)))
