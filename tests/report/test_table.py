import csv
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sealseg.report.files import Run, open_report
from sealseg.report.page import PageReport

PLAIN = ["上海示例有限公司", "3M Company", "001.jpg", 'a;=1+1\t"b",c', "May"]
RISKY = [
    "=1+1",
    " @SUM(1)",
    "-x",
    "0012345678901234567",
    "2024-01-05",
    "28 MAY 2010",
    "1E5",
    "TRUE",
    "2031年1月",
]


def rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_texts(path):
    with open_report(str(path), Run("read", None, (), [])) as add:
        for text in (*PLAIN, *RISKY):
            seal = {"kind": "seal", "score": 1, "text": [{"line": text, "score": 1}]}
            add(PageReport(text, 1, marks=[seal], subjects=[0]))


def test_a_row_has_its_pages_verdicts_counts_and_error(sealseg, draw, finder):
    draw("in/支票.png")
    draw("in/a.tif", pages=2)
    Path("in/bad.png").touch()
    words = ("--require", "seal", "--require", "signature@0,0,50%,50%", "--report", "new/folder/r.csv")
    sealseg("classify", "in", *words, status=3)
    _, second, bad, chinese = rows("new/folder/r.csv")
    assert list(second.values())[:10] == ["in/a.tif", "2", "unmet", "yes", "no", "1", "1", "0", "0", "0"]
    assert list(second)[3:6] == ["has seal", "has signature@0,0,50%,50%", "seals"]
    assert second["warnings"].startswith("no signature was found in 0,0,50%,50%")
    assert (bad["status"], bad["has seal"], bad["seals"]) == ("error", "", "")
    assert "the file is empty" in bad["error"]
    assert chinese["file"] == "in/支票.png"


def test_remove_lists_only_what_it_was_asked_to_remove(sealseg, draw, finder):
    draw("a.png")
    sealseg("remove", "a.png", "--report", "r.csv")
    (row,) = rows("r.csv")
    assert (row["status"], row["removed"], row["result"]) == ("ok", "full", "a.clean.png")


@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_a_report_is_as_private_as_its_most_private_page(sealseg, draw, finder, mode):
    draw("in/a.png", "in/b.png", "in/c.png")
    Path("in/b.png").chmod(mode)
    sealseg("classify", "in", "--report", "r.csv")
    assert Path("r.csv").stat().st_mode == Path("in/a.png").stat().st_mode & Path("in/b.png").stat().st_mode


def test_only_text_that_a_spreadsheet_would_change_gets_an_apostrophe(tmp_path):
    write_texts(tmp_path / "r.csv")
    assert (tmp_path / "r.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    expected = [*PLAIN, *(f"'{text}" for text in RISKY)]
    assert [(row["file"], row["text"]) for row in rows(tmp_path / "r.csv")] == [(t, t) for t in expected]


@pytest.mark.skipif(not shutil.which("localc"), reason="needs LibreOffice Calc")
def test_libreoffice_takes_names_and_seal_text_as_text(tmp_path):
    write_texts(tmp_path / "r.csv")
    # As its dialog proposes: commas, semicolons and tabs, in UTF-8. And it looks for dates.
    options = ["--headless", "--infilter=CSV:44/59/9,34,76,1,,0,false,true", "--convert-to", "fods"]
    profile = f"-env:UserInstallation={tmp_path.as_uri()}/profile"
    subprocess.run(["soffice", profile, *options, "r.csv"], cwd=tmp_path, check=True, capture_output=True)
    _, *sheet = ElementTree.parse(tmp_path / "r.fods").iterfind(".//{*}table-row")
    kind = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
    assert [(row[0].get(kind), row[1].get(kind)) for row in sheet] == [("string", "float")] * len(
        PLAIN + RISKY
    )
    assert sheet[0][0][0].text == PLAIN[0]
