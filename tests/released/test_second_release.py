"""The models that commit 1e0d825 saved, and the kits that it flashed, named and taught, still work."""

import json
import shutil
from pathlib import Path

import pytest
from intelhex import IntelHex

import nnembed
from nnembed.core.board import find_board
from nnembed.kits.virtual.kit import VirtualKit
from support import bootloaders

FILES = Path(__file__).with_name("1e0d825")
LEARNER = {"rule": "perceptron", "on_chip": True}


@pytest.fixture(autouse=True)
def _files(_own_folder):
    shutil.copytree(FILES, "stored")


def taught_uno(**options):
    """Both taught kits were given the weights 2, 0.5 and -1, and then the lesson that 10 gives 0."""
    kit = VirtualKit(find_board("uno"), image=FILES / "taught.hex", **options)
    with kit.lock:
        kit.emulator.load_eeprom(IntelHex(str(FILES / "taught.eep")).tobinstr())
    kit.cut_power()
    return kit


def taught_pico():
    return VirtualKit(find_board("pico"), image=FILES / "taught.uf2")


@pytest.mark.parametrize(("name", "number"), [("wired.json", 2), ("gate.json", 3), ("scale.json", 3)])
def test_a_model_of_each_format_is_built_and_passes(name, number):
    assert json.loads((FILES / name).read_bytes())["format"] == number
    assert nnembed.verify(f"stored/{name}", board="uno", sim=True).passed


def test_models_keep_their_pins_and_their_answers():
    assert nnembed.build("stored/wired.json").manifest.outputs[0].pin == "D12"
    rows = [[0.5, 0.2], [3.1, -0.6], [3000, -0.9]]
    assert nnembed.predict("stored/scale.json", rows) == ["empty", "light", "full"]


@pytest.mark.parametrize(
    ("board", "image", "spec"),
    [
        ("uno", "gate.hex", "gate.csv"),
        ("pico", "gate.uf2", "gate.json"),
        ("uno", "wired.hex", "wired.toml"),
        ("uno", "scale.hex", "scale.json"),
    ],
)
def test_a_kit_that_runs_its_firmware_passes(board, image, spec):
    with VirtualKit(find_board(board), image=FILES / image) as kit:
        assert nnembed.verify(f"stored/{spec}", kit.raw_url).passed


def test_such_a_kit_fails_as_another_machine():
    Path("other.csv").write_text((FILES / "gate.csv").read_text().replace("late,x,x,shut", "late,x,x,free"))
    with VirtualKit(find_board("uno"), image=FILES / "gate.hex") as kit:
        assert not nnembed.verify("other.csv", kit.raw_url).passed


@pytest.mark.parametrize("taught_kit", [taught_uno, taught_pico])
def test_a_taught_kit_passes_with_its_name_and_its_weights(taught_kit):
    with taught_kit() as kit:
        (result,) = nnembed.verify("and", kit.raw_url, **LEARNER).kits
    assert (result.passed, result.name) == (True, "bench 12")
    assert "the weights (1, 0.5, -2)" in " ".join(result.notes)


def test_flashing_a_taught_kit_gives_its_weights_and_keeps_its_name():
    with taught_uno(bootloader=bootloaders.optiboot()) as kit:
        (result,) = nnembed.flash("xor", kit.url).kits
    assert (result.passed, result.name, result.taught) == (True, "bench 12", ("w 1 0.5 -2",))
