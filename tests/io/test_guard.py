import pytest

from sealseg.errors import OutputError
from sealseg.io.guard import OWN_COCO, protect_labels
from sealseg.io.models import BUILTIN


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
    protect_labels(tmp_path / name)
    (tmp_path / name).write_bytes(data)
    (tmp_path / "link.png").symlink_to(name)
    for output in (name, "link.png"):
        with pytest.raises(OutputError, match="would replace a label file"):
            protect_labels(tmp_path / output)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.mask.png", b""),
        ("a.seal-1.png", b""),
        ("marks.json", OWN_COCO + b'}, "images": []}'),
        ("pages.csv", b'"file","page","result"\r\n'),
        ("model.json", (BUILTIN / "model.json").read_bytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_earlier_result_may_be_replaced(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    protect_labels(tmp_path / name)
