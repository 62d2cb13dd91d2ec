"""Every piece of work gets a row, whatever is wrong with it, and none can do harm."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import nnembed
from nnembed.marking import pool
from nnembed.marking.mark import Mark, score_of
from support.class_work import (
    EQUATIONS,
    SKETCHES,
    TABLE,
    UNITS,
    WRITTEN,
    WRONG_UNITS,
    hand_in,
    misjudged,
    zipped,
)
from support.sketches import adder
from support.system import ROOT, need, not_on_windows
from support.system import nnembed as command


def results(*paths, spec="full-adder", **options):
    return {
        mark.submission: mark.result for mark in nnembed.grade(spec, paths, jobs=1, **options).submissions
    }


def test_written_answers_and_all_four_reports():
    hand_in("class", WRITTEN)
    reports = [f"class/marks.{suffix}" for suffix in ("csv", "xml", "json", "html")]
    marks = nnembed.grade("full-adder", "class", reports=reports)
    assert misjudged(marks.submissions, WRITTEN) == {} and not marks

    rows = {
        row["submission"]: row for row in csv.DictReader(Path(reports[0]).read_text("utf-8-sig").splitlines())
    }
    assert [rows["spare unit.toml"][key] for key in ("result", "rows right", "units", "fewest units")] == [
        *("pass", "8", "3", "2")
    ]
    counts = [sum(result == wanted for _, result, _ in WRITTEN.values()) for wanted in ("fail", "error")]
    assert [int(ElementTree.parse(reports[1]).getroot().get(key)) for key in ("failures", "errors")] == counts
    assert len(json.loads(Path(reports[2]).read_text("utf-8"))["submissions"]) == len(rows) == len(WRITTEN)
    assert "spare unit.toml" in Path(reports[3]).read_text("utf-8")

    again = command("grade", "full-adder", "class/units.toml", *(f"--report={name}" for name in reports))
    assert again.exit_code == 0 and again.stderr.count("Added batch 2") == 4
    assert command("verify", "xor", "--board", "uno", "--sim", "--report", reports[2]).exit_code == 2


@pytest.mark.parametrize("names", [("right.ino", "typo.ino"), pytest.param(SKETCHES, marks=pytest.mark.slow)])
def test_sketches_are_compiled_and_run(names):
    need("arduino-builder", "arduino-builder")
    answers = {name: SKETCHES[name] for name in names}
    hand_in("class", answers)
    assert misjudged(nnembed.grade("full-adder", "class").submissions, answers) == {}


def test_models_and_images_of_either_chip():
    Path("class").mkdir()
    nnembed.train("full-adder").save("class/right.json")
    nnembed.train("sum = a ^ b; cout = a & cin").save("class/wrong.json")
    for board in ("pico", "mega"):
        image = nnembed.build("full-adder", board=board).image
        image.rename(Path("class", board).with_suffix(image.suffix))
    expected = {"right.json": "pass", "wrong.json": "fail", "pico.uf2": "pass", "mega.hex": "pass"}
    assert results("class") == expected
    assert results("class", board="pico") == expected | {"mega.hex": "error"}


def test_without_arduinos_tools_the_export_counts_or_is_asked_for(monkeypatch):
    hand_in(
        "class",
        {"a/work/work.ino": [adder()], "b/work.ino": [adder()], "a/work/build/uno/work.ino.eep": [""]},
    )
    nnembed.build("full-adder", board="uno").image.rename("class/a/work/build/uno/work.ino.hex")
    monkeypatch.setenv("PATH", "")
    exported, bare = nnembed.grade("full-adder", "class").submissions
    assert exported.passed and "its export work.ino.hex was marked" in exported.reason
    assert (bare.result, bare.score) == ("error", None) and "Export Compiled Binary" in bare.reason


def test_the_exports_of_course_systems():
    moodle = "Task/{}_7_assignsubmission_file_/".format
    inner = zipped("inner.zip", {"lab/adder.txt": EQUATIONS, "lab/readme.txt": "It was fun."}).read_bytes()
    files = {
        moodle("A") + "adder.toml": f'spec = "handout.csv"\n{WRONG_UNITS}',
        moodle("A") + "handout.csv": TABLE,
        moodle("A") + "photo.jpg": "?",
        moodle("A") + "build/uno/manifest.json": "{}",
        moodle("A") + "build/uno/model.json": "{}",
        moodle("B") + "lab.zip": inner,
        moodle("C") + "essay.docx": "?",
        moodle("C") + "photo.jpg": "?",
        moodle("D"): "",
        moodle("E") + "lab.zip": "not a zip",
        "Task/F_attempt_2027-01-02-10-00-00.txt": "Name: F",
        "Task/F_attempt_2027-01-02-10-00-00_adder.csv": TABLE,
        "__MACOSX/Task/._x": "?",
    }
    assert results(zipped("export.zip", files)) == {
        moodle("A") + "adder.toml": "fail",
        moodle("B") + "lab.zip/lab/adder.txt": "pass",
        moodle("C").rstrip("/"): "error",
        moodle("D").rstrip("/"): "error",
        moodle("E") + "lab.zip": "error",
        "Task/F_attempt_2027-01-02-10-00-00_adder.csv": "pass",
    }


def test_files_of_one_name_are_told_apart_and_the_spec_is_not_marked():
    hand_in(".", {"a/nnembed.toml": [UNITS], "b/nnembed.toml": [WRONG_UNITS], "a/key.csv": [TABLE]})
    assert results("a", "b/nnembed.toml", spec="a/key.csv") == {
        "a/nnembed.toml": "pass",
        "b/nnembed.toml": "fail",
    }
    assert results("a/nnembed.toml", max_fan_in=3) == {"nnembed.toml": "fail"}
    assert command("grade", "xor", "nowhere").exit_code == 2


def test_a_submission_reads_no_other_file_and_writes_none(tmp_path):
    hand_in(".", {"key.csv": [TABLE], "secret.toml": ["marker_of_a_secret ="]})
    key, secret = (tmp_path.joinpath(name).as_posix() for name in ("key.csv", "secret.toml"))
    files = {
        "spec.toml": f'spec = "{key}"',
        "board.toml": f'board = "{secret}"\n{UNITS}',
        "../../escaped.txt": EQUATIONS,
        f"{tmp_path.as_posix()}/absolute.txt": EQUATIONS,
        "=cmd(1).txt": "@x",
        "bomb.csv": bytes(17 * 2**20),
    }
    marks = nnembed.grade("full-adder", zipped("class.zip", files), reports="marks.csv").submissions
    assert sorted(Path(mark.submission).name for mark in marks if mark) == ["absolute.txt", "board.toml"]
    assert len(marks) == len(files) and not [
        *tmp_path.parent.glob("escaped.txt"),
        *Path().glob("absolute.txt"),
    ]
    text = Path("marks.csv").read_text("utf-8-sig")
    cells = [cell for row in csv.reader(text.splitlines()) for cell in row]
    assert (
        "marker_of" not in text
        and "'=cmd(1).txt" in cells
        and not any(cell[:1] in [*"=+-@"] for cell in cells)
    )


@not_on_windows("makes a symbolic link")
def test_a_link_is_not_followed():
    hand_in(".", {"key.csv": [TABLE], "class/own.csv": [TABLE]})
    Path("class/link.csv").symlink_to(Path("key.csv").resolve())
    assert results("class") == {"link.csv": "error", "own.csv": "pass"}


def test_a_sketch_includes_no_file_from_elsewhere(tmp_path):
    need("arduino-builder", "arduino-builder")
    other = tmp_path / "other.h"
    other.write_text(adder())
    sources = [
        f'#include "{other}"',
        '#inc\\\nlude "../../other.h"',
        f'#define F "{other}"\n# /**/ include F',
        f'asm(".inc" "bin \\"{other}\\"");',
    ]
    hand_in("class", {f"{at}.ino": [source] for at, source in enumerate(sources)})
    assert all("outside its own folder" in mark.reason for mark in nnembed.grade("xor", "class").submissions)


def test_one_that_never_ends_is_stopped_and_the_rest_are_marked(monkeypatch):
    need("arduino-builder", "arduino-builder")
    monkeypatch.setattr(pool, "WORK_SECONDS", 2.0)
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    hand_in("class", {"a.ino": [f"#define M0\n{doubling}M40"], "b.txt": [EQUATIONS]})
    stalled, next_one = nnembed.grade("full-adder", "class", jobs=1).submissions
    assert stalled.result == "error" and "could not be judged in" in stalled.reason and next_one.passed
    assert stalled.score is None


def test_the_score_is_the_share_of_right_rows_and_only_a_pass_has_all_of_it():
    hand_in(
        "class",
        {"ann.txt": [EQUATIONS], "bob.toml": [WRONG_UNITS], "cyd.toml": [UNITS], "dev.txt": ["sum ="]},
    )
    nnembed.grade("full-adder", "class", max_fan_in=3, reports=["m.csv", "m.json", "m.xml", "m.html"])
    expected = [("ann", 1), ("bob", 5 / 8), ("cyd", round(8 / 9, 4)), ("dev", 0)]  # cyd breaks the limit
    rows = csv.DictReader(Path("m.csv").read_text("utf-8-sig").splitlines())
    assert [(row["student"], float(row["score"])) for row in rows] == expected
    entries = json.loads(Path("m.json").read_text("utf-8"))["submissions"]
    assert [(entry["student"], entry["score"]) for entry in entries] == expected
    scores = ElementTree.parse("m.xml").iterfind(".//property[@name='score']")
    assert [float(each.get("value")) for each in scores] == [score for _, score in expected]
    assert "<b>0.625</b>" in Path("m.html").read_text("utf-8")
    assert score_of(Mark(submission="", result="fail", rows_right=65535, rows=65536, reason="")) == 0.9999


def test_reports_of_the_release_before_scores_take_a_further_batch():
    names = [shutil.copy(path, ".") for path in (ROOT / "tests/released/1e0d825").glob("marks.*")]
    hand_in("late", {"dev.txt": ["y = b & a"]})
    assert sum("Added batch 2" in note for note in nnembed.grade("and", "late", reports=names).notes) == 4
    rows = csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    assert [(row["submission"], row["result"], row["student"] or "", row["score"] or "") for row in rows] == [
        ("ann.txt", "pass", "", ""),
        ("bob.txt", "fail", "", ""),
        ("cyd.txt", "error", "", ""),
        ("dev.txt", "pass", "dev", "1"),
    ]
    for name in ("marks.json", "marks.xml", "marks.html"):
        assert all(
            text in Path(name).read_text("utf-8") for text in ("bob.txt", "Right on 2 of 4", "dev.txt")
        )


def test_ctrl_c_saves_the_marks_so_far():
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    hand_in("class", {f"{name}.txt": [EQUATIONS] for name in ("ann", "bob", "cyd", "dev")})
    marks = nnembed.grade("full-adder", "class", reports="marks.csv", jobs=1, progress=interrupt)
    rows = csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    assert [(row["result"], row["score"]) for row in rows] == [("pass", "1")] * 2 + [("error", "")] * 2
    assert not marks and "2 of 4 submissions not marked" in marks.problems[0]
