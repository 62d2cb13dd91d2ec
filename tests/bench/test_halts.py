"""When an emulator cannot go on, every route says why, and none blames the program's author."""

import json
import shutil
import struct
from contextlib import suppress
from pathlib import Path

import pytest
import serial

import nnembed
from nnembed.core.board import find_board
from nnembed.kits.virtual.kit import VirtualKit
from nnembed.targets.avr.emulator.chip import AvrEmulator
from support.sketches import adder
from support.system import nnembed as run
from support.user_tests import run_pytest

LACK = "it uses the flux gate, which nnembed does not emulate"


@pytest.fixture
def crash():
    """A Pico's image whose second-stage bootloader is one undefined instruction."""
    chip = find_board("pico").chip
    Path("crash.uf2").write_bytes(chip.encode_image(chip.bootable(struct.pack("<H", 0xDE00).ljust(512))))
    return "crash.uf2"


@pytest.fixture
def halt_between(monkeypatch):
    """Makes every Uno report a halt during a span of its time. Its end stands for a reset."""

    def plant(first, last=float("inf")):
        halted = property(lambda chip: LACK if first <= chip.cycles / 16e6 < last else "")
        monkeypatch.setattr(AvrEmulator, "halted", halted)

    return plant


@pytest.mark.parametrize("tester", [[], pytest.param(["--tester", "pico"], marks=pytest.mark.slow)])
def test_verify_names_the_halt_as_an_error(crash, tester):
    options = ["--board", "pico", "--sim", "--firmware", crash, "--report", "r.json", "--report", "r.xml"]
    result = run("verify", "xor", *options, *tester)
    assert result.exit_code == 1 and result.stdout.startswith("ERROR")
    assert "undefined instruction" in result.stdout and "pinMode" not in result.output
    assert json.loads(Path("r.json").read_text())["kits"][0]["outcome"] == "error"
    assert 'failures="0" errors="1"' in Path("r.xml").read_text()


def test_a_halt_is_not_hidden_by_what_follows_it(sketch, halt_between):
    halt_between(0.3, 0.9)
    (result,) = nnembed.verify("full-adder", board="uno", sim=True, firmware=sketch(adder())).kits
    assert result.verdict == "error" and LACK in result.summary


def test_verify_names_the_halt_of_nnembeds_own_firmware(halt_between):
    halt_between(0.001)
    (result,) = nnembed.verify("xor", board="uno", sim=True).kits
    assert result.verdict == "error" and LACK in result.summary


def test_grade_gives_no_score_and_marks_the_rest(crash):
    Path("work.txt").write_text("y = a ^ b")
    halted, right = nnembed.grade("xor", [crash, "work.txt"], jobs=1).submissions
    assert (halted.result, halted.score, right.result) == ("error", None, "pass")
    assert "undefined instruction" in halted.reason


def test_every_call_raises_and_so_does_the_end_of_the_block(crash):
    with (
        pytest.raises(nnembed.HaltError, match="undefined"),
        nnembed.connect("xor", board="pico", firmware=crash) as kit,
    ):
        calls = [
            *(lambda: kit.wait(0.1), kit.reset, kit.read_pins, kit.press, kit.check, kit.serial.read),
            *(lambda: kit.serial.write(b"?"), lambda: kit.expect("up"), lambda: kit.hold(a=1)),
            *(lambda: kit.measure("y", 0.1), lambda: kit.wait_for_edge("y")),
        ]
        silent = []
        for at, call in enumerate(calls):
            with suppress(nnembed.HaltError):
                call()
                silent.append(at)
    assert silent == []


def test_no_test_passes_on_a_halted_chip(crash):
    Path("suite").mkdir()
    shutil.copy(crash, "suite")
    tests = """
pytestmark = mark(board="pico", firmware="crash.uf2")
def swallow(kit):
    with pytest.raises(Exception): kit.wait(0.1)
def test_swallowed(kit): swallow(kit)
def test_skipped(kit): swallow(kit); pytest.skip("never mind")
@pytest.mark.xfail
def test_expected(kit): kit.wait(0.1)
@mark("xor", board="uno")
def test_the_next_is_unharmed(kit): kit.verify()
"""
    output, fates, _ = run_pytest(tests)
    assert [fate for _, fate in fates] == ["FAILED"] * 3 + ["PASSED"]
    assert output.count("undefined instruction") >= 3


def test_sim_ends_with_the_halt(crash):
    result = run("sim", "--board", "pico", "--firmware", crash)
    assert result.exit_code == 1
    assert "Kit 1 (rfc2217://" in result.stderr and "undefined instruction" in result.stderr
    with pytest.raises(nnembed.HaltError), nnembed.simulate(board="pico", firmware=crash) as (kit,):
        serial.serial_for_url(kit.raw_url, timeout=60).read(1)


@pytest.mark.slow
def test_a_kit_that_junk_has_halted_can_be_flashed(crash):
    with VirtualKit(find_board("pico"), image=Path(crash)) as kit:
        kit.apply([], [[]], [], 0.1)
        assert "undefined instruction" in kit.halt
        assert nnembed.flash("xor", kit.url, board="pico") and not kit.halt
