"""What is printed and drawn of a network with memory."""

import json
import re
from pathlib import Path

import pytest

import nnembed
from support.system import ROOT
from support.system import nnembed as command


def test_explain_lists_every_transition_and_the_codes():
    found = json.loads(command("explain", ROOT / "examples/turnstile.csv", "--json").stdout)
    assert found["states"] == {"locked": [[0]], "unlocked": [[1]]}
    lines = [tuple(line.values()) for line in found["transitions"]]
    assert len(lines) == 4 and ("locked", "1-", "unlocked", "0") in lines
    assert re.search(
        r"unlocked +- +1 +\| +locked +1", command("explain", ROOT / "examples/turnstile.csv").stdout
    )


def test_the_waves_are_those_of_the_machine():
    assert command("train", "next(q) = x; y = x & ~q", "--plot", "a.vcd").exit_code == 0
    head, body = Path("a.vcd").read_text().split("$enddefinitions $end")
    names, now, ticks = dict(re.findall(r"\$var wire 1 (\S+) (\S+) \$end", head)), {"q": 0}, 0
    for moment in body.split("#")[1:]:
        before = now
        now = now | {names[line[1:]]: int(line[0]) for line in moment.split()[1:]}
        is_tick = now["clock"] and not before["clock"]
        assert now["q"] == before["x" if is_tick else "q"] and now["y"] == now["x"] & ~now["q"]
        ticks += is_tick
    assert ticks >= 16
    assert command("train", "xor", "--plot", "b.vcd").exit_code == 2


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("traffic-light", ["ready", "tick", "amber"]),
        (ROOT / "examples/spiking-winner.toml", ["win_a", "tick"]),
    ],
)
def test_pictures(spec, words):
    nnembed.train(spec).plot("a.svg")
    assert all(word in Path("a.svg").read_text("utf-8") for word in words)


def test_a_worksheet_keeps_its_answers_and_is_marked():
    sheet, key = (
        path.read_text("utf-8") for path in nnembed.lab("jk-flip-flop", board="uno", worksheet=True)
    )
    assert "state diagram" in key and "state diagram" not in sheet and "NEXT_STATES" not in sheet
    cells = re.findall(r'data-cell="([^"]+)"', sheet)
    assert "clock" in sheet and len(cells) == 8
    heading = json.loads(re.search(r'id="data">(.*?)</script>', sheet)[1])["worksheet"]["heading"]
    for answers, result in (("00111010", "pass"), ("00111011", "fail")):
        saved = heading | {"name": "", "written": {}, "cells": dict(zip(cells, answers, strict=True))}
        Path("saved.json").write_text(json.dumps(saved))
        assert nnembed.grade("jk-flip-flop", "saved.json").submissions[0].result == result


def test_a_diagram_does_not_call_many_inputs_outputs():
    nnembed.train("next(q) = a & b & c & d & e & f & g & h & i").plot("a.svg", ["states"])
    assert "arrows: 9 signals; states: q" in Path("a.svg").read_text("utf-8")


def test_train_counts_the_states_and_the_transitions():
    text = command("train", ROOT / "examples/turnstile.csv").stdout
    assert "Moore machine on every transition.\nThat machine has 2 states and 8 transitions." in text
