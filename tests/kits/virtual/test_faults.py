import numpy as np
import pytest

from nnembed.core.errors import InputError
from nnembed.core.problem import all_rows
from nnembed.kits.link.protocol import open_link
from nnembed.kits.pads import FLOATING, HIGH, LOW
from nnembed.kits.virtual.faults import parse_fault, share_out
from nnembed.kits.virtual.kit import VirtualKit
from nnembed.kits.virtual.line import Line
from nnembed.programs.logic.requests import drive, read_pads


def add(a, b, cin):
    return [(a + b + cin) % 2, (a + b + cin) // 2]


# Pressed is low, and low wins a short: so it ORs two inputs, and ANDs two outputs.
EFFECTS = {
    "stuck:b=0": lambda a, b, cin: add(a, 0, cin),
    "stuck: b = 1": lambda a, b, cin: add(a, 1, cin),
    "stuck:cout=1": lambda *row: [add(*row)[0], 1],
    "invert:a": lambda a, b, cin: add(1 - a, b, cin),
    "invert:sum": lambda *row: [1 - add(*row)[0], add(*row)[1]],
    "swap:sum,cout": lambda *row: add(*row)[::-1],
    "short:a,b": lambda a, b, cin: add(a | b, a | b, cin),
    "short:sum,cout": lambda *row: [min(add(*row))] * 2,
    "swap:a,cin;stuck:cin=0": lambda a, b, cin: add(cin, b, 0),
}


@pytest.mark.parametrize("board", ["uno", "pico"])
@pytest.mark.parametrize("faults", EFFECTS)
def test_a_wiring_fault_does_what_it_says(adders, board, faults):
    with VirtualKit(adders[board], faults=faults.split(";")) as kit:
        shown = drive(kit, kit.build, all_rows(3))
    assert shown.tolist() == [EFFECTS[faults](*row) for row in all_rows(3).astype(int).tolist()]


def test_an_input_shorted_to_an_output_follows_it(adders):
    with VirtualKit(adders["uno"], faults=["short:a,cout"]) as kit:
        # A low cout presses a; a pressed a pulls cout low.
        assert drive(kit, kit.build, np.array([[0, 0, 0], [1, 1, 1]], bool)).tolist() == [[1, 0], [1, 0]]


def test_a_stuck_input_is_stuck_before_anyone_touches_it(adders):
    with VirtualKit(adders["uno"], faults=["stuck:a=1"]) as kit:
        assert kit.apply([], np.empty((1, 0), np.int8), ["A0", "A1", "A2"], 1e-3).tolist() == [
            [HIGH, LOW, FLOATING]
        ]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("stuck:a", "Write it like stuck:b=0"),
        ("stuck:a=2", "Write it like"),
        ("lose:2", "the chance of each byte"),
        ("reset:-1", "Write it like"),
        ("invert:summ", "Did you mean sum?"),
        ("swap:a,a", "two different signals"),
        ("swap:a,sum", "two inputs or two outputs"),
    ],
)
def test_a_bad_fault_is_refused(adders, fault, message):
    with pytest.raises(InputError, match=message):
        VirtualKit(adders["uno"], faults=[fault])


def test_a_fault_may_name_one_kit():
    assert share_out(["lose:0.1", "mute@2"], 3) == [["lose:0.1"], ["lose:0.1", "mute"], ["lose:0.1"]]


def line(*faults, seed=0):
    return Line([parse_fault(fault) for fault in faults], seed)


def test_line_faults_strike_at_their_rate_by_seed_however_the_bytes_are_batched():
    data = bytes(20_000)
    whole, _ = line("lose:0.01", "damage:0.05").to_host(data)
    assert 150 < len(data) - len(whole) < 250
    assert 900 < len(whole) - whole.count(0) < 1100
    piecemeal = line("lose:0.01", "damage:0.05")
    assert b"".join(piecemeal.to_host(bytes(40))[0] for _ in range(500)) == whole
    assert line("lose:0.01", "damage:0.05", seed=1).to_host(data)[0] != whole


def test_a_reset_cuts_a_reply_once_and_a_mute_kit_passes_nothing():
    resetting = line("reset:5")
    assert [resetting.to_host(b"abc") for _ in range(3)] == [(b"abc", False), (b"ab", True), (b"abc", False)]
    assert line("mute").to_host(b"abc") == line("mute").to_kit(b"abc") == (b"", False)


@pytest.mark.parametrize("board", ["uno", "pico"])
def test_the_chip_reads_a_stuck_output_back_as_stuck(adders, board):
    with VirtualKit(adders[board], faults=["stuck:cout=1"]) as kit, open_link(kit.raw_url) as link:
        assert read_pads(link)[1].tolist() == [False, True]
