"""Slips of the keyboard and the editor get the remedy that fits them."""

from pathlib import Path

import pytest

from nnembed import read
from support.readings import refusal
from support.system import nnembed


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("rate = .5", "as in 0.5"),
        ("start = [1, -.5, 0]", "as in 0.5"),
        ("rate = 1.", "as in 1.0"),
        ("start = [0, 0, −1]", "Retype it as -"),
        ("units.y.weights = { a = –0.5 }", "Retype it as -"),
        ("rule = hebb  # at −1 or .5", '"quotes"'),
    ],
)
def test_a_number_that_toml_cannot_read(line, remedy):
    Path("slip.toml").write_text(f'spec = "and"\n{line}', "utf-8")
    message = refusal(read, "slip.toml")
    assert "slip.toml, line 2" in message and remedy in message


@pytest.mark.parametrize("spec", [None, "nnembed.toml", "nnembed.toml.txt"])
def test_a_project_file_to_which_notepad_added_txt(spec):
    Path("nnembed.toml.txt").write_text('spec = "and"\n')
    assert "Rename it to nnembed.toml," in refusal(read, spec)


@pytest.mark.parametrize("command", ["build", "verify", "kits"])
def test_two_boards_are_refused(command):
    result = nnembed(command, "--board", "uno", "--board", "pico")
    assert result.exit_code == 2 and "(uno, pico). Run the command once for each" in result.stderr


def test_the_list_of_boards_has_the_pico():
    assert " pico," in nnembed("build", "xor").stderr
