"""An option that is given twice adds up if it is a list, and is refused otherwise."""

from pathlib import Path

import click
import pytest

from nnembed.cli import COMMANDS, main
from support.system import nnembed as run


def test_lists_add_up_and_the_same_value_may_come_again():
    Path("data.csv").write_text("a,b,c,d,k\n1,2,3,4,x\n5,6,7,8,y\n")
    options = ["--ignore", "a,b", "--label", "k", "--ignore=d", "--label", "k", "--ignore", "a"]
    assert "1 feature: c" in run("train", "data.csv", *options).stdout


def test_a_flag_and_its_opposite_are_refused():
    result = run("train", "xor", "--takes", "--no-takes")
    assert (result.exit_code, "--takes and --no-takes are both given" in result.stderr) == (2, True)


def two_values(option):
    if isinstance(option.type, click.Choice):
        return list(option.type.choices[:2])
    return ["2", "3"]


@pytest.mark.parametrize("name", COMMANDS)
def test_no_option_of_any_command_forgets_its_first_value(name):
    top = main.get_command(None, name)
    for command in (top, *getattr(top, "commands", {}).values()):
        options = [each for each in command.params if isinstance(each, click.Option) and not each.is_flag]
        for option in options:
            required = [word for each in options if each.required for word in (each.opts[0], "2")]
            words = [word for value in two_values(option) for word in (option.opts[-1], value)]
            arguments = ["x" for each in command.params if isinstance(each, click.Argument) and each.required]
            try:
                found = command.make_context(name, [*words, *required, *arguments]).params[option.name]
            except click.UsageError as error:
                found = error.message
            assert "is given more than once" in found or (isinstance(found, tuple) and len(found) == 2)
