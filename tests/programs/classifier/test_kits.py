"""record, train, build and verify on virtual kits, and the faults that verify must catch."""

import json
from pathlib import Path

import numpy as np
import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.core.model import Signal
from nnembed.core.spec import Spec
from nnembed.kits.link.protocol import open_link
from nnembed.kits.verify import Trial
from nnembed.kits.virtual.kit import VirtualKit
from nnembed.programs.classifier.recorder import recorder
from support.bootloaders import optiboot
from support.classifiers import clusters, layered, linear, with_further_bytes
from support.images import sources_of, with_sources
from support.readings import refusal
from support.system import nnembed as run


def test_record_train_build_and_verify_on_a_kit_that_starts_blank():
    chance, volts = np.random.default_rng(0), {"dark": (0.5, 4.0), "bright": (4.2, 1.0)}
    with VirtualKit(find_board("uno"), bootloader=optiboot()) as kit:

        def sense(name):
            kit.set_analog(dict(zip(["A2", "A0"], chance.normal(volts[name], 0.1), strict=True)))

        for name, first in (("dark", {"pins": ["light=a2", "A0"], "flash": True}), ("bright", {})):
            sense(name)
            options = {"port": kit.url, "count": 8, "rate": 500, **first}
            nnembed.record("sky.csv", name, progress=lambda *_, name=name: sense(name), **options)
        assert Path("sky.csv").read_text().startswith("light (A2),A0,label,adc_bits\n")
        data = nnembed.read("sky.csv", label="label").problem
        assert np.allclose(data.readings * 5 / 1024, [volts["dark"]] * 8 + [volts["bright"]] * 8, atol=0.4)
        assert all(kit.emulator.pad(kit.board.pin(pin)).drive == 2 for pin in kit.board.output_pool)

        assert run("train", "sky.csv", "--label", "label", "-o", "model.json").exit_code == 0
        assert run("flash", "model.json", "--board", "uno", "--port", kit.url).exit_code == 0
        for name, lit in (("dark", [0, 1]), ("bright", [1, 0])):
            sense(name)
            assert kit.apply([], np.empty((1, 0), np.int8), ["D10", "D11"], 0.02).tolist() == [lit]
    manifest = json.loads(Path("build/uno/manifest.json").read_text())
    assert [wire["pin"] for wire in manifest["inputs"]] == ["A2", "A0"]


def test_the_same_by_command_on_a_pico_with_synthetic_sensors():
    for name in ("dry", "wet"):
        options = f"--class {name} --sim --board pico --pins GP27 --count 10 --rate 500"
        assert "Added 10 rows" in run("record", "soil.csv", *options.split()).stdout
    verified = run("verify", "soil.csv", "--label", "label", "--board", "pico", "--sim")
    assert verified.exit_code == 0
    assert "20 data rows" in verified.stdout
    assert "voltages put on the analog pins" in verified.stdout


def test_a_feature_with_no_pin_of_its_own_makes_way_for_a_class():
    spec = Spec("mine", model=linear([[1], [2]], [9, 0], adc_bits=10), signals={"c0": Signal(pin="a0")})
    manifest = nnembed.build(spec, board="uno").manifest
    assert (manifest.inputs[0].pin, manifest.outputs[0].pin) == ("A1", "A0")


def test_nothing_recorded_is_lost_or_mixed():
    with VirtualKit(nnembed.build(recorder(["A0", "A1"], "uno"))) as kit:

        def record(file, name="one", **options):
            return nnembed.record(file, name, port=kit.raw_url, rate=500, **{"count": 1, **options})

        def interrupt(rows, _):
            assert len(Path("a.csv").read_text().splitlines()) == 1 + rows
            if rows == 3:
                raise KeyboardInterrupt

        assert record("a.csv", count=None, progress=interrupt).rows == 3
        Path("a.csv").write_text(Path("a.csv").read_text().rstrip())
        assert record("a.csv", "two").classes == ("one", "two")
        assert nnembed.read("a.csv", label="label").problem.labels.tolist() == [0, 0, 0, 1]

        files = {
            "b.csv": "A0,A1,label,adc_bits\n9,9,one,12\n",
            "c.csv": "my notes\n",
            "a.csv": Path("a.csv").read_text(),
        }
        for name, text in files.items():
            Path(name).write_text(text)
        assert "12-bit ADC" in refusal(record, "b.csv")
        assert "is not a recording" in refusal(record, "c.csv")
        assert "other columns" in refusal(record, "a.csv", pins=["A1"])
        assert "already spelled" in refusal(record, "a.csv", "One")
        assert "End it in .csv" in refusal(record, "a.xlsx")
        assert "spreadsheet" in refusal(record, "a.csv", "=1+1")
        assert {name: Path(name).read_text() for name in files} == files
        with pytest.raises(nnembed.CheckError, match=r"reads only A0, A1\. Add --flash"):
            record("d.csv", pins=["A5"])


