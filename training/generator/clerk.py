"""Where marks go: how people fill in, sign and stamp a printed page."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sealseg.types import Box
from training.generator import decoys, pens
from training.generator.dies import Die
from training.generator.forms import Blank
from training.generator.lettering import stretched
from training.generator.rng import hsv
from training.generator.scenes import BARE, Scene


def fill_in(scene: Scene, blanks: Sequence[Blank]) -> None:
    rng, filled = scene.rng, scene.rng.choice([0, 0.6, 0.95, 0.95])
    for use, box in blanks:
        if use == "signature":
            sign_off(scene, box)
        elif use == "countersignature":
            sign(scene, box, *box.center, 0.85, 0.3)
        elif use == "figures" and box.width > 25 * scene.mm and rng.chance(0.05):  # a date or a number
            scene.stamp(*box.center, scene.die(lambda die: die.shape == "line"))
        elif use == "figures" and box.width > 14 * scene.mm and filled and rng.chance(0.04):
            initial(scene, *box.center, rng.uniform(7, 14))  # in a table's column for the signer
        elif use == "squiggle" and filled:
            writing = max(
                rng.choices(scene.stock.writing[use], k=4), key=lambda each: each.height / each.width
            )
            zoom = min(box.height / writing.height / scene.pen_zoom, 2)
            scene.write("handwriting", writing, zoom, *box.center, 0)
        elif rng.chance(filled):
            enter(scene, use, box)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        scene.stamp(*scene.anywhere())
    if (entries := [box for use, box in blanks if use == "words"]) and rng.chance(0.3):
        entry = rng.choice(entries)
        scene.stamp(rng.uniform(entry.x0, entry.x1), rng.uniform(entry.y0, entry.y1))
    if rng.chance(0.12):  # a name seal on a correction in the text
        die = scene.die(lambda die: die.width_mm < 14)
        scene.stamp(*scene.anywhere(), replace(die, width_mm=rng.scale(5.5, 10)))
    if rng.chance(0.25):
        note(scene)
    if rng.chance(0.12):  # initials at the foot, with nothing printed near
        x, y = scene.anywhere()
        for step in range(rng.choice([1, 1, 2, 3])):
            initial(scene, x + step * 22 * scene.mm, 0.2 * y + 0.78 * scene.size[1], rng.scale(8, 28))
    if rng.chance(0.09):  # a small electronic seal, as a registry adds
        x, y = scene.anywhere()
        die = replace(scene.die(lambda die: die.shape == "round"), width_mm=rng.uniform(9, 22))
        scene.stamp(x, rng.choice([y, rng.uniform(8, 25) * scene.mm]), die, electronic=1)
    if rng.chance(0.07):  # the flawless ring that an electronic invoice has across its title
        die = scene.die(lambda die: die.shape in ("oval", "round") and die.face.mode == "L")
        x, y = rng.gauss(0.5, 0.03) * scene.size[0], rng.uniform(12, 30) * scene.mm
        red = hsv(rng.uniform(-8, 8), rng.uniform(0.8, 1), rng.uniform(0.8, 1))
        scene.stamp(x, y, replace(die, width_mm=rng.uniform(26, 42)), electronic=1, tilt=scene.skew, ink=red)
    if rng.chance(0.1):  # a row of small name seals, as those who approve a paper leave
        (x, y), pitch = scene.anywhere(), rng.uniform(14, 22) * scene.mm
        for step in range(rng.randint(2, 4)):
            scene.stamp(x + step * pitch, y, scene.die(lambda die: die.width_mm < 14))
    if rng.chance(0.16):
        stamp_edge(scene)
    if rng.chance(0.08):
        stamp_margin(scene)
    add_decoys(scene)


def add_decoys(scene: Scene) -> None:
    """Perhaps plan things that only look like marks."""
    rng = scene.rng
    if scene.stock.crests and rng.chance(0.3):
        x, y = scene.anywhere()
        crest, width = rng.choice(scene.stock.crests), rng.uniform(13, 38)
        scene.decoy(decoys.crest, crest, width, x, rng.uniform(14, 45) * scene.mm if rng.chance(0.7) else y)
    elif rng.chance(0.25):  # a letterhead's round emblem, which has the design of a seal
        die = scene.die(lambda die: die.shape == "round" and die.face.mode == "L")
        x = rng.choice([0.13, 0.13, 0.5, 0.87]) * scene.size[0] + rng.gauss(0, 4 * scene.mm)
        scene.decoy(decoys.emblem, die.face, rng.uniform(20, 36), x, rng.uniform(20, 36) * scene.mm)
    if rng.chance(0.2):  # a signed and stamped back
        x, y = scene.anywhere()
        die, writing = rng.choice(scene.stock.dies), scene.writing("signature")
        scene.decoy(decoys.show_through, die.face, die.width_mm, x, y)
        scene.decoy(decoys.show_through, writing, writing.width / pens.MM, *rng.normals(2) * 60 + (x, y))
    if rng.chance(0.04):
        scene.decoy(decoys.stain, decoys.cup_ring(rng), rng.uniform(35, 85), *scene.anywhere())


def stamp_margin(scene: Scene) -> None:
    """Plan a column of small seals, each with its officer's initials in it."""
    rng, x = scene.rng, scene.rng.choice([0.08, 0.08, 0.92]) * scene.size[0]
    for y in rng.uniform(0.15, 0.6) * scene.size[1] + np.arange(rng.randint(1, 4)) * 30 * scene.mm:
        die = replace(scene.die(lambda die: die.shape == "round"), width_mm=rng.uniform(18, 30))
        if seal := scene.stamp(x + rng.gauss(0, 3 * scene.mm), y, die):
            initial(scene, *seal.center + rng.normals(2) * 2 * scene.mm, rng.uniform(12, 30))


