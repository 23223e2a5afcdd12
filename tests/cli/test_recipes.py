"""Every command in docs/recipes.md, as a shell runs it."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.drawn import SEALSEG

TOP = Path(__file__).parents[2]
RECIPES = dict(re.findall(r"## (.+)\n\n```sh\n([^`]+)```", (TOP / "docs/recipes.md").read_text("utf-8")))
# What each is there to show: some words, in a file or on standard output.
SHOWN = {
    "Check a folder of cheques": ("checked/pages.csv", r'cheque.bmp",1,"[^"]+","yes","yes"(?s:.*)"yes","no"'),
    "Clean a contract for OCR": (None, "within thirty days"),
    "Make a PDF searchable under its seals": (None, "within thirty days"),
    "Publish records without signatures": ("review.html", "unredacted"),
    "List an archive's stamps": (None, r"cheque.bmp\tdie-\d"),
    "Verify a seal": (None, r"TRADING(?s:.*)\tsame\t"),
    "Teach a new form": (None, "precision"),
    "Pre-label a data set": ("data/annotations/instances_default.json", '"../images/invoice.jpg"'),
}


@pytest.mark.usefixtures("empty_folder")
@pytest.mark.parametrize("title", RECIPES | SHOWN)
def test_a_recipe_does_what_it_says(title, monkeypatch):
    if re.search("tesseract|ocrmypdf", RECIPES[title]) and not shutil.which("tesseract"):
        pytest.skip("needs Tesseract")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    shutil.copytree(TOP / "samples", "samples")
    printed = ""
    for command in RECIPES[title].replace("\\\n", "").splitlines():
        script = f'set -o pipefail; sealseg() {{ {shlex.join(SEALSEG)} "$@"; }}; {command}'
        done = subprocess.run(["bash", "-c", script], capture_output=True, encoding="utf-8", timeout=300)
        assert done.returncode == ("# exits with 1" in command), done.stderr
        printed += done.stdout
    file, words = SHOWN[title]
    assert re.search(words, Path(file).read_text("utf-8") if file else printed)
