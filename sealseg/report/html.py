"""One self-contained web page for checking a batch by eye."""

import base64
import io
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import BinaryIO

from PIL import Image

from sealseg.io.outputs import open_output
from sealseg.report.lines import MarkFields, PageReport, count_words, encode_text, noun_of
from sealseg.types import Box, Rgb

THUMBNAIL_PX = 192
SECTIONS = {"errors": "Errors", "marks": "Marks, the least certain first", "empty": "Pages with no mark"}
DOUBTFUL = 0.8  # a lower score is shown in orange

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>sealseg report</title>
<style>
:root { color-scheme: light dark; --line: #8884; --faint: light-dark(#5d6470, #a3aab5); }
body { font: 15px/1.4 system-ui, sans-serif; margin: 2rem auto; padding: 0 1.5rem; max-width: 90rem; }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 2rem 0 .8rem; }
header p, small { color: var(--faint); }
nav a { margin-right: 1.2rem; }
section > div { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(13rem, 1fr)); }
#errors > div { display: block; }
#errors p { border-left: 4px solid #d55e00; background: #d55e0018; margin: .4rem 0; padding: .5rem .8rem; }
figure { border: 1px solid var(--line); border-radius: 8px; margin: 0; overflow: hidden;
  content-visibility: auto; contain-intrinsic-size: auto 18rem; }
img { background: #f1f2f4; display: block; height: 12.5rem; object-fit: scale-down; width: 100%; }
figcaption { padding: .5rem .7rem .7rem; }
figcaption, p { overflow-wrap: anywhere; }
b, small { display: block; }
data { background: #56b4e955; border-radius: 1em; float: right; padding: 0 .6em; }
data.doubtful { background: #e69f00; color: #000; }
</style>
"""


def thumbnails(rgb: Rgb, boxes: Sequence[Box]) -> list[str]:
    """Return a small picture of each box and its surroundings, or of the page if there is no box."""
    page = Box.whole(rgb)
    crops = [box.grown(max(box.width, box.height) // 8) & page for box in boxes] or [page]
    return [_data_url(rgb[crop.slices]) for crop in crops]


def _data_url(rgb: Rgb) -> str:
    step = max(max(rgb.shape) // (4 * THUMBNAIL_PX), 1)
    image, jpeg = Image.fromarray(rgb[::step, ::step]), io.BytesIO()
    image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
    image.save(jpeg, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()


class Review:
    """Collects the cards on disk, so that memory holds only their order."""

    def __init__(self, spool: BinaryIO) -> None:
        self._spool = spool
        self._cards: dict[str, list[tuple[float, int, int]]] = {section: [] for section in SECTIONS}
        self._counts = Counter[str]()

    def add(self, report: PageReport) -> None:
        self._counts["page"] += 1
        if report.error:
            self._keep("errors", f"<p>{escape(report.error)}</p>")
        elif not report.marks:
            self._keep("empty", _figure(report.thumbnails[0], escape(report.title)))
        else:
            for mark, thumbnail in zip(report.marks, report.thumbnails, strict=True):
                self._counts[noun_of(mark)] += 1
                self._keep("marks", _figure(thumbnail, _caption(mark, report.title)), mark["score"])

    def write(self, file: BinaryIO, model: str) -> None:
        sections = {section: sorted(cards) for section, cards in self._cards.items() if cards}
        links = "".join(
            f'<a href="#{name}">{SECTIONS[name]}: {len(sections[name]):,}</a>' for name in sections
        )
        summary = escape(f"{count_words(self._counts)}. Model: {model}")
        file.write(
            encode_text(f"{_HEAD}<header><h1>sealseg report</h1><p>{summary}</p><nav>{links}</nav></header>")
        )
        for name, cards in sections.items():
            file.write(f'\n<section id="{name}"><h2>{SECTIONS[name]}</h2><div>\n'.encode())
            for _, offset, length in cards:
                self._spool.seek(offset)
                file.write(self._spool.read(length))
            file.write(b"</div></section>")
        file.write(b"\n</html>\n")

    def _keep(self, section: str, card: str, rank: float = 0) -> None:
        self._cards[section].append((rank, self._spool.tell(), self._spool.write(encode_text(card + "\n"))))


@contextmanager
def open_review(target: str, model: str) -> Iterator[Review]:
    """Collect reports, and write the page at the end. A target that cannot be written fails at the start."""
    with open_output(target) as file, tempfile.TemporaryFile() as spool:
        review = Review(spool)
        yield review
        review.write(file, model)


def _figure(thumbnail: str, caption: str) -> str:
    return f'<figure><img src="{escape(thumbnail)}" alt=""><figcaption>{caption}</figcaption></figure>'


def _caption(mark: MarkFields, title: str) -> str:
    score, shape = mark["score"], mark.get("shape")
    name = f"{mark['kind']}, {shape}" if shape else mark["kind"]
    details = ",".join(map(str, mark["box"])) + (
        f" · removed: {mark['removed']}" if "removed" in mark else ""
    )
    style = ' class="doubtful"' if score < DOUBTFUL else ""
    return (
        f'<data value="{score}"{style}>{score:.2f}</data><b>{name}</b>{escape(title)}<small>{details}</small>'
    )
