"""Files that are read whole: labels, samples and models."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sealseg.errors import InputError, unreadable
from sealseg.io.outputs import STDIO

MAX_BYTES = 64_000_000  # five million points, or a million and a half rows of samples


def name_of(source: str | Path) -> str:
    return "standard input" if str(source) == STDIO else str(source)


def read_small(source: str | Path, if_too_large: str) -> bytes:
    """Return the bytes of a file, or of standard input for `-`."""
    try:
        if str(source) == STDIO:
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with Path(source).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise unreadable(name_of(source), error) from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{name_of(source)}: it is larger than {MAX_BYTES // 10**6} MB. {if_too_large}")
    return data


def parse_json(data: bytes, fix: str, objects: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """Parse JSON. The caller adds the file's name to an `InputError`."""
    try:
        return json.loads(data, object_pairs_hook=objects)
    except UnicodeDecodeError as error:
        raise InputError(f"it is not UTF-8 text. {fix}") from error
    except (ValueError, RecursionError) as error:
        cause = f"it is not valid JSON ({error})" if data.strip() else "it is empty"
        raise InputError(f"{cause}. {fix}") from error


def shown(value: object) -> str:
    """Quote a piece of a file, on one short line."""
    text = repr(value)
    return text if len(text) <= 40 else text[:37] + "..."
