import re
from pathlib import Path

import pytest

import nnembed
from nnembed.core.board import built_in_boards, find_board
from support import bootloaders
from support.system import ROOT, need

OWN_BOARD = re.search(r"```toml\n(.*?)```", (ROOT / "docs/boards.md").read_text("utf-8"), re.DOTALL)[1]


@pytest.mark.parametrize(("name", "variant"), [("uno", "standard"), ("nano", "standard"), ("mega", "mega")])
def test_pins_are_where_arduinos_own_tables_put_them(name, variant):
    folder = "/usr/share/arduino/hardware/arduino/avr/variants"
    header = need(f"{folder}/{variant}/pins_arduino.h", "arduino-core-avr").read_text()
    header = re.sub(r"//.*|/\*.*?\*/", "", header)
    ports = re.findall(r"P([A-L])", re.search(r"digital_pin_to_port_PGM\[\] = {(.*?)}", header, re.DOTALL)[1])
    bits = re.findall(r"_BV\(\s*(\d)", re.search(r"to_bit_mask_PGM\[\] = {(.*?)}", header, re.DOTALL)[1])
    assert list(find_board(name).pins.values()) == [
        f"P{port}{bit}" for port, bit in zip(ports, bits, strict=True)
    ]


@pytest.mark.parametrize("board", built_in_boards(), ids=lambda board: board.name)
def test_every_free_pin_is_drawn_once_and_on_the_board(board):
    labels = [label for header in board.layout.headers for label in header.labels]
    assert {labels.count(pin) for pin in {*board.pins, *board.analog} - set(board.reserved)} == {1}
    for header in board.layout.headers:
        start, room = (
            (header.y, board.layout.height) if header.runs == "down" else (header.x, board.layout.width)
        )
        assert start + 2.54 * (len(header.labels) - 1) < room


def test_the_megas_first_pins_fill_whole_ports_that_one_instruction_reaches():
    mega = find_board("mega")
    for pins in (mega.input_pool[:8], mega.input_pool[8:], mega.output_pool[:8]):
        (port,) = {mega.pin(name).port for name in pins}
        assert len(pins) == 8
        assert mega.chip.ports[port] < 0x40


@pytest.mark.parametrize(("stricter", "other"), [("nano", "uno"), ("pico-w", "pico")])
def test_boards_that_may_be_taken_for_each_other_are_wired_alike(stricter, other):
    first, second = find_board(stricter), find_board(other)
    assert (first.pins, first.input_pool, first.output_pool) == (
        second.pins,
        second.input_pool,
        second.output_pool,
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"PB1"', '"PA1"', "does not have"),
        ('"PB1"', '"PB2"', "the same pad"),
        ('["RED",', '["LEFT",', "listed twice"),
        ("volts", "volt", "unknown field"),
        ("32_256", "32_768", "flash_bytes"),
        ("16_000_000", "1_000", "clock_hz"),
        ("baud = 115200", "baud = 0", "baud"),
        ('"stk500v1"', '"uf2"', "bootloader"),
        ("[pins]", "[analog]\nLEFT = 9\n[pins]", "channel"),
        ("[pins]", '[reserved]\nLFET = "a slip"\n[pins]', "Did you mean LEFT"),
        ("[pins]", '[output_only]\nLEFT = "it has an LED"\n[pins]', "output only"),
        ('"PD2"', '"PD0"', "serial port"),
    ],
)
def test_a_board_file_that_cannot_be_right_is_refused(old, new, cause):
    Path("shield.toml").write_text(OWN_BOARD.replace(old, new))
    with pytest.raises(nnembed.InputError, match=f"shield.toml.*{cause}"):
        find_board("shield.toml")


def test_a_users_board_is_found_and_flashed_like_any_other(bench, start):
    Path("shield.toml").write_text(OWN_BOARD.replace("2341:0043", "1b4f:2b74"))
    kit = start(find_board("shield.toml"), bootloader=bootloaders.optiboot())
    bench.plug("1-1", kit.url, "1B4F:2B74")
    assert nnembed.find_kits() == []
    assert nnembed.flash("half-adder", nnembed.find_kits("shield.toml"), board="shield.toml")
    assert "Give its file with --board" in nnembed.flash("xor", kit.url).kits[0].problems[0]
