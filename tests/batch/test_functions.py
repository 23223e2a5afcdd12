"""The batch commands, as Python functions from paths to reports."""

from pathlib import Path

import pytest

import sealseg as library
from sealseg import InputError, read_pages
from tests.stamped import reddish

pytestmark = pytest.mark.usefixtures("finder")


@pytest.mark.parametrize("extension", ["pdf", "tif"])
def test_a_document_is_cleaned_as_the_command_cleans_it(sealseg, draw, extension):
    draw(name := f"a.{extension}", pages=3)
    reports = library.remove_files(Path(name), f"b.{extension}", pages=[1, 3], jobs=1)
    assert [(report.page, report.written) for report in reports] == [(n, [f"b.{extension}"]) for n in (1, 3)]
    assert [reddish(page.rgb).any() for page in read_pages(f"b.{extension}")] == [False, True, False]
    assert [report.marks for report in reports] == [
        line["marks"] for line in sealseg("remove", name, "--pages", "1,3", "--json").lines
    ]


def test_a_folder_gives_a_report_for_each_page_and_a_bad_file_does_not_stop_it(draw, files, capsys):
    draw("in/a.png", "in/may/c.png")
    Path("in/b.png").write_text("no picture")
    reports = library.classify_files("in", require=["seal", "seal"], reports=[Path("pages.csv")])
    assert [report.status for report in reports] == [["unmet"], ["error"], ["unmet"]]
    assert reports[0].required == {"seal:2": False}
    assert files() == ["in/a.png", "in/b.png", "in/may/c.png", "pages.csv"]
    assert capsys.readouterr() == ("", "")


def test_a_listener_gets_the_reports_as_they_come(draw):
    class Names(library.Listener):
        def add(self, report):
            seen.append((report.file, Path(report.written[0]).exists()))

    draw("a.png", "b.png")
    seen = []
    assert library.flatten_files(["a.png", "b.png"], "out", listener=Names()) == []
    assert seen == [("a.png", True), ("b.png", True)]


def test_wrong_arguments_are_refused_before_anything_is_written(draw, files):
    draw("a.png", "b.png")
    with pytest.raises(InputError, match="name a folder"):
        library.remove_files(["a.png", "b.png"], "c.png")
    with pytest.raises(InputError, match="no kind of mark called 'logo'"):
        library.extract_files("a.png", kinds=["logo"])
    with pytest.raises(TypeError, match="unexpected keyword argument 'job'"):
        library.remove_files("a.png", job=2)
    assert files() == ["a.png", "b.png"]
