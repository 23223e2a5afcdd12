"""Options that mean the same in every command, and the checks that go with them."""

import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from sealseg.detect.regions import Region
from sealseg.errors import InputError
from sealseg.io.formats import PageChoice
from sealseg.io.outputs import STDIO

if TYPE_CHECKING:
    from sealseg.model import Model

log = logging.getLogger(__name__)


DEFAULT_MODEL = "sealseg.model.json"
PATH = click.Path(allow_dash=True, readable=False)  # unchecked: a bad file is status 3, not wrong usage


def _pages(ctx: click.Context, param: click.Parameter, text: str | None) -> PageChoice:
    return parsed(PageChoice.of, text) if text is not None else PageChoice()


def parsed[Value](parse: Callable[[str], Value], text: str) -> Value:
    """Return what a parser of the library makes of an option's text. Its errors are wrong usage."""
    try:
        return parse(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from error


def _region(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Region | None:
    if len(texts) > 1:
        raise click.BadParameter(
            "give it once. To ask for marks in several places, use classify --require KIND@REGION for each."
        )
    return parsed(Region.parse, texts[0]) if texts else None


class Words(NamedTuple):
    """The callback of an option that may be repeated and takes a list such as `seal,signature`."""

    allowed: tuple[str, ...]

    def __call__(self, ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...]:
        words = {word.strip().lower() for text in lists for word in text.split(",")}
        if unknown := words.difference(self.allowed):
            raise click.BadParameter(f"{min(unknown)!r} is not one of {', '.join(self.allowed)}.")
        return tuple(word for word in self.allowed if word in words)


model_option = click.option(
    "-m",
    "--model",
    "model_name",
    type=PATH,
    metavar="MODEL",
    help=f"A model file, or `builtin`. Default: $SEALSEG_MODEL, else ./{DEFAULT_MODEL}, else builtin.",
)
pages_option = click.option(
    "--pages",
    callback=_pages,
    metavar="LIST",
    help="The pages of each file to use, as in 1,3-5,8-. Default: all.",
)
region_option = click.option(
    "--region",
    multiple=True,
    callback=_region,
    metavar="X0,Y0,X1,Y1",
    help="Look only in this box: in percent of the upright page, as in 50%,50%,100%,100%, or in pixels.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each page.")


def choose_model(model_name: str | None) -> tuple[Model, str]:
    """Load the model that `-m` or its defaults name, say which it is, and return it with that name."""
    from sealseg.io.models import load_model

    name = name_model(model_name)
    model = load_model(name)
    announce_model(name)
    return model, name


def name_model(model_name: str | None) -> str:
    local = DEFAULT_MODEL if Path(DEFAULT_MODEL).exists() else "builtin"
    return model_name or os.environ.get("SEALSEG_MODEL") or local


def announce_model(name: str) -> None:
    log.info("Model: %s", "standard input" if name == STDIO else name)


def check_stdout(binary: dict[str, str | None], text: dict[str, bool] | None = None) -> None:
    """Refuse two outputs on stdout, and binary data on a terminal.

    `binary` maps option names to their targets, and `text` to whether they print.
    """
    streamed = [f"{option} -" for option, target in binary.items() if target == STDIO]
    printing = [option for option, prints in (text or {}).items() if prints]
    if len(streamed + printing) > 1:
        raise click.UsageError(
            f"{' and '.join(streamed + printing)} cannot share standard output. Name a file."
        )
    if streamed and sys.stdout.isatty():
        raise click.UsageError(
            f"{streamed[0]} would write binary data to the terminal. Redirect it or name a file."
        )
