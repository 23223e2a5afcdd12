"""What all the functions on files share: their inputs, outputs and options, and the run through the pages."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, TypedDict

from sealseg.batch import limit
from sealseg.batch.inputs import gather, spooled
from sealseg.batch.run import Batch
from sealseg.batch.targets import Output, Product
from sealseg.batch.tasks import Job
from sealseg.errors import UsageError
from sealseg.io.formats import FORMATS, WRITTEN_FORMATS, PageChoice
from sealseg.io.guard import protect
from sealseg.io.outputs import STDIO, is_stream
from sealseg.jobs.products import is_product
from sealseg.report.files import Run, open_report, writer_of
from sealseg.report.page import PageReport
from sealseg.types import File

Files = File | Iterable[File]  # one file, one folder, or several of either


class Listener:
    """Is told how a batch goes. This one keeps the reports; a subclass may print them as they come."""

    # Ends the process when the only page, which runs without workers, has passed the time limit.
    give_up: Callable[[], NoReturn] | None = None

    def __init__(self) -> None:
        self.reports: list[PageReport] = []

    def begin(self, run: Run, outputs: Sequence[Output]) -> None:
        """Take note of the batch, before any page is read."""

    def advance(self, total: int) -> None:
        """Count a page. The total grows as files turn out to have several."""

    def add(self, report: PageReport) -> None:
        """Take a page's report, once its outputs are in place."""
        self.reports.append(replace(report, previews={}, masks=[]))

    def warn(self, message: str) -> None:
        """Take a warning that belongs to no page."""


class BatchOptions(TypedDict, total=False):
    """The keywords of every function on files. They are the options of the batch commands."""

    pages: str | Iterable[int] | PageChoice
    jobs: int | None
    scheduler: str | None
    resume: bool
    time_limit: float
    reports: Files
    listener: Listener


class Request:
    """One call of a batch command."""

    def __init__(self, command: str, files: Files, options: BatchOptions) -> None:
        if unknown := set(options).difference(BatchOptions.__annotations__):
            raise TypeError(f"{command}_files() got an unexpected keyword argument {min(unknown)!r}")
        self.command, self._options = command, options
        self.names, self.reports = _names(files), _names(options.get("reports", ()))
        self._outputs: list[Output] = []
        self._several = not isinstance(files, str | os.PathLike) or _is_folder(self.names[0])
        if not self.names:
            raise UsageError("Give an IMAGE, a folder or --files-from.")
        self._piped = not self._several and is_stream(self.names[0])
        if odd := [name for name in self.reports if not writer_of(name)]:
            raise UsageError(f"--report {odd[0]}: give a name that ends in .html, .csv or .json")

    def writes(self, product: Product, target: File | None, option: str = "-o") -> None:
        """Ask for a product: in a file, in a folder, or by default beside each input or into a pipe."""
        output = self._output(product, os.fspath(target) if target else None, option)
        for other in self._outputs if output.file not in (None, os.devnull, STDIO) else ():
            if other.file and os.path.realpath(str(output.file)) == os.path.realpath(other.file):
                raise UsageError(f"{other.option} and {option} name the same file.")
        self._outputs.append(output)

    def run(
        self,
        job: Job,
        model: str | None = None,
        required: Sequence[str] = (),
        passed_over: Sequence[File] = (),
        finish: Callable[[Iterator[PageReport]], Iterable[PageReport]] = iter,
    ) -> list[PageReport]:
        """Go through the pages, write the report files, and return the reports that the listener kept.

        A walk does not enter the folders in `passed_over`. `finish` sees all reports before anyone else.
        """
        options, run = self._options, Run(self.command, model, required, [])
        listener = options.get("listener") or Listener()
        listener.begin(run, self._outputs)
        if options.get("scheduler") and (
            self._piped or any(is_stream(it.file or "") for it in self._outputs)
        ):
            raise UsageError("Dask workers cannot reach a pipe. With --scheduler, name files.")
        for report in self.reports:
            protect(report, filter(None, (model, *self.names)), writer_of(report))
        folders = [*_names(passed_over), *(each.folder for each in self._outputs if each.folder)]
        with ExitStack() as stack:
            inputs = (
                stack.enter_context(spooled(self.names[0]))
                if self._piped
                else gather(self.names, is_product, folders)
            )
            run = run._replace(root=inputs.root)
            takers = [listener.add, *(stack.enter_context(open_report(each, run)) for each in self.reports)]

            def add(report: PageReport) -> None:
                for take in takers:
                    take(report)

            def warn(message: str) -> None:
                run.warnings.append(message)
                listener.warn(message)

            def abandon(report: PageReport) -> None:
                try:
                    with stack:
                        add(report)
                finally:
                    if listener.give_up:
                        listener.give_up()

            batch = Batch(
                job, inputs, self._outputs, PageChoice.of(options.get("pages")), listener.advance, warn,
                abandon if listener.give_up else None, options.get("jobs") or _cores(),
                options.get("scheduler"), options.get("resume", False),
                options.get("time_limit", limit.SECONDS),
            )  # fmt: skip
            with closing(batch.run()) as reports:
                for page in finish(reports):
                    add(page)
        return listener.reports

    def _output(self, product: Product, target: str | None, option: str) -> Output:
        if not target:
            return Output(product, STDIO if self._piped and not product.per_mark else None, option=option)
        target = STDIO if target == "/dev/stdout" else target
        extension = Path(target).suffix.lower()
        if not is_stream(target):
            is_file = extension in FORMATS or (extension and not self._several and not product.per_mark)
            if not is_file or target.endswith(("/", os.sep)) or _is_folder(target):
                return Output(product, folder=target, option=option)
            if extension not in (allowed := [".png"] if product.format == "png" else list(WRITTEN_FORMATS)):
                raise UsageError(f"{option} {target}: end a file in {', '.join(allowed)}, or a folder in /")
        if self._several or product.per_mark:
            raise UsageError(f"{option} {target}: there can be several results, so name a folder.")
        return Output(product, target, option=option)


def _names(files: Files) -> list[str]:
    listed = [files] if isinstance(files, str | os.PathLike) else files
    return list(dict.fromkeys(os.fspath(each) for each in listed))


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 - unlike `Path.is_dir`, it never raises


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
