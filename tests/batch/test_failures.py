"""Crashes, interruptions, full disks and limits, on real processes."""

import json
import os
import resource
import signal
import struct
import termios
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from sealseg.documents.reading import read_page

CLASSIFY = ("classify", "--color-only")
BATCH = (*CLASSIFY, "in", "-o", "out", "--json")


def finish(process, status):
    out, err = process.communicate(timeout=60)
    assert process.returncode == status, err
    return [json.loads(line) for line in (out or b"").splitlines()], err.decode()


def versions(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path(folder).iterdir()}


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_crash_costs_only_the_file_that_caused_it(start, draw, files, jobs):
    names = [f"in/{number:02}{'crash' * (number in (2, 3, 13))}.png" for number in range(14)]
    draw(*names)
    lines, _ = finish(start(*BATCH, "-j", jobs), 3)
    assert [(line["file"], "crashed" in line.get("error", "")) for line in lines] == [
        (name, "crash" in name) for name in names
    ]
    assert len(files("out")) == 11


@pytest.mark.parametrize("names", [["slow.png"], ["a.png", "slow.png", "z.png"]])
def test_a_page_past_the_time_limit_gets_an_error_in_every_report(start, draw, names):
    draw(*(f"in/{name}" for name in names))
    lines, _ = finish(start(*BATCH, "--time-limit", "3", "--report", "r.csv"), 3)
    assert ["took over 3 seconds" in line.get("error", "") for line in lines] == ["slow" in n for n in names]
    assert "in/slow.png: it took over 3 seconds" in Path("r.csv").read_text("utf-8")


def test_the_first_page_of_a_longer_pdf_ends_quietly(start, draw):
    draw("a.pdf", pages=2)
    assert finish(start(*CLASSIFY, "a.pdf", "--pages", "1", "--json"), 0)[1] == "Model: builtin\n"


def test_a_logged_warning_is_said_once_and_reaches_the_reports(start, draw):
    draw("in/a.png", "in/noisy.png")
    lines, err = finish(start(*BATCH, "--report", "r.html"), 0)
    assert [line.get("warnings") for line in lines] == [None, ["a decoder's warning."]]
    assert err.count("a decoder's warning") == err.count("Warning: in/noisy.png: a decoder's") == 1
    assert "a decoder&#39;s warning." in Path("r.html").read_text("utf-8")


def test_a_bug_on_one_page_is_status_4_and_the_rest_go_on(start, draw):
    draw("in/a.png", "in/bug.png", "in/c.png")
    lines, _ = finish(start(*BATCH), 4)
    assert ["internal error" in line.get("error", "") for line in lines] == [False, True, False]


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_resume_finishes_an_interrupted_batch(start, sealseg, draw, wait_until, how):
    draw(*(f"in/{number:02}{'held' * (number == 3)}.png" for number in range(16)))
    Path("hold").touch()
    # Tests that run in a shell's background inherit an ignored Ctrl-C.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = start(*BATCH, "-j", "2", "--report", "r.html", preexec_fn=heeding)
    reported = [Path(json.loads(process.stdout.readline())["file"]).stem for _ in range(3)]
    workers = psutil.Process(process.pid).children()
    if how == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
        Path("hold").unlink()
        assert finish(process, 130)[1] == "Model: builtin\nInterrupted.\n"
    else:
        process.kill()
        wait_until(lambda: not any(map(is_alive, workers)))
        Path("hold").unlink()
    before, early = versions("out"), contents("out")
    assert len(before) < 16
    assert not Path("r.html").exists()

    resumed = sealseg(*BATCH, "--report", "r.html", "--resume").lines
    assert all(versions("out")[name] == before[name] for name in (f"{stem}.overlay.png" for stem in reported))
    assert resumed == sealseg(*CLASSIFY, "in", "-o", "fresh", "--json", "--report", "fresh.html").lines
    assert early.items() <= contents("out").items() == contents("fresh").items()
    assert Path("r.html").read_bytes() == Path("fresh.html").read_bytes().replace(b"fresh/", b"out/")


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_resume_repeats_what_changed_and_nothing_else(sealseg, draw):
    def rewritten(*options):
        before = versions("out")
        assert len(sealseg(*BATCH, *options).lines) == 6
        return sorted(name[0] for name, version in versions("out").items() if before.get(name) != version)

    draw("in/a.png", "in/b.png", "in/c.png", "in/d.png")
    draw("in/e.tif", pages=2)
    sealseg(*BATCH)
    Path("out/a.overlay.png").unlink()
    Path("out/b.overlay.png").write_bytes(b"")
    draw("in/c.png")
    assert rewritten("--resume") == list("abc")
    assert rewritten("--resume") == []
    assert rewritten("--resume", "--region", "0,0,99,99") == list("abcde")
    assert rewritten("--resume") == list("abcde")
    assert rewritten() == list("abcde")


