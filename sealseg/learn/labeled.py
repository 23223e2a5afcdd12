"""Pages together with their labels."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sealseg.color.samples import Places, Samples, choose
from sealseg.detect.page_cache import PageCache
from sealseg.documents.reading import open_pages
from sealseg.errors import InputError
from sealseg.imaging.pixels import PageLike, as_rgb
from sealseg.io.formats import Dpi, PageChoice
from sealseg.io.labels import find_labels, labeled_images, points_path, read_labels
from sealseg.io.labels.coco import Coco, read_coco
from sealseg.io.labels.labelme import draw_shapes
from sealseg.io.labels.points import read_points
from sealseg.io.outputs import STDIO
from sealseg.types import Box, File, Ink, Labels, Mask, Rgb

LabelSource = File | Mask | Mapping[str, Any]  # a label file, a mask of Ink values, or points by class

SAMPLES_PER_PAGE = 6000  # more hardly move a boundary in three dimensions
ALL_PAGES = PageChoice()


@dataclass(frozen=True)
class LabeledPage:
    cache: PageCache
    labels: Labels
    name: str = ""  # of its file
    number: int = 1
    count: int = 1
    label_file: str | None = None
    dpi: Dpi | None = None

    @classmethod
    def of(cls, page: PageLike, labels: LabelSource) -> LabeledPage:
        rgb = as_rgb(page)
        label_file = os.fspath(labels) if isinstance(labels, str | os.PathLike) else None
        name = getattr(page, "name", None) or getattr(page, "filename", "")  # of a Page, or of a Pillow image
        return cls(PageCache(page), _as_labels(labels, rgb), name, label_file=label_file)

    @property
    def rgb(self) -> Rgb:
        return self.cache.rgb

    def chosen(self, limit: int = SAMPLES_PER_PAGE) -> Places:
        return choose(self.rgb, self.labels.mask, self.cache.paper.color, limit)

    def samples(self, places: Places | None = None) -> Samples:
        """Return the samples at some places, by default those that training takes."""
        places = self.chosen() if places is None else places
        return Samples.at(places, self.rgb, self.labels.mask, self.cache.paper.color)


def labeled_pages(
    images: Sequence[File] = (),
    labels: LabelSource | None = None,
    pages: PageChoice = ALL_PAGES,
    *,
    required: bool = True,
) -> Iterator[LabeledPage]:
    """Yield the pages that have labels, one at a time. A folder or a COCO file stands for its labeled images.

    With no images, that is the current folder. Labels come from `labels`, which is for one page, or else
    from the file beside the image. Unless they are `required`, a file without any gives all its pages.
    """
    if isinstance(labels, str | os.PathLike) and (coco := read_coco(labels)):
        yield from _coco_pages(coco, pages, images)
        return
    paths = image_paths(images)
    if labels is not None and len(paths) > 1:
        raise InputError(
            f"{_title(labels)}: these labels are for one image, but there are {len(paths)}. "
            "Name one image, or put each one's labels beside it."
        )
    for path in paths:
        if coco := read_coco(path):
            yield from _coco_pages(coco, pages)
            continue
        with open_pages(path) as file:
            numbers = pages.numbers(file.count, file.name)
            if labels is not None and len(numbers) > 1:
                raise InputError(
                    f"{_title(labels)}: these labels are for one page, but {path} has {file.count}. "
                    "Choose it with --pages."
                )
            found = {n: find_labels(path, n, file.count) if labels is None else labels for n in numbers}
            labeled = [number for number in numbers if found[number] is not None]
            if required and not labeled:
                raise InputError(
                    f"{path}: it has no labels, such as {points_path(path, numbers[0], file.count).name} "
                    "beside it. Make them with `sealseg label`, or name them with --labels."
                )
            for number in labeled or numbers:
                page, source = file.page(number), found[number]
                label_file = os.fspath(source) if isinstance(source, str | os.PathLike) else None
                given = _as_labels({} if source is None else source, page.rgb)
                yield LabeledPage(
                    PageCache(page),
                    given,
                    file.name,
                    number,
                    file.count,
                    label_file,
                    page.dpi,
                )


def image_paths(images: Sequence[File]) -> list[Path]:
    """Put each folder's labeled images in its place."""
    paths = []
    for path in map(Path, images or ["."]):
        if str(path) == STDIO or not path.is_dir():
            paths.append(path)
            continue
        labeled = labeled_images(path)
        if not labeled:
            raise InputError(
                f"{path.resolve()}: no image in this folder has labels. "
                "Name an image, or label one with `sealseg label`."
            )
        paths += labeled
    return paths


def _coco_pages(coco: Coco, pages: PageChoice, images: Sequence[File] = ()) -> Iterator[LabeledPage]:
    """Yield the pages that a COCO file lists, or those of them that are in these images and folders."""
    for path, drawings in coco.drawings(list(map(Path, images))).items():
        with open_pages(path) as file:
            for number in (number for number in pages.numbers(file.count, file.name) if number in drawings):
                page = file.page(number)
                try:
                    labels = draw_shapes(drawings[number].as_labelme(Box.whole(page.rgb)), page.rgb)
                except InputError as error:
                    raise InputError(f"{coco.file}, for {path.name}: {error}") from error
                yield LabeledPage(
                    PageCache(page), labels, file.name, number, file.count, str(coco.file), page.dpi
                )


def _as_labels(labels: LabelSource, rgb: Rgb) -> Labels:
    if isinstance(labels, str | os.PathLike):
        return read_labels(os.fspath(labels), rgb)
    if isinstance(labels, Mapping):
        return read_points(labels, rgb.shape[:2])
    mask = np.asarray(labels)
    fits = mask.shape == rgb.shape[:2] and mask.dtype.kind in "biu"
    if not fits or not np.isin(mask[mask.astype(bool)], list(Ink)).all():
        raise InputError(
            f"The labels are an array of {mask.dtype} with the shape {mask.shape}. Give one of the shape "
            f"{rgb.shape[:2]} that holds 0 background, 1 seal, 2 signature, 3 both or 255 unlabeled."
        )
    mask = mask.astype(np.uint8, copy=False)
    return Labels(mask, mask)


def _title(labels: LabelSource) -> str:
    return os.fspath(labels) if isinstance(labels, str | os.PathLike) else "labels"
