import pytest

import nnembed
from support.browser import chromium, lay_out


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser):
    """Writes a sheet and opens it. Nothing may reach the browser's console."""

    def show(spec, width=1200, **options):
        lay_out(browser, width)
        paths = nnembed.lab(spec, **{"board": "uno", **options})
        browser.get(paths[0].resolve().as_uri())
        return paths

    yield show
    assert browser.get_log("browser") == []
