from pathlib import Path

import jinja2
import pytest

from nnembed.firmware.template_cache import TemplateCache


@pytest.fixture(autouse=True)
def _empty_cache(monkeypatch):
    monkeypatch.setenv("NNEMBED_CACHE", "cache")
    Path("filters.py").write_text("first release")


def rendered(source="{{ 'word' | styled }}", styled=str.upper):
    """Renders a template as a new run would. Jinja applies the filter as it compiles."""
    loader = jinja2.DictLoader({"main.c": source})
    environment = jinja2.Environment(loader=loader, bytecode_cache=TemplateCache("filters.py"))
    environment.filters["styled"] = styled
    return environment.get_template("main.c").render()


def test_a_template_is_compiled_again_only_if_it_or_the_file_of_filters_has_changed():
    assert rendered() == rendered(styled=str.title) == "WORD"
    assert rendered("{{ 'other' | styled }}") == "OTHER"
    Path("filters.py").write_text("second release")
    assert rendered(styled=str.title) == "Word"


@pytest.mark.parametrize("damage", [lambda code: code.replace(b"WORD", b"WARD"), lambda code: code[:40]])
def test_damaged_code_is_never_run(damage):
    rendered()
    (path,) = Path("cache/templates").iterdir()
    good = path.read_bytes()
    assert damage(good) != good
    path.write_bytes(damage(good))
    assert rendered() == "WORD"


def test_a_cache_that_cannot_be_written_is_done_without():
    Path("cache").write_text("a file is in the way")
    assert rendered() == "WORD"
