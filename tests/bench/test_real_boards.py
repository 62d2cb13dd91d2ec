"""The same tests on a board behind a port. Served kits with their real bootloaders stand for the boards."""

import os
import shutil
from pathlib import Path

import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.kits.tester.plan import build_tester
from nnembed.kits.virtual.cable import Cable
from support import bootloaders
from support.user_tests import run_pytest

slow = pytest.mark.slow
UNO = find_board("uno")
GATE = """int asked;
void setup() {
  Serial.begin(19200); Serial.println("up");
  pinMode(2, INPUT_PULLUP); pinMode(3, INPUT_PULLUP); pinMode(A0, OUTPUT); pinMode(13, OUTPUT);
  pinMode(8, OUTPUT); pinMode(7, OUTPUT); analogWrite(5, 128);
}
void loop() {
  if (Serial.available()) { Serial.write(Serial.read()); Serial.println(++asked); }
  if (millis() > 1500 && millis() < 1502) Serial.println("late");
  digitalWrite(A0, digitalRead(2) != digitalRead(3));
  digitalWrite(13, millis() % 200 < 50); digitalWrite(8, millis() % 12 < 6);
}"""
SERIAL_TESTS = """
pytestmark = mark("xor", firmware="gate.elf")
@pytest.mark.parametrize("turn", [1, 2])
def test_it_starts_afresh(kit, turn):
    kit.serial.write(b"?")
    assert kit.expect(r"^up\\r\\n\\?(\\d+)", timeout=20)[1] == "1"
def test_it_speaks_unasked(kit): kit.expect("late", timeout=20)
def test_pins(kit): assert kit.press(a=1) == {"y": 1}
def test_volts(kit): kit.set_volts(A3=1)
"""


@pytest.fixture
def gate(sketch):
    Path("suite").mkdir()
    return shutil.copy(sketch(GATE), "suite/gate.elf")


def backups():
    return list(Path(os.environ["NNEMBED_HOME"], "backups").glob("*"))


def test_a_board_is_flashed_once_and_restarted_for_each_test(gate, start):
    board = start(UNO, bootloader=bootloaders.optiboot())
    output, fates, status = run_pytest(SERIAL_TESTS, f"--nnembed-port={board.url}", "-rs")
    assert [fate for _, fate in fates] == ["PASSED"] * 3 + ["SKIPPED"] * 2, output
    assert status == 0 and "needs a tester board to press" in output
    assert not backups()  # The board was blank, and a second flashing would have saved the first.


@slow
def test_what_a_board_held_is_saved_first(gate, sketch, start):
    earlier = sketch("void setup() {} void loop() {}").with_suffix(".hex")
    board = start(UNO, image=earlier, bootloader=bootloaders.optiboot())
    output = run_pytest(SERIAL_TESTS, f"--nnembed-port={board.url}", "-k", "afresh").output
    (backup,) = backups()
    assert str(backup) in output
    assert UNO.chip.read_backup(backup)[0] == UNO.chip.read_image(earlier).rstrip(b"\xff")


@slow
@pytest.mark.parametrize(("name", "bootloader"), [("nano", "old_nano"), ("mega", "mega")])
def test_other_bootloaders_take_none_of_a_tests_bytes(sketch, start, name, bootloader):
    board = start(find_board(name), bootloader=getattr(bootloaders, bootloader)())
    with nnembed.connect(board=name, firmware=sketch(GATE, name), port=board.url) as kit:
        for _ in range(2):
            kit.serial.write(b"?")
            assert kit.expect(r"up\r\n(.\d+)", timeout=20)[1] == "?1"
            kit.reset()


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "1"], marks=slow)])
def test_a_run_in_which_no_test_used_the_kit_fails(printer, workers):
    tests = '@mark("xor", faults=["invert:y"])\ndef test_faulty(kit): pass\ndef test_plain(): pass'
    output, _, status = run_pytest(tests, f"--nnembed-port={printer.url}", *workers)
    assert status == 1 and "no test ran on --nnembed-port" in output and not printer.was_opened()


