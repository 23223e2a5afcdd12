"""Nothing leaves the machine, and what holds pictures of a page is as private as the page."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import sealseg
from tests.conftest import SAMPLES
from tests.drawn import run

# ONNX Runtime's first report is due some ten seconds after its first session.
SLOW_PROGRAM = """
import sys, time, sealseg
(page,) = sealseg.read_pages(sys.argv[1])
assert sealseg.read(page, sealseg.classify(page)).marks
time.sleep(13)
"""


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_no_connection_is_opened_and_no_trace_is_left_at_home(tmp_path):
    (home := tmp_path / "home").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = {
            name: address
            for scheme in ("http", "https", "all")
            for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
        }
        environment = {"HOME": str(home), "PATH": os.environ["PATH"], **proxies}
        program = subprocess.Popen(
            [sys.executable, "-c", SLOW_PROGRAM, SAMPLES / "cheque.bmp"], env=environment
        )
        batch = [
            sys.executable,
            "-m",
            "sealseg",
            "read",
            SAMPLES / "cheque.bmp",
            SAMPLES / "invoice.jpg",
            "-j2",
        ]
        subprocess.run(batch, env=environment, check=True, capture_output=True)
        assert program.wait(120) == 0
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert [path.suffix for path in home.rglob("*") if path.is_file()] == [".journal"]


@pytest.mark.parametrize("private", ["page.png", "page.labels.json"])
def test_a_model_is_as_private_as_its_pages_and_labels(image, private):
    Path(private).chmod(0o600)
    assert run("train", "page.png", "-o", "command.json").exit_code == 0
    sealseg.save_model(sealseg.train("page.png"), "function.json")
    sealseg.save_model(sealseg.load_model("function.json"), "copy.json")
    assert [mode(f"{name}.json") for name in ("command", "function", "copy")] == [0o600] * 3


def test_a_model_of_public_pages_can_be_shared(image):
    Path("plain").touch()
    sealseg.save_model(sealseg.train("page.png"), "model.json")
    assert mode("model.json") == mode("plain")


def test_training_says_once_that_the_model_holds_pictures(empty_folder):
    for name in ("cheque.bmp", "cheque.labels.json"):
        shutil.copy(SAMPLES / name, name)
    assert run("train", "cheque.bmp").stderr.count("holds pictures") == 1


def test_a_model_whose_svms_lack_a_row_is_called_damaged(empty_folder):
    sealseg.save_model(sealseg.train(SAMPLES / "cheque.bmp"), "model.json")
    document = json.loads(Path("model.json").read_text())
    document["scorer"]["seal"]["projection"].pop()
    Path("model.json").write_text(json.dumps(document))
    with pytest.raises(sealseg.InputError, match=r"model\.json: the model is damaged"):
        sealseg.load_model("model.json")