def stamp_across(scene: Scene) -> None:
    """Plan a word or a seal that spans much of the page."""
    rng, x, y = scene.rng, *np.multiply(scene.size, 0.5 + scene.rng.normals(2) * 0.08)
    die = scene.die(lambda die: die.face.width > 3 * die.face.height and die.shape != "line")
    die = rng.choice([die, rng.choice(scene.stock.dies)])
    side = min(scene.size) * rng.uniform(0.45, 0.95) * min(die.face.width / die.face.height, 1)
    scene.stamp(x, y, replace(die, width_mm=side / scene.mm), 0.5, rng.choice([None, rng.uniform(10, 50)]))


def initial(scene: Scene, x: float, y: float, side_mm: float, alike: float = 0.2) -> None:
    writing = scene.writing("initials" if scene.rng.chance(0.6) else "signature")
    color = scene.pad if scene.rng.chance(alike) else None
    scene.write(
        "signature", writing, side_mm * pens.MM / max(writing.size), x, y, scene.rng.gauss(10, 18), color
    )


def stamp_edge(scene: Scene) -> None:
    """Plan a strip of a seal that was stamped across the fanned edges of several sheets."""
    rng, die = scene.rng, scene.die(lambda die: die.shape == "round" and die.width_mm > 30)
    share, side = rng.scale(0.13, 0.6), die.face.width
    left = rng.choice([0, 1 - share, rng.uniform(0, 1 - share), rng.uniform(0, 1 - share)])
    strip = die.face.rotate(rng.gauss(0, 30)).crop((left * side, 0, (left + share) * side, side))
    x = scene.size[0] - share * die.width_mm * scene.mm * rng.uniform(0.4, 0.55)
    if rng.chance(0.25):
        strip, x = strip.rotate(180), scene.size[0] - x
    scene.stamp(x, scene.anywhere()[1], Die(strip, "round", share * die.width_mm), electronic=0.5)


def enter(scene: Scene, use: str, box: Box) -> None:
    rng = scene.rng
    # Signatures' own strokes serve as entries too, so that the place must decide.
    style = rng.weighted({"words": 68, "name": 22, "signature": 5}) if use == "words" else use
    writing = scene.writing(style)
    tall = min(box.height * rng.uniform(0.9, 1.5), 11 * scene.mm) / writing.height
    zoom = min(rng.uniform(0.75, 1.25), box.width / writing.width / scene.pen_zoom, tall / scene.pen_zoom)
    width, height = (side * zoom * scene.pen_zoom for side in writing.size)
    x = box.x0 + width / 2 + (box.width - width) * rng.random() ** 2 * 0.6
    if zoom > 0.4:
        scene.write(
            "handwriting", writing, zoom, x, box.y1 - height * rng.uniform(0.25, 0.5), rng.gauss(0, 1.5)
        )


def note(scene: Scene) -> None:
    """Write in a margin, or fill a part of the page with lines of handwriting."""
    rng, (x, y), angle = scene.rng, scene.anywhere(), scene.rng.gauss(5, scene.rng.choice([6, 20]))
    angle = rng.uniform(20, 60) if rng.chance(0.2) else angle
    pitch, color = rng.uniform(6, 11) * scene.mm, scene.pad if rng.chance(0.2) else None
    zoom = rng.uniform(0.7, 1.1) * rng.choice([1, 1, 1.5])
    across, down = (zoom * pitch * part(math.radians(angle)) for part in (math.sin, math.cos))
    for row in range(rng.choice([1, 1, 1, 2, 3, 5, 9])):
        style = rng.weighted({"words": 6, "figures": 2, "squiggle": 0 if row else 2})
        scene.write("handwriting", scene.writing(style), zoom, x + row * across, y + row * down, angle, color)


