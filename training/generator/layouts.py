"""Whole printed pages, with blanks where people would write, sign and stamp.

A signature is told from other handwriting mostly by its place, so the places must be believable.
"""

import math

import numpy as np

from training.generator import artwork, figures, paper
from training.generator.forms import Form, Part
from training.generator.lettering import Face
from training.generator.rng import Rng

PARTS: dict[Part, float] = {
    Form.paragraph: 32, Form.table: 16, Form.fields: 18, Form.heading: 22, Form.address: 8,
    artwork.logo: 38, artwork.banner: 10, artwork.masthead: 8, artwork.panel: 5, artwork.illustration: 4,
    artwork.code: 4, artwork.photo: 3, artwork.ornament: 4, artwork.margin_note: 2,
    figures.diagram: 3, figures.formulas: 3, Form.small_table: 4,
}  # fmt: skip


def any_page(rng: Rng, pixels: int) -> Form:
    layout = rng.weighted({cheque: 13, order_form: 23, letter: 23, certificate: 13, medley: 14, article: 14})
    aspect = rng.uniform(0.64, 0.82) if rng.chance(0.85) else rng.uniform(1.1, 1.8)
    width_mm = rng.uniform(170, 240) * max(aspect, 1) ** 0.6
    if layout is cheque:
        aspect, width_mm = rng.uniform(2, 2.5), rng.uniform(165, 215)
    elif layout in (medley, article) and rng.chance(0.4):  # a cutting, or a larger sheet
        width_mm = rng.scale(90, 340)
    width = round(math.sqrt(pixels * aspect))
    form = Form(rng, (width, pixels // width), width / width_mm)
    layout(form)
    paper.age(form)
    return form


def cutting(rng: Rng, side: int, mm: float) -> Form:
    """Return a square of crowded print, as it might lie under a mark."""
    form = Form(rng, (side, side), mm)
    paper.ground(form, 0.3)
    if rng.chance(0.25):
        form.body = form.accent
    form.fill(PARTS | {Form.paragraph: 90, Form.table: 50, Form.heading: 40}, 0)
    paper.age(form)
    return form


def medley(form: Form) -> None:
    paper.ground(form, 0.2)
    form.fill(PARTS | {Form.sign_off: 22}, form.rng.uniform(0, 0.4))


def article(form: Form) -> None:
    """Print a slide, a paper or a magazine's page."""
    form.filled_in = 0
    parts = {
        Form.paragraph: 45, Form.heading: 14, Form.table: 8, artwork.photo: 35, artwork.logo: 10,
        artwork.illustration: 16, artwork.banner: 8, artwork.margin_note: 3,
        figures.chart: 45, figures.diagram: 25, figures.formulas: 20, figures.sketch: 20,
        figures.geometry: 20, Form.small_table: 12,
    }  # fmt: skip
    form.fill(parts, form.rng.uniform(0, 0.3))
    if form.rng.chance(0.2):  # a cover
        artwork.photo(form, form.at(0, top := form.rng.uniform(0, 0.5), 1, top + form.rng.uniform(0.3, 0.5)))


def letter(form: Form) -> None:
    rng = form.rng
    paper.ground(form, 0.08)
    margin, y = rng.uniform(0.06, 0.16), _letterhead(form)
    if rng.chance(0.3):
        form.fields(form.at(margin, y, rng.uniform(0.35, 0.9), y + 0.03))
    form.address(form.at(margin, y + 0.03, 0.5, y + 0.11))
    y, end = y + 0.12, rng.uniform(0.4, 0.82)
    while y < end:
        bottom = min(y + rng.uniform(0.05, 0.25), end + 0.02)
        (form.paragraph if rng.chance(0.85) else form.table)(form.at(margin, y, 1 - margin, bottom))
        y = bottom + 0.01
    if rng.chance(0.3):
        page = rng.choice(["- {} -", "{}", "({})", "Page {}"]).format(rng.randint(2, 40))
        form.draw.text(
            form.at(0.48, rng.choice([0.02, 0.96]), 1, 1)[:2], page, form.body, form.face.font(4 * form.mm)
        )
    if rng.chance(0.1):
        artwork.margin_note(form, form.at(rng.choice([0.04, 0.96]), 0, 1, rng.uniform(0.2, 0.8)))
    if rng.chance(0.3):
        form.signers(form.at(margin, y + 0.02, 1 - margin, y + 0.2))
        return
    for _ in range(rng.choice([1, 1, 1, 1, 2, 3])):
        left, right = (margin, 0.48), (0.52, 1 - margin)
        for x0, x1 in rng.choice([[left], [right], [right], [left, right]]):
            form.sign_off(form.at(x0, y, x1, y + 0.1))
        if rng.chance(0.2):  # the date, or the name written out
            form.fields(form.at(margin, y + 0.1, 0.5, y + 0.14))
        y += rng.uniform(0.08, 0.14)
    if y < 0.86 and rng.chance(0.5):
        (form.paragraph if rng.chance(0.5) else form.address)(form.at(margin, 0.9, 1 - margin, 0.97))


def certificate(form: Form) -> None:
    """Print an official paper: close text in ruled cells, some of which are signed and sealed."""
    rng = form.rng
    paper.ground(form, 0.3)
    margin, y, ruled = rng.uniform(0.04, 0.1), _letterhead(form), rng.chance(0.6)
    signed = rng.uniform(0.55, 0.8)
    while y < 0.88:
        bottom, split = min(y + rng.uniform(0.07, 0.16), 0.97), rng.uniform(0.42, 0.58)
        for x0, x1 in (
            [(margin, split), (split, 1 - margin)] if ruled or y > signed else [(margin, 1 - margin)]
        ):
            if ruled:
                form.draw.rectangle(form.at(x0, y, x1, bottom), None, form.body)
            if y > signed and rng.chance(0.75):
                form.paragraph(form.at(x0 + 0.01, y, x1 - 0.02, y + 0.03))
                form.sign_off(form.at(x0 + 0.02, y + 0.03, x1 - 0.02, max(bottom, y + 0.08)))
            else:
                part = rng.weighted({Form.paragraph: 12, Form.fields: 3, artwork.logo: 1})
                part(form, form.at(x0 + 0.01, y, x1 - 0.02, bottom))
        y = bottom


def order_form(form: Form) -> None:
    """Print a dealer's form, to be filled in by hand."""
    rng = form.rng
    paper.ground(form, 0.08)
    form.body, form.filled_in = form.accent if rng.chance(0.35) else form.black, 0.85
    margin, y, foot = rng.uniform(0.03, 0.09), _letterhead(form), rng.uniform(0.74, 0.89)
    split, below = rng.uniform(0.55, 0.72), y + rng.uniform(0.07, 0.16)
    form.fields(form.at(margin, y, split, below))
    form.fields(form.at(split + 0.02, y, 1 - margin, below))
    if rng.chance(0.4):
        form.fields(form.at(margin + 0.05, below + 0.05, 0.65, foot - 0.2))
    end = foot - rng.choice([0, 0.04, 0.12])
    form.table(form.at(margin, below, 1 - margin, end - 0.04))
    form.fields(form.at(margin, end - 0.03, 1 - margin, end))
    form.paragraph(form.at(margin, end, rng.choice([0.6, 1 - margin]), foot + rng.choice([0, 0.03])))
    form.sign_off(form.at(0.62, foot, 1 - margin, foot + 0.09))
    beside = rng.choice([Form.sign_off, Form.sign_off, Form.address, Form.paragraph, artwork.panel])
    beside(form, form.at(margin, foot + 0.02, 0.45, foot + 0.1))
    if rng.chance(0.25):
        artwork.banner(form, form.at(margin, foot - 0.03, 0.6, foot))
    if rng.chance(0.6):
        frame = form.at(margin, 0.02, 1 - margin, min(foot + 0.11, 0.985))
        form.draw.rounded_rectangle(frame, rng.choice([0, 12]), None, form.body, rng.randint(1, 3))


def cheque(form: Form) -> None:
    rng, mm, (width, height) = form.rng, form.mm, form.image.size
    paper.ground(form, 0.75)
    form.face, size = Face.pick(rng, "latin" if rng.chance(0.85) else None), mm * rng.uniform(2.2, 3.4)
    artwork.logo(form, form.at(0.03, 0.02, rng.uniform(0.11, 0.2), rng.uniform(0.12, 0.18)))
    form.address(form.at(rng.uniform(0.2, 0.4), 0.02, 0.65, 0.16))
    date = form.at(x := rng.uniform(0.68, 0.79), y := rng.uniform(0.03, 0.1), x + 0.19, y + 0.065)
    form.caption(date.x0 - mm, date.y0, 4, size, "ra")
    for left in np.linspace(date.x0, date.x1, 9)[:-1] if rng.chance(0.7) else ():
        form.draw.rectangle((left, date.y0, left + date.width / 8, date.y1), None, form.body)
    form.underline(date.x0, date.x1, date.y1, False)
    form.leave("figures", *date)
    y, pitch, dotted = height * rng.uniform(0.24, 0.34), height * rng.uniform(0.085, 0.12), rng.chance(0.3)
    for row, right in enumerate([0.96, rng.uniform(0.7, 0.96), 0.68][: rng.randint(2, 3)]):
        left = form.caption(0.04 * width, y - size * 1.2, rng.randint(3, 12) if row < 2 else 1, size)
        form.underline(left, right * width, y, dotted)
        if rng.chance(0.5):
            form.caption(right * width, y - size * 1.2, 10, size, "ra")
        if row < 2 or rng.chance(0.4):
            form.leave("words", left, y - pitch, right * width, y + mm)
        y += pitch
    amount = form.at(0.74, top := y / height - rng.uniform(0.18, 0.24), 0.96, top + 0.1)
    form.draw.rectangle(amount, rng.choice([None, "white"]), form.body, rng.randint(1, 2))
    form.leave("figures", *amount)
    account = form.at(0.04, top := y / height - 0.06, rng.uniform(0.3, 0.5), top + 0.08)
    form.draw.rectangle(account, None, form.body)
    digits = Face.pick(rng, "latin").font(mm * rng.uniform(3, 5))
    form.draw.text((account.x0 + 12 * mm, account.y0 + mm), str(rng.getrandbits(44)), form.black, digits)
    rng.choice([Form.address, Form.fields, artwork.code, artwork.logo])(form, form.at(0.04, 0.66, 0.42, 0.82))
    form.sign_off(form.at(rng.uniform(0.62, 0.76), top := rng.uniform(0.53, 0.62), 0.97, top + 0.22))
    if rng.chance(0.12):
        form.sign_off(form.at(0.44, top, 0.64, top + 0.22))
    if rng.chance(0.6):
        form.draw.rectangle(form.at(0, 0.86, 1, 1), "white")
    code = f'"{rng.getrandbits(19)}" {rng.getrandbits(29)}: {rng.getrandbits(19)}" 31'
    form.draw.text((width * rng.uniform(0.1, 0.3), height * 0.89), code, form.black, digits)


def _letterhead(form: Form) -> float:
    """Print the top of a page, and return the share of its height that this takes."""
    rng = form.rng
    bottom = rng.uniform(0.1, 0.2)
    for x0, x1 in rng.sample([(0.04, 0.22), (0.78, 0.96)], rng.randint(0, 2)):
        corner = rng.weighted({artwork.logo: 8, Form.address: 2, artwork.illustration: 2})
        corner(form, form.at(x0, 0.025, x1, bottom - 0.02))
    if rng.chance(0.5):
        artwork.masthead(form, form.at(rng.uniform(0.2, 0.35), 0.025, rng.uniform(0.7, 0.82), bottom))
    else:
        title = rng.choice([Form.heading, artwork.banner, artwork.logo])
        title(form, form.at(0.3 if title is artwork.logo else 0.22, 0.02, 0.75, bottom * 0.65))
        if rng.chance(0.7):
            form.address(form.at(0.25, bottom * 0.65, 0.75, bottom))
    if rng.chance(0.35):
        artwork.banner(form, form.at(0.2, bottom, 0.8, bottom := bottom + 0.03))
    return bottom + 0.01
