"""What is saved, shown or passed is true of the kit that a user ends up with."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import nnembed as api
from nnembed.core.board import find_board
from nnembed.kits.batch.backups import read_backup, save_backup
from nnembed.kits.discovery.devices import Device
from nnembed.kits.virtual.kit import VirtualKit
from support.classifiers import compiled_sketch
from support.system import need, nnembed

WIRED = """
spec = "nor"
board = "uno"
signals.b = { pin = "A0", active = "high", pull = "external", debounce_ms = 7 }
signals.y = { pin = "D8", active = "low" }
"""


def pins(build):
    return build.manifest.inputs, build.manifest.outputs


@pytest.mark.parametrize(
    ("name", "text"), [("wired.toml", WIRED), ("volts.csv", "P,Q,,Z\nL,L,,H\nL,H,,L\nH,L,,L\nH,H,,L\n")]
)
def test_a_model_keeps_its_wiring_however_it_travels(name, text):
    Path(name).write_text(text)
    original = api.build(name, board="uno", folder="first")
    assert pins(original) != pins(api.build("nor", board="uno"))
    assert nnembed("train", name, "-o", "saved.json").exit_code == 0
    Path("piped.json").write_text(nnembed("train", name, "--json").stdout)
    Path("project.toml").write_text('spec = "saved.json"')
    for spec in ("saved.json", "piped.json", "first/model.json", "project.toml", api.train(name).model):
        assert pins(api.build(spec, board="uno")) == pins(original)


def test_a_model_names_a_board_only_with_its_pins():
    Path("wired.toml").write_text(WIRED)
    api.build("wired.toml")
    assert nnembed("verify", "build/uno/model.json", "--sim").exit_code == 0
    assert json.loads(Path("build/uno/model.json").read_text())["format"] == 2
    assert "no digital pin 'A0'" in nnembed("build", "build/uno/model.json", "--board", "pico").stderr
    plain = json.loads((api.build("nor", board="uno").folder / "model.json").read_text())
    assert (plain["format"], plain.keys() & {"board", "signals"}) == (1, set())


def tank(offset, features=1):
    depths = np.array([1.0, 3, 5, 7, 13, 15, 17, 19])
    readings = np.repeat(depths[:, None] + offset, features, axis=1)
    names = tuple(f"depth{at}" for at in range(features))
    return api.DataSet(names, "tank", ("low", "full"), readings, (depths > 10).astype(int))


@pytest.mark.parametrize(
    "options", [{"features": 1}, {"features": 7, "adc_bits": 10}], ids=["numbers", "counts"]
)
def test_a_sketch_that_scales_differently_fails(options):
    old, new = (
        api.train(tank(offset, options["features"]), adc_bits=options.get("adc_bits")).model
        for offset in (0, 64)
    )
    assert old.units == new.units
    api.export(old, format="arduino", folder="tank", name="tank")
    with VirtualKit(find_board("uno"), image=compiled_sketch("tank")) as kit:
        right, wrong = (api.verify(model, kit.raw_url).kits[0] for model in (old, new))
    assert (right.passed, right.notes, "raw readings" in right.checks[0].method) == (True, (), True)
    assert (wrong.passed, "scales its readings differently" in wrong.problems[0]) == (False, True)
    assert f"the kit runs build {right.build_id}, not" in wrong.notes[0]


def test_a_sketch_for_counts_does_not_pass_as_one_for_other_readings():
    api.export(tank(0), adc_bits=10, format="arduino", folder="tank")
    with VirtualKit(find_board("uno"), image=compiled_sketch("tank")) as kit:
        (result,) = api.verify(tank(0), kit.raw_url).kits
    assert "takes readings as counts10, and the model as numbers" in result.summary


def test_readings_that_an_avr_cannot_tell_apart_stop_its_compiler():
    api.export(tank(1e9), folder=".")
    compile_with = lambda *compiler: subprocess.run([*compiler, "-c", "model.c"], capture_output=True)  # noqa: E731
    assert compile_with(need("gcc", "gcc")).returncode == 0
    assert (
        b"tell readings of depth0 apart"
        in compile_with(need("avr-gcc", "gcc-avr"), "-mmcu=atmega328p").stderr
    )


def test_a_backup_with_lines_missing_is_refused():
    flash = bytes(range(256)) * 3 + b"end"
    path = save_backup(flash, find_board("uno").chip, Device("COM3"))
    assert read_backup(path, None)[1] == flash
    lines = path.read_text().splitlines()
    copy = Path(f"{path.stem} (1).hex")
    copy.write_text("\n".join(lines[:5] + lines[9:]))
    with pytest.raises(api.InputError, match="damaged or edited"):
        api.restore(copy, "loop://")


@pytest.mark.parametrize(("board", "printed"), [("pico", "4 cycles (32 ns)"), ("uno", "12 cycles (750 ns)")])
def test_the_printed_latency_includes_the_input_synchroniser(board, printed):
    assert f"at most {printed} from pin to pin" in nnembed("build", "full-adder", "--board", board).stdout


@pytest.mark.parametrize(("spec", "options"), [(tank(0), {}), ("xor", {"rule": "backprop"})])
def test_hundreds_of_layers_are_refused_with_the_limit(spec, options):
    with pytest.raises(api.InputError, match=r"in \d layers"):
        api.train(spec, hidden=[1] * 300, **options)
