"""Charts of labeled samples, and of the boundaries that a model draws between them."""

from io import BytesIO
from itertools import combinations, product
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from sealseg.color.cascade import summarize
from sealseg.color.samples import Samples, scattered
from sealseg.errors import OutputError
from sealseg.io.outputs import STDIO, write_output
from sealseg.model import Model
from sealseg.report import DRAWING_NOTE
from sealseg.svm import Machine
from sealseg.types import INK_COLORS, Ink, Matrix

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
MAX_POINTS = 3000  # of a class; more only hide each other
MARKERS = {Ink.UNLABELED: ".", Ink.BACKGROUND: "s", Ink.SEAL: "o", Ink.SIGNATURE: "^", Ink.BOTH: "D"}


def plot_samples(samples: Samples, target: str | Path) -> None:
    """Draw samples by class, with an axis for each of their two or three channels."""
    figure = Figure((7, 6.5), layout="constrained")
    _scatter(figure, (1, 1, 1), samples.colors.astype(np.float64), samples, tuple(samples.channels))
    _save(figure, target)


def plot_model(model: Model, target: str | Path) -> None:
    """Draw a panel for each SVM: the samples, the boundary, its margins and the ringed support vectors."""
    X, unit = model.features.of(model.samples), 255 if model.features.rgb else 1
    svms = list(summarize(model.classifier, X, model.samples))
    figure = Figure((6 * len(svms), 6.2), layout="constrained")
    for place, svm in enumerate(svms, 1):
        axes = _scatter(figure, (1, len(svms), place), X * unit, model.samples, model.features.names)
        axes.set_title(fill(f"{svm.name}, margin {svm.margin}", 60))
        rings = svm.machine.vectors[scattered(len(svm.machine.vectors), MAX_POINTS // 10)]
        axes.plot(*rings.T * unit, "o", ms=10, mfc="none", mec="black", mew=0.7, label="support vector")
        seen = np.vstack([X, rings])
        pad = 0.08 * np.ptp(seen, axis=0) + 0.01
        box = np.array([seen.min(axis=0) - pad, seen.max(axis=0) + pad]).T
        for level, style in ((0, "-"), (-1, "--"), (1, "--")):
            (_curve if len(box) == 2 else _surface)(axes, svm.machine, level, style, box, unit)
        axes.plot(*[[]] * len(box), "k-", label="boundary")
        axes.plot(*[[]] * len(box), "k--", lw=0.8, label="margin")
        axes.set(**{f"{axis}lim": limits * unit for axis, limits in zip("xyz", box, strict=False)})
    _save(figure, target)


def _scatter(
    figure: Figure, place: tuple[int, int, int], X: Matrix, samples: Samples, names: tuple[str, ...]
) -> Any:
    axes: Any = figure.add_subplot(*place, projection="3d" if len(names) == 3 else None)
    for ink, marker in MARKERS.items():
        points = X[samples.classes == ink]
        if len(points):
            color = np.divide(INK_COLORS.get(ink, (110, 110, 110)), 255)
            size = 6 if len(X) < 200 else 3
            shown = points[scattered(len(points), MAX_POINTS)]
            axes.plot(*shown.T, marker, color=color, ms=size, mew=0, alpha=0.8, label=ink.name.lower())
    axes.set(**{f"{axis}label": name for axis, name in zip("xyz", names, strict=False)})
    if len(names) == 3:
        axes.set_box_aspect(None, zoom=0.88)  # or the last axis loses its label
        axes.locator_params(nbins=5)
    return axes


def _curve(axes: Any, machine: Machine, level: int, style: str, box: Matrix, unit: int) -> None:
    grid, values = _on_grid(machine, box, 160)
    if values.min() < level < values.max():
        lines = {"colors": "black", "linestyles": style, "linewidths": 0.8 if level else 1.6}
        axes.contour(grid[..., 0] * unit, grid[..., 1] * unit, values, [level], **lines)


def _surface(axes: Any, machine: Machine, level: int, style: str, box: Matrix, unit: int) -> None:
    if machine.kernel.name == "linear":
        if len(corners := _plane(machine, level, box)):
            face = (0, 0, 0, 0.03 if level else 0.15)
            axes.add_collection3d(Poly3DCollection([corners * unit], fc=face, ec="black", ls=style, lw=0.8))
        return
    # A curved surface is drawn as its contour lines at several heights.
    grid, values = _on_grid(machine, box, 41)
    for height in range(0, 41, 8 if level else 2):
        x, y, z = np.moveaxis(grid[:, :, height] * unit, 2, 0)
        if values[..., height].min() < level < values[..., height].max():
            lines = {"colors": "black", "linestyles": style, "linewidths": 0.4 if level else 0.7}
            axes.contour(x, y, values[..., height], [level], offset=z[0, 0], alpha=0.6, **lines)


def _on_grid(machine: Machine, box: Matrix, steps: int) -> tuple[Matrix, Matrix]:
    ticks = np.linspace(box[:, 0], box[:, 1], steps)
    grid = np.stack(np.meshgrid(*ticks.T, indexing="ij"), axis=-1)
    return grid, machine(grid.reshape(-1, len(box))).reshape(grid.shape[:-1])


def _plane(machine: Machine, level: int, box: Matrix) -> Matrix:
    """Return the corners, in order, of the polygon in which a level of a linear machine cuts the box."""
    corners = np.array(list(product(*box)))
    values = machine(corners) - level
    cuts = [
        corners[a] + (corners[b] - corners[a]) * values[a] / (values[a] - values[b])
        for a, b in combinations(range(8), 2)
        if (a ^ b).bit_count() == 1 and values[a] * values[b] < 0
    ]
    if len(cuts) < 3:
        return np.empty((0, 3))
    spokes = np.array(cuts) - np.mean(cuts, axis=0)
    across, along = np.linalg.svd(spokes).Vh[:2]
    return np.asarray(np.array(cuts)[np.argsort(np.arctan2(spokes @ along, spokes @ across))])


def _save(figure: Figure, target: str | Path) -> None:
    format = "png" if str(target) == STDIO else Path(target).suffix[1:].lower()
    if format not in FORMATS:
        raise OutputError(f"{target}: a plot cannot be written in this format. Name it .png, .svg or .pdf.")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    # With no date and no random names in it, the same plot is the same file.
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format, {})
    with rc_context({"svg.hashsalt": "sealseg"}), BytesIO() as file:
        figure.savefig(file, format=format, dpi=110, metadata={"Title": DRAWING_NOTE, **undated})
        write_output(target, file.getvalue())
