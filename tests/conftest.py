import pytest


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """No test reads or writes the developer's own files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNEMBED_HOME", str(tmp_path / "nnembed-home"))
