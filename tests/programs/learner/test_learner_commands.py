"""Building, checking, flashing and watching a learning kit."""

import json
import time
from pathlib import Path

import pytest

import nnembed
from nnembed.core.errors import CheckError
from nnembed.kits.batch.rewiring import guard_inputs, input_pins, stored_pins
from nnembed.kits.controls import hold_buttons
from nnembed.kits.link.protocol import open_link
from nnembed.programs.learner.requests import LearningKit
from support import system
from support.images import sources_of, with_sources
from support.probe import Probe
from support.readings import refusal
from support.rig import Rig

LEARNING = ("--on-chip", "--rule", "perceptron")
slow = pytest.mark.slow


def test_it_builds_for_a_table_that_the_rule_cannot_learn_and_lists_its_controls():
    result = system.nnembed("build", "xor", "--board", "uno", *LEARNING)
    assert result.exit_code == 0 and "press teach" in result.stdout
    controls = json.loads(Path("build/uno/manifest.json").read_text())["controls"]
    assert [(each["name"], each["pin"], each["active"]) for each in controls] == [
        ("target", "D7", "low"),
        ("teach", "D8", "low"),
        ("forget", "D9", "low"),
    ]


@slow
def test_a_tables_own_names_may_be_those_of_the_controls():
    build = nnembed.build("target = teach & forget", board="uno", on_chip=True, rule="hebb")
    rig = Rig(build)
    assert rig.verify(pads=rig).passed


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("and", {}, "--rule hebb, perceptron or delta"),
        ("and", {"rule": "backprop"}, "--rule hebb, perceptron or delta"),
        ("and", {"rule": "hebb", "engine": "table"}, "fixed answers"),
        ("and", {"rule": "hebb", "rate": 1e-7}, "Round --rate"),
        ("and", {"rule": "hebb", "hidden": [2]}, "no use for --hidden"),
        ("seven-segment", {"rule": "hebb"}, "controls and outputs need 20 pins"),
        ("adder:8", {"rule": "hebb"}, "can learn 8 outputs"),
    ],
)
def test_what_a_kit_cannot_learn_is_refused(spec, options, message):
    assert message in refusal(nnembed.build, spec, board="uno", on_chip=True, **options)


