"""What the batch commands share: their inputs and outputs, and how they go through them."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from sealseg.batch import limit
from sealseg.batch.inputs import gather, read_list, spooled
from sealseg.batch.jobs import Search
from sealseg.batch.run import Batch
from sealseg.batch.targets import Output, Role
from sealseg.batch.tasks import Job
from sealseg.cli.options import PATH, Words, check_stdout, json_option, name_model, pages_option
from sealseg.cli.progress import Listing, Reporter
from sealseg.io.formats import FORMATS, PageChoice
from sealseg.io.guard import protect
from sealseg.io.models import load_model
from sealseg.io.outputs import STDIO, is_stream
from sealseg.pipeline.regions import Region
from sealseg.report.files import Run, writer_of

Command = TypeVar("Command", bound=Callable[..., Any])


def batch_options(command: Command) -> Command:
    """Add the options that become the fields of `Request`."""
    options = (
        click.argument("images", nargs=-1, type=PATH, metavar="IMAGE..."),
        json_option,
        pages_option,
        click.option(
            "--files-from", type=PATH, metavar="FILE", help="Take inputs from a list, one path a line."
        ),
        click.option(
            "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Pages at a time. Default: one a core."
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."),
        click.option(
            "--resume", is_flag=True, help="Do only what an earlier run of this command left undone."
        ),
        click.option(
            "--time-limit",
            type=click.IntRange(1, 86_400),
            default=limit.SECONDS,
            metavar="SECONDS",
            help=f"Give up on a page after this long. Default: {limit.SECONDS}.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def kind_option(kinds: tuple[str, ...], default: str) -> Callable[[Command], Command]:
    return click.option(
        "--kind",
        "kinds",
        multiple=True,
        default=[default],
        callback=Words(kinds),
        metavar="LIST",
        help=f"Which of {', '.join(kinds)} to act on. Default: {default}.",
    )


def _reports(ctx: click.Context, param: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    if not all(map(writer_of, names)):
        raise click.BadParameter("give a name that ends in .html, .csv or .json")
    return tuple(dict.fromkeys(names))


report_option = click.option(
    "--report",
    "reports",
    multiple=True,
    type=PATH,
    callback=_reports,
    metavar="FILE",
    help="Write a web page (.html), a spreadsheet (.csv) or COCO masks (.json). Can be repeated.",
)


crop_option = click.option(
    "--crop", is_flag=True, help="Each picture is one seal, perhaps with print across it."
)


@dataclass
class Request:
    """The inputs of a command, and how to go through them."""

    images: tuple[str, ...]
    as_json: bool
    pages: PageChoice
    files_from: str | None
    jobs: int | None
    scheduler: str | None
    resume: bool
    time_limit: int
    reports: tuple[str, ...] = ()
    model_name: str | None = None
    crop: bool = False

    def __post_init__(self) -> None:
        if not self.images and not self.files_from:
            raise click.UsageError("Give an IMAGE, a folder or --files-from.")
        if (*self.images, self.files_from, self.model_name).count(STDIO) > 1:
            raise click.UsageError("Only one of IMAGE, --files-from and --model can be standard input.")
        self._model: str | None = None
        self._piped = any(map(is_stream, self.images))
        self._several = bool(len(self.images) > 1 or self.files_from or _is_folder(self.images[0]))
        if self._piped and self._several:
            raise click.UsageError(
                "A pipe can only be the one IMAGE. For a list of paths, use --files-from -"
            )

    def output(self, role: Role, target: str | None, option: str = "-o") -> Output:
        """Read an option that names a file, or a folder for several inputs. A pipe's result is piped on."""
        if target is None:
            return Output(role, STDIO if self._piped and role != "mark" else None)
        target = STDIO if target == "/dev/stdout" else target
        extension = Path(target).suffix.lower()
        if not is_stream(target):
            is_file = extension in FORMATS or (extension and not self._several and role != "mark")
            if not is_file or target.endswith(("/", os.sep)) or _is_folder(target):
                return Output(role, folder=target)
            if extension not in (allowed := [".png"] if role == "mask" else list(FORMATS)):
                raise click.UsageError(
                    f"{option} {target}: end a file in {', '.join(allowed)}, or a folder in /"
                )
        if self._several or role == "mark":
            raise click.UsageError(f"{option} {target}: there can be several results, so name a folder.")
        return Output(role, target)

    def check(self, outputs: dict[str, Output]) -> list[Output]:
        """Refuse outputs, by their options, that cannot go together."""
        files = {option: output.file for option, output in outputs.items() if output.file}
        check_stdout(dict(files), {"--json": self.as_json})
        if len(set(map(os.path.realpath, files.values()))) < len(files) and os.devnull not in files.values():
            raise click.UsageError(f"{' and '.join(files)} name the same file.")
        if self.scheduler and (self._piped or any(map(is_stream, files.values()))):
            raise click.UsageError("Dask workers cannot reach a pipe. With --scheduler, name files.")
        return list(outputs.values())

    def search(self, region: Region | None, color_only: bool = False) -> Search:
        """Load the model, and return how to look for marks with it."""
        if self.crop and (region or self.model_name not in (None, "builtin")):
            raise click.UsageError("With --crop the whole picture is the seal. Leave out --region and -m.")
        self._model = "builtin" if self.crop else name_model(self.model_name)
        model = None if self._model == "builtin" else load_model(self._model)
        writers = set(map(writer_of, self.reports))
        return Search(model, region, color_only, previews="html" in writers, masks="coco" in writers)

    def run(
        self,
        job: Job,
        outputs: Sequence[Output],
        listing: Listing | None = None,
        required: Sequence[str] = (),
        specimens: str | None = None,
    ) -> None:
        """Go through the pages, say what came of each, and exit with the worst status.

        `listing` gives a page's lines for standard output, which --json takes the place of.
        """
        names = [*self.images, *(read_list(self.files_from) if self.files_from else ())]
        for report in self.reports:
            protect(report, filter(None, (self.files_from, self._model, *names)), writer_of(report))
        folders = [*filter(None, (specimens, *(output.folder for output in outputs)))]
        run = Run(click.get_current_context().command.name or "", self._model, required, [])
        with Reporter(run, self.as_json, listing) as reporter:
            inputs = reporter.enter_context(spooled(names[0])) if self._piped else gather(names, folders)
            reporter.write_to(self.reports)
            settings = self.jobs or _cores(), self.scheduler, self.resume, self.time_limit
            with closing(Batch(job, inputs, outputs, self.pages, reporter, *settings).run()) as reports:
                for page in reports:
                    reporter.add(page)
        reporter.finish()


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 - unlike `Path.is_dir`, it never raises


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
