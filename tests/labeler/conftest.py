import pytest
from playwright.sync_api import sync_playwright

from tests.labeler.browser import CHROMIUM


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as chromium:
        yield chromium