@pytest.mark.parametrize(
    ("board", "spec", "options"),
    [
        ("uno", "majority:3", {"rule": "delta", "rate": 2.7, "values": "binary"}),
        ("pico", "half-adder", {"rule": "perceptron", "activation": "signum", "seed": 4, "rate": 0.0625}),
        pytest.param("mega", "adder:4", {"rule": "delta", "threshold": 0.5}, marks=slow),
    ],
)
def test_verify_passes_a_taught_kit_and_leaves_its_weights(built, board, spec, options):
    rig = Rig(built(board, spec=spec, **options))
    output = next(iter(rig.build.model.outputs))
    with rig.link() as link:
        kit = LearningKit(link, rig.build)
        kit.set_weights([1.5] * len(rig.build.model.inputs) + [-2], output)
        taught = kit.teach([1] * len(rig.build.model.inputs), 0, output)
        result = rig.verify(pads=rig)
        assert result.passed and [check.name for check in result.checks] == [
            "logic",
            "pins",
            "lessons",
            "buttons",
        ]
        rig.chip.run(rig.build.board.clock_hz // 10)
        rig.chip.cut_power()
        assert kit.weights(output) == taught != (1.5, 1.5, -2)


@pytest.mark.parametrize(
    ("file", "right", "wrong", "check"),
    [
        pytest.param("network.c", "RATE * (target - output)", "RATE * target", "lessons", marks=slow),
        ("network.c", "sum > LIMIT ? LIMIT : ", "", "lessons"),
        pytest.param("network.c", "{ 0, 0, 0 }", "{ 0, 0, 1 }", "lessons", marks=slow),
        ("learner.c", "targets |= 0x01", "targets |= 0x00", "buttons"),
    ],
)
def test_verify_catches_a_fault_in_the_firmware(built, file, right, wrong, check):
    build = built("uno")
    sources = sources_of(build)
    assert right in sources[file]
    rig = Rig(with_sources(build, sources | {file: sources[file].replace(right, wrong)}))
    result = rig.verify(pads=rig)
    assert not result.passed and any(each.name == check and each.wrong_count for each in result.checks)


def test_verify_names_a_kit_with_another_rule(built):
    assert "rule=hebb, not rule=perceptron" in Rig(built("uno", "hebb")).verify(built("uno")).summary


def test_a_control_is_guarded_from_becoming_an_output(built):
    build = built("uno")
    with Rig(build).link() as link:
        for pins in (input_pins(link.identity), stored_pins(build.flash)[0]):
            with pytest.raises(CheckError, match="an input would become an output: D9"):
                guard_inputs(pins, ["D9"], build.board)


@slow
def test_flashing_starts_afresh_unless_the_kit_is_current():
    options = {"board": "pico", "on_chip": True, "rule": "hebb"}

    def weights(new=None):
        with nnembed.connect("and", port=virtual.url, **options) as kit:
            if new:
                LearningKit(kit.link, kit.build).set_weights(new)
            return LearningKit(kit.link, kit.build).weights()

    with nnembed.simulate("and", **options) as (virtual,):
        weights((1, 2, 3))
        assert nnembed.flash("and", virtual.url, **options).passed and weights() == (1, 2, 3)
        assert nnembed.flash("and", virtual.url, force=True, **options).passed and weights() == (0, 0, 0)


def test_a_lesson_at_a_virtual_kits_buttons_outlasts_the_reset_of_opening_its_port():
    options = {"board": "uno", "on_chip": True, "rule": "hebb"}
    with nnembed.simulate("and", **options) as (virtual,):
        hold_buttons(virtual, virtual.build, [1, 0], [1, 1, 0])
        time.sleep(0.15)
        with open_link(virtual.raw_url) as link:
            assert LearningKit(link, virtual.build).weights() == (1, -1, 1)


@pytest.mark.parametrize("board", ["uno", pytest.param("pico", marks=slow)])
def test_the_pins_follow_within_the_latency_that_is_promised(built, board):
    build = built(board, spec="majority:3", start=(1, 1, 1, -2))
    probe = Probe.of(build)
    assert not probe.wrong_rows(build.manifest.latency_cycles)
    assert probe.worst_latency(40, 2 * build.manifest.latency_cycles, 0) <= build.manifest.latency_cycles


def test_monitor_shows_the_weights_move():
    result = system.nnembed("monitor", "and", "--board", "uno", "--sim", *LEARNING, input="aee")
    assert result.stdout.splitlines() == [
        "a=0 b=0 target=0 teach=0 forget=0 -> y=1  (y: w(a)=0 w(b)=0 bias=0 sum=0)",
        "a=1 b=0 target=0 teach=0 forget=0 -> y=1  (y: w(a)=0 w(b)=0 bias=0 sum=0)",
        "a=1 b=0 target=0 teach=1 forget=0 -> y=0  (y: w(a)=-1 w(b)=0 bias=-1 sum=-2)",
        "a=1 b=0 target=0 teach=0 forget=0 -> y=0  (y: w(a)=-1 w(b)=0 bias=-1 sum=-2)",
    ]


def test_a_project_file_moves_a_control_and_refuses_one_that_does_not_exist():
    top = 'spec = "and"\nrule = "hebb"\non_chip = true\nboard = "uno"\n'
    Path("a.toml").write_text(f'{top}[signals.teach]\npin = "D12"')
    assert {wire.name: wire.pin for wire in nnembed.build("a.toml").manifest.controls}["teach"] == "D12"
    Path("a.toml").write_text(f'{top}[signals.taech]\npin = "D12"')
    with pytest.raises(nnembed.InputError, match="taech"):
        nnembed.build("a.toml")
