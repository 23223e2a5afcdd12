"""The pages in the files and folders that the labeler was given."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sealseg.batch.inputs import Input, gather
from sealseg.documents.reading import count_pages
from sealseg.errors import InputError
from sealseg.jobs.products import is_product
from sealseg.labeler.labelfile import LabelFile


def list_pages(names: Sequence[str]) -> list[LabelFile]:
    """Return each page once, named by its path from the folder that holds them all."""
    inputs, files = gather(names, is_product), dict[Path, LabelFile]()
    for image in inputs.files:
        name, count = os.path.relpath(image.path, inputs.root) if inputs.root else image.name, _count(image)
        for number in range(1, count + 1):
            file = LabelFile(Path(image.name), name, number, count)
            other = files.setdefault(file.path.resolve(), file)
            if other is not file and not other.image.samefile(file.image):
                raise InputError(
                    f"{file.image}: it would share {file.path.name} with {other.image}. Rename one."
                )
    stems = Counter(map(_stem, files.values()))
    for file in files.values():
        file.has_namesake = stems[_stem(file)] > 1
    return list(files.values())


def _count(image: Input) -> int:
    try:
        return count_pages(image.name)
    except InputError:
        if image.in_folder:  # one bad file should not shut the folder; opening it shows the error
            return 1
        raise


def _stem(file: LabelFile) -> tuple[Path, int]:
    return file.image.parent.resolve() / file.image.stem, file.number if file.count > 1 else 0
