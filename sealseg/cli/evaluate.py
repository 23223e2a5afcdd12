"""sealseg evaluate"""

import json
import logging
import os
from dataclasses import asdict
from pathlib import Path

import click

from sealseg.api.classifying import classify
from sealseg.cli.options import PATH, check_stdout, choose_model, json_option, model_option, pages_option
from sealseg.cli.training_options import check_labels, images_argument, labels_option
from sealseg.io.formats import FORMATS, PageChoice
from sealseg.io.guard import protect
from sealseg.io.images import save_picture
from sealseg.io.outputs import STDIO, make_folder
from sealseg.learn.evaluating import Score, draw_errors, score, score_marks
from sealseg.learn.labeled import LabeledPage, image_paths, labeled_pages
from sealseg.report import DRAWING_NOTE
from sealseg.types import INKS, Kind

log = logging.getLogger(__name__)

LEGEND = "green is right, blue missed, orange false, pink the wrong class"


@click.command()
@images_argument
@labels_option
@pages_option
@model_option
@click.option("--color-only", is_flag=True, help="Score the color SVMs alone.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="FILE",
    help="The picture of the errors, or a folder for several. Default: NAME.errors.png beside each image.",
)
@json_option
def evaluate(
    images: tuple[str, ...],
    labels: str | None,
    pages: PageChoice,
    model_name: str | None,
    color_only: bool,
    output: str | None,
    as_json: bool,
) -> None:
    """Score a model on labeled pages, and draw its errors.

    Prints precision, recall and F for each class, over the labeled pixels of all pages, and over the
    marks where the labels are boxes. With no IMAGE, it takes the labeled images in the current folder.
    With --json, a picture is drawn only for -o.
    """
    check_labels(images, labels)
    check_stdout({"-o": output}, {"--json": as_json})
    model, model_name = choose_model(model_name)
    paths, written = image_paths(images) if labels is None else list(map(Path, images)), set[str]()
    is_file = output is not None and (output == STDIO or Path(output).suffix.lower() in FORMATS)
    if output and not is_file:
        make_folder(Path(output))
    totals, mark_totals = dict.fromkeys(INKS, Score()), dict[Kind, Score]()
    for page in labeled_pages(paths, labels, pages):
        if is_file and (len(paths) > 1 or written):
            raise click.UsageError(f"-o {output} holds one page. Name a folder, or choose one page.")
        found = classify(page.cache, model, color_only=color_only)
        scores, boxed = score(found.mask, page.labels.mask), page.labels.areas or page.labels.complete
        marks = score_marks(found.marks, page.labels) if boxed else {}
        totals = {kind: total + scores[kind] for kind, total in totals.items()}
        mark_totals |= {kind: mark_totals.get(kind, Score()) + one for kind, one in marks.items()}
        if output or not as_json:
            target = str(output) if is_file else _name(page, output, written)
            protect(target, [*paths, page.name, page.label_file or page.name])
            errors = draw_errors(page.rgb, found.mask, page.labels.mask)
            save_picture(target, errors, page.dpi, note=DRAWING_NOTE, source=page.name)
            log.info("Wrote %s%s", target, "" if written else f" ({LEGEND})")
            written.add(target)
        if as_json:
            figures = _fields(scores) | ({"marks": _fields(marks)} if marks else {})
            click.echo(json.dumps({"file": page.name, "page": page.number, "model": model_name} | figures))
    if not as_json:
        click.echo(_table("class", totals), err=output == STDIO)
        if mark_totals := {kind: total for kind, total in mark_totals.items() if total.labeled}:
            click.echo(f"\n{_table('marks', mark_totals)}", err=output == STDIO)


def _name(page: LabeledPage, folder: str | None, taken: set[str]) -> str:
    image = Path(page.name)
    head = os.fspath(Path(folder or image.parent, image.stem))
    tail = f".p{page.number}.errors.png" if page.count > 1 else ".errors.png"
    while head + tail in taken:
        head += "_"
    return head + tail


def _figures(one: Score) -> dict[str, float | None]:
    return {"precision": one.precision, "recall": one.recall, "f": one.f}


def _fields(scores: dict[Kind, Score]) -> dict[str, object]:
    return {kind: asdict(one) | _figures(one) for kind, one in scores.items()}


def _table(title: str, totals: dict[Kind, Score]) -> str:
    lines = [[title, "precision", "recall", "F", "labeled", "found"]]
    for kind, total in totals.items():
        figures = ["-" if figure is None else f"{figure:.3f}" for figure in _figures(total).values()]
        lines.append([kind, *figures, str(total.labeled), str(total.found)])
    return "\n".join(f"{name:<11}" + "".join(f"{cell:>11}" for cell in cells) for name, *cells in lines)
