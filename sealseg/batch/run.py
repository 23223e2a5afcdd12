"""A batch from end to end: look into the files, work on the pages, assemble documents, keep the journal."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealseg.batch import limit
from sealseg.batch.assembly import assembled, document_of
from sealseg.batch.inputs import Input, Inputs
from sealseg.batch.targets import Namer, Output
from sealseg.batch.tasks import Contents, Job, Result, Task, look_into, run_task
from sealseg.errors import InputError
from sealseg.io.formats import DOCUMENT_FORMATS, FORMATS, PageChoice
from sealseg.io.outputs import is_stream
from sealseg.report.page import PageReport

if TYPE_CHECKING:
    from sealseg.batch.journal import Journal
    from sealseg.batch.workers import Workers

log = logging.getLogger(__name__)

Spread = Callable[..., Iterator[Any]]  # `Workers.map`, or its like in this process


@dataclass
class Batch:
    job: Job
    inputs: Inputs
    outputs: Sequence[Output]
    pages: PageChoice
    advance: Callable[[int], None]  # counts a page, of a total that grows as files turn out to have several
    warn: Callable[[str], None]  # takes a warning that belongs to no page
    # Reports the only page as failed, and ends the process, which is stuck in it. None lets that page run on.
    abandon: Callable[[PageReport], None] | None
    jobs: int = 1
    scheduler: str | None = None
    resume: bool = False
    seconds: float = limit.SECONDS

    def run(self) -> Generator[PageReport]:
        """Yield a report for each page, in input order, once its outputs are in place."""
        self._namer, self._total = Namer(self.inputs, self.outputs), len(self.inputs.files)
        with ExitStack() as stack:
            spread, job, contents, steps = self._begin(stack)
            journal = self._journal(stack) if steps > 1 or self.resume else None
            results = spread(partial(run_task, job), self._steps(contents, journal), self._lost_page)
            for _, of_file in groupby(self._counted(results), lambda result: result.task.file):
                for result in assembled(of_file):
                    if journal and not result.recalled and not result.report.error:
                        journal.record(result.task.key, result.report)
                    yield result.report

    def _begin(self, stack: ExitStack) -> tuple[Spread, Job, Iterable[Contents], int]:
        """Return where the work runs, the job there, what each file holds, and the least number of steps."""
        files = self.inputs.files
        if len(files) == 1 and not self.scheduler:
            # Starting workers takes longer than one page does, so look first.
            with self._limited(Task(files[0], self.pages.first, 1, {}, Path())):
                contents = look_into(files[0])
            if (steps := len(self._plan(files[0], contents, None))) <= 1:
                return self._here, self.job, [contents], steps
            workers = self._workers(stack, min(self.jobs, steps))
            return workers.map, workers.job, [contents], steps
        long = any(FORMATS.get(Path(file.name).suffix.lower()) in DOCUMENT_FORMATS for file in files)
        workers = self._workers(stack, self.jobs if long else min(self.jobs, len(files)))
        return workers.map, workers.job, workers.map(look_into, files, self._lost), len(files)

    def _workers(self, stack: ExitStack, count: int) -> Workers:
        from sealseg.batch.executors import dask_workers, local_workers

        if self.scheduler:
            return stack.enter_context(dask_workers(self.scheduler, self.job, self.seconds))
        return stack.enter_context(local_workers(count, self.job, self.seconds))

    def _here(
        self, work: Callable[[Task], Result], steps: Iterable[Task | Result], _: object
    ) -> Iterator[Result]:
        for step in steps:
            if isinstance(step, Task):
                with self._limited(step):
                    step = work(step)
            yield step

    def _limited(self, task: Task) -> AbstractContextManager[None]:
        if not (abandon := self.abandon):
            return nullcontext()
        return limit.time_limit(self.seconds, lambda: abandon(self._lost_page(task, True).report))

    def _lost_page(self, task: Task, too_slow: bool) -> Result:
        return Result(task, task.failed(self._lost(task.file, too_slow)))

    def _lost(self, file: Input, too_slow: bool) -> InputError:
        return InputError(
            f"it took over {self.seconds:g} seconds. Check that a viewer opens it, or raise --time-limit."
            if too_slow
            else "it crashed its worker. Check that a viewer opens it, or try fewer --jobs to save memory."
        )

    def _journal(self, stack: ExitStack) -> Journal | None:
        names = [self.inputs.files[0].name, *(output.file for output in self.outputs if output.file)]
        if any(map(is_stream, names)):
            return None
        from sealseg.batch.journal import open_journal

        settings = self.job, self.outputs, self.pages, self.inputs.root
        return stack.enter_context(open_journal(settings, self.resume, self.warn))

    def _steps(self, contents: Iterable[Contents], journal: Journal | None) -> Iterator[Task | Result]:
        for file, content in zip(self.inputs.files, contents, strict=True):
            if content is None:
                log.info("%s: left out, since it is one of sealseg's plots.", file.name)
            steps = self._plan(file, content, journal)
            self._total += len(steps) - 1
            yield from steps

    def _plan(self, file: Input, contents: Contents, journal: Journal | None) -> Sequence[Task | Result]:
        """Return a task for each chosen page of a file, or its result where that is known already."""
        if contents is None:
            return []
        try:
            if isinstance(contents, Exception):
                raise contents
            format, count = contents
            numbers = self.pages.numbers(count, file.name)
            targets = self._namer.targets(file, format, count, numbers)
        except Exception as error:
            task = Task(file, self.pages.first, 1, {}, Path())
            return [Result(task, task.failed(error))]
        tasks = [Task(file, number, count, targets, Path.cwd(), number == numbers[-1]) for number in numbers]
        if not journal:
            return tasks
        tasks = [replace(task, key=journal.key(task)) for task in tasks]
        steps = [journal.recall(task) or task for task in tasks]
        unfinished = any(isinstance(step, Task) for step in steps)
        return tasks if unfinished and document_of(tasks[0]) else steps  # a document is written in one go

    def _counted(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            self.advance(self._total)
            yield result
