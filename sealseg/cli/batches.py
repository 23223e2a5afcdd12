"""What `classify`, `remove`, `extract` and `flatten` share: their inputs, outputs, progress and status."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from sealseg.batch.inputs import gather, read_list
from sealseg.batch.jobs import Search
from sealseg.batch.run import Batch
from sealseg.batch.targets import Output, Role
from sealseg.batch.tasks import Job
from sealseg.cli import Status
from sealseg.cli.options import PATH, Words, check_stdout, json_option, name_model, pages_option
from sealseg.cli.progress import Bar, Tally
from sealseg.io.formats import FORMATS, PageChoice
from sealseg.io.models import load_model
from sealseg.io.outputs import STDIO, is_stream, print_output
from sealseg.types import Box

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


def _html(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    if name is not None and not name.lower().endswith((".html", ".htm")):
        raise click.BadParameter("give a name that ends in .html")
    return name


report_option = click.option(
    "--report", type=PATH, callback=_html, metavar="FILE.html", help="Write a web page that shows every mark."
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
    report: str | None = None
    model_name: str | None = None

    def __post_init__(self) -> None:
        if not self.images and not self.files_from:
            raise click.UsageError("Give an IMAGE, a folder or --files-from.")
        if (*self.images, self.files_from, self.model_name).count(STDIO) > 1:
            raise click.UsageError("Only one of IMAGE, --files-from and --model can be standard input.")
        self._piped = any(map(is_stream, self.images))
        self._several = bool(len(self.images) > 1 or self.files_from or _is_folder(self.images[0]))
        if self._piped and self._several:
            raise click.UsageError(
                "A pipe can only be the one IMAGE. For a list of paths, use --files-from -"
            )

    def output(self, role: Role, target: str | None, option: str = "-o") -> Output:
        """Read an option that names a file, or a folder for several inputs. A pipe's result is piped on."""
        if target is None:
            return Output(role, STDIO if self._piped and role != "cutout" else None)
        target = STDIO if target == "/dev/stdout" else target
        extension = Path(target).suffix.lower()
        if not is_stream(target):
            is_file = extension in FORMATS or (extension and not self._several and role != "cutout")
            if not is_file or target.endswith(("/", os.sep)) or _is_folder(target):
                return Output(role, folder=target)
            if extension not in (allowed := [".png"] if role == "mask" else list(FORMATS)):
                raise click.UsageError(
                    f"{option} {target}: end a file in {', '.join(allowed)}, or a folder in /"
                )
        if self._several or role == "cutout":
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

    def search(self, region: Box | None, color_only: bool = False) -> tuple[Search, str]:
        """Load the model, and return how to look for marks with it, and its name."""
        name = name_model(self.model_name)
        return Search(
            None if name == "builtin" else load_model(name), region, color_only, bool(self.report)
        ), name

    def run(
        self, job: Job, outputs: Sequence[Output], model: str | None = None, required: Sequence[str] = ()
    ) -> None:
        """Go through the pages, say what came of each, and exit with the worst status."""
        names = [*self.images, *(read_list(self.files_from) if self.files_from else ())]
        folders = [output.folder for output in outputs if output.folder]
        lists_files = any(output.role == "cutout" for output in outputs) and not self.as_json
        tally = Tally(model, required)
        with ExitStack() as stack:
            inputs = stack.enter_context(gather(names, folders))
            batch = Batch(
                job, inputs, outputs, self.pages, self.jobs or _cores(), self.scheduler, self.resume
            )
            if self.report:
                from sealseg.report.html import open_review

                review = stack.enter_context(open_review(self.report, str(model)))
            bar = stack.enter_context(closing(Bar()))
            for report in stack.enter_context(closing(batch.run(bar.advance))):
                with bar.hidden():
                    tally.add(report, quietly=self.as_json)
                    if self.as_json:
                        _print(report.json_line(model))
                    elif lists_files:
                        _print(b"".join(os.fsencode(name) + b"\n" for name in report.written))
                if self.report:
                    review.add(report)
        tally.finish()


def _print(data: bytes) -> None:
    try:
        print_output(data)
    except BrokenPipeError:  # the reader has had enough, but the batch must not pass for complete
        raise click.exceptions.Exit(Status.BAD_FILE) from None


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 - unlike `Path.is_dir`, it never raises


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
