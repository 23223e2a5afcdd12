"""Where each result goes, so that it replaces no input, no labels and no other result."""

# Paths are strings, as in `inputs`.
# ruff: noqa: PTH116, PTH118, PTH119, PTH120, PTH122

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from sealseg.batch.inputs import Input, Inputs
from sealseg.errors import OutputError
from sealseg.io.formats import DOCUMENT_FORMATS, FORMATS, LOSSY_FORMATS, PHOTO_FORMATS, extension_of
from sealseg.io.guard import protect
from sealseg.io.outputs import is_stream

_EXTENSIONS = (*FORMATS, *map(str.upper, FORMATS))
_LABELS = re.compile(r"\.(labels|seal|signature)\.png$", re.IGNORECASE)
_MARK = re.compile(r"\.[a-z]+-\d+\.png$")
_PAGE = re.compile(r"\.p\d+$")


class Product(NamedTuple):
    """One kind of file that a job makes of each input."""

    suffix: str  # as in NAME.suffix.EXT; empty for a picture of each mark, whose ending the job adds
    format: Literal["same", "lossless", "png"] = "same"
    rebuilds: bool = False  # a TIFF or PDF is made anew from all its pages, even from one

    @property
    def per_mark(self) -> bool:
        return not self.suffix


class Output(NamedTuple):
    """A product that the user asked for. With neither file nor folder it goes beside the input."""

    product: Product
    file: str | None = None
    folder: str | None = None
    option: str = "-o"  # that names it in messages

    def format_for(self, format: str) -> str:
        """Return the format of an input's result, when no name picks one."""
        lossy = self.product.format == "lossless" and format in LOSSY_FORMATS
        if lossy or self.product.format == "png":
            return "PNG"
        return "JPEG" if format in PHOTO_FORMATS else format


class Target(NamedTuple):
    """Where one kind of result of one file goes. A page's number goes between head and tail."""

    head: str
    tail: str
    format: str
    per_page: bool = False
    is_document: bool = False  # all pages go into this one file
    makes_folder: bool = False

    def of_page(self, number: int) -> str:
        return f"{self.head}.p{number}{self.tail}" if self.per_page else self.head + self.tail


class Namer:
    """Names the outputs of one batch. Names depend only on the pages, so a second run gives the same."""

    def __init__(self, inputs: Inputs, outputs: Sequence[Output]) -> None:
        self._branch, self._outputs = inputs.branch, outputs
        self._inputs = {_identity(file.path) for file in inputs.files} - {None}
        self._renamed = self._settle_clashes(
            [*(file.path for file in inputs.files), *self._namesakes(inputs)]
        )
        self._of_marks = {
            _MARK.sub("", os.path.realpath(f.path)) for f in inputs.files if _MARK.search(f.path)
        }

    def targets(self, file: Input, format: str, count: int, numbers: Sequence[int]) -> dict[Product, Target]:
        """Place the results of a file of `count` pages, of which `numbers` are chosen."""
        targets = {}
        for output in self._outputs:
            target = _given(output, format) if output.file else self._derived(output, file, format)
            if target.format in DOCUMENT_FORMATS and (
                count > 1 or "PDF" in (format, target.format) or output.product.rebuilds
            ):
                target = target._replace(is_document=True)
            elif (len(numbers) if output.file else count) > 1:
                target = target._replace(per_page=True)
            if target.per_page and output.file and is_stream(output.file):
                raise OutputError(
                    f"{file.name}: one {target.format} stream cannot hold {len(numbers)} pages. "
                    "Name a file, or choose one page with --pages."
                )
            for name in {target.of_page(number) for number in numbers}:
                self._protect(name, output.product)
            targets[output.product] = target
        return targets

    def _derived(self, output: Output, file: Input, format: str) -> Target:
        stem, extension = _split(file.path)
        named = FORMATS.get(extension.lower(), format)
        format = output.format_for(named)
        if output.folder is None:
            folder = "" if is_stream(file.name) else os.path.dirname(file.name)
        else:
            folder = str(Path(output.folder, self._branch(file.path)))
        head = os.path.join(folder, self._renamed.get(file.path, stem))
        extension = extension if extension and format == named else extension_of(format)
        tail = "" if output.product.per_mark else f".{output.product.suffix}{extension}"
        return Target(head, tail, format, makes_folder=output.folder is not None)

    def _namesakes(self, inputs: Inputs) -> Iterable[str]:
        """Return the other images that lie beside an input with its stem. Another run may take those."""
        found = {}
        for file in inputs.files if self._outputs else ():
            if not file.in_folder:  # or else they are inputs already
                stem = _stem(file.path)
                for path in map("".join, product({stem, _PAGE.sub("", stem)}, _EXTENSIONS)):
                    if (identity := _identity(path)) and identity not in self._inputs:
                        found[identity] = path
        return found.values()

    def _settle_clashes(self, files: Sequence[str]) -> dict[str, str]:
        """Let files whose results would share a name keep their extension, as in a.jpg.clean.png."""
        claims = Counter(claim for file in files for claim in self._claims(file))
        taken = {stem for stem, _ in claims}
        renamed = {}
        for file in files:
            mine = self._claims(file)
            pages = ((_PAGE.sub("", stem), format) for stem, format in mine if _PAGE.search(stem))
            if any(claims[claim] > 1 for claim in mine) or any(claim in claims for claim in pages):
                path = os.path.normpath(file)
                while path.casefold() in taken:  # some file systems ignore case
                    path += "_"
                taken.add(path.casefold())
                renamed[file] = os.path.basename(path)
        return renamed

    def _claims(self, file: str) -> set[tuple[str, str]]:
        """Return the stem and format of each result that a file may get."""
        stem, extension = _stem(file).casefold(), _split(file)[1]
        formats: Iterable[str] = [FORMATS[extension.lower()]] if extension else FORMATS.values()
        return {(stem, output.format_for(format)) for output in self._outputs for format in formats}

    def _protect(self, name: str, product: Product) -> None:
        if product.per_mark:
            if self._of_marks and os.path.realpath(name) in self._of_marks:
                raise OutputError(
                    f"{name}: its marks' pictures would replace an input. Choose another folder with -o."
                )
        elif not is_stream(name) and (identity := _identity(name)):
            if identity in self._inputs:
                raise OutputError(
                    f"{name}: the output would replace an input. Choose another name or folder."
                )
            protect(name)


def _given(output: Output, format: str) -> Target:
    name = str(output.file)
    extension = _split(name)[1]
    tail = labels[0] if (labels := _LABELS.search(name)) else extension
    return Target(name.removesuffix(tail), tail, FORMATS.get(extension.lower()) or output.format_for(format))


def _split(path: str) -> tuple[str, str]:
    """Return a file's stem and extension. Only that of an image counts: scan.001 has none."""
    name = os.path.basename(path)
    stem, extension = os.path.splitext(name)
    return (stem, extension) if extension.lower() in FORMATS else (name, "")


def _stem(path: str) -> str:
    """Return a file's whole path, less its extension."""
    return os.path.normpath(os.path.join(os.path.dirname(path), _split(path)[0]))


def _identity(path: str) -> tuple[int, int] | None:
    """Return what is the same under all of a file's names, or None if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
