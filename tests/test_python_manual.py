import re
from pathlib import Path

import pytest

import sealseg

ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs/python.md").read_text("utf-8")


@pytest.mark.parametrize(("page", "folder"), [("docs/python.md", "."), ("README.md", "samples")])
def test_the_examples_run(page, folder, monkeypatch):
    monkeypatch.chdir(ROOT / folder)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(examples), names := {})
    assert names["found"].marks


def test_every_public_name_is_covered():
    assert [name for name in sealseg.__all__ if not re.search(rf"[`.]{name}\b", MANUAL)] == []


def test_findings_show_their_overlay_in_a_notebook(cheque):
    assert sealseg.classify(cheque)._repr_png_().startswith(b"\x89PNG")


def test_a_wrong_model_region_or_keyword_is_named(cheque):
    with pytest.raises(sealseg.InputError, match="Give a Model"):
        sealseg.classify(cheque, 3)
    with pytest.raises(sealseg.InputError, match="no region"):
        sealseg.classify(cheque, region=(1, 2, 3))
    with pytest.raises(TypeError, match="kernal"):
        sealseg.train(cheque, {}, kernal="rbf")
