"""The strategies by which two-class machines tell several classes apart.

A strategy is a code matrix and a rule that decodes it. The matrix has a row for each machine and a column
for each class, and says whether the machine learns that class as +1, as -1 or not at all.

    cascade  each class but the last against all the rest; the first machine to say yes wins
    ovr      each class against the rest; the largest value wins
    ovo      each pair; the most votes win, and among those the largest sum of values
    dag      each pair; the first and last class still in the running meet, and the loser drops out
    tree     the classes are split in two groups, and each group again; a sample follows the splits
    ecoc     many splits of all classes; the class whose code is nearest in Hamming distance wins
    joint    as ovr, but all machines come from one program

Any tie that remains goes to the class that comes first in `classes_`.
"""

from itertools import combinations

import numpy as np

from sealseg.svm.samples import Array, Indices, Samples


def code_matrix(strategy: str, samples: Samples) -> Indices:
    """Return a strategy's code matrix. The samples' y numbers the classes from 0."""
    count = int(samples.y.max()) + 1
    onehot = np.eye(count, dtype=np.intp)
    if strategy in ("ovo", "dag"):
        return np.array([onehot[a] - onehot[b] for a, b in combinations(range(count), 2)])
    if strategy == "tree":
        means = [np.average(samples.X, 0, samples.weight * (samples.y == c)) for c in range(count)]
        return np.array(_splits(np.array(means), np.arange(count)))
    if strategy == "ecoc":
        return _error_correcting(count)
    return (2 * onehot - 1)[: count - 1 if strategy == "cascade" else count]


def _splits(means: Array, group: Indices) -> list[Indices]:
    """Split a group around its two most distant classes, and each part again. Parents come first."""
    if len(group) < 2:
        return []
    distances = np.linalg.norm(means[group, None] - means[group], axis=2) - np.eye(len(group))
    one, other = np.unravel_index(distances.argmax(), distances.shape)
    near = distances[one] <= distances[other]
    code = np.zeros(len(means), np.intp)
    code[group] = np.where(near, 1, -1)
    return [code, *_splits(means, group[near]), *_splits(means, group[~near])]


def _error_correcting(count: int) -> Indices:
    """Return every split of up to five classes (Dietterich and Bakiri, 1995), or else a Hadamard code.

    Either way, any two classes differ in more than half of the machines.
    """
    if count <= 5:
        bits = 2 * np.arange(1, 2 ** (count - 1))[:, None] >> np.arange(count)
    else:
        bits = np.bitwise_count(np.arange(1, 1 << (count - 1).bit_length())[:, None] & np.arange(count))
    return np.asarray(np.where(bits & 1, -1, 1))


def _first_positive(values: Array, codes: Indices) -> Indices:
    winner = np.full(len(values), len(codes))
    for machine in reversed(range(len(codes))):
        winner[values[:, machine] > 0] = machine
    return winner


def _largest(values: Array, codes: Indices) -> Indices:
    return np.asarray(values.argmax(axis=1))


def _most_votes(values: Array, codes: Indices) -> Indices:
    """Pick the class whose code most machines agree with, which is also the nearest by Hamming distance."""
    table = codes.astype(np.float64)
    agreement, confidence = np.where(values > 0, 1.0, -1.0) @ table, values @ table
    return np.asarray((agreement + confidence / (1 + np.abs(confidence))).argmax(axis=1))


def _follow_dag(values: Array, codes: Indices) -> Indices:
    count = codes.shape[1]
    machine = np.zeros((count, count), np.intp)
    machine[np.triu_indices(count, 1)] = np.arange(len(codes))
    first, last = np.zeros(len(values), np.intp), np.full(len(values), count - 1)
    for _ in range(count - 1):
        first_wins = values[np.arange(len(values)), machine[first, last]] >= 0
        first, last = first + ~first_wins, last - first_wins
    return first


def _follow_tree(values: Array, codes: Indices) -> Indices:
    """Pick the one class whose code agrees with every split on the path to its leaf."""
    return np.asarray((np.where(values > 0, 1.0, -1.0) @ codes - np.abs(codes).sum(axis=0)).argmax(axis=1))


DECODERS = {
    "cascade": _first_positive,
    "ovr": _largest,
    "ovo": _most_votes,
    "dag": _follow_dag,
    "tree": _follow_tree,
    "ecoc": _most_votes,
    "joint": _largest,
}
