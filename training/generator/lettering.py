"""Made-up text in several scripts, and the fonts to set it in."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from training.generator.rng import Rng

FONT_FOLDER = Path("/usr/share/fonts")
WORD_LIST = Path("/usr/share/dict/american-english")
FONTS = {
    "latin": (
        "Liberation*", "LiberationSans*", "LiberationSerif*", "DejaVuS*", "Nimbus*.otf", "C059*", "P052*",
        "URW*.otf", "OpenSans*", "Roboto*-[BLRM]*", "LiberationS*-Bold.*", "GNUTypewriter*",
    ),
    "cyrillic": ("LiberationS*", "DejaVuS*"),
    "chinese": ("gbsn00lp*", "gkai00mp*", "wqy-zenhei.ttc", "NotoSerifCJK*", "NotoSerifCJK*", "NotoSansCJK*"),
    "devanagari": ("Lohit-Devanagari*", "Sarai*", "kalimati*", "samanata*"),
    "arabic": ("Amiri-[BR]*",),
    "korean": ("NotoSerifCJK*", "NotoSansCJK*"),
    "bengali": ("Lohit-Bengali*",),
    "kannada": ("Lohit-Kannada*",),
    "tamil": ("Lohit-Tamil*",),
    "thai": ("Garuda*",),
    "vietnamese": ("liberation2/LiberationS*",),
    "calligraphy": ("Z003*.otf", "DancingScript*", "lobster*", "KaushanScript*"),
    "hand": (
        "dkg*", "Breip*", "Kristi*", "Rufscript*", "Delphine*", "SteveHand*", "Humor-Sans*", "BecauseWe*",
        "Ecolier*", "DancingScript*", "femkeklaver*", "ComicNeue-Light*",
    ),
    "kanji": ("KleeOne*", "setofont.ttf", "Kouzan*", "kouzan*"),
    "mathematics": ("DejaVuSerif-Italic*", "DejaVuSerif.*", "DejaVuSans-ExtraLight*"),
    "pictures": ("Symbola*",),
    "icons": ("FontAwesome.otf",),
}  # fmt: skip
SCRIPTS = {
    "latin": 52, "cyrillic": 9, "chinese": 16, "devanagari": 8, "korean": 5, "vietnamese": 4, "arabic": 2,
    "bengali": 1, "kannada": 1, "tamil": 1, "thai": 1,
}  # fmt: skip
LATIN = "eeeeaaaiiioouutttnnnsssrrhhllddccmmpgfbvwykxzj"
LETTERS = {
    "cyrillic": "".join(map(chr, range(0x430, 0x450))) + "\u043e\u0435\u0430\u0438\u043d\u0442" * 3,
    "vietnamese": LATIN + "đàáảãạâầấậăắêềếệôồốộơờớưừứựíịúý",
    "mathematics": "abcdfnxyz0122+-=()∑∫√πθλ∂≤→",
    "kanji": "".join(
        bytes([row, cell]).decode("euc_jp") for row in range(176, 207) for cell in range(161, 255)
    ),
    "chinese": "".join(
        bytes([row, cell]).decode("gb2312") for row in range(176, 215) for cell in range(161, 255)
    ),
    "devanagari": "".join(map(chr, [*range(0x915, 0x939), *[0x93E, 0x93F, 0x940, 0x941, 0x947, 0x94B] * 3])),
    "arabic": "".join(map(chr, range(0x628, 0x63A))),
    "korean": "".join(
        bytes([row, cell]).decode("euc_kr") for row in range(176, 201) for cell in range(161, 255, 3)
    ),
    "bengali": "".join(map(chr, [*range(0x995, 0x9A9), *range(0x9AA, 0x9B1), *[0x9BE, 0x9BF, 0x9C7] * 3])),
    "kannada": "".join(map(chr, [*range(0xC95, 0xCA9), *range(0xCAA, 0xCB4), *[0xCBE, 0xCC1] * 3])),
    "tamil": "கஙசஞடணதநபமயரலவழளறனஅஇஉஎ",
    "thai": "".join(map(chr, [*range(0xE01, 0xE2F), *[0xE32, 0xE35, 0xE40, 0xE48] * 3])),
    "pictures": "".join(
        map(chr, [*range(0x1F330, 0x1F393), *range(0x1F400, 0x1F43E), *range(0x1F600, 0x1F640)])
    ),
    "icons": "".join(chr(code) for code in range(0xF000, 0xF200) if code % 16 != 15),
}


@cache
def _font_files(pattern: str) -> list[Path]:
    files = sorted(path for path in FONT_FOLDER.rglob(pattern) if path.suffix in (".ttf", ".otf", ".ttc"))
    if not files:
        raise SystemExit(f"No font {pattern} under {FONT_FOLDER}. Install those in training/packages.txt.")
    return files


@lru_cache(600)
def _font(file: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


@dataclass(frozen=True)
class Face:
    """A font, and the script that is written in it."""

    script: str
    file: Path

    @classmethod
    def pick(cls, rng: Rng, script: str | None = None) -> Face:
        script = script or rng.weighted(SCRIPTS)
        return cls(script, rng.choice(_font_files(rng.choice(FONTS[script]))))

    def font(self, size: float) -> ImageFont.FreeTypeFont:
        return _font(self.file, max(round(size), 4))

    def words(self, rng: Rng, length: int, capitals: bool = False) -> str:
        """Return about as much text as `length` Latin letters would fill."""
        letters = LETTERS.get(self.script, "")
        if self.script in ("chinese", "kanji"):
            return "".join(rng.choices(letters, k=max(length // 2, 1)))
        text, length = "", length // 2 + 1 if self.script == "korean" else length
        while len(text) < length:
            word = "".join(rng.choices(letters, k=rng.randint(2, 8))) if letters else english(rng)
            word = number(rng) if rng.chance(0.08) else word
            text += (word.title() if rng.chance(0.3) else word) + rng.choice([" "] * 8 + [", ", ". ", ": "])
        text = text[:length].strip()
        return text.upper() if capitals else text

    def set(self, text: str, size: float, bold: float = 0) -> Image.Image:
        """Return one line of text as a coverage picture, cut to its ink."""
        font = self.font(size)
        x0, y0, x1, y1 = font.getbbox(text, stroke_width=bold)
        line = Image.new("L", (max(int(x1 - x0), 1), max(int(y1 - y0), 1)))
        ImageDraw.Draw(line).text((-x0, -y0), text, 255, font, stroke_width=bold)
        return line


@cache
def _dictionary() -> list[str]:
    words = WORD_LIST.read_text("utf-8").lower().split()
    return [word for word in words if word.isalpha() and word.isascii() and len(word) < 11]


def english(rng: Rng) -> str:
    """Return a word. Short ones are the commoner, as in real text."""
    return min(rng.choices(_dictionary(), k=rng.randint(1, 6)), key=len)


def number(rng: Rng) -> str:
    """Return a date, an amount or an account number."""
    day, month, year = rng.randint(1, 28), rng.randint(1, 12), rng.randint(1990, 2030)
    name = rng.choice(["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "AUG", "SEP", "OCT", "NOV", "DEC"])
    digits = "".join(rng.choices("0123456789", k=rng.randint(4, 14)))
    amount = f"{rng.scale(1, 1e6):,.2f}"
    return rng.choice([f"{day:02} {name} {year}", f"{day:02}.{month:02}.{year}", digits, amount])


def picture(rng: Rng, size: float, script: str | None = None) -> Image.Image:
    """Return a drawing or an icon whose longer side is `size`."""
    face = Face.pick(rng, script or rng.choice(["pictures", "icons"]))
    glyph = face.set(rng.choice(LETTERS[face.script]), 160, rng.choice([0, 0, 0.5, 1]))
    return stretched(glyph, *(side * size / max(glyph.size) for side in glyph.size))


def stretched(image: Image.Image, width: float, height: float) -> Image.Image:
    return image.resize((max(round(width), 1), max(round(height), 1)), Image.Resampling.BILINEAR)


def put(
    canvas: Image.Image, coverage: Image.Image, x: float, y: float, fill: int | tuple[int, ...] = 255
) -> None:
    """Paint `fill` through a coverage picture centered on x, y."""
    canvas.paste(fill, (round(x - coverage.width / 2), round(y - coverage.height / 2)), coverage)
