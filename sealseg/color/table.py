"""A verdict for each of the 16.7 million colors, worked out when a page first shows the color."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from sealseg import threads
from sealseg.color.features import Balance
from sealseg.color.samples import Colors, Places
from sealseg.types import Mask, Rgb

Codes = NDArray[np.int64]  # R + 256 G + 65536 B

UNKNOWN = 255
BAND = 1 << 17  # pixels looked up at a time: few enough to stay in the cache, enough to spare the GIL
BACKLOG = 1 << 15  # unknown pixels that wait for one call of the SVMs, whose fixed cost is then small
BANDS_PER_THREAD = 8  # fewer do not pay for starting one


class ColorTable:
    """Classifies pages exactly as `judge` would, asking it about each color only once.

    Threads share it without a lock: two that meet the same new color store the same verdict.
    """

    def __init__(self, judge: Callable[[Colors], NDArray[np.uint8]]) -> None:
        self._judge = judge
        self._verdicts = np.full(1 << 24, UNKNOWN, np.uint8)

    def look_up(self, rgb: Rgb, paper: Colors | None = None) -> Mask:
        """Return each pixel's verdict. Given the paper's color, pixels are balanced to it first."""
        height, width = rgb.shape[:2]
        mask = np.empty((height, width), np.uint8)
        rows = max(BAND // width, 1)
        tops = range(0, height, rows)
        balance = None if paper is None else Balance(np.tile(paper, width))
        queue = iter(tops)  # each thread takes the next band, so none idles while another is in dense ink
        helpers = min(threads.count, len(tops) // BANDS_PER_THREAD) - 1
        with ThreadPoolExecutor(threads.count) as pool:
            jobs = [pool.submit(self._work, rgb, mask, queue, rows, balance) for _ in range(helpers)]
            self._work(rgb, mask, queue, rows, balance)
            for job in jobs:
                job.result()
        return mask

    def _work(self, rgb: Rgb, mask: Mask, tops: Iterator[int], rows: int, balance: Balance | None) -> None:
        width, flat = mask.shape[1], mask.reshape(-1)
        scratch = np.zeros(rows * width * 3 + 5, np.uint8)
        # Eight bytes from every third one: a pixel's code, under five bytes of its neighbors to mask off.
        words = np.ndarray(rows * width, "<i8", scratch, strides=3)
        buffer = np.empty(rows * width, np.int64)
        places: list[Places] = []
        unknown: list[Codes] = []
        waiting = 0
        for top in tops:
            band = rgb[top : top + rows]
            count = len(band) * width
            copy = scratch[: count * 3].reshape(len(band), -1)
            if balance:
                balance(band.reshape(copy.shape), copy)
            else:
                np.copyto(copy.reshape(band.shape), band)
            codes, verdicts = buffer[:count], flat[top * width : top * width + count]
            np.bitwise_and(words[:count], 0xFFFFFF, out=codes)
            self._verdicts.take(codes, out=verdicts, mode="wrap")  # the default mode would copy `out`
            missed = (verdicts == UNKNOWN).nonzero()[0]
            if len(missed):
                places.append(missed + top * width)
                unknown.append(codes[missed])
                waiting += len(missed)
            if waiting >= BACKLOG:
                flat[np.concatenate(places)] = self._fill(np.concatenate(unknown))
                places, unknown, waiting = [], [], 0
        if waiting:
            flat[np.concatenate(places)] = self._fill(np.concatenate(unknown))

    def _fill(self, codes: Codes) -> NDArray[np.uint8]:
        ordered = np.sort(codes.astype("<u4"))
        distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        self._verdicts[distinct] = self._judge(distinct.view(np.uint8).reshape(-1, 4)[:, :3])
        return self._verdicts.take(codes)
