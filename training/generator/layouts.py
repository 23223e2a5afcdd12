"""Whole printed pages, with blanks where people would write, sign and stamp.

A signature is told from other handwriting mostly by its place, so the places must be believable.
"""

import math
from functools import partial

import numpy as np

from sealseg.types import Box
from training.generator import figures
from training.generator.chance import Dice, hsv
from training.generator.forms import Form, Part
from training.generator.lettering import Face


def any_page(dice: Dice, pixels: int) -> Form:
    layout = dice.weighted({cheque: 18, order_form: 26, letter: 22, medley: 20, article: 14})
    aspect = dice.uniform(0.64, 0.82) if dice.chance(0.85) else dice.uniform(1.1, 1.8)
    width_mm = dice.uniform(170, 240) * max(aspect, 1) ** 0.6
    if layout is cheque:
        aspect, width_mm = dice.uniform(2, 2.5), dice.uniform(165, 215)
    elif layout in (medley, article) and dice.chance(0.4):  # a cutting, or a larger sheet
        width_mm = dice.scale(90, 340)
    width = round(math.sqrt(pixels * aspect))
    form = Form(dice, (width, pixels // width), width / width_mm)
    layout(form)
    form.age()
    return form


def cutting(dice: Dice, side: int, mm: float) -> Form:
    """Return a square of crowded print, as it might lie under a mark."""
    form = Form(dice, (side, side), mm)
    _ground(form, 0.3)
    if dice.chance(0.25):
        form.body = form.accent
    form.fill(_parts(form) | {form.paragraph: 90, form.table: 50, form.heading: 40}, 0)
    form.age()
    return form


def medley(form: Form) -> None:
    _ground(form, 0.2)
    form.fill(_parts(form) | {form.sign_off: 22}, form.dice.uniform(0, 0.4))


def article(form: Form) -> None:
    """Print a slide, a paper or a magazine's page."""
    drawings = {
        partial(part, form): 30 for part in (figures.chart, figures.diagram, figures.formulas, figures.sketch)
    }
    form.filled_in = 0
    parts = {
        form.paragraph: 45,
        form.heading: 14,
        form.photo: 16,
        form.table: 8,
        form.logo: 8,
        form.illustration: 16,
        form.banner: 8,
    }
    form.fill(drawings | parts, form.dice.uniform(0, 0.3))


def letter(form: Form) -> None:
    dice = form.dice
    _ground(form, 0.08)
    margin, y = dice.uniform(0.06, 0.16), _letterhead(form)
    if dice.chance(0.3):
        form.fields(form.at(margin, y, dice.uniform(0.35, 0.9), y + 0.03))
    form.address(form.at(margin, y + 0.03, 0.5, y + 0.11))
    y, end = y + 0.12, dice.uniform(0.4, 0.82)
    while y < end:
        bottom = min(y + dice.uniform(0.05, 0.25), end + 0.02)
        (form.paragraph if dice.chance(0.85) else form.table)(form.at(margin, y, 1 - margin, bottom))
        y = bottom + 0.01
    for _ in range(dice.choice([1, 1, 1, 1, 2, 3])):
        left, right = (margin, 0.48), (0.52, 1 - margin)
        for x0, x1 in dice.choice([[left], [right], [right], [left, right]]):
            form.sign_off(form.at(x0, y, x1, y + 0.1))
        if dice.chance(0.2):  # the date, or the name written out
            form.fields(form.at(margin, y + 0.1, 0.5, y + 0.14))
        y += dice.uniform(0.08, 0.14)
    if y < 0.86 and dice.chance(0.5):
        (form.paragraph if dice.chance(0.5) else form.address)(form.at(margin, 0.9, 1 - margin, 0.97))


def order_form(form: Form) -> None:
    """Print a dealer's form, to be filled in by hand."""
    dice = form.dice
    _ground(form, 0.08)
    form.body, form.filled_in = form.accent if dice.chance(0.35) else form.black, 0.85
    margin, y, foot = dice.uniform(0.03, 0.09), _letterhead(form), dice.uniform(0.74, 0.89)
    split, below = dice.uniform(0.55, 0.72), y + dice.uniform(0.07, 0.16)
    form.fields(form.at(margin, y, split, below))
    form.fields(form.at(split + 0.02, y, 1 - margin, below))
    if dice.chance(0.4):
        form.fields(form.at(margin + 0.05, below + 0.05, 0.65, foot - 0.2))
    end = foot - dice.choice([0, 0.04, 0.12])
    form.table(form.at(margin, below, 1 - margin, end - 0.04))
    form.fields(form.at(margin, end - 0.03, 1 - margin, end))
    form.paragraph(form.at(margin, end, dice.choice([0.6, 1 - margin]), foot + dice.choice([0, 0.03])))
    form.sign_off(form.at(0.62, foot, 1 - margin, foot + 0.09))
    dice.choice([form.sign_off, form.address, form.paragraph])(form.at(margin, foot + 0.02, 0.45, foot + 0.1))
    if dice.chance(0.25):
        form.banner(form.at(margin, foot - 0.03, 0.6, foot))
    if dice.chance(0.6):
        frame = form.at(margin, 0.02, 1 - margin, min(foot + 0.11, 0.985))
        form.draw.rounded_rectangle(frame, dice.choice([0, 12]), None, form.body, dice.randint(1, 3))


def cheque(form: Form) -> None:
    dice, mm, (width, height) = form.dice, form.mm, form.image.size
    _ground(form, 0.75)
    form.face, size = Face.pick(dice, "latin" if dice.chance(0.85) else None), mm * dice.uniform(2.2, 3.4)
    form.logo(form.at(0.03, 0.02, dice.uniform(0.11, 0.2), dice.uniform(0.12, 0.18)))
    form.address(form.at(dice.uniform(0.2, 0.4), 0.02, 0.65, 0.16))
    date = form.at(x := dice.uniform(0.68, 0.79), y := dice.uniform(0.03, 0.1), x + 0.19, y + 0.065)
    form.caption(date.x0 - mm, date.y0, 4, size, "ra")
    for left in np.linspace(date.x0, date.x1, 9)[:-1] if dice.chance(0.7) else ():
        form.draw.rectangle((left, date.y0, left + date.width / 8, date.y1), None, form.body)
    form.underline(date.x0, date.x1, date.y1, False)
    form.leave("figures", *date)
    y, pitch, dotted = height * dice.uniform(0.24, 0.34), height * dice.uniform(0.085, 0.12), dice.chance(0.3)
    for row, right in enumerate([0.96, dice.uniform(0.7, 0.96), 0.68][: dice.randint(2, 3)]):
        left = form.caption(0.04 * width, y - size * 1.2, dice.randint(3, 12) if row < 2 else 1, size)
        form.underline(left, right * width, y, dotted)
        if dice.chance(0.5):
            form.caption(right * width, y - size * 1.2, 10, size, "ra")
        if row < 2 or dice.chance(0.4):
            form.leave("words", left, y - pitch, right * width, y + mm)
        y += pitch
    amount = form.at(0.74, top := y / height - dice.uniform(0.18, 0.24), 0.96, top + 0.1)
    form.draw.rectangle(amount, dice.choice([None, "white"]), form.body, dice.randint(1, 2))
    form.leave("figures", *amount)
    account = form.at(0.04, top := y / height - 0.06, dice.uniform(0.3, 0.5), top + 0.08)
    form.draw.rectangle(account, None, form.body)
    digits = Face.pick(dice, "latin").font(mm * dice.uniform(3, 5))
    form.draw.text((account.x0 + 12 * mm, account.y0 + mm), str(dice.getrandbits(44)), form.black, digits)
    dice.choice([form.address, form.fields, form.code, form.logo])(form.at(0.04, 0.66, 0.42, 0.82))
    form.sign_off(form.at(dice.uniform(0.62, 0.76), top := dice.uniform(0.53, 0.62), 0.97, top + 0.22))
    if dice.chance(0.12):
        form.sign_off(form.at(0.44, top, 0.64, top + 0.22))
    if dice.chance(0.6):
        form.draw.rectangle(form.at(0, 0.86, 1, 1), "white")
    code = f'"{dice.getrandbits(19)}" {dice.getrandbits(29)}: {dice.getrandbits(19)}" 31'
    form.draw.text((width * dice.uniform(0.1, 0.3), height * 0.89), code, form.black, digits)


def _letterhead(form: Form) -> float:
    """Print the top of a page, and return the share of its height that this takes."""
    dice = form.dice
    bottom = dice.uniform(0.1, 0.2)
    for x0, x1 in dice.sample([(0.04, 0.22), (0.78, 0.96)], dice.randint(0, 2)):
        dice.weighted({form.logo: 6, form.address: 2, form.illustration: 2})(
            form.at(x0, 0.025, x1, bottom - 0.02)
        )
    if dice.chance(0.8):
        dice.choice([form.heading, form.banner])(form.at(0.22, 0.03, 0.78, bottom * 0.6))
    if dice.chance(0.7):
        form.address(form.at(0.25, bottom * 0.6, 0.75, bottom))
    if dice.chance(0.35):
        form.banner(form.at(0.2, bottom, 0.8, bottom := bottom + 0.03))
    return bottom + 0.01


def _ground(form: Form, patterned: float) -> None:
    dice = form.dice
    if dice.chance(patterned):
        if dice.chance(0.4):
            tint = hsv(dice.uniform(0, 360), dice.uniform(0.03, 0.25), dice.uniform(0.88, 1))
            form.draw.rectangle(Box(0, 0, *form.image.size), tint)
        form.security_pattern()
    if dice.chance(0.1):
        form.watermark()


def _parts(form: Form) -> dict[Part, float]:
    return {
        form.paragraph: 32, form.table: 16, form.fields: 18, form.heading: 22, form.logo: 34,
        form.address: 16, form.banner: 10, form.illustration: 4, form.code: 4, form.photo: 3,
        form.ornament: 4, partial(figures.diagram, form): 3, partial(figures.formulas, form): 3,
    }  # fmt: skip
