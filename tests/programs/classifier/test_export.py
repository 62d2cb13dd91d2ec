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
from support.classifiers import (
    Exported,
    as_data_set,
    clusters,
    compiled_sketch,
    layered,
    linear,
    random_classifier,
    with_further_bytes,
)
from support.random_networks import random_network
from support.readings import refusal
from support.system import ROOT, need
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
    "long sums": lambda: random_network(5),
    "spiking": lambda: nnembed.train(ROOT / "examples" / "spiking-oscillator.toml").model,
    "written out": lambda: random_classifier(0, 5, 8, 3),
    "tables": lambda: random_classifier(0, 43, 12, 4),
    "constant classifier": lambda: linear([[0], [0]], [0, 1]),
    "hostile names": hostile_classifier,
    "packed": lambda: layered((21, 9, 3), 3),
    "further bytes": with_further_bytes,
    "further counts": lambda: with_further_bytes(10),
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


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("offset", [0, 12345.678, 1e9], ids=["near 0", "far from it", "needs doubles"])
def test_exported_scaling_equals_the_hosts_at_every_step_and_far_beyond(offset):
    model = nnembed.train(replace(clusters(), readings=clusters().readings + offset)).model
    offsets, scales = np.array([(each.offset, each.scale) for each in model.scaling.values()]).T
    steps = offsets + np.arange(-2, 259)[:, None] / scales
    readings = np.vstack(
        [*(steps + nudge / scales for nudge in (0, 1e-9, -1e-9, -1e-5, 0.5)), [[1e300, -np.inf, np.inf]]]
    )
    assert np.array_equal(Exported(model, "c").features(readings), model.features(readings))
    assert len(np.unique(model.features(readings))) == 256


def test_exported_further_bytes_equal_the_hosts_and_nan_has_no_class():
    model = with_further_bytes()
    readings = np.random.default_rng(0).uniform(-50, 1200, (2000, 2))
    exported = Exported(model, "c")
    assert np.array_equal(exported.features(readings), model.features(readings))
    rows = np.array([[900, 0], [0, 900], [np.nan, 0], [0, -np.nan], [np.inf, -np.inf]], np.float32)
    assert exported.call("predict", rows, np.uint8, 1)[:, 0].tolist() == [1, 0, 255, 255, 1]


@pytest.mark.parametrize(
    ("reading", "count", "compiles"),
    [("float", "BYTE", True), ("double", "BYTE", False), ("int", "BYTE", False), ("float", "FEATURE", False)],
)
def test_arrays_of_the_wrong_type_or_size_do_not_compile(reading, count, compiles):
    nnembed.export(with_further_bytes(), folder=".")
    Path("main.c").write_text(
        f'#include "model.h"\nint main(void) {{ {reading} readings[2] = {{ 1, 2 }}; '
        f"uint8_t features[MODEL_{count}_COUNT]; "
        "return model_scale(readings, features) && model_predict(readings); }\n"
    )
    flags = STRICT if compiles else ["-w", "-c"]
    done = subprocess.run([need("gcc", "gcc"), "-std=c99", *flags, "main.c"], capture_output=True)
    assert (done.returncode == 0) == compiles


def test_300_real_features_take_under_4_kb_on_an_avr_and_export_says_so():
    chance, labels = np.random.default_rng(0), np.arange(150) % 3
    readings = chance.normal(size=(3, 300))[labels] + chance.normal(size=(150, 300))
    data = as_data_set(readings * chance.lognormal(0, 2, 300) + chance.normal(0, 30, 300), labels)
    nnembed.train(data, hidden=0).save("model.json")
    said = run("export", "model.json", "-o", ".").stderr
    Path("main.c").write_text('#include "model.h"\nint main(void) { return model_predict((float *)256); }')
    subprocess.run([need("avr-gcc", "gcc-avr"), "-mmcu=atmega328p", "-Os", "main.c", "model.c"], check=True)
    listing = subprocess.run([need("avr-size", "binutils-avr"), "a.out"], capture_output=True, text=True)
    flash, cost = int(listing.stdout.split()[6]), nnembed.export("model.json", folder=".").cost
    assert flash < 4096
    assert cost.flash_bytes == pytest.approx(flash, rel=0.1)
    assert f"about {cost.flash_bytes:,} bytes of flash" in said
    assert (
        "more RAM"
        in run("export", nnembed.build(layered((600, 2), 7), board="uno").folder / "model.json").stderr
    )


@pytest.mark.slow
def test_a_sketch_with_further_bytes_passes_verify():
    nnembed.export(with_further_bytes(), format="arduino", folder="wide")
    with VirtualKit(find_board("uno"), image=compiled_sketch("wide")) as kit:
        assert nnembed.verify(with_further_bytes(), kit.raw_url).passed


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
    assert "FROM_FLASH(uint8_t, weights" in Path("sorter/model.c").read_text()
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