def test_a_pin_that_the_program_drives_may_not_be_an_input_now(built, sketch, start):
    board = start(built("xor"), bootloader=bootloaders.optiboot())
    before, image = board.emulator.flash(), sketch("void setup() { pinMode(3, OUTPUT); } void loop() {}")
    with (
        pytest.raises(nnembed.CheckError, match="an input would become an output: D3"),
        nnembed.connect(board="uno", firmware=image, port=board.url),
    ):
        pass
    with board.lock:
        assert board.emulator.flash() == before


def wired(start, board, pins, **moved):
    tester = start(build_tester(board.board, Path("tester")))
    Cable(tester, board, {pin: pin for pin in pins} | moved)
    return tester


def test_a_tester_measures_what_it_can_resolve_and_refuses_the_rest(gate, start):
    board = start(UNO, bootloader=bootloaders.optiboot())
    tester = wired(start, board, ["D2", "D3", "D5", "D7", "D8", "A0"], D12="D13")
    with nnembed.connect(
        "xor", board="uno", firmware=gate, port=board.url, tester=tester.url, wires={"D13": "D12"}
    ) as kit:
        assert [kit.press(a=1), kit.press(a=1, b=1)] == [{"y": 1}, {"y": 0}]
        with kit.record("b", "y") as waveform:
            kit.wait(0.01)
            kit.hold(b=0)
            blink = kit.measure("D13", 0.65)
        assert [edge[1:] for edge in waveform.edges] == [("b", 0), ("y", 1)]
        assert kit.read_pins() == {"a": 1, "b": 0, "y": 1}
        kit.hold(a=0)
        assert kit.wait_for_edge("y").value == 0  # The edge has come before the wait begins.
        with kit.record("y") as waveform:
            kit.hold(a=1)
            assert [kit.wait_for_edge("y")] == waveform.edges
        kit.hold(a=0)
        kit.wait(0.02)
        with pytest.raises(nnembed.KitTimeoutError):
            kit.wait_for_edge("y", timeout=0.02)
        assert (blink.frequency, blink.duty) == pytest.approx((5, 0.25), rel=0.06)
        for pin in ("D5", "D8"):  # The first keeps exact step with the tester's ticks.
            with pytest.raises(nnembed.InputError, match="a tester cannot resolve"):
                kit.measure(pin, 0.1)
        with pytest.raises(nnembed.CheckError, match="cannot hold D7 high"):
            kit.hold(D7=1)
        with pytest.raises(nnembed.BenchError, match="no line for D0"):
            kit.read_pins("D0")


@slow
def test_a_spare_board_becomes_the_tester_and_judges_both_kinds_of_firmware(gate, start):
    board, spare = (start(UNO, bootloader=bootloaders.optiboot()) for _ in range(2))
    Cable(spare, board, {pin: pin for pin in ("D2", "D3", "A0")})
    tests = """
@mark("xor", firmware="gate.elf")
def test_right(kit): kit.verify()
@mark("or", firmware="gate.elf")
def test_wrong(kit): kit.verify()
@mark("and")
def test_own(kit):
    assert kit.press(a=1, b=1) == {"y": 1} and kit.verify().checks[-1].name == "wiring"
"""
    output, fates, _ = run_pytest(tests, f"--nnembed-port={board.url}", f"--nnembed-tester={spare.url}")
    assert [fate for _, fate in fates] == ["PASSED", "FAILED", "PASSED"], output
    assert "1 of 4 rows wrong" in output and not Path("build").exists()


@slow
def test_a_pico_is_flashed_and_worked_through_another(built, start):
    board = start(built("and", "pico"))
    tester = wired(start, board, ["GP2", "GP3", "GP16"])
    image = built("xor", "pico").image
    with nnembed.connect("xor", board="pico", firmware=image, port=board.url, tester=tester.url) as kit:
        kit.serial.write(b"?\n")
        kit.expect("Type", timeout=20)
        assert kit.press(a=1) == {"y": 1}
        with kit.record("y") as waveform:
            kit.hold(b=1)
            kit.wait(0.05)
        assert [edge.value for edge in waveform.edges] == [0] and "was saved to" in " ".join(kit.notes)
        with pytest.raises(nnembed.BenchError, match="cannot be reset"):
            kit.reset()
