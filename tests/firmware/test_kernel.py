"""The generated network against the host's evaluator, on each emulated chip."""

import numpy as np
import pytest

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.board import find_board
from nnembed.core.model import Model, Unit
from nnembed.firmware.banks import plan_banks
from nnembed.firmware.wiring import plan_wiring
from nnembed.programs.logic.kernel import plan_kernel, with_firing_bits
from support.images import build_model
from support.wire import booted, swept

INPUTS = tuple("abcdef")


def model_of(units, output_count=8):
    return Model(INPUTS, tuple(units), {f"y{at}": u.name for at, u in enumerate(units[-output_count:])})


def centred(units, name, weights, activation="step", shift=0):
    """A unit whose sum is zero on its median row, so that both of its answers and the tie all occur."""
    sums, _ = model_of([*units, Unit(name, weights, 0)]).evaluate(np.arange(64)[:, None] >> np.arange(6) & 1)
    return Unit(name, weights, -int(np.sort(sums[:, -1])[32]), activation, shift)


def chained_network(seed, largest):
    """Each unit mostly repeats an earlier one's weights, or their opposites, so that sums get shared."""
    random, units = np.random.default_rng(seed), []
    for at in range(14):
        sign = int(random.choice([-1, 1]))
        weights = {n: sign * w for n, w in random.choice(units[-3:]).weights.items()} if at % 5 else {}
        sources = [*INPUTS, *(unit.name for unit in units)]
        for name in [*random.choice(sources, 1 if weights else 5, replace=False).tolist(), sources[-1]]:
            weights[name] = int(random.integers(-largest, largest + 1))
        units.append(centred(units, f"u{at}", weights))
    return model_of(units)


def mixed_network(seed):
    random, units = np.random.default_rng(seed), []
    for at, activation in enumerate([*ACTIVATIONS, *ACTIVATIONS]):
        sources = random.choice([*INPUTS, *(unit.name for unit in units)], 5, replace=False).tolist()
        weights = {name: int(random.integers(-120, 121)) for name in sources}
        units.append(centred(units, f"u{at}", weights, activation, int(random.integers(0, 4))))
    return model_of(units)


def kernel_of(model):
    board = find_board("uno")
    return plan_kernel(model, plan_banks(board, plan_wiring(board, model.inputs, list(model.outputs), {})))


def assert_chip_agrees(model, board):
    """With the tuned kernel, and with the network beside a table, which is plain C wherever that fits."""
    build = build_model(model, board, "network")
    assert (swept(booted(build), model) == model.table().values).all()
    build = build_model(model, board, "table")
    assert (swept(booted(build), model, "E") == model.table().values).all()


@pytest.mark.parametrize("board", ["uno", "pico"])
def test_a_student_reads_each_unit_as_its_formula_among_a_few_files(board):
    units = (Unit("h1", {"a": 1, "b": 1}, -2), Unit("if", {"a": 1, "b": 1, "h1": -2}, -1))
    folder = build_model(Model(("a", "b"), units, {"y": "if"}), board).folder / "src"
    assert "const bool if_ = a + b - 2*h1 - 1 >= 0;" in (folder / "network.c").read_text()
    in_front = {"firmware.c", "gates.c", "link.ld", "network.c", "runtime", "signals.h"}
    assert {path.name for path in folder.iterdir()} == in_front


@pytest.mark.parametrize("board", ["uno", "rp2040"])
@pytest.mark.parametrize("largest", [5, 40, 3000, 1_000_000])
def test_shared_sums_of_every_width(board, largest):
    model = chained_network(largest, largest)
    steps = kernel_of(model).steps
    assert any(step.negates for step in steps) and any(step.weight_if_fired for step in steps)
    assert_chip_agrees(model, board)


