"""Files change whole or not at all, whoever else is using them."""

import errno
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import nnembed as api
from nnembed.core import writing
from nnembed.firmware.builder import saved
from nnembed.kits.result import Check, KitResult
from nnembed.views.report.file import Report
from support.folders import snapshot
from support.system import nnembed

GOOD = KitResult(port="COM3", checks=(Check("logic", 4, 4),))
REPORTER = """
import sys
from pathlib import Path
from nnembed.kits.result import KitResult
from nnembed.views.report.file import Report

for run in range(14):
    reports = [Report(Path(f"class.{suffix}"), "xor") for suffix in ("csv", "xml", "json", "html")]
    for report in reports:
        assert report.try_to_save([KitResult(port=f"kit-{sys.argv[1]}-{run}")]) is None
"""


def failing(monkeypatch, method, error, calls):
    """Those calls of a Path method, counted from 0, raise the error."""
    real, made = getattr(Path, method), []

    def step(path, *arguments):
        made.append(path)
        if len(made) - 1 in calls:
            raise error
        return real(path, *arguments)

    monkeypatch.setattr(Path, method, step)


@pytest.mark.parametrize(
    ("method", "error"),
    [
        ("write_bytes", OSError(errno.ENOSPC, "No space left on device")),
        ("replace", PermissionError(errno.EIO, "Input/output error")),
        ("replace", KeyboardInterrupt()),
    ],
)
def test_a_build_folder_changes_whole_or_not_at_all(monkeypatch, method, error):
    monkeypatch.setattr(writing, "HELD_SECONDS", 0)
    other = api.build("full-adder", board="pico", folder="out")
    api.build("xor", board="uno", folder="out")
    before = snapshot("out")
    for call in (0, 5, 20):
        with monkeypatch.context() as patch, pytest.raises((api.InputError, KeyboardInterrupt)):
            failing(patch, method, error, {call})
            saved(other)
        assert snapshot("out") == before
    saved(other)
    assert snapshot("out").keys() == {*other.files, "manifest.json"}


def test_a_file_that_a_scanner_holds_for_a_moment_is_waited_for(monkeypatch):
    monkeypatch.setattr(writing, "IS_WINDOWS", True)
    failing(monkeypatch, "replace", PermissionError(errno.EACCES, "Access is denied"), {0, 1, 2})
    writing.write_whole(Path("new.txt"), "whole")
    assert snapshot(".") == {"new.txt": b"whole"}


@pytest.mark.parametrize("name", ["10:30.json", "why?.json", "aux.json", "COM3", "lesson./m.json", "m.json "])
def test_a_name_that_windows_forbids_is_refused_there(monkeypatch, name):
    monkeypatch.setattr(writing, "IS_WINDOWS", True)
    writing.check_writable(Path("../auxiliary/console 1.json"))
    result = nnembed("train", "xor", "-o", name)
    assert (result.exit_code, "Windows forbids" in result.stderr, snapshot(".")) == (2, True, {})


def test_exported_files_get_no_name_that_windows_forbids():
    assert "Windows forbids" in nnembed("export", "xor", "--name", "aux").stderr


def test_runs_that_share_a_report_lose_nothing():
    runs = [subprocess.Popen([sys.executable, "-c", REPORTER, name]) for name in "abc"]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert len(Path("class.csv").read_text("utf-8").splitlines()) == 1 + 42
    assert len(ElementTree.parse("class.xml").findall("testsuite/testcase")) == 42
    assert [kit["batch"] for kit in json.loads(Path("class.json").read_bytes())["kits"]] == [*range(1, 43)]
    assert "0 of 42 kits passed" in Path("class.html").read_text("utf-8")
    assert len(list(Path().iterdir())) == 4


def test_a_lock_whose_owner_was_killed_is_taken_over(monkeypatch):
    monkeypatch.setattr(writing, "ABANDONED_SECONDS", 0.1)
    Path(".class.csv.lock").mkdir()
    assert Report(Path("class.csv"), "xor").try_to_save([GOOD]) is None
    assert [path.name for path in Path().iterdir()] == ["class.csv"]


@pytest.mark.parametrize(
    ("mishap", "place"), [("marks/class.csv", "marks"), ("marks", "nnembed-home/reports")]
)
def test_results_that_cannot_go_in_their_report_are_saved_elsewhere(mishap, place):
    def take_its_place(jobs):
        if not Path(mishap).exists():
            Path(mishap).parent.mkdir(exist_ok=True)
            Path(mishap).write_text("somebody's file")

    batch = api.verify("xor", board="uno", sim=True, reports="marks/class.csv", progress=take_its_place)
    (rescued,) = Path(place).glob("class-*.csv")
    assert str(rescued) in batch.problems[0]
    assert "virtual uno,pass" in rescued.read_text("utf-8")
    assert Path(mishap).read_text() == "somebody's file"


def test_what_people_add_to_a_report_is_kept_or_the_report_is_refused():
    reports = [Path(f"class.{suffix}") for suffix in ("json", "xml", "html")]
    for path in reports:
        Report(path, "xor").try_to_save([GOOD])
    additions = [
        ('"port"', '"mark": "B+", "port"'),
        ("<testcase", "<!-- B+ --><testcase"),
        ("<h1>", "<h1>B+"),
    ]
    for path, (old, new) in zip(reports, additions, strict=True):
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    for path in reports[:2]:
        assert Report(path, "xor").try_to_save([GOOD]) is None
    with pytest.raises(api.InputError, match="has been edited"):
        Report(reports[2], "xor")
    assert all("B+" in path.read_text("utf-8") for path in reports)


@pytest.mark.parametrize(
    ("student", "encoding"), [("Жанна", "cp1251"), ("山田表", "shift_jis"), ("Ťulda", "cp1250")]
)
def test_a_grade_book_keeps_its_bytes_in_any_code_page(student, encoding):
    before = f"kit,result,checks,build id,student\r\nb1,pass,logic,5f,{student}".encode(encoding)
    Path("class.csv").write_bytes(before)
    assert Report(Path("class.csv"), "xor").try_to_save([GOOD]) is None
    assert before.split(b"\n")[1] in Path("class.csv").read_bytes()
