"""The classifier's firmware on emulated chips, against the host and against Python's own integers."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile
from sklearn import datasets

import nnembed
from nnembed.core.model import Signal
from nnembed.core.spec import Spec
from nnembed.programs.classifier.kernel import plan_classifier_kernel
from support.classifiers import (
    Exported,
    as_data_set,
    chip_verdicts,
    clusters,
    layered,
    linear,
    plain_verdicts,
    random_classifier,
    time_kernel,
    vectors,
    with_further_bytes,
)
from support.random_builds import with_gcc
from support.readings import refusal
from support.wire import ask, booted, typed


@pytest.mark.parametrize(
    "shape", [(5, 8, 3), (70, 0, 3, 1), (43, 12, 4)], ids=["written out", "ternary", "tables"]
)
def test_host_uno_pico_and_exported_c_agree_on_every_score(shape):
    """On the Uno an int has 16 bits, and most of these sums do not fit one."""
    model = random_classifier(1, *shape)
    rows = vectors(model, 40)
    expected = plain_verdicts(model, rows)
    assert np.array_equal(Exported(model, "c").verdicts(rows), expected)
    uno, pico = (nnembed.build(model, board=board) for board in ("uno", "pico"))
    for build in (uno, with_gcc(uno), pico):
        assert np.array_equal(chip_verdicts(booted(build), rows), expected)
    for build in (uno, pico):
        classes, cycles = time_kernel(build, rows[:8])
        assert np.array_equal(classes, expected[:8, 0])
        assert 0.95 * build.manifest.inference_cycles < cycles.max() <= build.manifest.inference_cycles


@pytest.mark.parametrize(
    "bits", [2, 3, 4, 16, *(pytest.param(bits, marks=pytest.mark.slow) for bits in (5, 6, 7, 8, 20))]
)
def test_weights_take_their_bits_and_every_score_is_exact(bits):
    """The rows end in mid-byte, in mid-word and on a word, and some are shorter than a lap of the loop."""
    sizes = (37, 32, 5, 3) if bits <= 8 else (5, 4, 3)
    model = layered(sizes, 2 ** (bits - 1) - 1)
    rows = vectors(model, 12)
    expected = plain_verdicts(model, rows)
    assert len(np.unique(expected[:, 1])) > 3
    assert np.array_equal(Exported(model, "c").verdicts(rows), expected)
    if bits <= 8:
        stored = sum(units * -(-sources * bits // 8) for sources, units in pairwise(sizes))
        assert plan_classifier_kernel(model).table_bytes == stored
    for board in ("uno", "pico"):
        build = nnembed.build(model, board=board)
        assert np.array_equal(chip_verdicts(booted(with_gcc(build) if bits == 3 else build), rows), expected)
        classes, cycles = time_kernel(build, rows[:4])
        assert np.array_equal(classes, expected[:4, 0])
        assert 0.9 * build.manifest.inference_cycles < cycles.max() <= build.manifest.inference_cycles


def test_a_network_for_digits_of_16_by_16_fits_16_kb_and_200000_cycles():
    model = layered((256, 64, 64, 64, 10), 7)
    uno, pico = (nnembed.build(model, board=board).manifest for board in ("uno", "pico"))
    assert max(uno.model_bytes, pico.model_bytes) <= 16_384
    assert pico.inference_cycles <= 200_000


def test_the_most_features_fit_an_uno_beside_the_protocol():
    model = layered((1024, 3), 127)
    rows = vectors(model, 3)[:3]
    assert np.array_equal(
        chip_verdicts(booted(nnembed.build(model, board="uno")), rows), plain_verdicts(model, rows)
    )


@pytest.mark.parametrize(("board", "bits"), [("uno", 10), ("pico", 12)])
def test_further_bytes_are_scaled_on_the_chip(board, bits):
    model = with_further_bytes(bits)
    assert model.features([[107, 104], [50, 0]]).tolist() == [[255, 3, 0, 128], [117, 0, 0, 0]]
    counts = np.repeat(np.arange(2**bits)[:, None], 2, axis=1)
    assert np.array_equal(Exported(model, "c").features(counts), model.features(counts))
    assert nnembed.verify(model, board=board, sim=True).passed


@pytest.mark.parametrize("features", [2, 180], ids=["written out", "tables"])
@pytest.mark.parametrize("width", [2, 3, 4])
@pytest.mark.parametrize("past", [0, 1], ids=["at the limit", "one past it"])
def test_sums_are_as_narrow_as_their_bounds_and_never_overflow(features, width, past):
    size = 127 if features == 2 and width > 2 else 2 if width > 2 else 1
    weights = np.array(
        [[size] * features, [-size] * features, *[[size, -size] * (features // 2)] * (features > 2)]
    )
    weights[:2, 120:] = weights[:2, 120:] * (width > 2)
    limit, reach = 2 ** (8 * width - 1), 255 * int(weights[0].sum())
    biases = [limit - 1 - reach + past, -limit + reach - past, 0][: len(weights)]
    if (width, past) == (4, 1):
        assert "exceed 32 bits" in refusal(linear, weights, biases)
        return
    if features > 2:
        weights, biases = np.vstack([weights, weights[2:]]), [*biases, 1]
    model = linear(weights, biases)
    kernel = plan_classifier_kernel(model)
    assert (kernel.table_bytes > 0, max(n.sum_bytes for n in kernel.neurons)) == (features > 2, width + past)
    got = chip_verdicts(
        booted(nnembed.build(model, board="uno")), np.array([[255] * features, [0] * features])
    )
    assert got[:, 1:3].tolist() == [[limit - 1 + past, -limit - past], biases[:2]]


@pytest.mark.parametrize("board", ["uno", "pico"])
def test_a_tie_goes_to_the_first_class_everywhere(board):
    model = linear([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [-9, -9, -9])
    rows = np.array([[5, 5, 5], [4, 5, 5], [5, 4, 5], [4, 4, 5], [200, 200, 3]])
    assert model.classify(rows).tolist() == [0, 1, 0, 2, 0]
    assert Exported(model, "c").verdicts(rows)[:, 0].tolist() == [0, 1, 0, 2, 0]
    assert chip_verdicts(booted(nnembed.build(model, board=board)), rows)[:, 0].tolist() == [0, 1, 0, 2, 0]


@pytest.mark.parametrize("board", ["uno", "nano", "mega"])
def test_weights_stay_in_flash_on_every_avr(board):
    model = random_classifier(2, 60, 48, 3)
    build = nnembed.build(model, board=board)
    assert model.connections > 3000 > 600 > build.manifest.ram_bytes
    with (build.folder / "firmware.elf").open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        addresses = [symbol["st_value"] for symbol in symbols if symbol.name.startswith("NETWORK_")]
    assert len(addresses) > 8
    assert max(addresses) < 2**16
    rows = vectors(model, 4)
    assert np.array_equal(chip_verdicts(booted(build), rows), plain_verdicts(model, rows))


@pytest.mark.parametrize(
    ("name", "options", "cycles", "size"),
    [
        ("iris", {}, 200, 400),
        ("wine", {}, 340, 600),
        ("breast_cancer", {}, 340, 600),
        ("digits", {}, 8000, 2048),
        ("digits", {"hidden": [32], "epochs": 20}, 30_000, 8192),
    ],
)
def test_cycles_and_bytes_on_an_uno(name, options, cycles, size):
    data = as_data_set(*getattr(datasets, f"load_{name}")(return_X_y=True))
    manifest = nnembed.build(data, board="uno", **options).manifest
    assert manifest.inference_cycles <= cycles
    assert manifest.model_bytes <= size


def test_a_model_that_does_not_fit_is_refused_before_any_image_exists(tmp_path):
    assert "weights take" in refusal(nnembed.build, random_classifier(0, 600, 60, 2), board="uno")
    assert "bytes of RAM" in refusal(nnembed.build, layered((1024, 2, 900, 2), 1), board="uno")
    assert "truth tables" in refusal(nnembed.build, linear([[1], [2]], [0, 0]), board="uno", engine="table")
    assert not (tmp_path / "build").exists()


@pytest.mark.parametrize(("board", "bits"), [("uno", 10), ("pico", 12)])
def test_sensors_are_scaled_as_on_the_host_and_light_their_class_in_time(board, bits):
    data = clusters(adc_bits=bits)
    build = nnembed.build(data, board=board)
    model, chip = build.model, booted(build)
    counts = np.vstack(
        [data.readings[:20], np.linspace([0] * 3, [2**bits - 1] * 3, 60), [[65535] * 3]]
    ).astype(int)
    assert np.array_equal(chip_verdicts(chip, counts, "R"), plain_verdicts(model, model.features(counts)))
    every_count = np.repeat(np.arange(2**bits)[:, None], 3, axis=1)
    assert np.array_equal(Exported(model, "c").features(every_count), model.features(every_count))

    pins = [build.board.pin(wire.pin) for wire in build.manifest.outputs]
    for row, label in zip(counts[:20].tolist(), data.labels, strict=False):
        for wire, count in zip(build.manifest.inputs, row, strict=True):
            chip.set_analog(build.board.analog[wire.pin], (count + 0.5) / 2**bits * build.board.volts)
        chip.run(build.manifest.latency_cycles)
        assert [chip.pad(pin).drive for pin in pins] == [at == label for at in range(3)]
    assert ask(chip, "A") == "".join(f"{count:04X}" for count in row)
    assert typed(chip, "p\n", 0.01) == f"{' '.join(map(str, row))} -> c{label}\r\n"


def test_a_kit_without_sensors_serves_a_person_and_a_program():
    chip = booted(nnembed.build(linear([[1, 0], [0, 1]], [0, 0]), board="uno"))
    assert [typed(chip, line) for line in ("3 200\n", "255, 7\n")] == ["-> c1\r\n", "-> c0\r\n"]
    for line in ("3\n", "1 2 3\n", "256 1\n", "1.5 2\n", "p\n"):
        assert "Type ?" in typed(chip, line)
    assert [ask(chip, *request) for request in (("P",), ("D", b"\1\2"), ("P",), ("D",))] == [
        "0",
        "4",
        "4",
        "0",
    ]
    assert {ask(chip, *request) for request in (("C",), ("C", b"\1\2\3"), ("A",), ("S", bytes(4)))} == {"!"}


def wired(model, board, **pins):
    signals = {name: Signal(pin=pin) for name, pin in pins.items()}
    build = nnembed.build(Spec("the model", model=model, signals=signals), board=board)
    sides = build.manifest.inputs, build.manifest.outputs
    return *([wire.pin for wire in side] for side in sides), " ".join(build.notes), build


def test_sensors_are_read_only_if_the_model_expects_this_adc():
    unknown, ten_bits = (linear([[1, 0], [0, 1]], [0, 0], bits) for bits in (None, 10))
    assert wired(ten_bits, "uno")[:3] == (["A0", "A1"], ["D10", "D11"], "")
    for model, board, cause in [
        (unknown, "uno", "not known to be counts"),
        (ten_bits, "pico", "has 12 bits"),
    ]:
        inputs, outputs, notes, _ = wired(model, board)
        assert (inputs, "over serial" in notes, cause in notes) == ([], True, True)
        assert "A0" not in outputs
    assert "--adc-bits 10" in refusal(wired, unknown, "uno", x0="A0")
    assert "no analog pin 'D2'" in refusal(wired, ten_bits, "uno", x0="D2")
    assert "reads the feature 'x0'" in refusal(wired, ten_bits, "uno", x0="A0", c0="A0")
    assert wired(ten_bits, "uno", c0="A0")[0] == ["A1", "A2"]

    inputs, _, notes, build = wired(ten_bits, "pico", x0="GP28")
    assert (inputs, "converts" in notes) == (["GP28", "GP26"], True)
    assert chip_verdicts(booted(build), np.array([[403, 800]]), "R").tolist() == [[1, 100, 200]]


def test_a_recording_carries_its_wiring_and_classes_spare_the_analog_pins():
    data = replace(clusters(2, 5, adc_bits=10), features=("light (A3)", "A1"))
    inputs, outputs, notes, _ = wired(nnembed.train(data).model, "uno")
    assert (inputs, outputs) == (["A3", "A1"], ["D10", "D11", "D12", "D13", "A5"])
    assert "Classes drive A5" in notes
    inputs, outputs, notes, _ = wired(random_classifier(0, 7, 0, 11), "uno")
    assert (inputs, outputs, "classes have no pins" in notes) == ([], [], True)
