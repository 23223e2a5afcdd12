import pytest
from playwright.sync_api import sync_playwright

from tests.drawn import save_page
from tests.labeler.browser import CHROMIUM


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as chromium:
        yield chromium


@pytest.fixture
def folder_with_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_page(tmp_path / "page.png", points=None)
