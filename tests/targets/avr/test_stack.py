"""No AVR image has a stack frame over 62 bytes or arguments on the stack, and none is refused for that."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.core.machine_model import MachineModel, Stored
from nnembed.core.model import Model, Signal, Unit
from nnembed.firmware.elf import read_elf
from nnembed.firmware.toolchain import TooBigError, compile_sources
from nnembed.targets.avr.instructions import registers_of
from support.classifiers import layered, linear
from support.images import build_model, sources_of, with_sources
from support.random_builds import random_table, with_gcc
from support.random_networks import check_every_path, random_network
from support.system import need
from support.wire import ask, booted, swept, typed

# These give every activation, many values in RAM, and a machine for which LLVM 22 writes `ldi r2, -1`.
SEEDS = [5, 10, 47]
MANY_SEEDS = [pytest.param(seed, marks=pytest.mark.networks) for seed in range(1000) if seed not in SEEDS]


@pytest.mark.parametrize("seed", SEEDS + MANY_SEEDS)
def test_a_random_network_is_right_on_every_path(seed):
    model = random_network(seed)
    for board in ("uno", "mega"):
        for engine in ("table", "network"):
            check_every_path(model, board, engine)


def test_a_random_network_shows_a_lost_product(monkeypatch):
    def losing_one(sources, chip):
        network = re.sub(r"ADD_PRODUCT\(sum_total.*", "", sources["network.c"], count=1)
        return compile_sources(sources | {"network.c": network}, chip)

    monkeypatch.setattr("nnembed.firmware.builder.compile_sources", losing_one)
    with pytest.raises(AssertionError, match="answered wrongly"):
        check_every_path(random_network(0, 20, ["relu"]), "uno", "network")


def test_hundreds_of_live_values_wait_in_ram_and_gcc_agrees():
    model = random_network(0, units=330, activations=["step", "step", "step", "relu"], has_memory=False)
    build = check_every_path(model, "uno", "network")
    assert re.search(r"FETCH\(hidden.*FETCH\(value_", sources_of(build)["network.c"], re.DOTALL)
    assert (swept(booted(with_gcc(build)), model) == model.table().values).all()


def ring(kind, inputs=("a",), size=64, outputs=2):
    """One value goes round a ring of stored ones, all of which each output reads."""
    units = [Unit(f"n{at}", {f"q{(at - 1) % size}": 1}, -(kind == "step"), kind) for at in range(size)]
    for number in range(outputs):
        weights = {f"q{at}": (at + number) % 7 - 3 for at in range(size)} | dict.fromkeys(inputs, number - 1)
        units.append(Unit(f"y{number}", weights, 0, "relu" if number % 2 else "step"))
    memory = {f"q{at}": Stored(f"n{at}", int(at == 0)) for at in range(size)}
    shown = {f"out{number}": f"y{number}" for number in range(outputs)}
    return MachineModel(inputs, tuple(units), shown, memory=memory, clock="edge")


@pytest.mark.parametrize(("kind", "engine"), [("step", "network"), ("relu", "network"), ("relu", "table")])
def test_the_largest_memory(kind, engine):
    check_every_path(ring(kind), "mega", engine)


@pytest.mark.parametrize("has_memory", [False, True])
def test_signals_on_every_port_of_a_mega(has_memory):
    """The banks of the inputs and of the outputs together are more than the registers can pass."""
    board, ports = find_board("mega"), {}
    for pin in sorted(board.pins.keys() - {*board.reserved, *board.output_only}):
        ports.setdefault(board.pin(pin).port, []).append(pin)
    inputs = tuple(f"x{port}" for port in ports)
    model = ring("step", inputs, size=2, outputs=len(ports))
    if not has_memory:
        units = [Unit(f"y{at}", {name: 1, inputs[at - 1]: -1}, -1) for at, name in enumerate(inputs)]
        model = Model(inputs, tuple(units), model.outputs)
    signals = {
        name: Signal(pins[at])
        for at, names in enumerate((inputs, model.outputs))
        for name, pins in zip(names, ports.values(), strict=True)
    }
    chip = booted(build_model(model, board, "network", signals))
    row = [1, 0] * 5 + [0]
    memory = [stored.start for stored in model.memory.values()] if has_memory else []
    chip.drive(board.pin(signals[inputs[0]].pin), 0)
    for text, bits in (("".join(map(str, row)), row), ("p", [1] + [0] * 10)):
        outputs = model.answers([[*bits, *memory]])[0]
        assert typed(chip, text + "\n").split() == [
            "".join(map(str, bits)),
            "->",
            "".join(map(str, outputs * 1)),
        ]


CLASSIFIERS = {
    "many classes": lambda: linear(np.arange(128).reshape(64, 2) % 100 - 50, [0] * 64, 10),
    "many sensors": lambda: linear(np.arange(640).reshape(40, 16) % 7 - 3, [0] * 40, 10),
    "deep": lambda: layered([30, *[70] * 8, 5], 127),
    "constant scores": lambda: linear([[0], [0], [0], [1]], [0, 5 << 16, 5, 0]),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_large_classifiers(name):
    model = CLASSIFIERS[name]()
    row = np.arange(len(model.sources)) * 37 % 256
    scores = model.scores(row)[0]
    verdict = ask(booted(build_model(model, "mega")), "C", row.astype("u1").tobytes())
    assert bytes.fromhex(verdict) == bytes([scores.argmax()]) + scores.astype(">i4").tobytes()


@pytest.mark.parametrize(
    ("outputs", "options"),
    [
        (8, {"rule": "perceptron"}),
        *(
            pytest.param(outputs, {"rule": rule, "values": values, **more}, marks=pytest.mark.slow)
            for outputs in (1, 8)
            for values in ("binary", "bipolar")
            for rule, more in (("hebb", {}), ("perceptron", {"dead_band": 0.5}), ("delta", {}))
            if values == "bipolar" or not more  # a dead band needs bipolar targets
        ),
    ],
)
def test_the_largest_learning_kits(outputs, options):
    build = nnembed.build(random_table(16, outputs, 0), board="mega", on_chip=True, **options)
    weights = "w" + "1" * (outputs > 1) + " 0.5 -2" * 8 + " 3"
    assert typed(booted(build), weights + "\n", 3).splitlines()[0] == weights


def with_function(board, code):
    """A program with that function in it, as the linker leaves it."""
    build = nnembed.build("and", board=board)
    sources = sources_of(build)
    sources["network.c"] += f"""
        __attribute__((weak)) void use(volatile void *any) {{}}
        __attribute__((weak)) void many(int count, ...) {{}}
        __attribute__((weak, section(".text.network"))) {code}"""
    return read_elf(compile_sources(sources, build.board.chip), build.board.chip)


LONGS = "int32_t a, int32_t b, int32_t c, int32_t d"


@pytest.mark.parametrize(
    ("code", "is_refused"),
    [
        ("void seeded(void) { volatile char frame[62]; frame[61] = 0; use(frame); }", False),
        ("void seeded(void) { volatile char frame[63]; use(frame); }", True),
        ("void seeded(void) { volatile char frame[300]; use(frame); }", True),
        ("void seeded(int size) { volatile char frame[size]; use(frame); }", True),
        (f"int32_t seeded({LONGS}, int16_t e) {{ return a + b + c + d + e; }}", False),
        (f"int32_t seeded({LONGS}, int32_t e) {{ return a + b + c + d + e; }}", True),
        (f"void seeded({LONGS}, int32_t e) {{ volatile char frame[9]; use(frame); use(&e); }}", True),
        (
            "void seeded(int a, ...) { __builtin_va_list list; __builtin_va_start(list, a); use(&list); }",
            True,
        ),
        ("void seeded(void) { many(1, 2); }", True),
    ],
)
def test_a_seeded_misuse_of_the_stack_is_refused(code, is_refused):
    linked = with_function("mega", code)
    if is_refused:
        with pytest.raises(TooBigError, match=r"seeded\(\) needs more than 62 bytes of stack frame"):
            linked.chip.measure_stack(linked)
    else:
        assert linked.chip.measure_stack(linked) < 256


def test_registers_are_decoded_as_binutils_decodes_them():
    """For every opcode, with each followed by a word that is harmless as an address and as an instruction."""
    Path("all.bin").write_bytes(np.arange(2**16, dtype="<u4").tobytes())
    listing = subprocess.check_output(
        [need("avr-objdump", "binutils-avr"), "-D", "-b", "binary", "-m", "avr6", "all.bin"], text=True
    )
    decoded = re.findall(r"(?m)^ *\w+:\t(\w\w) (\w\w) [\w ]*\t([a-z]+)\t?([^;\n]*)", listing)
    assert len(decoded) > 60_000
    for low, high, name, operands in decoded:
        named = {int(number) for number in re.findall(r"\br(\d+)", operands)}
        named |= {26 + 2 * "XYZ".index(pointer) for pointer in re.findall(r"\b[XYZ]\b", operands)}
        assert registers_of(int(high + low, 16)) == named or name == "spm", f"{name} {operands}"


@pytest.mark.parametrize("board", ["uno", "mega"])
def test_the_measured_stack_covers_what_the_chip_uses(board):
    """The free RAM is painted at start-up, and a request counts the bytes that are no longer painted."""
    build = build_model(random_network(6), board, "network")
    sources, chip = sources_of(build), build.board.chip
    top = chip.ram_start + chip.ram_bytes
    painting = f"for (uint16_t at = {top - 400}; at < {top - 24}; at++) REGISTER(at) = 0xA5;"
    counting = f"uint16_t at = {top - 400}; while (REGISTER(at) == 0xA5) at++; send_word({top} - at);"
    sources["main.c"] = sources["main.c"].replace("port_start();", f"{painting} port_start();")
    sources["gates.c"] = sources["gates.c"].replace(
        "if (letter == 'P'", f"if (letter == 'U') {{ {counting} return true; }} if (letter == 'P'"
    )
    linked = read_elf(compile_sources(sources, chip), chip)
    kit = booted(with_sources(build, sources))
    swept(kit, build.model, "F")
    typed(kit, "t\n" + " " * 200 + "\n", 0.5)
    used = int(ask(kit, "U"), 16)
    assert used <= chip.measure_stack(linked) < used + 48
