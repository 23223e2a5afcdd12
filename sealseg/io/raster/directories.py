"""The structure of TIFF, which EXIF shares. Pillow would decode the tags, and change some."""

import io
import struct
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sealseg.errors import OutputError

ASCII, SHORT, LONG, LONG8 = 2, 3, 4, 16
# The bytes in one number of each type. Two numbers make a fraction.
_WIDTHS = {
    1: 1,
    2: 1,
    3: 2,
    4: 4,
    5: 4,
    6: 1,
    7: 1,
    8: 2,
    9: 4,
    10: 4,
    11: 4,
    12: 8,
    13: 4,
    16: 8,
    17: 8,
    18: 8,
}
_FRACTIONS = (5, 10)
_CHILDREN = (330, 400, 34665, 34853, 40965)  # tags that point to directories: images, fax, EXIF, GPS, interop
# Tags that point to data, each with the tag that holds its lengths: strips, tiles, and an old-style JPEG.
_PIECES = {273: 279, 324: 325, 513: 514}
_JPEG_TABLES, _JPEG_TABLE_BYTES = (519, 520, 521), 272
_FREE_SPACE = (288, 289)
_MAX_DEPTH = 2  # directories within directories


class Entry(NamedTuple):
    type: int
    values: NDArray[Any]  # unsigned integers with the value's own bits, whatever its type


@dataclass
class Directory:
    """The tags of one image, and the file in which its data lies."""

    file: BinaryIO
    entries: dict[int, Entry] = field(default_factory=dict)
    children: dict[int, list[Directory]] = field(default_factory=dict)

    def numbers(self, tag: int) -> list[int]:
        return self.entries[tag].values.tolist() if tag in self.entries else []

    def number(self, tag: int, default: int = 0) -> int:
        return (self.numbers(tag) or [default])[0]

    def text(self, tag: int) -> bytes:
        return self.entries[tag].values.tobytes().rstrip(b"\0") if tag in self.entries else b""

    def set(self, tag: int, type: int, values: ArrayLike | bytes) -> None:
        numbers = np.frombuffer(values, np.uint8) if isinstance(values, bytes) else np.ravel(values)
        self.entries[tag] = Entry(type, numbers)

    def without(self, tags: Collection[int]) -> Directory:
        """Return a copy that lacks some tags, in its children too."""
        entries = {tag: entry for tag, entry in self.entries.items() if tag not in tags}
        children = {
            tag: [it.without(tags) for it in them] for tag, them in self.children.items() if tag not in tags
        }
        return replace(self, entries=entries, children=children)


@dataclass(frozen=True)
class Layout:
    """How a file writes its numbers."""

    order: str = "<"
    big: bool = False

    @property
    def link(self) -> struct.Struct:
        """A place in the file."""
        return struct.Struct(self.order + ("Q" if self.big else "I"))

    @property
    def count(self) -> struct.Struct:
        return struct.Struct(self.order + ("Q" if self.big else "H"))

    @property
    def entry(self) -> struct.Struct:
        """A tag, its type, its count, and its value or that value's place."""
        return struct.Struct(self.order + ("HHQ8s" if self.big else "HHI4s"))


class Reader:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self._size = file, file.seek(0, io.SEEK_END)
        head = self._read(0, 4)
        self.layout = Layout("<" if head.startswith(b"II") else ">", b"+" in head)

    def chain(self) -> Iterator[tuple[int, dict[int, int]]]:
        """Yield the place of each top directory, and those of its values that are a single whole number."""
        link, seen = self.layout.link, set[int]()
        (place,) = link.unpack(self._read(link.size, link.size))
        while place and place not in seen:
            seen.add(place)
            table, end = self._table(place)
            order: Literal["little", "big"] = "little" if self.layout.order == "<" else "big"
            values = {tag: value[: _WIDTHS.get(type, 0)] for tag, type, _, value in table}
            yield place, {tag: int.from_bytes(value, order) for tag, value in values.items()}
            (place,) = link.unpack(self._read(end, link.size))

    def directory(self, place: int, depth: int = 0) -> Directory:
        """Return the directory at a place, without any tag that is damaged."""
        directory = Directory(self.file)
        for tag, type, count, value in self._table(place)[0]:
            try:
                size = count * _WIDTHS[type] * (1 + (type in _FRACTIONS))
                data = (
                    value[:size]
                    if size <= len(value)
                    else self._read(self.layout.link.unpack(value)[0], size)
                )
                values = np.frombuffer(data, f"{self.layout.order}u{_WIDTHS[type]}")
                if tag in _CHILDREN and depth < _MAX_DEPTH:
                    directory.children[tag] = [self.directory(it, depth + 1) for it in values[:8].tolist()]
                elif tag not in _CHILDREN + _FREE_SPACE:
                    directory.entries[tag] = Entry(type, values)
            except KeyError, EOFError:
                continue
        return directory

    def _table(self, place: int) -> tuple[list[tuple[Any, ...]], int]:
        (count,) = self.layout.count.unpack(self._read(place, self.layout.count.size))
        start, size = place + self.layout.count.size, count * self.layout.entry.size
        return list(self.layout.entry.iter_unpack(self._read(start, size))), start + size

    def _read(self, place: int, size: int) -> bytes:
        if place + size > self._size:
            raise EOFError("a page is missing")
        self.file.seek(place)
        return self.file.read(size)


