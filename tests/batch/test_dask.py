"""Batches on a real scheduler and worker processes, all on loopback."""

import json
import os
import signal
import socket
from pathlib import Path

import pytest

from sealseg.batch import executors

distributed = pytest.importorskip("distributed")

BATCH = ("classify", "--color-only", "in", "--json")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def hold(tmp_path_factory):
    return tmp_path_factory.mktemp("dask") / "hold"


@pytest.fixture(scope="module")
def scheduler(hold):
    import dask

    faults = {"preload": [str(Path(__file__).with_name("faulty.py"))], "env": {"HOLD": str(hold)}}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **faults, **LOOPBACK) as cluster,
    ):
        yield cluster.scheduler_address


def test_a_cluster_gives_what_local_cores_give(sealseg, draw, files, scheduler):
    draw("in/a.png", "in/sub/b.bmp")
    draw("in/c.tif", pages=3)
    Path("in/bad.png").touch()
    local = sealseg(*BATCH, "-o", "local", status=3).lines
    assert sealseg(*BATCH, "-o", "dask", "--scheduler", scheduler, status=3).lines == local
    assert len(files("local")) == 3
    assert all(Path("dask", name).read_bytes() == Path("local", name).read_bytes() for name in files("local"))


def test_a_killed_worker_costs_nothing(start, draw, files, scheduler, hold, wait_until):
    draw("in/a.png", "in/b-held.png", "in/c.png")
    hold.touch()
    process = start(*BATCH, "-o", "out", "--scheduler", scheduler)
    wait_until(lambda: any(hold.parent.glob("held-by-*")))
    os.kill(int(next(hold.parent.glob("held-by-*")).name.removeprefix("held-by-")), signal.SIGKILL)
    hold.unlink()
    assert ["marks" in json.loads(line) for line in process.communicate(timeout=60)[0].splitlines()] == [
        True
    ] * 3
    assert (process.returncode, len(files("out"))) == (0, 3)


def test_a_page_that_kills_every_worker_costs_only_itself(sealseg, draw, scheduler):
    draw("in/a.png", "in/crash.png", "in/d.png", "in/e.png")
    lines = sealseg(*BATCH, "--scheduler", scheduler, status=3).lines
    assert ["crashed" in line.get("error", "") for line in lines] == [False, True, False, False]


def test_a_page_past_the_time_limit_costs_only_itself(sealseg, draw, scheduler):
    draw("in/a.png", "in/slow.png", "in/z.png")
    lines = sealseg(*BATCH, "--scheduler", scheduler, "--time-limit", "3", status=3).lines
    assert ["took over 3 seconds" in line.get("error", "") for line in lines] == [False, True, False]


def test_a_scheduler_that_does_not_answer_is_named(sealseg, draw, monkeypatch):
    draw("in/a.png")
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert f"{address}: no Dask scheduler" in sealseg(*BATCH, "--scheduler", address, status=3).stderr
