"""The commands share decorators, and must not share what those make."""

import pytest

from nnembed.cli import COMMANDS
from support.system import nnembed as run


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_has_an_example_of_that_command(name):
    _, _, examples = run(name, "--help").stdout.partition("Example")
    assert f"nnembed {name}" in examples