def sign_off(scene: Scene, box: Box) -> None:
    rng, mm = scene.rng, scene.mm
    x, y = box.center + rng.normals(2) * (4 * mm, 2 * mm)
    if scene.size[0] < 1.9 * scene.size[1] and rng.chance(0.25):
        sign_over_title(scene, x, y)
        return
    if rng.chance(0.1):
        sign_in_ring(scene, x, y)
        return
    stamped = rng.chance(0.55 if scene.size[0] < 1.9 * scene.size[1] else 0.15)  # cheques seldom are
    if stamped:
        shift = rng.choice([3, 3, 16, 20]) * mm
        die = scene.die(lambda die: die.shape == "round") if rng.chance(0.25) else None
        seal = scene.stamp(x + rng.gauss(0, shift), y + rng.gauss(2 * mm, 5 * mm), die)
        if seal and rng.chance(0.15):  # a second seal beside it
            turn = rng.uniform(0, 2 * math.pi)
            reach = rng.uniform(0.55, 1.2) * np.array([seal.width, seal.height * 0.8])
            scene.stamp(x + math.cos(turn) * reach[0], y + math.sin(turn) * reach[1])
        elif seal and rng.chance(0.6 if die else 0.2):  # the signer's name, or the date
            die = scene.die(lambda die: die.shape in BARE and die.face.width > 3.5 * die.face.height)
            down = rng.choice([1, 1, 1, -1]) * rng.uniform(9, 24) * mm
            scene.stamp(x + rng.gauss(0, 20 * mm), y + down, die)
    sign(scene, box, x, y, 0.75 if stamped else 0.7, 0.4 * stamped)


def sign_over_title(scene: Scene, x: float, y: float) -> None:
    """Plan a stamp of an official's name and title, with a signature above it or through it."""
    rng = scene.rng
    die = scene.die(lambda die: die.shape in ("text", None) and die.face.width > 1.7 * die.face.height)
    if not (seal := scene.stamp(x, y + rng.uniform(0, 10) * scene.mm, die)):
        return
    x, y = seal.center
    if rng.chance(0.3):
        side = rng.choice([-1, -1, 1]) * (seal.width / 2 + rng.uniform(10, 40) * scene.mm)
        scene.stamp(x + side, y + rng.gauss(0, 8 * scene.mm), scene.die(lambda die: die.shape == "round"))
    y -= rng.choice([rng.random(), 1]) * (seal.height / 2 + rng.uniform(0, 6) * scene.mm)
    sign(scene, seal, x + rng.gauss(0, seal.width / 6), y, 0.9, 0.25)


def sign_in_ring(scene: Scene, x: float, y: float) -> None:
    """Plan a dealer's round stamp with a small signature inside it, often of the same color."""
    rng, die = scene.rng, scene.die(lambda die: die.shape == "round" and die.width_mm > 22)
    if (seal := scene.stamp(x, y, die, electronic=0)) and rng.chance(0.8):
        x, y = seal.center + rng.normals(2) * seal.width / 10
        initial(scene, x, y, rng.uniform(0.4, 1) * seal.width / scene.mm, alike=0.6)


def sign(scene: Scene, box: Box, x: float, y: float, chance: float, alike: float) -> None:
    """Perhaps sign a blank, and with the chance `alike` in the color of the seals."""
    rng = scene.rng
    if rng.chance(chance):
        writing = scene.writing(rng.weighted({"signature": 80, "name": 10, "initials": 10}))
        if rng.chance(0.25):  # a tall hand
            writing = stretched(writing, writing.width, min(writing.height * rng.scale(1, 2.5), 600))
        room = box.width * rng.uniform(0.45, 1.3) / writing.width / scene.pen_zoom
        zoom = min(rng.uniform(0.7, 1.6), max(room * rng.choice([1, 1.6]), 0.45))
        angle = rng.gauss(7, 11) if rng.chance(0.85) else rng.uniform(15, 60)
        scene.write("signature", writing, zoom, x, y, angle, scene.pad if rng.chance(alike) else None)
    elif rng.chance(0.3):  # the blank is struck out, or ticked
        writing = scene.writing("squiggle") if rng.chance(0.5) else decoys.strike(rng)
        zoom = min(rng.scale(0.7, 3), box.width / writing.width / scene.pen_zoom)
        scene.write("handwriting", writing, zoom, x, y, rng.gauss(0, 15))
    elif rng.chance(0.1):
        scene.decoy(decoys.stain, decoys.smudge(rng), rng.uniform(8, 30), x, y)
