"""The line between host and kit, with all that goes wrong on it. Times are the emulated kit's."""

from binascii import crc_hqx

import pytest

from nnembed.core.errors import CheckError
from nnembed.kits.link.identity import parse_identity
from nnembed.kits.link.protocol import LinkError, RefusedError
from support import bootloaders
from support.rig import Rig, impostor, line_faults, mutants

WIDE = "adder:4"  # 256 rows of 5 outputs: several requests


def is_sweep(request):
    return request.partition(b":")[2][2:3] == b"S"


@pytest.mark.parametrize(
    ("board", "bootloader"),
    [("uno", bootloaders.optiboot), ("nano", bootloaders.old_nano), ("mega", bootloaders.mega)],
)
def test_the_handshake_outlasts_the_bootloader_that_opening_the_port_starts(built, board, bootloader):
    rig = Rig(built("xor", board), bootloader())
    assert rig.verify().passed
    assert 0.05 < rig.monotonic() < 2.5


def test_a_kit_that_is_ready_is_not_waited_for(built):
    rig = Rig(built("xor"))
    rig.chip.run(1_000_000)
    started = rig.monotonic()
    assert rig.verify().passed
    assert rig.monotonic() - started < 0.03


def test_the_handshake_is_repeated_through_two_seconds_of_silence_and_junk(built):
    rig = Rig(built("xor", "rp2040"), tamper=lambda request, line: line if rig.monotonic() > 2 else b"")
    for tenth in range(5, 20, 2):
        rig.say(b"\x00\xff#01*0000\r\nOK#0", after=tenth / 10)
    assert rig.verify().passed
    assert rig.monotonic() < 3.1


@pytest.mark.parametrize("board", ["uno", "rp2040"])
@pytest.mark.parametrize("stray", [b"AT\rAT+GCAP\rATI", b"~\x00x\xf0~" * 30, b":01S00", b"t\n"])
def test_text_that_another_program_left_in_the_kit_does_no_harm(built, board, stray):
    rig = Rig(built(WIDE, board))
    rig.read(1), rig.read(1)
    rig.chip.send(stray)
    assert rig.verify().passed


def test_the_kit_is_never_sent_more_than_it_holds_nor_anything_while_it_answers(built):
    rig = Rig(built(WIDE, engine="network"))
    rig.plant("damage:0.003", seed=1)
    with rig.link() as link:
        for _ in range(20):
            link.request("N", bytes(32), digits=80)
        with pytest.raises(LinkError, match="holds 80 characters"):
            link.request("N", bytes(36))
    assert link.repeats > 0
    assert rig.verify().passed
    assert max(len(data) for data, _ in rig.written) <= link.identity.holds
    assert not any(interrupted for _, interrupted in rig.written)


def cut_but_checked(request, line):
    body = line[1 : line.index(b"*") - 1]
    return b"#%s*%04X\r\n" % (body, crc_hqx(body, int(request[-5:], 16)))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda request, line, first: b"",
        lambda request, line, first: first,
        lambda request, line, first: line[:3] + first[3:],
        lambda request, line, first: line[:-12],
        lambda request, line, first: line[:5] + line[6:],
        lambda request, line, first: cut_but_checked(request, line),
    ],
    ids=["missing", "repeated", "repeated and renumbered", "cut off", "digit lost", "cut by the firmware"],
)
def test_rows_that_are_missing_repeated_or_cut_never_pass(built, spoil):
    sweeps = []

    def tamper(request, line):
        if is_sweep(request):
            sweeps.append(line)
        return spoil(request, line, sweeps[0]) if len(sweeps) > 1 else line

    # Every row is 0, so a harness that filled gaps or took an old reply would see nothing wrong.
    rig = Rig(built("y = a & !a & b & c & d & e & f & g & h", "rp2040"), tamper=tamper)
    result = rig.verify(pads=rig)
    assert not result.passed
    assert [(check.name, check.answered, check.wrong_count) for check in result.checks] == [("logic", 16, 0)]
    assert "240 of 256 rows not answered" in result.summary
    assert rig.monotonic() < 7


def test_a_port_that_babbles_is_given_up_on(built):
    rig = Rig(built("xor", "rp2040"))
    rig.plant("mute")
    for hundredth in range(0, 1000, 2):
        rig.say(b"#01 temperature 21.5\r\n", after=hundredth / 100)
    assert "temperature" in rig.verify().problems[0]
    assert rig.monotonic() < 7


def test_a_kit_beyond_a_slow_network_passes_and_is_not_asked_everything_twice(built):
    rig = Rig(built("parity:8", "rp2040", engine="network"), delay=0.8)
    assert rig.verify().passed
    assert len(rig.written) < 16


def test_a_very_slow_emulator_passes(built):
    rig = Rig(built("parity:8", "rp2040", engine="network"), slowness=3000)
    rig.chip.run(12_000_000)  # it has started by the time that its URL is known
    assert rig.verify().passed


def test_all_rows_of_sixteen_inputs_take_under_three_seconds_on_an_uno(built):
    rig = Rig(built("parity:16"), delay=0.002)
    assert rig.verify().checks[0].summary == "65,536 of 65,536 rows right"
    assert rig.monotonic() < 3


@pytest.mark.parametrize("board", ["uno", "rp2040"])
def test_a_good_kit_passes_through_a_reset_and_one_damaged_byte_in_a_thousand(built, board):
    rig = Rig(built(WIDE, board))
    for seed in range(10):
        rig.plant("damage:0.001", f"reset:{200 + 37 * seed}", seed=seed)
        assert rig.verify(pads=rig).passed


def test_no_line_fault_makes_a_wrong_kit_pass_or_hang(built):
    build = built(WIDE, "rp2040")
    mutant, rows = min(mutants(build.model), key=lambda pair: len(pair[1]))
    rig, finished = Rig(impostor(build, mutant)), 0
    for seed in range(25):
        rig.plant(*line_faults(seed), seed=seed)
        started, result = rig.monotonic(), rig.verify()
        assert not result.passed
        assert {row.row for check in result.checks for row in check.wrong_rows} <= set(rows)
        assert rig.monotonic() - started < 30
        finished += not result.problems
    assert 10 < finished < 25


def test_an_unknown_command_is_refused(built):
    with Rig(built("xor")).link() as link, pytest.raises(RefusedError):
        link.request("Z")


def test_an_identity_may_have_keys_from_a_later_release():
    identity = parse_identity(
        "nnembed 1 new=x kind=gates board=b build=0 holds=80 in=D2/low/up/20/x out=A0/high"
    )
    assert [(wire.pin, wire.pull, wire.debounce_ms) for wire in identity.inputs] == [("D2", "up", 20)]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("nnembed 2 kind=gates", "speaks protocol 2"),
        ("hello", "makes no sense"),
        ("nnembed 1 kind=gates board=b build=0 holds=many", "makes no sense"),
        ("nnembed 1 kind=gates board=b build=0 holds=80 in=D2/sideways", "makes no sense"),
    ],
)
def test_a_strange_identity_is_an_error_with_its_cause(body, cause):
    with pytest.raises(CheckError, match=cause):
        parse_identity(body)
