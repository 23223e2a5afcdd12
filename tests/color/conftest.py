import pytest

from tests.drawn import save_page


@pytest.fixture
def image(tmp_path, monkeypatch):
    """page.png with its points, in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SEALSEG_MODEL", raising=False)
    return save_page(tmp_path / "page.png")
