"""The pages of one file, which workers made, assembled into its TIFF or PDF."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from sealseg.batch.targets import Target
from sealseg.batch.tasks import BatchError, Result, Task, open_target
from sealseg.errors import OutputError


def document_of(task: Task) -> Target | None:
    return next((target for target in task.targets.values() if target.is_document), None)


def assembled(results: Iterator[Result]) -> Iterable[Result]:
    """Write one file's pages into its document, if it gets one. With a page missing, none is written."""
    first = next(results)
    results = chain([first], results)
    if first.recalled or not (target := document_of(first.task)):
        return results
    from sealseg.documents.writing import Document

    name, source, done = target.of_page(1), Path(first.task.file.path), []
    try:
        with (
            open_target(name, target, first.task) as file,
            Document(file, source, target.format) as document,
        ):
            for result in results:
                done.append(result)
                if result.encoded is None or result.report.error:
                    raise OutputError(
                        f"{name}: not written, because page {result.task.number} failed. "
                        "Leave that page out with --pages."
                    )
                document.add(result.encoded)
                result.encoded = None
    except BatchError, BrokenPipeError:
        raise
    except Exception as error:
        failed = ((result.task, result.report) for result in chain(done, results))
        return [Result(task, report if report.error else task.failed(error)) for task, report in failed]
    for result in done:
        result.report.warnings += document.warnings[result.task.number]
        result.report.written.append(name)
    return done
