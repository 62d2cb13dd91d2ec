"""The AVR emulator, against what the datasheets say of programs that Debian's GCC builds."""

import asyncio
import subprocess
from pathlib import Path

import pytest

from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.kits.pads import FLOATING, HIGH, LOW, Pad
from nnembed.targets.avr.emulator.chip import AvrEmulator
from support import bootloaders
from support.avr_programs import MILLISECOND, both_chips, changes, loaded, said
from support.system import need


def running(exercise, board="uno"):
    source = Path(__file__).with_name("exercises.c")
    flags = [f"-mmcu={find_board(board).chip_name}", "-Os", "-DF_CPU=16000000", f"-DEXERCISE={exercise}"]
    subprocess.run([need("avr-gcc", "gcc-avr"), *flags, source, "-o", "a.elf"], check=True)
    return loaded("a.elf", board)


def test_a_pulled_pad_is_steady_and_a_floating_one_flickers():
    chip = running("copy_pins")
    pulled, floating, from_pulled, from_floating = map(chip.board.pin, ["D2", "D3", "D10", "D11"])
    chip.run(MILLISECOND)
    assert (chip.pad(pulled), chip.pad(floating)) == (Pad(FLOATING, HIGH), Pad(FLOATING, FLOATING))
    chip.record()
    chip.run(10 * MILLISECOND)
    assert {change.pin for change in chip.changes()} == {from_floating}
    assert chip.pad(from_pulled).drive == HIGH

    chip.drive(pulled, LOW)
    chip.drive(floating, HIGH)
    chip.run(100)
    chip.changes()
    chip.run(10 * MILLISECOND)
    assert (chip.changes(), chip.pad(from_pulled).drive, chip.pad(from_floating).drive) == ([], LOW, HIGH)


def test_a_pad_reads_back_one_cycle_late():
    assert said(running("read_back")) == b"\x00\x15"


def test_bytes_take_their_time_on_the_line():
    chip, message = running("echo"), bytes(range(256))
    first = said(chip, message, 10)
    assert 112 <= len(first) <= 115  # 11,520 bytes a second
    assert first + said(chip, b"", 15) == message


def test_the_receiver_holds_three_bytes_and_then_overruns():
    assert said(running("listen_late"), b"abc") == b"abc\x00"
    assert said(running("listen_late"), b"abcde") == b"abe\x08"  # Each new byte replaces the third.


@pytest.mark.parametrize(("baud", "understood"), [(115200, True), (0, True), (57600, False), (128000, False)])
def test_a_wrong_baud_rate_garbles(baud, understood):
    chip = running("echo")
    chip.set_line(baud, dtr=False)
    assert (said(chip, b"U0 ") == b"U0 ") == understood


@pytest.mark.parametrize(("board", "entry"), [("uno", 4), ("mega", 5)])
def test_an_interrupt_costs_its_entry_and_waits_one_instruction_after_sei(board, entry):
    pin = {"uno": "D13", "mega": "D11"}[board]
    _, rise, fall = changes(running("interrupt_entry", board), pin, MILLISECOND)
    jmp, cbi = 3, 2
    assert (rise.drive, fall.drive, fall.cycle - rise.cycle) == (HIGH, LOW, entry + jmp + cbi)


@both_chips
def test_every_interrupt_reaches_its_vector(board):
    assert sorted(said(running("vectors", board), b"R", 50).decode()) == list("012AERW")


@both_chips
def test_each_reset_leaves_its_cause(board):
    chip = running("reset_causes", board)
    assert said(chip) == b"\x01\x00"
    chip.set_line(115200, dtr=True)
    assert said(chip) == b"\x02\x00"
    chip.set_line(115200, dtr=True)  # only the edge resets
    assert said(chip, b"!", 15) == b""
    assert said(chip) == b"\x08\x08"  # the watchdog has bitten, and is still on


@both_chips
def test_the_eeprom_outlives_a_reset(board):
    chip = running("count_starts", board)
    assert said(chip) == b"\x00"
    chip.reset()
    assert said(chip) == b"\x01"


@pytest.mark.parametrize(("board", "channel"), [("uno", 0), ("nano", 7), ("mega", 3), ("mega", 15)])
def test_the_adc_gives_the_counts_that_were_set(board, channel):
    chip = running("convert", board)
    for counts in (0, 1, 511, 512, 1023):
        chip.set_analog(channel, (counts + 0.5) / 1024 * 5)
        assert int.from_bytes(said(chip, bytes([channel])), "little") == counts


def test_it_runs_inside_an_event_loop_as_in_a_notebook():
    async def cell():
        chip = running("echo")
        return await asyncio.wait_for(asyncio.to_thread(said, chip, b"x"), 10), said(chip, b"y")

    assert asyncio.run(cell()) == (b"x", b"y")


def test_optiboot_blinks_for_three_eighths_of_a_second_before_it_answers():
    chip = AvrEmulator(find_board("uno"), b"", bootloaders.optiboot())
    chip.set_line(115200, dtr=True)
    assert said(chip, b"u ", 370) == b""
    assert said(chip, b"", 10) == bytes.fromhex("14 1E950F 10")


def test_a_bootloader_cannot_overwrite_itself():
    chip = AvrEmulator(find_board("uno"), b"", bootloaders.optiboot())
    before = chip.flash()
    chip.set_line(115200, dtr=True)
    said(chip, b"", 400)
    for address in (0x7E00, 0x1000):
        assert said(chip, b"U" + (address // 2).to_bytes(2, "little") + b" ") == b"\x14\x10"
        assert said(chip, b"d\x00\x80F" + bytes(range(128)) + b" ", 30) == b"\x14\x10"
    assert chip.flash() == before[:0x1000] + bytes(range(128)) + before[0x1080:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("hello", "not an Intel HEX"),
        (":00000001FF", "holds no program"),
        (":02000000FFCF30\n:00000001FF", "not a bootloader for the Arduino Uno"),
    ],
)
def test_a_file_that_is_no_bootloader_is_refused(content, message):
    Path("boot.hex").write_text(content)
    with pytest.raises(InputError, match=f"boot.hex.*{message}"):
        AvrEmulator(find_board("uno"), b"", Path("boot.hex"))


def test_another_chips_bootloader_is_refused():
    with pytest.raises(InputError, match="no boot section of the atmega328p"):
        AvrEmulator(find_board("uno"), b"", bootloaders.mega())


def test_an_image_that_reaches_the_bootloader_is_refused():
    with pytest.raises(InputError, match="30,720 bytes"):
        AvrEmulator(find_board("nano"), bytes(0x7801), bootloaders.old_nano())
