"""The numbers for the page's plot: samples, support vectors and the classes' regions along two axes."""

from typing import Any

import numpy as np

from sealseg.color.features import AXES, RELATIVE
from sealseg.model import Model
from sealseg.types import Matrix

CELLS = 140  # along each side
DIRECTIONS = dict(zip((*RELATIVE, *"RGB"), (*AXES.T, *np.eye(3)), strict=True))  # in the space of colors


def axes_of(model: Model) -> list[str]:
    """Return the axes to choose from, the best two first."""
    return list(model.features.rgb or (*RELATIVE[1:], RELATIVE[0], *"RGB"))


def plot(model: Model, chosen: list[str]) -> dict[str, Any]:
    """Return positions from 0 to 1 along the chosen axes, or the best ones if this model lacks those.

    Colors have three dimensions, so the regions are drawn on the plane that lies closest to the samples.
    `misplaced` counts the samples that it shows in another region than the SVMs put them in.
    """
    axes = axes_of(model)
    names = chosen if len(chosen) == len(set(chosen) & set(axes)) == 2 else axes[:2]
    across, up = (DIRECTIONS[name] for name in names)
    to_plot = np.column_stack([across, up, np.cross(across, up)])
    to_features = model.features.of_colors(np.eye(3, dtype=np.uint8))
    from_features = np.linalg.pinv(to_features) @ to_plot
    samples = model.features.of(model.samples) @ from_features
    vectors = np.concatenate([machine.vectors for machine in model.classifier.machines_]) @ from_features

    low, high = samples[:, :2].min(axis=0), samples[:, :2].max(axis=0)
    margin = 0.12 * np.maximum(high - low, 20 * np.linalg.norm(to_plot[:, :2], axis=0))
    low, span = low - margin, high - low + 2 * margin
    places = (samples[:, :2] - low) / span
    cells = (np.indices((CELLS, CELLS))[::-1].reshape(2, -1).T + 0.5) / CELLS
    middle, depth = places.mean(axis=0), samples[:, 2].mean()
    slope = np.linalg.lstsq(places - middle, samples[:, 2] - depth, rcond=0.05)[0]

    def on_plane(spots: Matrix) -> np.ndarray:
        plane = np.column_stack([low + spots * span, depth + (spots - middle) @ slope])
        return model.classifier.predict(plane @ np.linalg.solve(to_plot, to_features))

    misplaced = on_plane(places) != model.classifier.predict(model.features.of(model.samples))
    return {
        "axes": axes,
        "chosen": names,
        "ranges": np.column_stack([low, low + span]).tolist(),
        "samples": np.column_stack([places.round(3), model.samples.classes]).tolist(),
        "vectors": ((vectors[:, :2] - low) / span).round(3).tolist(),
        "cells": CELLS,
        "regions": on_plane(cells).tolist(),
        "misplaced": int(np.count_nonzero(misplaced)),
    }
