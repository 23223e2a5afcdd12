"""The fitted parts that know marks by their shape. They are the same for every model."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from sealseg.detect.judging import Judge
from sealseg.detect.network import Network
from sealseg.svm import Machine, Platt
from sealseg.types import Kind

FILE = files("sealseg") / "builtin" / "marks.npz"  # written by training/


@dataclass(frozen=True)
class Finder:
    network: Network
    judges: dict[Kind, Judge]


@cache
def builtin_finder() -> Finder:
    with FILE.open("rb") as file, np.load(file) as arrays:
        judges = json.loads(arrays["judges"].tobytes())
        return Finder(
            Network(arrays),
            {
                kind: Judge(Machine.from_json(machine), Platt(*line))
                for kind, (machine, line) in judges.items()
            },
        )
