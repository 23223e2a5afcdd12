"""What Windows and macOS do otherwise, as far as it can be simulated."""

import json
import ntpath
import sys
from types import SimpleNamespace

import pytest

from sealseg.batch import executors, inputs
from sealseg.jobs.products import is_product
from sealseg.report import files

WINDOWS = SimpleNamespace(path=ntpath, sep="\\", getcwd=lambda: r"C:\work")


@pytest.mark.parametrize(
    ("names", "branches"),
    [
        ([r"C:\in\a.png", r"c:\IN\may\a.png", r"C:\in\A.PNG"], [".", "may"]),
        ([r"C:\in\a.png", r"D:\in\a.png", r"\\nas\scans\in\a.png"], [r"C\in", r"D\in", r"nas\scans\in"]),
    ],
)
def test_inputs_on_several_drives_are_mirrored_under_their_drives(monkeypatch, names, branches):
    monkeypatch.setattr(inputs, "os", WINDOWS)
    found = inputs.gather(names, is_product)
    assert [found.branch(file.path) for file in found.files] == branches


def test_a_report_names_a_file_on_another_drive_in_full(monkeypatch):
    monkeypatch.setattr(files, "os", WINDOWS)
    assert files.relative(r"C:\in\a.png", r"c:\out") == "../in/a.png"
    assert files.relative(r"D:\in\a.png", r"C:\out") == "D:/in/a.png"


@pytest.mark.parametrize(("platform", "count"), [("win32", 61), ("linux", 128)])
def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch, platform, count):
    asked = []

    def pool(count, **_):
        asked.append(count)
        return SimpleNamespace(shutdown=lambda: None)

    monkeypatch.setattr(executors, "ProcessPoolExecutor", pool)
    monkeypatch.setattr(sys, "platform", platform)
    with executors.local_workers(128, print, 1):
        assert asked == [count]


def test_spawned_workers_give_what_forked_ones_give(start, draw):
    draw("in/a.pdf", pages=4)
    draw("in/noisy.png")
    words = ("classify", "--color-only", "in", "--pages", "1-3", "-j", "2", "--json", "--report", "r.html")
    forked, spawned = (start(*words, env={"START": how}).communicate(timeout=60) for how in ("fork", "spawn"))
    assert spawned == forked
    assert [json.loads(line)["page"] for line in spawned[0].splitlines()] == [1, 2, 3, 1]
