"""Every command takes --kind, and names the columns and states that its reader has passed over."""

import re
from pathlib import Path

import pytest

import nnembed
from nnembed.core.machine import Machine
from nnembed.core.options import Observer
from support.readings import refusal
from support.state_sheets import CODED, EITHER, read
from support.system import nnembed as command


class Listener(Observer):
    def __init__(self):
        self.heard = []

    def note(self, text):
        self.heard.append(text)


REMARKED = {
    "table.csv": ("Row,p,u,note\n1,0,1,low\n2,1,0,high side", ["'Row'", "'note'"]),
    "table.md": ("| | p | u |\n|---|---|---|\n| 1 | 0 | 1 |\n| 2 | 1 | 0 |", ["column 2"]),
    "logisim.txt": ("p | u note\n~~~~~~~~~~\n0 | 1 idle\n1 | 0 busy", ["'note'"]),
    "machine.csv": ("state,next,y,why\nP,Q,0,wait\nQ,P,1,\nR,P,1,", ["'why'", "'R'"]),
    "nnembed.toml": ('table = """\np,u,note\n0,1,idle\n1,0,\n"""', ["'note'"]),
}


@pytest.mark.parametrize("name", REMARKED)
def test_the_observer_hears_once_of_all_that_is_passed_over(name):
    text, named = REMARKED[name]
    spec = read(text, name, observer=(first := Listener()))
    nnembed.explain(spec)
    nnembed.train(spec, observer=(second := Listener()))
    assert first.heard == second.heard and len(first.heard) == len(named)
    assert all(name in note and each in note for each, note in zip(named, first.heard, strict=True))


def test_columns_that_the_options_leave_out_are_named():
    spec = read("p,q,hex,,u,v\n0,0,A,,0,1\n1,0,B,,1,0", inputs=["p"], outputs=["u"])
    assert re.findall("'(.*?)'", " ".join(spec.notes)) == ["q", "hex", "v"]


@pytest.mark.parametrize(
    "line", ["train", "explain", "export", "lab --board uno", "build --board uno", "predict rows.csv"]
)
def test_each_command_takes_a_kind_and_names_what_it_passes_over(line):
    Path("sheet.csv").write_text(EITHER.replace("full", "full,note").replace("0,0,0,0", "0,0,0,0,idle"))
    Path("rows.csv").write_text("from,load\n0,1")
    name, *more = line.split()
    result = command(name, "sheet.csv", *more, "--kind", "gates")
    assert (result.exit_code, result.stderr.count("Passed over the column 'note'")) == (0, 1), result.stderr


@pytest.mark.parametrize(
    "name", ["train", "explain", "predict", "grade", "verify", "flash", "sim", "monitor"]
)
def test_help_lists_the_kinds(name):
    assert command(name, "--help").stdout.count("--kind [gates|machine|classifier|learner]") == 1


@pytest.mark.parametrize(
    ("spec", "options", "fitting"),
    [
        ("xor", {}, {"gates", "learner"}),
        ("counter:2", {}, {"machine"}),
        ("named.csv", {}, {"machine"}),
        ("data.csv", {"label": "pet"}, {"classifier"}),
    ],
)
def test_a_kind_is_taken_or_refused(spec, options, fitting):
    Path("named.csv").write_text(CODED)
    Path("data.csv").write_text("size,pet\n1.5,cat\n2.5,dog\n1.4,cat\n2.6,dog")
    for kind in ("gates", "learner", "machine", "classifier"):
        if kind in fitting:
            assert nnembed.read(spec, kind=kind, **options).program_kind.name == kind
        else:
            assert f"--kind {kind} does not fit {spec}" in refusal(nnembed.read, spec, kind=kind, **options)


def test_a_project_file_gives_the_kind():
    Path("sheet.csv").write_text(EITHER)
    assert isinstance(read('spec = "sheet.csv"\nkind = "Machine"', "a.toml").problem, Machine)
    assert nnembed.read("a.toml", kind="gates").problem.kind == "gates"
    assert "line 2: --kind machine does not fit" in refusal(read, 'spec = "xor"\nkind = "machine"', "a.toml")
    assert read('spec = "and"\nkind = "learner"\n[signals.teach]\npin = "D7"', "a.toml").signals["teach"].pin
    assert "Leave one of them out" in refusal(nnembed.read, "and", kind="gates", on_chip=True)


def test_marking_reads_every_bit_and_says_what_it_passed_over():
    task = "state,next,leds\nP,Q,01\nQ,P,10"
    answers = {
        "wrong.csv": task.replace("10", "11"),
        "remarked.csv": "state,next,leds,why\nP,Q,01,first\nQ,P,10,",
        "in-digits.csv": "state,next,leds\n0,1,01\n1,0,10",
    }
    for name, text in {"task.csv": task, **answers}.items():
        Path(name).write_text(text)
    result = command("grade", "task.csv", *answers, "--jobs", 1, "--report", "marks.csv")
    results = dict(map(reversed, re.findall(r"(?m)^(PASS|FAIL|ERROR) +(\S+)", result.stdout)))
    assert results == {"wrong.csv": "FAIL", "remarked.csv": "PASS", "in-digits.csv": "PASS"}
    assert "column 'why'" in result.stdout and "column 'why'" in Path("marks.csv").read_text("utf-8-sig")
