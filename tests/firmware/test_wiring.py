import pytest

from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.core.model import Signal
from nnembed.firmware.wiring import plan_wiring


def plan(board="uno", inputs=2, outputs=1, **signals):
    names = [f"i{at}" for at in range(inputs)], [f"o{at}" for at in range(outputs)]
    return plan_wiring(find_board(board), *names, signals)


def pins(wires):
    return " ".join(wire.pin for wire in wires)


def test_the_pools_are_used_in_order():
    wiring = plan(inputs=8, outputs=10)
    assert pins(wiring.inputs) == "D2 D3 D4 D5 D6 D7 D8 D9"
    assert pins(wiring.outputs) == "A0 A1 A2 A3 A4 A5 D10 D11 D12 D13"
    assert wiring.notes == ()


def test_a_plan_that_leaves_its_pool_says_so_and_never_reads_d13():
    wiring = plan(inputs=16, outputs=2)
    assert pins(wiring.inputs).endswith("D9 D12 D11 D10 A5 A4 A3 A2 A1")
    assert pins(wiring.outputs) == "A0 D13"
    assert "i8 is on D12" in wiring.notes[0]
    assert "o10 is on D9" in plan(outputs=11).notes[0]


def test_defaults_make_way_for_the_users_pins():
    assert pins(plan(i1=Signal("d2")).inputs) == "D3 D2"


def test_no_input_floats_unless_the_user_holds_it():
    high = Signal(active="high")
    assert [wire.pull for wire in plan("uno", i0=high).inputs] == ["up", "up"]
    assert [wire.pull for wire in plan("pico", i0=high).inputs] == ["down", "up"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"board": "due"}, "unknown board 'due'"),
        ({"i0": Signal("D20")}, "no digital pin 'D20'"),
        ({"i0": Signal("D1")}, "D1, which is reserved"),
        ({"board": "pico", "o0": Signal("GP15")}, "erratum E5"),
        ({"i0": Signal("D13")}, "cannot use D13"),
        ({"i0": Signal("A0"), "o0": Signal("a0")}, "A0 is used twice, by 'i0' and 'o0'"),
        ({"inputs": 16, "outputs": 3}, "need 19 pins"),
        ({"i0": Signal(pull="down")}, "no pull-down"),
        ({"i0": Signal(debounce_ms=500)}, "Use 0 to 200"),
        ({"o0": Signal(pull="up")}, "is an output"),
        ({"i9": Signal("D2")}, "no signal 'i9'"),
    ],
)
def test_bad_wiring_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        plan(**arguments)
