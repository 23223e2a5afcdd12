import ast
import subprocess
import sys
from pathlib import Path

import sealseg

PACKAGE = Path(sealseg.__file__).parent
LAYERS = ["errors", "svm", "ink", "io", "pipeline", "plots", "batch", "labeler", "cli"]


def test_imports_point_one_way():
    upward = []
    for file in PACKAGE.rglob("*.py"):
        layer = file.relative_to(PACKAGE).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(file.read_text("utf-8"))) if layer in LAYERS else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sealseg."):
                upward += [(file, node.module)] * (
                    LAYERS.index(node.module.split(".")[1]) > LAYERS.index(layer)
                )
    assert not upward


def test_every_public_name_loads():
    assert all(getattr(sealseg, name) for name in sealseg.__all__)


def test_classifying_and_removing_load_no_heavy_library():
    script = (
        "import sys, sealseg; (page,) = sealseg.read_pages(sys.argv[1]);"
        "sealseg.remove(page.rgb, sealseg.classify(page.rgb)); print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, PACKAGE.parent / "samples/cheque.bmp"], text=True
    )
    assert not {"scipy", "cvxopt", "matplotlib", "pikepdf", "pypdfium2", "torch"} & set(loaded.split())
