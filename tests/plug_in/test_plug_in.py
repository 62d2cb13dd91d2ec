"""A chip, a kind of program and a rule from another package, which toy/ is, as if it were installed."""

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
def test_the_toy_kind_and_rule_run_on_any_chip(run, board):
    command = f"verify xor --rule minterms --kind sums --board {board} --sim"
    assert "logic: 4 of 4 rows right (the first unit's sums)" in run(command).stdout
    template = Path("toy/toy_kind/sums.c.j2")
    template.write_text(template.read_text().replace("unit.bias", "unit.bias + 1"))
    assert "logic: 4 of 4 rows wrong" in run(command).stdout


def test_without_the_package_they_are_unknown():
    assert (
        "unknown kind of program 'sums'" in python("-m", "nnembed", "build", "xor", "--kind", "sums").stderr
    )
