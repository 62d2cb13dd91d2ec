"""A chip, a kind of program and a rule from another package, which toy/ is, as if it were installed."""

import json
import shutil
from pathlib import Path

import pytest

from support.system import python


@pytest.fixture
def run(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("toy"), "toy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "toy"))
    return lambda command: python("-m", "nnembed", *command.split())


def test_gates_run_on_the_toy_chip(run):
    built = run("build full-adder --board toy/board.toml")
    assert (built.returncode, "firmware.bin" in built.stdout, "Latency" in built.stdout) == (0, True, False)
    assert run("verify full-adder --board toy/board.toml --sim").stdout.count("8 of 8 rows right") == 2
    faulty = run("verify full-adder --board toy/board.toml --sim --fault stuck:b=0")
    assert (faulty.returncode, "input b (T1) is stuck at 0" in faulty.stdout) == (1, True)


@pytest.mark.parametrize("board", ["toy/board.toml", "uno", pytest.param("pico", marks=pytest.mark.slow)])
def test_the_toy_kind_runs_on_any_chip(run, board):
    command = f"verify xor --kind sums --board {board} --sim"
    assert "logic: 4 of 4 rows right (the first unit's sums)" in run(command).stdout
    template = Path("toy/toy_kind/sums.c.j2")
    template.write_text(template.read_text().replace("unit.bias", "unit.bias + 1"))
    assert "logic: 4 of 4 rows wrong" in run(command).stdout


def test_the_toy_rule_trains_gates(run):
    assert "any  = step(row0 + row1 - 1)" in run("train xor --rule minterms").stdout


def test_every_command_uses_the_toy_kinds_own_learning_and_views(run):
    """OR has three true rows, and each input is 1 in two of them. No built-in kind would give these."""
    assert run("train or --kind sums -o model.json").stdout == "Counted 3 true rows: {'a': 2, 'b': 2}\n"
    # The saved file has a field of the kind's own, by which it is known from here on.
    assert run("explain model.json").stdout == "Each weight counts among 3 true rows.\n"
    assert json.loads(run("explain or --kind sums --json").stdout)["true_rows"] == 3
    Path("rows.csv").write_text("b,a\n0,0\n0,1\n1,1\n")
    assert run("predict model.json rows.csv").stdout.splitlines() == ["sum 10", "sum 12", "sum 14"]
    assert run("lab or --kind sums --board toy/board.toml --worksheet").returncode == 0
    page = Path("lab.html").read_text("utf-8")
    assert "the number of true rows in which its input is 1" in page and "The count of b" in page


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ("export or", "or is a unit's sums, which cannot be exported."),
        ("train or --plot or.svg", "or is a unit's sums, which has no pictures."),
        ("train counter:2", "--kind sums does not fit counter:2"),
    ],
)
def test_what_the_toy_kind_lacks_is_refused_in_words(run, command, refusal):
    done = run(f"{command} --kind sums")
    assert (done.returncode, refusal in done.stderr) == (2, True)


def test_without_the_package_they_are_unknown():
    assert (
        "unknown kind of program 'sums'" in python("-m", "nnembed", "build", "xor", "--kind", "sums").stderr
    )
