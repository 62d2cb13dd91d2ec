"""The manual stays true: what it shows is run, page by page, and its links lead somewhere."""

import re
import shlex
import shutil

import click
import pytest

from nnembed.cli import COMMANDS, main
from support.manual import blocks, commands
from support.system import ROOT, nnembed

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def parse(arguments):
    """Raises unless the command and its options exist."""
    words = arguments[: next((at for at, word in enumerate(arguments) if word in (">", "|", "&")), None)]
    command = main
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(None, words.pop(0))
    command.make_parser(click.Context(command)).parse_args(words)


@each_page
def test_what_a_page_shows_works(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {}
    for language, code in blocks(page, "sh", "python", "console"):
        if language == "python":
            exec(code, names)
        for arguments, status in commands(code):
            if language == "console":  # it needs a board or a person, or test_long_running.py runs it
                parse(arguments)
            else:
                result = nnembed(*arguments)
                assert result.exit_code == status, f"nnembed {shlex.join(arguments)}\n{result.output}"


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
