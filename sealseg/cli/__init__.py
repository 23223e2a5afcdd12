"""The `sealseg` command: loads one subcommand, and turns its errors into a line and an exit status."""

import errno
import gc
import logging
import os
import sys
import warnings
from enum import IntEnum
from importlib import import_module
from typing import Any

import click

from sealseg.errors import SealsegError, UsageError

log = logging.getLogger("sealseg")

COMMANDS = (
    "classify", "remove", "redact", "extract", "read", "match", "group", "flatten",
    "label", "sample", "train", "evaluate", "compare", "inspect", "inks",
)  # fmt: skip


class Status(IntEnum):
    """The exit statuses. Click gives 2 for wrong usage."""

    DONE = 0
    NOT_MET = 1
    BAD_FILE = 3
    INTERNAL_ERROR = 4
    INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # Imports make many objects and no garbage. Looking through them would slow both start and exit.
        gc.disable()
        try:
            command: click.Command = getattr(import_module(f"sealseg.cli.{cmd_name}"), cmd_name)
        finally:
            gc.freeze()
            gc.enable()
        return command

    def invoke(self, ctx: click.Context) -> Any:
        _prepare_process()
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except click.UsageError, click.exceptions.Exit:
            raise
        except UsageError as error:
            raise click.UsageError(str(error)) from error
        except (SealsegError, click.ClickException) as error:
            log.error("%s", error)
            ctx.exit(Status.BAD_FILE)
        except BrokenPipeError:  # as after `| head`
            pass
        except KeyboardInterrupt, click.Abort:
            log.info("Interrupted.")
            ctx.exit(Status.INTERRUPTED)
        except MemoryError:
            log.error("Out of memory. Use smaller pages or fewer samples.")
            ctx.exit(Status.BAD_FILE)
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                log.error("The output cannot be written (%s). Make room for it.", error.strerror)
                ctx.exit(Status.BAD_FILE)
            log.exception("Internal error. Please report it, with the lines below.")
            ctx.exit(Status.INTERNAL_ERROR)
        finally:
            _release_stdout()


class _Messages(logging.Handler):
    """Prints the library's log on stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "collected", False):  # into a page's report, which prints it
            return
        level = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        click.echo(level + self.format(record), err=True)


def _prepare_process() -> None:
    # Cores are used page by page. Threads of BLAS and OpenCV only slow the start and compete with the
    # workers, which inherit these settings.
    for variable in (
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ):
        os.environ.setdefault(variable, "1")
    warnings.filterwarnings("ignore", module="PIL")  # about odd metadata; what matters raises an error
    log.handlers = [_Messages()]
    log.setLevel(logging.INFO)


def _release_stdout() -> None:
    """Keep Python from failing once more, when it flushes a closed or full stdout on its way out."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, name="sealseg", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sealseg")
def main() -> None:
    """Tell seals, signatures and background apart on scanned pages.

    Start with `sealseg classify PAGE`, which needs no set-up. Every command has its own --help.
    """