def with_fault(build, file, right, wrong):
    """The build, with an image whose source has one seeded fault."""
    sources = sources_of(build)
    assert right in sources[file]
    sources[file] = sources[file].replace(right, wrong)
    return with_sources(build, sources)


def verified(build, running=None, faults=(), from_outside=True):
    with VirtualKit(running or build, faults=faults) as kit, open_link(kit.raw_url) as link:
        return Trial(
            link, build.spec, build.model, build, pads=kit if from_outside else None, pins=True
        ).run()


@pytest.mark.parametrize(
    ("file", "right", "wrong", "check"),
    [
        ("network.c", "PLUS(100, 1)", "PLUS(101, 1)", "logic"),
        ("network.c", "ADD_TERMS(3,", "ADD_TERMS(2,", "logic"),
        ("products.h", "brge 1f", "breq 2f\\n brge 1f\\n 2:", "logic"),
        ("scaling.c", "rise > most", "rise > most + 1", "logic"),
        ("classifier_pins.c", "read_sensor(1)", "read_sensor(2)", "pins"),
    ],
    ids=["weight", "narrow sum", "ties", "saturation", "channel"],
)
def test_verify_catches_a_seeded_fault(file, right, wrong, check):
    build = nnembed.build(linear([[0, 0], [30, 100]], [0, -60], adc_bits=10), board="uno")
    result = verified(build, with_fault(build, file, right, wrong))
    assert [each.name for each in result.checks if not each.passed][:1] == [check]


def test_verify_catches_a_fault_in_packed_weights_or_in_a_further_byte():
    packed = nnembed.build(layered((40, 12, 2), 7), board="uno")
    assert not verified(packed, with_fault(packed, "network.c", "swap %[weight]", "lsl %[weight]")).passed
    wide = nnembed.build(with_further_bytes(12), board="pico")
    assert not verified(wide, with_fault(wide, "scaling.c", "0xFF00U", "0xFFFFU")).passed
    narrow = nnembed.build(linear([[0, 0], [1, 1]], [0, -9], adc_bits=12), board="pico")
    assert "whose features have 2 bytes instead of 4" in verified(wide, narrow).summary


def test_verify_checks_the_class_pins_and_the_shape_of_a_kit_without_sensors():
    build = nnembed.build(clusters(), board="uno")
    for from_outside in (True, False):
        assert [check.passed for check in verified(build, None, (), from_outside).checks] == [True, True]
        stuck = verified(build, None, ["stuck:c1=0"], from_outside)
        assert [check.passed for check in stuck.checks] == [True, False]
    other = nnembed.build(clusters(features=2), board="uno", folder="other")
    assert "another classifier" in verified(build, other).summary


@pytest.mark.parametrize(
    ("file", "right", "wrong", "other_build_passes"),
    [
        ("classifier.h", '"c1\\000"', '"damp\\000"', True),
        ("classifier.h", '"c0\\000"', '"c1\\000"', False),
        ("classifier.c", "send_class_name(features);\n    return true;", "return false;", False),
    ],
    ids=["a new name", "the wrong class", "no class"],
)
def test_typed_rows_are_checked_on_another_build_too(file, right, wrong, other_build_passes):
    """A kit or a sketch from an earlier release is another build, even if it holds the same model."""
    build = nnembed.build(linear([[1, 0], [0, 1]], [0, 0]), board="uno")
    sources = sources_of(build)
    assert right in sources[file]
    sources[file] = sources[file].replace(right, wrong)
    assert "is typed at the kit" in verified(build, with_sources(build, sources)).problems[0]
    sources["identity.c"] = sources["identity.c"].replace(build.manifest.build_id, "0" * 16)
    result = verified(build, with_sources(build, sources))
    assert (result.passed, result.build_id) == (other_build_passes, "0" * 16)
    assert "is typed at the kit" in (result.notes if other_build_passes else result.problems)[-1]
