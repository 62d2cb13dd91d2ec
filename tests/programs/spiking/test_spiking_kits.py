"""The firmware of a kit that runs a spiking network, and the checks of it, in the emulators."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

import nnembed
from nnembed.core.errors import InputError
from nnembed.core.neurons import Neurons
from nnembed.core.spiking_model import Layer, SpikingModel
from nnembed.core.takes import Takes
from nnembed.firmware.builder import build_in_memory
from nnembed.formats.model_file import save_model
from nnembed.kits.pads import Pinout
from nnembed.kits.verify import Trial
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.faults import parse_fault
from nnembed.programs.spiking.expected import live_results
from nnembed.programs.spiking.requests import read_status
from nnembed.programs.spiking.sampling import PinPlayer
from nnembed.views.build import build_text
from nnembed.views.verification import result_text
from support.rig import Rig
from support.system import nnembed as run
from support.window_kits import mutant
from support.wire import ask, booted, typed

slow = pytest.mark.slow
CLASSES = ("ant", "bee", "cat")


@cache
def network(bits=16, inputs=3, hidden=9, steps=8, integrates=False, **rules):
    """Each of the first three inputs excites its own class, through recurrent neurons with random numbers."""
    rng, one = np.random.default_rng(1), 1 << bits - 1
    unit = one // 16 // (hidden + inputs)

    def numbers(low, high, *shape, plus=0):
        values = (rng.uniform(low, high, shape) + plus).astype(np.int64).tolist()
        return tuple(map(tuple, values) if len(shape) == 2 else values)

    def weights(rows, columns, gain):
        own = np.arange(rows)[:, None] % 3 == np.arange(columns) % 3
        return numbers(-unit / 4, unit / 4, rows, columns, plus=own * gain * unit)

    def neurons(count, spikes=True):
        shares = {name: numbers(0.3 * one, 0.7 * one, count) for name in ("kept", "current_kept")}
        threshold = numbers(2 * unit, 3 * unit, count) if spikes else None
        return Neurons(bits=bits, threshold=threshold, **shares, **(rules if spikes else {}))

    layers = (
        Layer(
            "hidden",
            neurons(hidden),
            {"input": weights(inputs, hidden, 3), "hidden": weights(hidden, hidden, 0)},
        ),
        Layer("out", neurons(3, not integrates), {"hidden": weights(hidden, 3, 2)}),
    )
    examples = tuple(tuple(str(int(at == lit)) * steps for at in range(inputs)) for lit in range(3))
    names, outputs = tuple(f"x{at}" for at in range(inputs)), dict.fromkeys(CLASSES, "out")
    return SpikingModel(inputs=names, outputs=outputs, layers=layers, take_steps=steps, examples=examples)


def built(model, board="uno", **options):
    return build_in_memory(nnembed.read(model, board=board, **options), Path("unused"))


@cache
def usual(board="uno", clock="200Hz"):
    return built(network(), board, **({"clock": clock} if clock else {}))


class SpikingRig(Rig):
    """A rig whose chip is that of a virtual `board`, with `faults` in its wires."""

    def __init__(self, build, faults=()):
        super().__init__(build)
        self.chip.close()
        self.board = VirtualBoard(Pinout.of(build), build.flash, [*map(parse_fault, faults)])
        self.chip = self.board.emulator
        self.chip.set_line(115200, dtr=True)

    def check(self, against=None, is_virtual=True, **options):
        with self.link() as link:
            build, pads = against or self.build, self.board if is_virtual else None
            return Trial(link, build.spec, build.model, build, pads=pads, **options).run()


def with_layer(model, at, **changes):
    layers = list(model.layers)
    layers[at] = structs.replace(layers[at], **changes)
    return structs.replace(model, layers=tuple(layers))


def nudged(numbers, at):
    return (*numbers[:at], numbers[at] + 1, *numbers[at + 1 :])


def with_neurons(model, **changes):
    return with_layer(model, 0, neurons=structs.replace(model.layers[0].neurons, **changes))


@pytest.mark.parametrize(
    ("board", "clock", "shape"),
    [
        ("uno", "200Hz", {}),
        pytest.param("pico", "5kHz", {"bits": 32, "integrates": True, "steps": 1}, marks=slow),
        pytest.param("pico2", "1kHz", {"refractory": 3, "is_unsigned": True}, marks=slow),
        pytest.param("mega", "2Hz", {"bits": 32, "inputs": 20, "integrates": True}, marks=slow),
        pytest.param("nano", "1kHz", {"subtracts": True, "doubles_threshold": True}, marks=slow),
    ],
)
def test_a_sound_kit_passes_over_serial_and_at_its_pads(board, clock, shape):
    result = SpikingRig(built(network(**shape), board, clock=clock)).check()
    assert result.passed, result_text(result)
    assert [(check.name, check.noun) for check in result.checks] == [
        ("logic", "take"),
        ("pins", "row"),
        ("pins", "take"),
    ]
    (note,) = result.notes
    assert "digest of their totals and potentials is right" in note


@slow
@pytest.mark.parametrize(
    ("board", "shape"), [("mega", {"inputs": 1000, "hidden": 3}), ("pico", {"hidden": 260})]
)
def test_wide_layers_take_several_requests(board, shape):
    result = SpikingRig(built(network(**shape), board)).check()
    assert result.passed, result_text(result)


HIDDEN = network().layers[0].neurons
NEURON_4 = "neuron 4 of the layer 'hidden'"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"threshold": nudged(HIDDEN.threshold, 4)}, rf"at step \d+, {NEURON_4} does not spike, and should"),
        ({"kept": nudged(HIDDEN.kept, 4)}, rf"at step \d+, the potential of {NEURON_4} is"),
        pytest.param({"reset": nudged((0,) * 9, 4)}, f"the potential of {NEURON_4} is 1, not 0", marks=slow),
        pytest.param({"subtracts": True}, "in example 1, at step 1, the potential of neuron", marks=slow),
    ],
)
def test_a_number_that_is_off_by_one_is_caught_and_named(changes, words):
    result = SpikingRig(built(with_neurons(network(), **changes))).check(against=usual(clock=None))
    assert not result.passed
    assert re.search(words, result.diagnoses[0])


def test_round_weights_that_have_changed_places_are_caught():
    def with_weights(row):
        quiet = Neurons(bits=32, kept=(0,) * 3, threshold=(2**30,) * 3)
        layers = (Layer("out", quiet, {"input": (row,) * 3}),)
        return built(structs.replace(network(), layers=layers))

    result = SpikingRig(with_weights((2**26, 2**27, 0))).check(with_weights((2**27, 2**26, 0)))
    assert "with only the weights of the input 'x0' added" in result_text(result)


def test_a_wrong_weight_is_caught_although_its_neuron_never_spikes():
    model = with_neurons(network(), threshold=(*HIDDEN.threshold[:4], HIDDEN.most, *HIDDEN.threshold[5:]))
    rows = list(model.layers[1].weights["hidden"])
    rows[4] = nudged(rows[4], 2)
    result = SpikingRig(built(with_layer(model, 1, weights={"hidden": tuple(rows)}))).check(built(model))
    assert result.checks[0].passed and not result.passed
    assert f"{NEURON_4} added, the current of neuron 2 of the layer 'out' is {rows[4][2]}," in result.summary
    assert (
        "could not be made to spike, so their thresholds and resets were not checked: 4." in result.notes[-1]
    )


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("sampler.c", "RING_TICKS 1250U", "RING_TICKS 1255U", r"reads its input pins at 199\.2"),
        (
            "spiking.c",
            "    network_start(&live);",
            "if (!live_rows) network_start(&live);",
            "not those of the",
        ),
        pytest.param(
            "spiking.c", "static network_state_t asked;", "#define asked live", "logic:", marks=slow
        ),
        pytest.param("main.c", "chosen == 0", "chosen == 1", r"pins: \d+ of 12 takes wrong", marks=slow),
        pytest.param("sampler.c", "alarm_start(RING_TICKS);", "", "does not tick", marks=slow),
        pytest.param("inspection.c", "BITS[neuron % 8]", "BITS[neuron % 4]", "and should", marks=slow),
        pytest.param("spiking.c", "(uint32_t)asked.totals[at])", "0)", "totals are not", marks=slow),
        pytest.param("spiking.c", "byte(network_class(&asked))", "byte(0)", "but not the class", marks=slow),
    ],
)
def test_a_seeded_fault_in_the_firmware_is_caught(name, old, new, words):
    rig = SpikingRig(mutant(usual(), name, old, new))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nnembed.programs.spiking.pin_checks.time", rig)
        result = rig.check()
    assert not result.passed
    assert re.search(words, " ".join([result.summary, *result.diagnoses]))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("swap:x0,x2", "with 'x0' active, the kit reads 'x2' as active"),
        pytest.param("swap:ant,bee", "pins: 2 of 7 rows wrong", marks=slow),
    ],
)
def test_swapped_wires_are_caught(fault, words):
    result = SpikingRig(usual(), [fault]).check()
    assert words in result_text(result)
    assert [check.passed for check in result.checks] == [True, False, False]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"clock": "100Hz"}, "hertz=200, not 100"),
        pytest.param({"take_steps": 9}, "steps=8, not 9", marks=slow),
        ({"layers": network(bits=32).layers}, "bits=16, not 32"),
    ],
)
def test_a_kit_with_another_clock_take_or_width_fails(changes, words):
    build = usual()
    result = SpikingRig(build).check(against=replace(build, model=structs.replace(build.model, **changes)))
    assert words in result.summary and not result.passed


def test_a_real_kit_claims_only_the_pins_that_were_read():
    plain, with_pins = (SpikingRig(usual()).check(is_virtual=False, pins=pins) for pins in (False, True))
    assert plain.passed and [check.name for check in plain.checks] == ["logic"]
    assert (
        with_pins.passed and with_pins.checks[1].method == "the pin of each class alone, read back by the kit"
    )
    assert "nor were its input pins" in with_pins.notes[0]


@slow
def test_every_test_take_is_sent_whole():
    takes = list(np.random.default_rng(0).random((2, 150, 3)) < 0.3)
    build = usual("pico", None)
    result = SpikingRig(build).check(
        replace(build, spec=replace(build.spec, test=Takes(("a", "b", "c"), takes)))
    )
    assert result.passed and "2 test takes" in result.checks[0].method
    assert int(re.search(r"at (\d+) steps", result.checks[0].method)[1]) > 300


@pytest.mark.parametrize("faults", [("lose:0.002", "damage:0.002"), pytest.param(("reset:600",), marks=slow)])
def test_a_poor_line_or_a_reset_does_not_fail_a_sound_kit(faults):
    rig = SpikingRig(usual())
    rig.plant(*faults)
    result = rig.check(is_virtual=False)
    assert result.passed, result_text(result)
    sent = [request.rpartition(b":")[2] for request, _ in rig.written]
    assert any(sent.count(request) > 1 for request in sent if request[2:3] != b"I")


def test_repeated_rows_get_the_same_reply_and_step_once():
    chip, rows = booted(usual(clock=None)), bytes([0, 0, 0, 0, 1, 1, 1])
    assert ask(chip, "W", rows)[-18:-8] == "0000000000"  # No take has been started.
    ask(chip, "R")
    first = ask(chip, "W", rows)
    assert first[-18:-8] == "0100000003" and int(first[:-18], 16)
    assert ask(chip, "W", rows) == first
    assert ask(chip, "W", bytes(4 + 100)) == "!"


def test_at_its_fastest_clock_a_flooded_kit_loses_no_row_and_keeps_the_takes_apart():
    model = with_neurons(network(), threshold=(-HIDDEN.most,) * 9)  # Every neuron spikes at every step.
    fastest = built(model).manifest.fastest_hertz
    with pytest.raises(InputError, match=f"The fastest that it keeps is --clock {fastest:g}Hz"):
        built(model, clock=f"{1.1 * fastest:.0f}Hz")
    rig = SpikingRig(built(model, clock=f"{fastest:g}Hz"))
    PinPlayer(rig.board, rig.build, fastest).hold(np.ones((1, 3), bool))
    assert rig.check(is_virtual=False).passed
    with rig.link() as link:
        status = read_status(link)
    assert not status.lost
    assert (status.chosen, status.digest) == live_results(model, np.ones((1, 3), bool), status.rows)
    assert status.rows == pytest.approx(rig.board.seconds * fastest, rel=0.02)


@slow
def test_a_clock_that_is_far_too_fast_is_not_blamed_on_the_ram_of_its_queue():
    model = network(bits=32, inputs=12, hidden=48)
    assert built(model, clock="100Hz").manifest.ram_bytes > 1650
    with pytest.raises(InputError, match="cannot keep a clock of 5kHz"):
        built(model, clock="5kHz")


def test_a_person_can_type_rows():
    chip, model = booted(usual()), network()
    spikes = model.run(np.array([[0, 1, 0]] * 2))
    for step, text in enumerate(["010\n", "0, 1 0\n"]):
        layers = " ".join("".join(str(int(bit)) for bit in each[step]) for each in spikes.values())
        assert typed(chip, text) == f"{layers} -> bee\r\n"
    assert typed(chip, "r\n000\n") == "A new take begins.\r\n000000000 000 -> ant\r\n"
    assert typed(chip, "01\n0101\n012\n") == "Type ? for help.\r\n" * 3
    assert typed(chip, "p\n") == "000 -> ant\r\n"


def test_a_users_test_can_evaluate_and_play():
    takes = network().example_takes[::-1]
    with nnembed.connect(network(), board="pico", clock="1kHz", inputs_active="high") as kit:
        assert [(wire.active, wire.pull) for wire in kit.build.manifest.inputs] == [("high", "down")] * 3
        assert kit.evaluate(x0=[0, 0], x1=[1, 1], x2=[0, 0]) == {"class": "bee"}
        assert kit.play(dict(zip(network().inputs, np.concatenate(takes).T, strict=True))) == [*CLASSES[::-1]]
        for wrong, words in (([0, 2], "holds 2"), ([0], "same length")):
            with pytest.raises(InputError, match=words):
                kit.evaluate(x0=wrong, x1=[1, 1], x2=[0, 0])
        with pytest.raises(InputError, match="has 8 steps, and there are 1"):
            kit.play(x0=0, x1=1, x2=0)


def test_build_gives_the_cycles_and_says_how_to_have_pins():
    build = usual(clock=None)
    text, manifest = build_text(build), build.manifest
    assert (
        f"at most {manifest.inference_cycles:,} cycles" in text and f"{manifest.fastest_hertz:g} Hz" in text
    )
    assert manifest.inference_cycles * manifest.fastest_hertz < build.board.clock_hz
    assert "--clock 200Hz" in text and not manifest.inputs


@slow
def test_classes_go_without_pins_where_the_inputs_leave_too_few():
    build = built(network(inputs=16), clock="100Hz")
    assert not build.manifest.outputs and "The classes have no pins" in build.notes[-1]
    result = SpikingRig(build).check()
    assert result.passed and "class" not in result.checks[1].method and len(result.checks) == 2
    assert not SpikingRig(mutant(build, "spiking.c", "++live_steps ==", "live_steps++ ==")).check()


@slow
def test_a_take_too_long_to_play_is_checked_in_part():
    result = SpikingRig(built(structs.replace(network(), take_steps=2**32 - 1), clock="1kHz")).check()
    assert result.passed and "too long to play" in result.notes[0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("build --clock edge", "Give a rate"),
        ("build --clock 1Hz", "has 18 inputs, and the Arduino Uno can read 17 pins. Leave the clock out"),
        ("build --engine table", "Leave --engine out"),
        ("build --outputs ant", "Leave out --outputs"),
        ("verify --sim --tester uno", "the kit reads no pins"),
        ("verify --guided --port COM9", "no buttons"),
        ("verify --sim --firmware model.json", "can be judged"),
        ("lab", "no lab sheet"),
    ],
)
def test_what_does_not_fit_is_refused_in_a_sentence(arguments, words):
    save_model(Path("model.json"), network(inputs=18))
    command, *rest = arguments.split()
    done = run(command, "model.json", "--board", "uno", *rest)
    assert done.exit_code == 2 and words in done.stderr


@slow
def test_a_project_file_gives_the_clock_and_pins_and_a_class_set_is_flashed():
    save_model(Path("model.json"), network())
    project = 'spec = "model.json"\nboard = "pico"\nclock = "1kHz"\n[signals]\nx1 = { pin = "GP9" }\n'
    Path("nnembed.toml").write_text(project)
    assert nnembed.build().manifest.inputs[1].pin == "GP9"
    with nnembed.simulate("xor", board="pico", count=2) as kits:
        ports = [kit.url for kit in kits]
        assert nnembed.flash(None, ports, rewired=True, reports=["kits.json", "kits.html", "kits.xml"]).passed
    assert [kit["checks"][0]["noun"] for kit in json.loads(Path("kits.json").read_text())["kits"]] == [
        "take"
    ] * 2


@slow
def test_monitor_shows_each_class_of_a_virtual_kit():
    save_model(Path("model.json"), network(steps=100))
    done = run("monitor", "model.json", "--board", "pico", "--clock", "200Hz", "--sim")
    assert done.exit_code == 0 and "\n".join(CLASSES) in done.stdout


@slow
def test_a_tester_checks_the_wires():
    options = {"board": "uno", "clock": "200Hz", "sim": True, "tester": "uno"}
    (sound,), (swapped,) = (
        nnembed.verify(network(), faults=f, **options).kits for f in ([], ["swap:bee,cat"])
    )
    assert sound.passed and sound.checks[1].name == "wiring"
    assert swapped.summary == "wiring: 2 of 7 rows wrong"
