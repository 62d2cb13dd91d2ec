import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from nnembed.cli import main

ROOT = Path(__file__).parents[1]
PATIENT = 120  # seconds, for a loaded machine; a passing test never waits so long

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="is about Windows")


def not_on_windows(reason):
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


def need(program_or_file, package):
    """The path of something from a system package. Skips on a user's machine, and fails in Linux CI."""
    if sys.platform != "linux":  # macOS's gcc is clang, and MinGW's has no sanitizers
        pytest.skip(f"needs Linux, with Debian's {package}")
    found = shutil.which(program_or_file) or (Path(program_or_file).is_absolute() and program_or_file)
    if found and Path(found).exists():
        return Path(found)
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"needs {program_or_file}, from Debian's {package}")


def python(*arguments, **options):
    """Runs another Python to its end. The result has returncode, stdout and stderr."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, encoding="utf-8", timeout=PATIENT, **streams | options)


def nnembed(*arguments, input=None):
    """Runs a command in this process. The result has exit_code, stdout and stderr."""
    return CliRunner().invoke(main, [str(part) for part in arguments], input=input, catch_exceptions=False)
