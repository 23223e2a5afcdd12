"""How the time of `group` grows with the number of seals. They are drawn rings, all of one design."""

from benchmarks.harness import Bench, duration, row, seconds
from sealseg.recognize.grouping import group, quality
from training.generator.rng import Rng
from training.matching.impressions import press
from training.matching.lookalikes import Design, ring

COUNTS, DIES = (500, 5000), 50


def run(bench: Bench) -> None:
    rng = Rng(0)
    dies = [Design.pick(rng, ring).cut() for _ in range(DIES)]
    seals = [press(rng, dies[number % DIES], 0.2, crossed=False) for number in range(max(COUNTS))]
    for count in COUNTS:
        groups: list[list[int]] = []
        qualities = list(map(quality, seals[:count]))
        time = seconds(lambda into=groups, each=qualities: into.extend(group(each, seals.__getitem__)), 1)
        mixed = sum(len({number % DIES for number in members}) > 1 for members in groups)
        verdict = f"{duration(time / count)} a seal; {len(groups)} groups, {mixed} mixed"
        row(f"group {count:,} impressions of {DIES} dies", duration(time), "", verdict)
