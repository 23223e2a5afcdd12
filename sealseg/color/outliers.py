"""Points whose color contradicts their label, as a slip of the hand does."""

import numpy as np

from sealseg.types import Mask, Matrix

MAX_CHECKED = 500  # samples. Among more, a wrong one moves no boundary.
NEIGHBORS = 3
MAX_INK_DISTANCE = 0.15  # in the features' units: colors closer than this can be of one ink


def contradicted(X: Matrix, classes: Mask) -> dict[int, int]:
    """Return the samples that lie alone amid another class, each with that class (after Wilson, 1972)."""
    if not NEIGHBORS < len(X) <= MAX_CHECKED:
        return {}
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    np.fill_diagonal(distances, np.inf)
    found = {}
    for row, (own, far) in enumerate(zip(classes, distances, strict=True)):
        nearest = np.argsort(far, kind="stable")[:NEIGHBORS]
        other, mates = classes[nearest[0]], far[classes == own]
        amid = other != own and (classes[nearest] == other).all() and far[nearest[0]] < MAX_INK_DISTANCE
        # A class needs a few samples to have a usual color, and one with a like mate is no slip.
        if amid and len(mates) > NEIGHBORS and mates.min() > max(2 * far[nearest[0]], MAX_INK_DISTANCE / 3):
            found[row] = int(other)
    return found
