"""The stamps of an office's desk: addresses, signing blocks, tables, daters and single words."""

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from training.generator import dies
from training.generator.dies import SIZE, Die
from training.generator.lettering import Face, english, number, picture, put, stretched
from training.generator.rng import Rng

WORDS = ("PAID", "COPY", "RECEIVED", "APPROVED", "ORIGINAL", "URGENT", "VOID", "ENTERED", "CONFIDENTIAL")


def any_die(rng: Rng) -> Die:
    makers = {
        dies.round_die: 40, dies.oval_die: 6, dies.framed_die: 5, dies.text_die: 3, dies.line_die: 8,
        dies.name_die: 5, dies.picture_die: 6, dies.personal_die: 7, dies.seal_script_die: 5,
        dies.emblem_die: 8, title_die: 30, address_die: 14,
        signatory_die: 12, table_die: 7, dater_die: 7, registry_die: 9, word_die: 8,
    }  # fmt: skip
    return rng.weighted(makers)(rng)


def title_die(rng: Rng) -> Die:
    """Draw an official's name, title and office, in two to five centered lines."""
    script = rng.weighted({"latin": 6, "devanagari": 2, None: 2})
    face, lines = Face.pick(rng, script), []
    for row in range(rng.choice([2, 2, 3, 3, 3, 4, 5])):
        font = Face.pick(rng, "calligraphy") if rng.chance(0.02 if row else 0.08) else face
        text = font.words(rng, rng.randint(8, 30), font is face and rng.chance(0.45))
        size = 44 * rng.uniform(0.7, 1.05) if row else 44
        lines.append(font.set(text if rng.chance(0.5) else text.title(), size, rng.uniform(0, 1.3)))
    width, leading = max(line.width for line in lines) + 8, rng.uniform(3, 18)
    gaps = [leading] * len(lines)
    if rng.chance(0.15):  # room to sign in
        gaps[rng.randrange(len(lines) - 1)] = rng.uniform(60, 170)
    canvas, y = Image.new("L", (width, round(sum(line.height for line in lines) + sum(gaps)) + 16)), 14.0
    if rng.chance(0.15):  # a line to sign on
        for x in range(0, width, 12):
            ImageDraw.Draw(canvas).line((x, 3, x + rng.choice([6, 12]), 3), 255, 4)
    for line, gap in zip(lines, gaps, strict=True):
        put(canvas, line, width / 2, y + line.height / 2)
        y += line.height + gap
    narrowing = rng.uniform(0.65, 1.05)
    width_mm = min(max(width / 44 * narrowing * rng.uniform(3, 5.2), 22), 75)
    return _framed(rng, stretched(canvas, SIZE, canvas.height * SIZE / width / narrowing), 0.06, width_mm)


def address_die(rng: Rng) -> Die:
    """Draw a company's name over a few smaller lines, often beside its logo."""
    face, lines, pitch = _face(rng), rng.randint(2, 5), rng.uniform(26, 40)
    heading = pitch * rng.uniform(1, 1.9)
    canvas = Image.new("L", (SIZE, round(heading + lines * pitch) + 30))
    left, align = 16, rng.choice([0, 0.5, 0.5, 0.5, 1])
    if rng.chance(0.4):
        side = min(canvas.height * rng.uniform(0.5, 0.85), 130)
        logo = picture(rng, side) if rng.chance(0.6) else dies.text_block(rng, face, 1, side, side)
        put(canvas, logo, left + side / 2, canvas.height / 2)
        left += side + 8
    room = SIZE - 16 - left
    _line(rng, canvas, _face(rng), left, 14, room, heading * 0.85, rng.uniform(0.6, 1), align, 1.5)
    for row in range(lines):
        top = 16 + heading + row * pitch
        _line(rng, canvas, face, left, top, room, pitch * 0.8, rng.uniform(0.5, 1), align, 0.6)
    return _framed(rng, canvas, 0.3, rng.uniform(36, 68))


def signatory_die(rng: Rng) -> Die:
    """Draw "For a company", room for a signature, and the signer's title."""
    face, tall = _face(rng), rng.uniform(34, 56)
    canvas = Image.new("L", (SIZE, round(2 * tall + rng.uniform(60, 130))))
    _line(rng, canvas, face, 12, 10, SIZE - 24, tall, 1, 0, 1.5)
    if rng.chance(0.3):
        _line(rng, canvas, face, 12, 14 + tall, SIZE - 24, tall * 0.6, rng.uniform(0.4, 0.9), 0.5, 0.6)
    top, align = canvas.height - tall - 4, rng.choice([1, 1, 1, 0.5])
    _line(rng, canvas, face, 12, top, SIZE - 24, tall * 0.85, rng.uniform(0.25, 0.65), align, 1.2)
    return _framed(rng, canvas, 0.1, rng.uniform(38, 66))


