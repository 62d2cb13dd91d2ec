"""Exported C under other compilers, and the sketch on a virtual Uno."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.core.model import Model, Unit
from nnembed.core.problem import all_rows
from nnembed.kits.pads import FLOATING, LOW
from nnembed.kits.virtual.kit import VirtualKit
from support.classifiers import Exported, clusters, compiled_sketch, linear, random_classifier
from support.readings import refusal
from support.system import need
from support.system import nnembed as run

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror", "-Os", "-c"]
HOSTILE = ('*/ "x"', "int", "COUNT", "NAMES", "a b", "a-b", "größe??/", "\\")


def odd_gates():
    """Every activation, more than a bank of signals, and names that C would choke on."""
    inputs = (*HOSTILE, "y")
    units = [
        Unit(
            name, {source: 90 * (-1) ** at for at, source in enumerate(inputs[number:])}, -3, name, number % 3
        )
        for number, name in enumerate(["step", "signum", "linear", "relu", "sigmoid", "tanh"])
    ]
    units.append(Unit("all", {unit.name: 70 - 30 * at for at, unit in enumerate(units)}, 40_000))
    return Model(inputs, tuple(units), {f"out{at}": units[at % 7].name for at in range(10)})


def hostile_classifier():
    return nnembed.train(
        replace(clusters(8, 8, adc_bits=12), features=HOSTILE, classes=HOSTILE), epochs=5
    ).model


MODELS = {
    "gates": lambda: nnembed.train("adder:2").model,
    "constant gate": lambda: Model(("a",), (Unit("y", {}, 0),), {"y": "y"}),
    "odd gates": odd_gates,
    "written out": lambda: random_classifier(0, 5, 8, 3),
    "tables": lambda: random_classifier(0, 43, 12, 4),
    "constant classifier": lambda: linear([[0], [0]], [0, 1]),
    "hostile names": hostile_classifier,
}


@pytest.mark.parametrize("name", MODELS)
def test_exported_c_compiles_clean_as_c_and_as_cpp(name):
    nnembed.export(MODELS[name](), folder=".")
    for compiler, package, flags in [
        ("gcc", "gcc", "-std=c99"),
        ("g++", "g++", "-std=c++11 -xc++"),
        ("avr-gcc", "gcc-avr", "-std=c99 -mmcu=atmega328p"),
        ("avr-g++", "gcc-avr", "-std=c++11 -xc++ -mmcu=atmega2560"),
    ]:
        command = [need(compiler, package), *flags.split(), *STRICT, "model.c"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert (done.returncode, done.stderr) == (0, "")
    listing = subprocess.run(
        [need("avr-nm", "binutils-avr"), "-g", "--defined-only", "model.o"], capture_output=True, text=True
    ).stdout
    assert all(line.split()[-1].startswith("model_") for line in listing.splitlines())
    sizes = subprocess.run(
        [need("avr-size", "binutils-avr"), "-A", "model.o"], capture_output=True, text=True
    ).stdout
    in_ram = [line.split()[1] for line in sizes.splitlines() if line.startswith((".data", ".bss", ".rodata"))]
    assert set(in_ram) == {"0"}


@pytest.mark.parametrize("name", ["gates", "odd gates"])
def test_exported_gates_give_every_row(name):
    model = MODELS[name]()
    rows = all_rows(len(model.inputs))
    assert np.array_equal(
        Exported(model, "c").call("predict", rows, bool, len(model.outputs))[:, 1:], model.answers(rows)
    )


def test_exported_scaling_equals_the_hosts_at_every_step_and_far_beyond():
    model = nnembed.train(clusters()).model
    offsets, scales = np.array([(each.offset, each.scale) for each in model.scaling.values()]).T
    steps = offsets + np.arange(-2, 259)[:, None] / scales
    readings = np.vstack(
        [*(steps + nudge / scales for nudge in (0, 1e-9, -1e-9, -1e-5, 0.5)), [[1e300, -np.inf, np.inf]]]
    )
    assert np.array_equal(Exported(model, "c").features(readings), model.features(readings))
    assert len(np.unique(model.features(readings))) == 256


def test_the_gates_sketch_passes_verify_and_follows_its_pins():
    assert run("export", "full-adder", "--format", "arduino", "-o", "adder").exit_code == 0
    with VirtualKit(find_board("uno"), image=compiled_sketch("adder")) as kit:
        assert run("verify", "full-adder", "--port", kit.raw_url).exit_code == 0
        assert run("verify", "sum = a ^ b ^ cin; cout = a & b", "--port", kit.raw_url).exit_code == 1
        rows = all_rows(3)
        shown = kit.apply(
            ["D2", "D3", "D4"], np.where(rows, LOW, FLOATING).astype(np.int8), ["A0", "A1"], 0.002
        )
    assert (shown @ [1, 2]).tolist() == rows.sum(axis=1).tolist()


def test_the_classifier_sketch_passes_verify_and_follows_its_sensors():
    data = clusters(6, 3, rows=12, adc_bits=10)
    trained = nnembed.train(data, hidden=[44], activation="tanh", epochs=200)
    nnembed.export(trained.model, format="arduino", folder="sorter")
    assert "FROM_FLASH(int8_t, weights" in Path("sorter/model.c").read_text()
    with VirtualKit(find_board("uno"), image=compiled_sketch("sorter")) as kit:
        with nnembed.connect(trained.model, port=kit.raw_url) as connected:
            assert connected.verify().board == "arduino"
        for counts, label in zip(data.readings[:3], data.labels, strict=False):
            kit.set_analog({f"A{at}": (count + 0.5) * 5 / 1024 for at, count in enumerate(counts)})
            shown = kit.apply([], np.empty((1, 0), np.int8), ["D10", "D11", "D12"], 0.02)
            assert shown.tolist() == [[at == label for at in range(3)]]


def test_no_edit_is_ever_lost():
    nnembed.export("xor", format="arduino", folder="gate")
    sketch, source = Path("gate/gate.ino"), Path("gate/model.c")
    sketch.write_text(edited := sketch.read_text() + "// mine\n")
    before = source.read_text()
    assert "Kept your changes" in nnembed.export("and", format="arduino", folder="gate").notes[0]
    assert (sketch.read_text(), source.read_text() == before) == (edited, False)

    before = source.read_text()
    assert "gate.ino" in refusal(nnembed.export, "full-adder", format="arduino", folder="gate")
    assert (sketch.read_text(), source.read_text()) == (edited, before)
    Path("model.h").write_text("int mine;")
    assert "left as it is" in refusal(nnembed.export, "xor", folder=".")
    assert "cannot start a name" in refusal(nnembed.export, "xor", name="../x")


def test_names_that_would_break_the_users_build_are_caught():
    assert "would hide another header" in refusal(nnembed.export, "xor", name="stdint")
    assert "will refuse the name" in nnembed.export("xor", format="arduino", folder="my gate").notes[0]
