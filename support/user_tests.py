"""Runs a user's own pytest suite, in a process of its own."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HEAD = "import os, sys, pytest, nnembed\nmark = pytest.mark.nnembed\n"


class Run(NamedTuple):
    output: str
    fates: list
    status: int


def run_pytest(tests, *options):
    Path("suite").mkdir(exist_ok=True)
    Path("suite", "test_user.py").write_text(HEAD + tests)
    others = ["-p", "no:hypothesispytest", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", "-v", "--strict-markers", "--basetemp=scratch", *others]
    done = subprocess.run([*command, *options, "suite"], capture_output=True, text=True, timeout=300)
    return Run(done.stdout + done.stderr, re.findall(r"::(\S+) ([A-Z]{4,})", done.stdout), done.returncode)