def test_resume_does_not_keep_a_document_made_of_other_pages(sealseg, draw):
    draw("in/a.tif", pages=3)
    sealseg(*BATCH)
    sealseg(*BATCH, "--pages", "1-2", "--resume")
    assert np.array_equal(read_page("out/a.overlay.tif", 3).rgb, read_page("in/a.tif", 3).rgb)


def test_resume_survives_a_journal_cut_in_mid_line(sealseg, draw, tmp_path):
    draw("in/a.png", "in/b.png")
    lines = sealseg(*BATCH).lines
    (journal,) = tmp_path.rglob("*.journal")
    journal.write_bytes(journal.read_bytes()[:-30])
    assert sealseg(*BATCH, "--resume").lines == lines
    before = versions("out")
    sealseg(*BATCH, "--resume")
    assert versions("out") == before


def test_a_batch_runs_where_no_journal_can_be_kept(sealseg, draw, tmp_path):
    draw("in/a.png", "in/b.png")
    (tmp_path / "cache").touch()
    assert "progress cannot be recorded" in sealseg(*BATCH, "--report", "r.html").stderr
    assert "progress cannot be recorded" in Path("r.html").read_text("utf-8")


def test_a_full_disk_leaves_no_part_of_a_file(start, sealseg, draw, files):
    draw("in/a.png", "in/b.bmp", "in/c.png")
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8))
    noise.save("in/d.tif", save_all=True, append_images=[noise])
    process = start(*BATCH, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    lines, _ = finish(process, 3)
    assert ["cannot be written" in line.get("error", "") for line in lines] == [
        False,
        True,
        False,
        True,
        True,
    ]
    assert files("out") == ["a.overlay.png", "c.overlay.png"]
    sealseg(*BATCH, "--resume")
    assert len(files("out")) == 4


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("option", ["--json", "-o-"])
def test_a_full_stdout_is_one_line(start, draw, option):
    draw("a.png")
    with Path("/dev/full").open("wb") as full:
        _, err = finish(start(*CLASSIFY, "a.png", option, stdout=full, env={"PYTHONUNBUFFERED": ""}), 3)
    (line,) = err.removeprefix("Model: builtin\n").splitlines()
    assert line.startswith("Error: standard output: cannot be written (No space")


def test_a_closed_pipe_ends_a_batch_quietly_but_not_as_done(start, draw):
    draw("in/a.png", "in/b.png")
    reader, writer = os.pipe()
    os.close(reader)
    assert finish(start(*BATCH, stdout=writer, env={"PYTHONUNBUFFERED": ""}), 3)[1] == "Model: builtin\n"
    os.close(writer)


def test_a_page_past_the_limit_is_refused_under_a_cap_on_memory_and_time(start, draw):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    draw("a.png")
    data = bytearray(Path("a.png").read_bytes())
    struct.pack_into(">II", data, 16, 20_000, 20_000)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    Path("a.png").write_bytes(data)
    _, err = finish(start(*CLASSIFY, "a.png", preexec_fn=cap, env={"OPENBLAS_NUM_THREADS": "1"}), 3)
    assert "a.png: the page is 20000x20000 pixels, over the limit of 300 million" in err


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(start, draw):
    draw("in/a.png", "in/b.png")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    assert start(*BATCH, stderr=terminal).wait(60) == 0
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
        while chunk := file.read(4096):
            shown += chunk
    assert b"2/2" in shown
    assert "2/2" not in finish(start(*BATCH), 0)[1]
