"""sealseg inspect"""

from collections.abc import Iterable, Iterator

import click
import numpy as np

from sealseg.cli.options import PATH, check_stdout, choose_model
from sealseg.color.cascade import Summary, summarize
from sealseg.io.guard import protect
from sealseg.io.outputs import STDIO
from sealseg.model import Model

LISTED = 20  # support vectors of each SVM, without --all


@click.command()
@click.argument("model_name", type=PATH, required=False, metavar="[MODEL]")
@click.option("--all", "everything", is_flag=True, help=f"List every support vector, not the first {LISTED}.")
@click.option(
    "--plot", type=PATH, metavar="FILE", help="Draw the samples and boundaries, as PNG, SVG or PDF."
)
def inspect(model_name: str | None, everything: bool, plot: str | None) -> None:
    """Print a model's SVMs: w, b, margin and support vectors.

    MODEL is a model file or `builtin`. By default it is the one that `classify` would use.
    """
    check_stdout({"--plot": plot})
    model, model_name = choose_model(model_name)
    if plot:
        from sealseg.report.plots import plot_model

        protect(plot, [model_name])
        plot_model(model, plot)
    click.echo("\n".join(_describe(model, None if everything else LISTED)), err=plot == STDIO)


def _describe(model: Model, listed: int | None) -> Iterator[str]:
    classifier, names = model.classifier, model.features.names
    svc, unit = classifier.svc, "divided by 255" if model.features.rgb else "relative to the paper"
    yield f"features  {', '.join(names)} ({unit})"
    yield f"training  {classifier.strategy}, {svc.form} form, {svc.loss} loss, C {svc.C:g}"
    yield f"kernel    {classifier.machines_[0].kernel}"
    for svm in summarize(classifier, model.features.of(model.samples), model.samples):
        yield from _describe_svm(svm, names, listed)


def _describe_svm(svm: Summary, names: tuple[str, ...], listed: int | None) -> Iterator[str]:
    machine = svm.machine
    yield f"\n{svm.name}"
    if machine.kernel.name == "linear":
        yield f"  w       {' '.join(f'{weight:.6g}' for weight in machine.w)}"
    yield f"  b       {machine.bias:.6g}"
    yield f"  margin  {svm.margin}"
    yield f"  {len(machine.vectors)} support vectors"
    yield _row((*names, "alpha y"))
    heaviest = np.argsort(-np.abs(machine.weights), kind="stable")[:listed]
    for vector, weight in zip(machine.vectors[heaviest], machine.weights[heaviest], strict=True):
        yield _row([*(f"{feature:.4f}" for feature in vector), f"{weight:+.6g}"])
    if more := len(machine.vectors) - len(heaviest):
        yield f"    and {more} more, which --all lists"


def _row(cells: Iterable[str]) -> str:
    return "".join(f"{cell:>13}" for cell in cells)
