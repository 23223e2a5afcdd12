"""A batch from end to end: look into the files, work on the pages, bind documents, keep the journal."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealseg.batch.inputs import Input, Inputs
from sealseg.batch.targets import Namer, Output, Target
from sealseg.batch.tasks import BatchError, Job, Result, Task, look_into, open_target, run_task
from sealseg.errors import InputError, OutputError
from sealseg.io.formats import DOCUMENT_FORMATS, FORMATS, PageChoice
from sealseg.io.outputs import is_stream
from sealseg.report.lines import PageReport

if TYPE_CHECKING:
    from sealseg.batch.journal import Journal

Contents = tuple[str, int] | Exception  # a file's format and number of pages
Spread = Callable[..., Iterator[Any]]  # `Workers.map`, or its like in this process


@dataclass
class Batch:
    job: Job
    inputs: Inputs
    outputs: Sequence[Output]
    pages: PageChoice
    jobs: int = 1
    scheduler: str | None = None
    resume: bool = False

    def run(self, progress: Callable[[int], None] = lambda total: None) -> Generator[PageReport, None, None]:
        """Yield a report for each page, in input order, once its outputs are in place.

        `progress` is called after each page with the total, which grows as files turn out to have several.
        """
        self._namer, self._total = Namer(self.inputs, self.outputs), len(self.inputs.files)
        with ExitStack() as stack:
            spread, contents, steps = self._begin(stack)
            journal = self._journal(stack) if steps > 1 or self.resume else None
            results = spread(partial(run_task, self.job), self._steps(contents, journal), _crashed)
            for _, of_file in groupby(self._counted(results, progress), lambda result: result.task.file):
                for result in _bound(of_file):
                    if journal and not result.recalled and not result.report.error:
                        journal.record(result.task.key, result.report)
                    yield result.report

    def _begin(self, stack: ExitStack) -> tuple[Spread, Iterable[Contents], int]:
        """Return where the work runs, what each file holds, and how many steps there are at least."""
        files = self.inputs.files
        if len(files) == 1 and not self.scheduler:
            # Starting workers takes longer than one page does, so look first.
            contents = look_into(files[0])
            steps = len(self._plan(files[0], contents, None))
            count = min(self.jobs, steps)
            return self._workers(stack, count) if count > 1 else _here, [contents], steps
        long = any(FORMATS.get(Path(file.name).suffix.lower()) in DOCUMENT_FORMATS for file in files)
        spread = self._workers(stack, self.jobs if long else min(self.jobs, len(files)))
        return spread, spread(look_into, files, lambda file: _crash(file.name)), len(files)

    def _workers(self, stack: ExitStack, count: int) -> Spread:
        from sealseg.batch.workers import dask_workers, local_workers

        workers = dask_workers(self.scheduler) if self.scheduler else local_workers(count)
        return stack.enter_context(workers).map

    def _journal(self, stack: ExitStack) -> "Journal | None":
        names = [self.inputs.files[0].name, *(output.file for output in self.outputs if output.file)]
        if any(map(is_stream, names)):
            return None
        from sealseg.batch.journal import open_journal

        settings = self.job, self.outputs, self.pages, self.inputs.root
        return stack.enter_context(open_journal(settings, self.resume))

    def _steps(self, contents: Iterable[Contents], journal: "Journal | None") -> Iterator[Task | Result]:
        for file, content in zip(self.inputs.files, contents, strict=True):
            steps = self._plan(file, content, journal)
            self._total += len(steps) - 1
            yield from steps

    def _plan(self, file: Input, contents: Contents, journal: "Journal | None") -> Sequence[Task | Result]:
        """Return a task for each chosen page of a file, or its result where that is known already."""
        try:
            if isinstance(contents, Exception):
                raise contents
            format, count = contents
            numbers = self.pages.numbers(count, file.name)
            targets = self._namer.targets(file, format, count, numbers)
        except Exception as error:
            task = Task(file, self.pages.first, 1, {}, Path())
            return [Result(task, task.failed(error))]
        tasks = [Task(file, number, count, targets, Path.cwd()) for number in numbers]
        if not journal:
            return tasks
        tasks = [replace(task, key=journal.key(task)) for task in tasks]
        steps = [journal.recall(task) or task for task in tasks]
        unfinished = any(isinstance(step, Task) for step in steps)
        return tasks if unfinished and _document_of(tasks[0]) else steps  # a document is written in one go

    def _counted(self, results: Iterable[Result], progress: Callable[[int], None]) -> Iterator[Result]:
        for result in results:
            progress(self._total)
            yield result


def _here(function: Callable[[Task], Result], steps: Iterable[Task | Result], _: object) -> Iterator[Result]:
    return (step if isinstance(step, Result) else function(step) for step in steps)


def _crash(name: str) -> InputError:
    return InputError(
        f"{name}: it crashed its worker. Check that a viewer opens it, or try fewer --jobs to save memory."
    )


def _crashed(task: Task) -> Result:
    return Result(task, task.failed(_crash(PageReport(task.file.name, task.number, task.count).title)))


def _document_of(task: Task) -> Target | None:
    return next((target for target in task.targets.values() if target.is_document), None)


def _bound(results: Iterator[Result]) -> Iterable[Result]:
    """Write one file's pages into its document, if it gets one. With a page missing, none is written."""
    first = next(results)
    results = chain([first], results)
    if first.recalled or not (target := _document_of(first.task)):
        return results
    from sealseg.io.documents import Document

    name, source, done = target.of_page(1), Path(first.task.file.path), []
    try:
        with (
            open_target(name, target, first.task.folder) as file,
            Document(file, source, target.format) as document,
        ):
            for result in results:
                done.append(result)
                if result.sheet is None or result.report.error:
                    raise OutputError(
                        f"{name}: not written, because page {result.task.number} failed. "
                        "Leave that page out with --pages."
                    )
                document.add(result.sheet)
                result.sheet = None
    except (BatchError, BrokenPipeError):
        raise
    except Exception as error:
        failed = ((result.task, result.report) for result in chain(done, results))
        return [Result(task, report if report.error else task.failed(error)) for task, report in failed]
    for result in done:
        result.report.written.append(name)
    return done