def table_die(rng: Rng) -> Die:
    """Draw labels in a grid or before blanks, which are filled in by hand."""
    face, rows, pitch = _face(rng), rng.randint(2, 6), rng.uniform(48, 70)
    canvas = Image.new("L", (SIZE, round(rows * pitch)))
    draw, split = ImageDraw.Draw(canvas), rng.uniform(150, 300)
    grid = rng.chance(0.6)
    if headed := grid or rng.chance(0.5):
        _line(rng, canvas, face, 16, 12, SIZE - 32, pitch * 0.65, rng.uniform(0.6, 1), 0.5, 1.5)
    for top in (row * pitch for row in range(headed, rows)):
        blank = (split, top + 0.75 * pitch, SIZE - 16, top + 0.75 * pitch)
        draw.line((0, top, SIZE, top) if grid else blank, 255, 3)
        _line(rng, canvas, face, 14, top + pitch / 4, split - 24, pitch / 2, rng.uniform(0.5, 1), 0, 0.5)
    if grid and rng.chance(0.6):
        draw.line((split, pitch, split, canvas.height), 255, 3)
    return _framed(rng, canvas, 1, rng.uniform(42, 75))


def dater_die(rng: Rng) -> Die:
    face, canvas = Face.pick(rng, "latin"), Image.new("L", (SIZE, rng.randint(220, 320)))
    third = canvas.height / 3.3
    title = _word(rng, face)
    put(
        canvas,
        stretched(title, rng.uniform(330, 450), third * rng.uniform(0.5, 0.8)),
        SIZE / 2,
        third * 0.6,
    )
    date = Face.pick(rng, "latin").set(number(rng), 60, 1)
    put(canvas, stretched(date, rng.uniform(260, 350), third * 0.55), SIZE / 2, canvas.height / 2)
    if rng.chance(0.6):
        _line(rng, canvas, face, 20, 2.45 * third, SIZE - 40, third * 0.45, rng.uniform(0.5, 1), 0.5, 0.8)
    return _framed(rng, canvas, 0.6, rng.uniform(30, 55))


def registry_die(rng: Rng) -> Die:
    """Draw a mail room's large stamp: a window for the date, in a tall word or among scattered lines."""
    face, canvas = Face.pick(rng, "latin"), Image.new("L", (SIZE, rng.randint(280, 460)))
    middle, pitch = canvas.height * rng.uniform(0.45, 0.6), rng.uniform(28, 42)
    for top in (12, 12 + pitch, canvas.height - 8 - 2 * pitch, canvas.height - 8 - pitch):
        if rng.chance(0.75):
            _line(rng, canvas, face, 20, top, SIZE - 40, pitch * 0.75, rng.uniform(0.4, 1), 0.5, 1)
    room = canvas.height - 4 * pitch - 30
    if rng.chance(0.5):
        put(canvas, stretched(_word(rng, face), SIZE - 30, room), SIZE / 2, canvas.height / 2)
    elif rng.chance(0.7):
        put(canvas, picture(rng, min(room, 110)), rng.choice([70, SIZE - 70]), middle - rng.uniform(0, 40))
    half = rng.uniform(105, 150)
    window = (SIZE / 2 - half, middle - 42, SIZE / 2 + half, middle + 42)
    ImageDraw.Draw(canvas).rectangle(window, 0, rng.choice([0, 255]), 3)
    put(canvas, stretched(Face.pick(rng, "latin").set(number(rng), 60), 1.6 * half, 36), SIZE / 2, middle)
    return _framed(rng, canvas, 0.55, rng.uniform(45, 75))


def word_die(rng: Rng) -> Die:
    word = _word(rng, Face.pick(rng, "latin"))
    tall = min(430 * word.height / word.width * rng.uniform(1, 1.7), 200)
    canvas = Image.new("L", (SIZE, round(tall) + 50))
    put(canvas, stretched(word, 430, tall), SIZE / 2, canvas.height / 2)
    return _framed(rng, canvas, 0.4, rng.uniform(25, 70))


def _word(rng: Rng, face: Face) -> Image.Image:
    """Set a word in heavy letters, which are sometimes hollow."""
    word = face.set(_legend(rng), 90, rng.uniform(0, 3.5))
    if rng.chance(0.8):
        return word
    word = ImageOps.expand(word, 4)
    return ImageChops.subtract(word.filter(ImageFilter.MaxFilter(7)), word)


def _legend(rng: Rng) -> str:
    words = " ".join(english(rng) for _ in range(rng.choice([1, 2, 2]))).ljust(3, "s")
    return rng.choice([rng.choice(WORDS), words.upper(), words.title(), words.replace(" ", "").title()])


def _face(rng: Rng) -> Face:
    return Face.pick(rng, "latin" if rng.chance(0.7) else None)


def _line(
    rng: Rng, canvas: Image.Image, face: Face, left: float, top: float, room: float, tall: float,
    share: float, align: float, boldest: float,
) -> None:  # fmt: skip
    """Set a line that fills a share of the room. `align` runs from 0 at the left to 1 at the right."""
    length = room * share
    text = face.words(rng, round(length / tall * rng.uniform(1.5, 2.3)) + 1, rng.chance(0.4))
    line = stretched(face.set(text, 40, rng.uniform(0, boldest)), length, tall)
    put(canvas, line, left + (room - length) * align + length / 2, top + tall / 2)


def _framed(rng: Rng, canvas: Image.Image, chance: float, width_mm: float) -> Die:
    if not rng.chance(chance):
        return Die(canvas, "text", width_mm)
    edges = (0, 0, canvas.width - 1, canvas.height - 1)
    ImageDraw.Draw(canvas).rounded_rectangle(
        edges, rng.choice([0, 0, 12, 25]), None, 255, round(rng.scale(1.5, 9))
    )
    return Die(canvas, "rectangle", width_mm)
