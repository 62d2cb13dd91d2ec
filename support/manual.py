"""The commands that the manual shows."""

import re
import shlex
from textwrap import dedent


def blocks(page, *languages):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, dedent(code)) for language, code in found if language in languages]


def commands(code):
    """Each nnembed command's arguments, with the exit status that it should have."""
    for line in code.replace("\\\n", " ").splitlines():
        for command in re.findall(r"(?:^|^\$ |&& )nnembed (.*)", line):
            status = re.search(r"# exits (\d)", command)
            yield shlex.split(command, comments=True), int(status[1]) if status else 0