@pytest.mark.parametrize("board", ["uno", "rp2040"])
def test_a_lower_bit_stands_in_for_the_sign(board):
    count = dict.fromkeys(INPUTS, 1)
    units = [
        Unit("fours", count, -4),
        Unit("twos", count | {"fours": -4}, -2),
        Unit("ones", count | {"fours": -4, "twos": -2}, -1),
        Unit("even", dict.fromkeys(INPUTS, -1) | {"fours": 4, "twos": 2}, 0),
        Unit("too_far", count | {"fours": -2}, -2),
    ]
    kernel = with_firing_bits(kernel_of(model_of(units)))
    assert [step.left_out for step in kernel.steps] == [0, 2, 3, 0, 0]
    assert_chip_agrees(model_of(units), board)


@pytest.mark.parametrize("board", ["uno", "rp2040"])
@pytest.mark.parametrize("seed", range(2))
def test_all_six_activations(board, seed):
    assert_chip_agrees(mixed_network(seed), board)


@pytest.mark.parametrize(("limit", "bits"), [(2**7, 8), (2**15, 16)])
def test_a_sum_at_its_limit_is_narrow_and_one_past_it_is_wider(limit, bits):
    units = [
        Unit("highest", {"a": limit - 2, "b": 1}, 0),
        Unit("past_highest", {"c": limit - 1, "d": 1}, 0),
        Unit("lowest", {"e": 1 - limit, "f": -1}, 0),
        Unit("past_lowest", {"a": -limit, "c": -1}, 0),
        Unit("whole_range", {"b": 2 * limit - 1}, -limit),
    ]
    assert [step.bits for step in kernel_of(model_of(units)).steps] == [bits, 2 * bits, bits, 2 * bits, bits]
    assert_chip_agrees(model_of(units), "uno")


@pytest.mark.parametrize("board", ["uno", "rp2040"])
def test_constant_repeated_and_unused_units(board):
    units = (Unit("unused", {"a": 1}, -1), Unit("never", {"b": 0}, -1), Unit("always", {}, 0))
    assert_chip_agrees(Model(("a", "b"), units, {"never": "always", "x": "never", "y": "always"}), board)


def test_an_avr_takes_at_most_two_cycles_a_connection_and_six_a_unit():
    random, units = np.random.default_rng(0), []
    for at in range(60):
        sources = random.choice([*INPUTS, *(unit.name for unit in units)], min(6 + at, 16), replace=False)
        units.append(Unit(f"u{at}", {str(name): int(random.choice([-5, -2, 1, 3])) for name in sources}, 1))
    model = model_of(units)
    manifest = build_model(model, "uno", "network").manifest
    assert manifest.inference_cycles <= 2 * model.connections + 6 * len(model.units)


@pytest.mark.parametrize("board", ["uno", "rp2040"])
def test_products_of_every_width_and_sign(board):
    """Each value is read with weights of one to four bytes, and each sum is compared with its extremes."""
    values = [
        Unit("byte", {"a": 255}, 0, "linear"),
        Unit("signed", {"a": 100, "b": -128, "c": 27}, 0, "linear"),
        Unit("word", {"a": 32767, "b": -32768}, 0, "linear"),
        Unit("long", {"c": 70_001, "d": -5_000_003}, 0, "linear"),
        Unit("five", {}, 5, "relu"),
    ]
    weights = {"byte": (1, -2, 3, -129, 256, 0x7F0102), "signed": (-1, 2, -255, 0x30201), "five": (2,)}
    weights |= {"word": (1, -2, 77, -0x1FF), "long": (-1, 2, 401)}
    for name, row in weights.items():
        units = list(values)
        for at, weight in enumerate(row):
            product = Unit(f"p{at}", {name: weight}, 5, "linear")
            sums = model_of([*values, product]).evaluate(np.arange(64)[:, None] >> np.arange(6) & 1)[0]
            units += [product, Unit(f"is{at}", {product.name: 1}, -int(sums[:, -1].min()), "signum")]
            units.append(Unit(f"top{at}", {product.name: -1}, int(sums[:, -1].max()), "signum"))
        shown = {unit.name: unit.name for unit in units if unit.activation == "signum"}
        model = Model(INPUTS, tuple(units), shown)
        assert (swept(booted(build_model(model, board, "network")), model) == model.table().values).all()
