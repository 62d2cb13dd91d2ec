"""The commands that the manual shows."""

import re
import shlex
from textwrap import dedent

import click

from nnembed.cli import main
from support.system import nnembed


def blocks(text, *languages):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    return [(language, dedent(code)) for language, code in found if language in languages]


def commands(code):
    """Each nnembed command's arguments, with the exit status that it should have."""
    for line in code.replace("\\\n", " ").splitlines():
        for command in re.findall(r"(?:^|^\$ |&& )nnembed (.*)", line):
            status = re.search(r"# exits (\d)", command)
            yield shlex.split(command, comments=True), int(status[1]) if status else 0


def parse(arguments):
    """Raises unless the command and its options exist."""
    words = arguments[: next((at for at, word in enumerate(arguments) if word in (">", "|", "&")), None)]
    command = main
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(None, words.pop(0))
    command.make_parser(click.Context(command)).parse_args(words)


def follow(text):
    """Runs a page's examples."""
    names = {}
    for language, code in blocks(text, "sh", "python", "console"):
        if language == "python":
            exec(code, names)
        for arguments, status in commands(code):
            if language == "console":  # it needs a board or a person, or test_long_running.py runs it
                parse(arguments)
            else:
                result = nnembed(*arguments)
                assert result.exit_code == status, f"nnembed {shlex.join(arguments)}\n{result.output}"
