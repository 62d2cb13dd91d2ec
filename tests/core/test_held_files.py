"""On Windows, a program that has a file open can keep every other away from it."""

from contextlib import contextmanager
from pathlib import Path

import nnembed as api
from support.folders import snapshot
from support.system import nnembed, windows_only

pytestmark = windows_only


@contextmanager
def held(path):
    """As Excel holds a sheet: for reading and writing, and shared with nobody."""
    import _winapi as windows

    access = windows.GENERIC_READ | windows.GENERIC_WRITE
    handle = windows.CreateFile(str(path), access, 0, windows.NULL, windows.OPEN_EXISTING, 0, windows.NULL)
    try:
        yield
    finally:
        windows.CloseHandle(handle)


def test_a_report_that_is_open_is_refused_before_a_kit_is_touched():
    assert api.verify("xor", board="uno", sim=True, reports="class.csv").passed
    before = Path("class.csv").read_bytes()
    with held("class.csv"):
        result = nnembed("flash", "xor", "--port", "loop://", "--report", "class.csv")
    assert (result.exit_code, result.stdout, Path("class.csv").read_bytes()) == (2, "", before)
    assert "close it" in result.stderr


def test_a_build_whose_image_is_open_keeps_the_last_good_folder():
    built = api.build("xor", board="uno")
    before = snapshot(built.folder)
    with held(built.image):
        result = nnembed("build", "and", "--board", "uno")
    assert (result.exit_code, "close it" in result.stderr, snapshot(built.folder)) == (2, True, before)
    assert nnembed("build", "and", "--board", "uno").exit_code == 0


def test_a_table_that_is_open_says_so():
    Path("not.csv").write_text("a,y\n0,1\n1,0\n")
    with held("not.csv"):
        assert "close it" in nnembed("train", "not.csv").stderr
