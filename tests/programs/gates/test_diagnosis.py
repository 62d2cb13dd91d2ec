"""Planted faults, found by the real checks on the real images."""

import re

import pytest

import nnembed
from nnembed.core.model import Signal
from nnembed.core.spec import Spec
from support.rig import Rig, impostor, mutants, try_wiring_faults

BOARDS = ["uno", "rp2040"]


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("spec", ["full-adder", "mux:2"])
def test_every_wiring_fault_that_changes_behaviour_is_among_the_diagnoses(built, spec, board):
    fates = dict(try_wiring_faults(built(spec, board)))
    assert {fault: fate for fault, fate in fates.items() if fate.isupper()} == {}
    assert fates["swap:a,cin" if spec == "full-adder" else "swap:d0,d1"] == (
        "harmless" if spec == "full-adder" else "diagnosed"
    )


def test_diagnoses_follow_each_signal_s_polarity_and_pull():
    signals = {
        "a": Signal(active="high", pull="down"),
        "b": Signal(active="low", pull="external"),
        "y": Signal(active="low"),
    }
    spec = Spec("mixed", nnembed.read("y = a & !b | c & b; z = a ^ c").problem, signals=signals)
    fates = dict(try_wiring_faults(nnembed.build(spec, board="rp2040", engine="table")))
    assert {fault: fate for fault, fate in fates.items() if fate.isupper()} == {}


def test_every_fault_that_fits_is_listed_and_no_other(built):
    rig = Rig(built("and"))
    rig.plant("stuck:b=0")
    assert [text.split(",")[0] for text in rig.verify(pads=rig).diagnoses if "shorted" not in text] == [
        "input a (D2) is stuck at 0",
        "input b (D3) is stuck at 0",
        "output y (A0) is stuck at 0",
    ]


def test_a_short_that_only_latches_is_found(built):
    rig = Rig(built("not"))
    rig.plant("short:a,y")
    assert "input a and output y are shorted together (D2, A0)" in rig.verify(pads=rig).diagnoses


def test_two_faults_are_not_passed_off_as_one(built):
    rig = Rig(built("full-adder"))
    rig.plant("stuck:b=0", "invert:cout")
    (diagnosis,) = rig.verify(pads=rig).diagnoses
    assert diagnosis.startswith("no single fault")


@pytest.mark.parametrize("board", BOARDS)
def test_a_changed_weight_is_caught_on_just_its_rows_even_under_the_right_build_id(built, board):
    build = built("full-adder", board)
    for mutant, rows in list(mutants(build.model))[::6]:
        rig = Rig(impostor(build, mutant))
        result = rig.verify(pads=rig)
        assert result.build_id == build.manifest.build_id
        assert [[row.row for row in check.wrong_rows] for check in result.checks] == [rows, rows]
        assert [text.split(",")[0] for text in result.diagnoses] == ["the firmware computes another function"]


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize(
    ("fault", "finding"),
    [("stuck:sum=0", r"output sum \(\w+\) is stuck at 0"), ("stuck:b=1", r"input b \(\w+\) is stuck at 1")],
)
def test_a_kit_finds_stuck_pins_by_itself_but_only_when_asked(built, board, fault, finding):
    rig = Rig(built("full-adder", board))
    assert rig.verify(pins=True).passed
    rig.plant(fault)
    assert rig.verify().passed
    result = rig.verify(pins=True)
    assert not result.passed
    assert any(re.match(finding, text) for text in (*result.diagnoses, *result.problems))
    assert ("the input pads were not exercised" in result.checks[1].method) == (board == "uno")
