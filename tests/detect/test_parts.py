from importlib.resources import files

import numpy as np
import pytest
from scipy import ndimage

from sealseg import Box
from sealseg.detect.grouping import ColorMarks
from sealseg.detect.network import LAYERS, Network
from sealseg.imaging.filters import coarse, connected
from sealseg.imaging.paper import Paper


@pytest.mark.parametrize("name", ["down2", "down4", "wider32", "opinions"])
def test_a_layer_is_a_convolution(name):
    random, layer = np.random.default_rng(0), LAYERS[name]
    weights = {}
    for each, (inputs, outputs, side, *_) in LAYERS.items():
        weights[each] = random.normal(size=(side * side * inputs, outputs))
        weights[f"{each}.bias"] = random.normal(size=outputs).astype(np.float32)
    maps = random.normal(size=(8, 12, layer.inputs)).astype(np.float32)
    padded = np.pad(maps, ((layer.padding,), (layer.padding,), (0,)))
    kernel = weights[name].reshape(layer.side, layer.side, layer.inputs, -1)
    wanted = weights[f"{name}.bias"] + sum(
        padded[y * layer.dilation :, x * layer.dilation :][: 8 : layer.stride, : 12 : layer.stride]
        @ kernel[y, x]
        for y, x in np.ndindex(layer.side, layer.side)
    )
    assert np.allclose(
        Network(weights).layer(name, maps), wanted if layer.linear else wanted.clip(0), atol=1e-3
    )


def test_connected_agrees_with_scipy():
    random = np.random.default_rng(1)
    bits, seeds = random.random((40, 50)) < 0.35, random.random((40, 50)) < 0.01
    assert np.array_equal(
        connected(bits, seeds), ndimage.binary_propagation(seeds & bits, np.ones((3, 3)), bits)
    )


def test_coarse_keeps_the_partial_cells_at_the_edges():
    bits = np.zeros((5, 7), bool)
    bits[0, 3] = bits[4, 6] = True
    assert coarse(bits, 3).tolist() == [[False, True, False], [False, False, True]]


def test_color_marks_are_groups_without_specks():
    mask = np.zeros((400, 400), np.uint8)
    mask[20:60, 20:70], mask[200:210, 100:300], mask[350, 350] = 1, 2, 1
    marks = ColorMarks(np.full((400, 400, 3), 90, np.uint8), mask)
    assert [(mark.kind, mark.box, mark.shape) for mark in marks] == [
        ("seal", (20, 20, 70, 60), "rectangle"),
        ("signature", (100, 200, 300, 210), None),
    ]


def test_paper_follows_the_light_and_ignores_ink():
    paper = np.broadcast_to(np.linspace(150, 250, 800)[:, None] * (1, 1, 0.9), (600, 800, 3)).astype(np.uint8)
    page = paper.copy()
    page[::5], page[300:350, 300:350] = 20, (160, 30, 30)
    inner = Box(60, 0, 740, 600)
    assert np.abs(Paper.of(page).under(inner).astype(int) - paper[inner.slices]).max() <= 6


def test_the_built_in_model_is_under_two_megabytes():
    assert sum(len(file.read_bytes()) for file in (files("sealseg") / "builtin").iterdir()) <= 2_000_000
