import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from nnembed.cli import main

ROOT = Path(__file__).parents[2]


def need(program_or_file, package):
    """The path of something from a system package. Skips on a user's machine, and fails in CI."""
    found = shutil.which(program_or_file) or (Path(program_or_file).is_absolute() and program_or_file)
    if found and Path(found).exists():
        return Path(found)
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"needs {program_or_file}, from Debian's {package}")


def nnembed(*arguments, input=None):
    """Runs a command in this process. The result has exit_code, stdout and stderr."""
    return CliRunner().invoke(main, [str(part) for part in arguments], input=input, catch_exceptions=False)
