"""The command line's edges: arguments, keys, the null device, and a disk with no room."""

import io
import subprocess
import sys
from pathlib import Path

import pytest

from nnembed.cli.keys import END_OF_INPUT, keyboard
from nnembed.core.board import find_board
from nnembed.firmware import toolchain
from nnembed.kits.virtual.kit import VirtualKit
from support.system import PATIENT, nnembed, not_on_windows, python, windows_only


@pytest.mark.parametrize("name", ["table[1].csv", "%OTHER%.csv", "$OTHER.csv", "~/table1.csv"])
def test_a_file_s_name_is_taken_as_typed(name, monkeypatch):
    """Only on Windows would click expand it."""
    monkeypatch.setenv("OTHER", "table1")
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(Path.cwd()))
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("a,named\n0,1\n1,0\n")
    Path("table1.csv").write_text("a,other\n0,0\n1,1\n")
    assert "named" in python("-m", "nnembed", "train", name).stdout


def test_redirected_output_is_utf_8(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # as Windows has it
    assert "сумма" in python("-m", "nnembed", "train", "сумма = a ^ b").stdout


def test_the_monitor_ends_when_its_input_is_the_null_device():
    done = python("-m", "nnembed", "monitor", "and", "--board", "uno", "--sim")
    assert (done.returncode, done.stdout.partition("  (")[0]) == (0, "a=0 b=0 -> y=0")


def test_the_guide_ends_when_its_input_is_the_null_device(built):
    with VirtualKit(built("xor")) as kit:
        done = python("-m", "nnembed", "verify", "xor", "--port", kit.raw_url, "--guided")
    assert "4 of 4 rows not answered" in done.stdout


def test_no_command_takes_the_null_device_for_a_terminal():
    program = """if True:
        import sys
        from nnembed.cli import main
        main(["boards"], standalone_mode=False)
        sys.exit(10 + sum(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)))
    """
    assert python("-c", program, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode == 10


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        (b"a\x1b[6~b", "ab"),  # PageDown
        (b"\x1bOQ\x1b[1;2Qy", "y"),  # F2, and with Shift
        (b"\x1b[A\x1bOB\x1b\x1b[Cn", "n"),  # arrows: plain, in application mode, and with Alt
        (b"\x1b[[Ba", "a"),  # F2 on the Linux console
        (b"\x1b[3$a", "a"),  # Shift-Delete in rxvt
        (b"\x1bq[", "q["),  # Esc swallows nothing
    ],
)
def test_an_escape_sequence_is_no_key(typed, keys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    with keyboard() as next_key:
        assert "".join(iter(lambda: next_key(PATIENT), END_OF_INPUT)) == keys


@windows_only
def test_page_down_in_a_windows_console_is_no_key():
    """Key events go into a real console. PageDown comes out as 0xE0 and Q, and F10 as 0 and D."""
    program = """if True:
        import msvcrt, os, struct, sys
        from ctypes import byref, windll, wintypes
        from nnembed.cli.keys import keyboard

        sys.stdin = open(os.open("CONIN$", os.O_RDWR))
        console = wintypes.HANDLE(msvcrt.get_osfhandle(sys.stdin.fileno()))
        page_down, f10, y = (0x22, 0x51, 0, 0x100), (0x79, 0x44, 0, 0), (0x59, 0x15, ord("y"), 0)
        with keyboard() as next_key:
            for code, scan, character, state in page_down, f10, y:
                event = struct.pack("<HxxiHHHHI", 1, True, 1, code, scan, character, state)
                assert windll.kernel32.WriteConsoleInputW(console, event, 1, byref(wintypes.DWORD()))
            print(ascii(next_key(60)))
    """
    done = python("-c", program, creationflags=subprocess.CREATE_NO_WINDOW)
    assert (done.stdout, done.stderr) == ("'y'\n", "")


@windows_only
def test_a_scanner_that_holds_the_compiler_s_file_does_not_fail_the_build(monkeypatch):
    run, held = subprocess.run, []

    def run_and_hold(*arguments, cwd, **options):
        held.append(Path(cwd, "firmware.c").open("rb"))  # noqa: SIM115 (Windows cannot delete an open file)
        return run(*arguments, cwd=cwd, **options)

    monkeypatch.setattr(subprocess, "run", run_and_hold)
    try:
        assert nnembed("build", "xor", "--board", "uno").exit_code == 0
    finally:
        for file in held:
            file.close()
    assert held


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["--help", "boards", "train xor"])
def test_output_to_a_full_disk_is_one_line(arguments):
    with Path("/dev/full").open("w") as full:
        done = python("-m", "nnembed", *arguments.split(), stdout=full)
    assert (done.returncode, done.stderr) == (2, "Error: No space left on device. Make room on the disk.\n")


@not_on_windows("sets a POSIX limit")
@pytest.mark.parametrize("kilobytes", [2, 16], ids=["for-the-sources", "for-the-compiler"])
def test_no_room_to_compile_is_one_line(kilobytes):
    program = f"""if True:
        import resource, runpy
        resource.setrlimit(resource.RLIMIT_FSIZE, ({kilobytes * 1024},) * 2)
        runpy.run_module("nnembed", run_name="__main__")
    """
    done = python("-B", "-c", program, "build", "xor", "--board", "uno")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.startswith("Error: cannot compile in the temporary folder: File too large.")


def test_c_that_does_not_compile_is_still_called_a_bug():
    with pytest.raises(RuntimeError, match=r"(?s)a bug in nnembed.*nonsense"):
        toolchain.compile_sources({"firmware.c": "nonsense"}, find_board("uno").chip)
