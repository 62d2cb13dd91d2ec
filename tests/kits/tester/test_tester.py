"""Two virtual boards, wired together."""

from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.kits.pads import FLOATING, HIGH, LOW, Pinout
from nnembed.kits.tester import lines as tester_lines
from nnembed.kits.tester import plan as firmware
from nnembed.kits.tester.lines import plan_cable
from nnembed.kits.virtual.kit import VirtualKit
from support import bootloaders
from support.cable import CuttableCable
from support.system import nnembed as run
from support.wire import ask


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    boards = map(find_board, ("uno", "mega", "rp2040"))
    return {
        board.name: firmware.build_tester(board, tmp_path_factory.mktemp("tester")).image for board in boards
    }


@contextmanager
def wired(build, image):
    pins = [wire.pin for wire in (*build.manifest.inputs, *build.manifest.outputs)]
    with VirtualKit(build) as kit, VirtualKit(build.board, image=image) as tester:
        yield (
            ["--port", kit.raw_url, "--tester", tester.raw_url],
            CuttableCable(tester, kit, {pin: pin for pin in pins}),
        )


def test_two_boards_pass_until_a_wire_is_cut(built, images):
    with wired(built("full-adder"), images["uno"]) as (ports, cable):
        result = run("verify", "full-adder", *ports)
        assert result.exit_code == 0, result.output
        assert "wiring: 8 of 8 rows right" in result.stdout
        assert ["input", "cin", "D4", "D4"] in [line.split() for line in result.stderr.splitlines()]
        cable.cut("D3")
        result = run("verify", "full-adder", *ports)
        assert result.exit_code == 1
        assert "input b (D3) is stuck at 0, as when its wire is loose" in result.stdout


def test_two_picos_fail_on_a_cut_output_wire(built, images):
    with wired(built("half-adder", "rp2040"), images["rp2040"]) as (ports, cable):
        cable.cut("GP17")
        result = run("verify", "half-adder", *ports)
    assert result.exit_code == 1
    assert "wiring: 3 of 4 rows wrong" in result.stdout
    assert "output carry (GP17) is stuck at 1" in result.stdout


def test_a_virtual_tester_of_another_board_is_wired_by_its_own_pins():
    result = run("verify", "xor", "--board", "uno", "--sim", "--tester", "mega")
    assert result.exit_code == 0, result.output
    assert ["input", "a", "D2", "D22"] in [line.split() for line in result.stderr.splitlines()]


@pytest.mark.parametrize("name", ["uno", "mega", "rp2040"])
def test_a_tester_never_drives_a_line_high(images, name):
    board = find_board(name)
    chip, chance = board.chip.emulator(board, board.chip.read_image(images[name])), np.random.default_rng(0)
    chip.record()
    chip.set_line(115200, dtr=True)
    chip.run(board.clock_hz // 10)
    for _ in range(3):
        ask(chip, "W", chance.bytes(4) + bytes(2) + chance.bytes(8) + b"\xff" * 4)
    lines = [board.pin(pin) for pin in firmware.tester_lines(board)]
    assert {chip.pad(pin).drive for pin in lines} == {LOW}
    drives = {change.drive for change in chip.changes() if change.pin in lines}
    assert HIGH not in drives
    assert FLOATING in drives


def test_a_line_that_picks_up_noise_is_never_taken_for_one_that_is_pulled_up(built):
    pinout, chance = Pinout.of(built("xor")), np.random.default_rng(0)

    def request(letter, payload, digits):
        """Answers as a tester whose first line is pulled up by the kit, while the others float."""
        pulled_up, held_low = int.from_bytes(payload[:4]), np.frombuffer(payload[6:], ">u4")
        noise = chance.integers(8, size=len(held_low), dtype=np.uint32)
        return ((1 | pulled_up | noise) & ~held_low).astype(">u4").tobytes().hex()

    wires = (*pinout.inputs, *pinout.outputs)
    identity = SimpleNamespace(board="uno", fields={"volts": "5"}, inputs=wires)
    tester = tester_lines.Tester(SimpleNamespace(identity=identity, max_payload=64, request=request), pinout)
    # One start of a program takes about 25 surveys, and the first one that finds no slip is believed.
    pulls = {tuple(pad.pull for pad in tester.survey().values()) for _ in range(2000)}
    assert pulls == {(HIGH, FLOATING)}


def test_a_five_volt_and_a_three_volt_board_are_refused_before_any_wiring_is_shown(built, images):
    with (
        VirtualKit(built("xor", "rp2040")) as kit,
        VirtualKit(find_board("uno"), image=images["uno"]) as tester,
    ):
        result = run("verify", "xor", "--port", kit.raw_url, "--tester", tester.raw_url)
        assert result.exit_code == 2
        assert "Do not wire them together" in result.stderr
        # Nor does the wrong --board get round it.
        result = run("verify", "xor", "--board", "uno", "--port", kit.raw_url, "--tester", tester.raw_url)
        assert result.exit_code == 1
        assert "GND" not in result.output


def test_a_board_becomes_a_tester_only_once_that_is_confirmed(built):
    with (
        VirtualKit(built("xor")) as kit,
        VirtualKit(built("and"), bootloader=bootloaders.optiboot()) as spare,
    ):
        before, ports = spare.emulator.flash(), ["--port", kit.raw_url, "--tester", spare.url]
        result = run("verify", "xor", *ports)
        assert result.exit_code == 2
        assert "Add --yes" in result.stderr
        with pytest.raises(nnembed.CheckError, match="left as it is"):
            nnembed.verify("xor", kit.raw_url, tester=spare.url, confirm=lambda question: False)
        assert spare.emulator.flash() == before
        assert "output y (A0) is stuck at 1" in run("verify", "xor", *ports, "--yes").stdout  # no wires yet


def test_a_kit_that_a_tester_cannot_work_is_refused(built):
    Path("nnembed.toml").write_text('spec = "not"\n[signals.a]\npull = "down"\n')
    with pytest.raises(InputError, match="only ever pulls low"):
        plan_cable(Pinout.of(nnembed.build(board="rp2040")), "rp2040", 3.3, ["GP2", "GP3"])
    with pytest.raises(InputError, match="only 2 lines"):
        plan_cable(Pinout.of(built("xor")), "uno", 5, ["D2", "D3"])
