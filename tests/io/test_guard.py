from pathlib import Path

import pytest

from sealseg.errors import OutputError
from sealseg.io.guard import protect
from sealseg.io.models import BUILTIN
from tests.drawn import run


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.labels.json", b""),
        ("a.p2.LABELS.png", b""),
        ("a.seal.png", b""),
        ("a.signature.png", b""),
        ("a.json", b'{"version": "5.4", "flags": {},\n "shapes": []}'),
        ("a.json", '{"shapes": []}'.encode("utf-16")),
        ("mine.json", b'\xef\xbb\xbf{\r\n  "seal": [[1, 2]]}'),
        ("corrected.json", b'{"licenses":[],"images":[],"annotations":[]}'),
        ("samples.csv", b"file,page,x,y,R,G,class\n"),
    ],
)
def test_labels_are_protected_under_any_of_their_names(tmp_path, name, data):
    protect(tmp_path / name)
    (tmp_path / name).write_bytes(data)
    (tmp_path / "link.png").symlink_to(name)
    for output in (name, "link.png"):
        with pytest.raises(OutputError, match="would replace a label file"):
            protect(tmp_path / output)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.mask.png", b""),
        ("a.seal-1.png", b""),
        ("pages.csv", b'"file","page","result"\r\n'),
        ("model.json", (BUILTIN / "model.json").read_bytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_earlier_result_may_be_replaced(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    protect(tmp_path / name)


def test_a_coco_report_is_replaced_until_someone_corrects_it(sealseg, draw, finder):
    draw("a.png")
    for _ in range(2):
        sealseg("classify", "a.png", "--report", "marks.json")
    corrected = Path("marks.json").read_text().replace('"category_id":2', '"category_id":3')
    Path("marks.json").write_text(corrected)
    refused = sealseg("classify", "a.png", "--report", "marks.json", status=3)
    assert "would replace a label file" in refused.stderr
    assert Path("marks.json").read_text() == corrected


@pytest.mark.parametrize(
    "words",
    [
        ("classify", "page.png", "--report", "mine.json"),
        ("classify", "page.png", "--report", "mine.csv"),
        ("classify", "page.png", "--report", "mine.html"),
        ("train", "page.png", "-o", "mine.json"),
        ("label", "page.png", "--no-browser", "-o", "mine.json"),
    ],
)
def test_a_text_output_replaces_only_one_of_its_kind(image, words):
    Path(words[-1]).write_text('{"name": "my own work"}')
    result = run(*words)
    assert (result.exit_code, Path(words[-1]).read_text()) == (3, '{"name": "my own work"}')
    assert "Choose another name, or delete that file" in result.stderr
    if words[0] != "label":
        Path(words[-1]).unlink()
        assert [run(*words).exit_code for _ in range(2)] == [0, 0]
