"""The options of the commands that read labels or fit a model."""

from collections.abc import Callable
from typing import Any

import click

from sealseg.cli.options import DEFAULT_MODEL, PATH
from sealseg.color.cascade import Settings
from sealseg.color.features import Features
from sealseg.errors import TrainingError
from sealseg.svm import FORMS, KERNELS, LOSSES, STRATEGIES

Command = Callable[..., None]


def _channels(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    try:
        return Features.named(text).rgb
    except TrainingError as error:
        raise click.BadParameter(str(error)) from error


def _positive(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise click.BadParameter("it must be a number above 0.")
    return value


def _choice(name: str, choices: tuple[str, ...], help: str) -> Callable[[Command], Command]:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(f"--{name}", type=kind, default=getattr(Settings, name), show_default=True, help=help)


images_argument = click.argument("images", nargs=-1, type=PATH, metavar="[IMAGE]...")
labels_option = click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="Points, a mask or a labelme file, for one page; or a COCO file. "
    "Default: NAME.labels.json, NAME.labels.png or NAME.json beside each image.",
)
rgb_option = click.option(
    "--rgb",
    callback=_channels,
    metavar="R,G[,B]",
    help="Use two or three raw channels as the features. Default: lightness and hue relative to the paper.",
)
output_option = click.option(
    "-o",
    "--output",
    type=PATH,
    default=DEFAULT_MODEL,
    show_default=True,
    metavar="MODEL",
    help="The model file to write.",
)
_SETTINGS = (
    rgb_option,
    _choice("form", FORMS, "The program to solve. Both give the same SVM; the primal is linear only."),
    click.option(
        "-C",
        "C",
        default=Settings.C,
        callback=_positive,
        show_default=True,
        metavar="N",
        help="The price of a margin error; inf is the hard margin.",
    ),
    _choice("kernel", KERNELS, "The shape of the boundaries."),
    click.option(
        "--gamma",
        type=float,
        callback=_positive,
        metavar="N",
        help="The kernel's gamma; larger is narrower. Default: suited to the samples.",
    ),
    click.option(
        "--degree",
        type=click.IntRange(1, 10),
        default=Settings.degree,
        show_default=True,
        metavar="N",
        help="The poly kernel's degree.",
    ),
    _choice("strategy", STRATEGIES, "How two-class SVMs tell three classes apart."),
    _choice("loss", LOSSES, "squared gives the least-squares SVM."),
    click.option("--tune", is_flag=True, help="Choose C and gamma by cross-validation."),
)


def settings_options(command: Command) -> Command:
    """Give a command an option for each field of `Settings`."""
    for option in reversed(_SETTINGS):
        command = option(command)
    return command


def settings_of(options: dict[str, Any]) -> Settings:
    settings = Settings(**options)
    if settings.form == "primal" and settings.kernel != "linear":
        raise click.UsageError(
            f"The primal form is linear only. Use --form dual with --kernel {settings.kernel}."
        )
    if settings.loss == "squared" and float("inf") == settings.C:
        raise click.UsageError("The squared loss has no hard margin. Give -C a finite number.")
    return settings


def check_labels(images: tuple[str, ...], labels: str | None) -> None:
    if labels is not None and len(images) != 1:
        raise click.UsageError("--labels is for one IMAGE. For several, put each one's labels beside it.")
