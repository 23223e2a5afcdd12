import numpy as np

from sealseg.detect.masks import instance_in
from sealseg.imaging.filters import placed
from sealseg.io.models import load_detector
from sealseg.types import Box, Ink


def test_a_ring_is_followed_past_a_box_that_cuts_it(invoice, truth):
    ring = truth & Ink.SEAL > 0
    box = Box.around(ring)
    short = box._replace(y1=box.y1 - box.height // 6)
    area, ink, _ = instance_in(load_detector().segmenters.main, invoice, "seal", short)
    beyond = ring & (np.arange(len(ring)) > short.y1)[:, None]
    assert placed(ink, area, Box.whole(invoice))[beyond].mean() > 0.9
