"""The manual stays true: what it shows is run, page by page, and its links lead somewhere."""

import re
import shlex
import shutil

import click
import pytest

from nnembed.cli import COMMANDS
from support.manual import follow, parse
from support.system import ROOT, nnembed

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_what_a_page_shows_works(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    follow(page.read_text("utf-8"))


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_in_its_help(name):
    examples = re.findall(rf"^ +nnembed ({name}\b.*)", nnembed(name, "--help").stdout, re.MULTILINE)
    assert examples
    for example in examples:
        parse(shlex.split(example, comments=True))


def test_a_mistaken_example_is_caught():
    with pytest.raises(click.NoSuchOption):
        parse(["build", "xor", "--bord", "uno"])
