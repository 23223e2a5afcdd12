import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path
from symtable import symtable

import pytest

import sealseg

PACKAGE = Path(sealseg.__file__).parent
LAYERS = [
    "errors", "types", "threads", "svm", "imaging", "color", "detect", "model", "separate", "recognize",
    "io", "pdf", "documents", "report", "api", "learn", "batch", "jobs", "labeler", "cli",
]  # fmt: skip


def layers_imported(source, package):
    """Return the layers that some code names, in a statement or in a string for `import_module`."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names.append(node.value)
    return {name.split(".")[1] for name in names if name.startswith("sealseg.")} & set(LAYERS)


@pytest.mark.parametrize(
    "source",
    [
        "import sealseg.cli.train",
        "from sealseg import cli",
        "from sealseg.cli import main",
        "from ..cli import main",
        "from .. import cli",
        "def late():\n    import_module(f'sealseg.cli.{name}')",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert layers_imported(source, "sealseg.io") == {"cli"}


def test_imports_point_one_way():
    upward = []
    for file in PACKAGE.rglob("*.py"):
        parts = file.relative_to(PACKAGE).with_suffix("").parts
        if not parts[0].startswith("__"):
            imported = layers_imported(file.read_text("utf-8"), ".".join(["sealseg", *parts[:-1]]))
            upward += [(parts, name) for name in imported if LAYERS.index(name) > LAYERS.index(parts[0])]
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


def test_the_scripts_import_only_names_that_exist():
    """Training and the benchmarks need libraries that the tests lack, so they are read and not run."""
    root, missing = PACKAGE.parent, []
    for file in [*(root / "training").rglob("*.py"), *(root / "benchmarks").rglob("*.py")]:
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            module = isinstance(node, ast.ImportFrom) and root / f"{node.module.replace('.', '/')}.py"
            if module and module.exists():
                known = symtable(module.read_text("utf-8"), module.name, "exec").get_identifiers()
                missing += [(file.name, alias.name) for alias in node.names if alias.name not in known]
    assert not missing
