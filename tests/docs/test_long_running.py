"""The manual's console blocks that need no board: they serve until stopped, or need a system package."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.bootloaders import optiboot
from support.manual import blocks
from support.system import ROOT, need, nnembed


def shown(page, pattern):
    """The words of the page's one console line that matches, up to any redirection."""
    text = "".join(code for _, code in blocks((ROOT / "docs" / page).read_text("utf-8"), "console"))
    (line,) = re.findall(rf"^\$ ({pattern}[^>\n]*)", text, re.MULTILINE)
    return shlex.split(line)


@contextmanager
def running(words):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", *words], text=True, **pipes) as process:
        try:
            yield process.stdout
        finally:
            process.terminate()


def test_a_served_kit_is_verified():
    with running(shown("virtual-kits.md", "nnembed sim full-adder")) as urls:
        *verify, _example_url = shown("virtual-kits.md", "nnembed verify")
        assert nnembed(*verify[1:], urls.readline().strip()).exit_code == 0


@pytest.mark.slow
def test_the_rehearsal_flashes_all_but_the_mute_kit():
    sim = shown("classroom.md", "nnembed sim")
    assert sim == shown("virtual-kits.md", "nnembed sim --board")
    shutil.copy(optiboot(), ".")
    fewer = [
        {"30": "2", "mute@7": "mute@2"}.get(word, word) for word in sim
    ]  # benchmarks/class_set.py has 30
    with running(fewer) as urls:
        good, mute = urls.readline().strip(), urls.readline().strip()
        result = nnembed(*shown("classroom.md", r"nnembed flash xor \$")[1:3], "--port", good, "--port", mute)
    assert result.exit_code == 1
    assert re.search(rf"PASS +{good}", result.stdout) and re.search(rf"FAIL +{mute}", result.stdout)


def test_the_monitor_shows_a_virtual_kit():
    with running(shown("hardware-in-the-loop.md", "nnembed monitor .* --sim")) as lines:
        assert "cout" in lines.readline()


def test_gcc_builds_the_sources(monkeypatch):
    need("avr-gcc", "gcc-avr")
    assert nnembed("build", "full-adder", "--board", "uno").exit_code == 0
    monkeypatch.chdir(shown("firmware.md", "cd ")[1])
    subprocess.run(shown("firmware.md", "avr-gcc"), check=True)
    assert Path("firmware.elf").stat().st_size
