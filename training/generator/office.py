"""The stamps of an office's desk: addresses, signing blocks, tables, daters and single words."""

from PIL import Image, ImageDraw

from training.generator import dies
from training.generator.chance import Dice
from training.generator.dies import SIZE, Die
from training.generator.lettering import Face, english, number, picture, put, stretched

WORDS = ("PAID", "COPY", "RECEIVED", "APPROVED", "ORIGINAL", "URGENT", "VOID", "ENTERED", "CONFIDENTIAL")


def any_die(dice: Dice) -> Die:
    makers = {
        dies.round_die: 32, dies.oval_die: 6, dies.framed_die: 5, dies.text_die: 3, dies.line_die: 8,
        dies.name_die: 5, dies.picture_die: 6, dies.personal_die: 7,
        address_die: 17, signatory_die: 12, table_die: 5, dater_die: 6, word_die: 8,
    }  # fmt: skip
    return dice.weighted(makers)(dice)


def address_die(dice: Dice) -> Die:
    """Draw a company's name over a few smaller lines, often beside its logo."""
    face, lines, pitch = _face(dice), dice.randint(2, 5), dice.uniform(26, 40)
    heading = pitch * dice.uniform(1, 1.9)
    canvas = Image.new("L", (SIZE, round(heading + lines * pitch) + 30))
    left, align = 16, dice.choice([0, 0.5, 0.5, 0.5, 1])
    if dice.chance(0.4):
        side = min(canvas.height * dice.uniform(0.5, 0.85), 130)
        logo = picture(dice, side) if dice.chance(0.6) else dies.text_block(dice, face, 1, side, side)
        put(canvas, logo, left + side / 2, canvas.height / 2)
        left += side + 8
    room = SIZE - 16 - left
    _line(dice, canvas, _face(dice), left, 14, room, heading * 0.85, dice.uniform(0.6, 1), align, 1.5)
    for row in range(lines):
        top = 16 + heading + row * pitch
        _line(dice, canvas, face, left, top, room, pitch * 0.8, dice.uniform(0.5, 1), align, 0.6)
    return _framed(dice, canvas, 0.3, dice.uniform(36, 68))


def signatory_die(dice: Dice) -> Die:
    """Draw "For a company", room for a signature, and the signer's title."""
    face, tall = _face(dice), dice.uniform(34, 56)
    canvas = Image.new("L", (SIZE, round(2 * tall + dice.uniform(60, 130))))
    _line(dice, canvas, face, 12, 10, SIZE - 24, tall, 1, 0, 1.5)
    if dice.chance(0.3):
        _line(dice, canvas, face, 12, 14 + tall, SIZE - 24, tall * 0.6, dice.uniform(0.4, 0.9), 0.5, 0.6)
    top, align = canvas.height - tall - 4, dice.choice([1, 1, 1, 0.5])
    _line(dice, canvas, face, 12, top, SIZE - 24, tall * 0.85, dice.uniform(0.25, 0.65), align, 1.2)
    return _framed(dice, canvas, 0.1, dice.uniform(38, 66))


def table_die(dice: Dice) -> Die:
    """Draw labels in a grid or before blanks, which are filled in by hand."""
    face, rows, pitch = _face(dice), dice.randint(2, 6), dice.uniform(48, 70)
    canvas = Image.new("L", (SIZE, round(rows * pitch)))
    draw, split = ImageDraw.Draw(canvas), dice.uniform(150, 300)
    grid = dice.chance(0.6)
    if headed := grid or dice.chance(0.5):
        _line(dice, canvas, face, 16, 12, SIZE - 32, pitch * 0.65, dice.uniform(0.6, 1), 0.5, 1.5)
    for top in (row * pitch for row in range(headed, rows)):
        blank = (split, top + 0.75 * pitch, SIZE - 16, top + 0.75 * pitch)
        draw.line((0, top, SIZE, top) if grid else blank, 255, 3)
        _line(dice, canvas, face, 14, top + pitch / 4, split - 24, pitch / 2, dice.uniform(0.5, 1), 0, 0.5)
    if grid and dice.chance(0.6):
        draw.line((split, pitch, split, canvas.height), 255, 3)
    return _framed(dice, canvas, 1, dice.uniform(42, 75))


def dater_die(dice: Dice) -> Die:
    face, canvas = Face.pick(dice, "latin"), Image.new("L", (SIZE, dice.randint(220, 320)))
    third = canvas.height / 3.3
    title = face.set(_legend(dice), 60, dice.uniform(0, 1.5))
    put(
        canvas,
        stretched(title, dice.uniform(330, 450), third * dice.uniform(0.5, 0.8)),
        SIZE / 2,
        third * 0.6,
    )
    date = Face.pick(dice, "latin").set(number(dice), 60, 1)
    put(canvas, stretched(date, dice.uniform(260, 350), third * 0.55), SIZE / 2, canvas.height / 2)
    if dice.chance(0.6):
        _line(dice, canvas, face, 20, 2.45 * third, SIZE - 40, third * 0.45, dice.uniform(0.5, 1), 0.5, 0.8)
    return _framed(dice, canvas, 0.6, dice.uniform(30, 55))


def word_die(dice: Dice) -> Die:
    word = Face.pick(dice, "latin").set(_legend(dice), 90, dice.uniform(0, 3.5))
    tall = min(430 * word.height / word.width * dice.uniform(1, 1.7), 200)
    canvas = Image.new("L", (SIZE, round(tall) + 50))
    put(canvas, stretched(word, 430, tall), SIZE / 2, canvas.height / 2)
    return _framed(dice, canvas, 0.4, dice.uniform(25, 70))


def _legend(dice: Dice) -> str:
    words = " ".join(english(dice) for _ in range(dice.choice([1, 2, 2]))).ljust(3, "s")
    return dice.choice([dice.choice(WORDS), words.upper(), words.title(), words.replace(" ", "").title()])


def _face(dice: Dice) -> Face:
    return Face.pick(dice, "latin" if dice.chance(0.7) else None)


def _line(
    dice: Dice, canvas: Image.Image, face: Face, left: float, top: float, room: float, tall: float,
    share: float, align: float, boldest: float,
) -> None:  # fmt: skip
    """Set a line that fills a share of the room. `align` runs from 0 at the left to 1 at the right."""
    length = room * share
    text = face.words(dice, round(length / tall * dice.uniform(1.5, 2.3)) + 1, dice.chance(0.4))
    line = stretched(face.set(text, 40, dice.uniform(0, boldest)), length, tall)
    put(canvas, line, left + (room - length) * align + length / 2, top + tall / 2)


def _framed(dice: Dice, canvas: Image.Image, chance: float, width_mm: float) -> Die:
    if not dice.chance(chance):
        return Die(canvas, "text", width_mm)
    edges = (0, 0, canvas.width - 1, canvas.height - 1)
    ImageDraw.Draw(canvas).rounded_rectangle(
        edges, dice.choice([0, 0, 12, 25]), None, 255, round(dice.scale(1.5, 9))
    )
    return Die(canvas, "rectangle", width_mm)