class Writer:
    """Appends directories, with their data, to an empty file."""

    def __init__(self, file: BinaryIO, layout: Layout) -> None:
        self._file, self._layout = file, layout
        version = (
            struct.pack(layout.order + "3H", 43, 8, 0) if layout.big else struct.pack(layout.order + "H", 42)
        )
        self._link = file.write((b"II" if layout.order == "<" else b"MM") + version)  # to the next directory
        file.write(layout.link.pack(0))

    def add(self, directory: Directory) -> None:
        place = self._directory(directory)
        last = self._file.tell() - self._layout.link.size
        self._file.seek(self._link)
        self._file.write(self._layout.link.pack(place))
        self._link = last

    def _directory(self, directory: Directory) -> int:
        layout, moved = self._layout, Directory(directory.file, dict(directory.entries))
        for tag, children in directory.children.items():
            moved.set(tag, LONG8 if layout.big else LONG, [self._directory(child) for child in children])
        for tag in directory.entries.keys() & {*_PIECES, *_JPEG_TABLES}:
            pieces = list(zip(directory.numbers(tag), _lengths(directory, tag), strict=False))
            places = {
                piece: self._append(_piece(directory.file, *piece, tag)) for piece in dict.fromkeys(pieces)
            }
            moved.set(tag, LONG8 if layout.big else LONG, [places[piece] for piece in pieces])
        table = [layout.count.pack(len(moved.entries))]
        for tag, (type, values) in sorted(moved.entries.items()):
            if type >= LONG8 and not layout.big:
                type = LONG
            data = values.astype(f"{layout.order}u{_WIDTHS[type]}").tobytes()
            value = data if len(data) <= layout.link.size else layout.link.pack(self._append(data))
            table.append(layout.entry.pack(tag, type, len(values) // (1 + (type in _FRACTIONS)), value))
        return self._append(b"".join(table) + layout.link.pack(0))

    def _append(self, data: bytes) -> int:
        place = self._file.seek(0, io.SEEK_END)
        place += self._file.write(bytes(place % 2))
        if place + len(data) >= 2**32 and not self._layout.big:
            raise OutputError("a TIFF holds at most 4 GB. Write a PDF, or split the input.")
        self._file.write(data)
        return place


def first_directory(data: bytes) -> Directory:
    reader = Reader(io.BytesIO(data))
    return reader.directory(next(reader.chain(), (0,))[0])


def alone(directory: Directory, order: str = "<") -> io.BytesIO:
    """Return a TIFF of one directory. 16-bit samples are copied, so `order` must be that of their file."""
    Writer(file := io.BytesIO(), Layout(order)).add(directory)
    return file


def _lengths(directory: Directory, tag: int) -> list[int]:
    """Return the lengths of the pieces that a tag points to. Where none is given, one runs up to the next."""
    places = directory.numbers(tag)
    if tag in _JPEG_TABLES:
        return [_JPEG_TABLE_BYTES] * len(places)
    if any(lengths := directory.numbers(_PIECES[tag])):
        return lengths
    return np.diff([*places, directory.file.seek(0, io.SEEK_END)]).tolist()  # type: ignore[no-any-return]


def _piece(file: BinaryIO, place: int, length: int, tag: int) -> bytes:
    if place + length > file.seek(0, io.SEEK_END) and tag not in _JPEG_TABLES:
        raise EOFError("the pixels end early")
    file.seek(place)
    return file.read(length)
