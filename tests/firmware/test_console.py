"""The protocol, as a person and a program meet it on each emulated chip."""

import pytest

import nnembed
from nnembed.kits.pads import FLOATING, HIGH, LOW
from support.wire import ask, booted, framed, swept, typed


@pytest.fixture(scope="module", params=["uno", "mega", "rp2040"])
def build(request, tmp_path_factory):
    return nnembed.build("full-adder", board=request.param, folder=tmp_path_factory.mktemp("build"))


@pytest.fixture
def chip(build):
    return booted(build)


def test_help_names_the_pins_and_needs_no_line_ending(build, chip):
    text = typed(chip, "?")
    assert all(f"{wire.name}={wire.pin}" in text for wire in build.manifest.inputs + build.manifest.outputs)


def test_a_person_types_rows(chip):
    assert typed(chip, "1 0 1\r\n") == "101 -> 01\r\n"
    assert typed(chip, "100\r") == "100 -> 10\r\n"
    assert typed(chip, "10\n") == typed(chip, "AT+GCAP\r") == "Type ? for help.\r\n"
    table = typed(chip, "t\r\n").splitlines()
    assert (len(table), table[0], table[-1]) == (8, "000 -> 00", "111 -> 11")


def test_the_pins_are_read_as_they_are(build, chip):
    chip.drive(build.board.pin(build.manifest.inputs[1].pin), LOW)
    assert typed(chip, "p\n") == "010 -> 10\r\n"
    assert ask(chip, "P") == "50"


def test_the_identity_describes_the_build(build, chip):
    identity = ask(chip, "I")
    assert identity.startswith(f"nnembed 1 kind=gates board={build.board.name} ")
    assert f" build={build.manifest.build_id} " in identity


def test_a_sweep_leaves_the_pins_alone_and_the_pad_check_does_not(build, chip):
    chip.record(build.board.pin(pin) for pin in build.board.pins if pin not in ("D1", "GP0"))  # These are TX.
    assert (swept(chip, build.model) == build.model.table().values).all()
    assert chip.changes() == []
    assert (swept(chip, build.model, "F") == build.model.table().values).all()
    assert {change.pin.name for change in chip.changes()} == {wire.pin for wire in build.manifest.outputs}
    assert ask(chip, "P") == "00"


@pytest.mark.parametrize(
    ("letter", "payload"), [("S", "00000008"), ("S", "FFFF0001"), ("S", "00"), ("Z", ""), ("N", "00")]
)
def test_a_wrong_request_is_refused(chip, letter, payload):
    assert ask(chip, letter, bytes.fromhex(payload)) == "!"


def test_a_damaged_request_gets_no_reply_and_the_next_one_does(chip):
    assert typed(chip, framed("P").replace("P", "I")) == ""
    assert typed(chip, "x" * 200 + framed("P")).startswith("#0700*")


def test_the_label_survives_a_reset(chip):
    label = bytes(range(32))
    assert ask(chip, "N", label).startswith(label.hex().upper())
    chip.reset()
    chip.run(chip.board.clock_hz // 10)
    assert ask(chip, "N").startswith(label.hex().upper())


def test_the_led_is_lit_and_released(build, chip):
    led = build.board.pin(build.board.led)
    assert (ask(chip, "L", b"\1"), chip.pad(led).drive) == ("", HIGH)
    assert (ask(chip, "L", b"\0"), chip.pad(led).drive) == ("", FLOATING)
