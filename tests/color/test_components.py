import numpy as np

from sealseg.detect.components import ColorMarks


def test_color_marks_are_groups_without_specks():
    mask = np.zeros((400, 400), np.uint8)
    mask[20:60, 20:70], mask[200:210, 100:300], mask[350, 350] = 1, 2, 1
    marks = ColorMarks(np.full((400, 400, 3), 90, np.uint8), mask)
    assert [(mark.kind, mark.box, mark.shape) for mark in marks] == [
        ("seal", (20, 20, 70, 60), "rectangle"),
        ("signature", (100, 200, 300, 210), None),
    ]
