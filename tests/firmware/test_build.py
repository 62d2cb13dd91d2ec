import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import nnembed as api
from nnembed.core.model import Model, Unit
from support.folders import snapshot
from support.system import nnembed
from support.wire import booted, swept, typed


@pytest.mark.parametrize(("board", "image", "most"), [("uno", "hex", 3000), ("rp2040", "uf2", 8000)])
def test_the_folder_holds_what_the_manual_says(board, image, most):
    result = nnembed("build", "xor", "--board", board)
    assert result.exit_code == 0
    files = snapshot(f"build/{board}")
    assert {f"firmware.{image}", "firmware.elf", "model.json", "src/network.c"} <= files.keys()
    manifest = json.loads(files["manifest.json"])
    assert (manifest["format"], manifest["board"]) == (1, board)
    assert manifest["flash_bytes"] < most
    assert all(wire["pin"] in result.stdout for wire in manifest["inputs"] + manifest["outputs"])


@pytest.mark.parametrize("spec", [[], ["y = a & !b", "--rule", "perceptron"]])
def test_the_next_command_works_as_printed(spec):
    (line,) = [
        line for line in nnembed("build", *spec, "--board", "uno").stdout.splitlines() if "--sim" in line
    ]
    assert nnembed(*shlex.split(line.split(" nnembed ")[1])).exit_code == 0


def test_the_same_spec_gives_the_same_bytes_in_any_folder():
    for folder in ("plain", "Jürgen's Übung 1"):
        api.build("half-adder", board="uno", folder=folder)
    assert snapshot("plain") == snapshot("Jürgen's Übung 1")


def test_a_current_folder_is_kept_and_a_damaged_one_is_rebuilt():
    image = api.build("xor", board="uno").image
    good, written = image.read_bytes(), image.stat().st_mtime_ns
    assert api.build("xor", board="uno").image.stat().st_mtime_ns == written
    image.write_text(":00000001FF\n")
    assert api.build("xor", board="uno").image.read_bytes() == good


@pytest.mark.parametrize(("spec", "board"), [("xor", "uno"), ("xor", "pico2"), ("counter:2", "mega")])
def test_a_current_folder_is_not_compiled_again(spec, board, monkeypatch):
    first = api.build(spec, board=board)
    monkeypatch.setattr("nnembed.firmware.builder.compile_sources", lambda *_: pytest.fail("compiled"))
    assert api.build(spec, board=board).files == first.files


def test_a_build_removes_only_its_own_stale_files():
    api.build("xor", board="uno", folder="out", engine="table")
    Path("out/src/mine.c").write_text("/* mine */")
    api.build("xor", board="pico", folder="out")
    files = snapshot("out")
    assert "src/mine.c" in files
    assert not {"firmware.hex", "src/runtime/engine_table.c"} & files.keys()


def test_a_users_file_is_never_overwritten():
    Path("model.json").write_text("a week's work")
    result = nnembed("build", "xor", "--board", "uno", "-o", ".")
    assert (result.exit_code, Path("model.json").read_text()) == (2, "a week's work")
    assert "model.json: is in the way" in result.stderr
    assert not Path("src").exists()


def wide_model(unit_count, largest, input_count=16):
    random, inputs, units = np.random.default_rng(0), [f"i{at}" for at in range(input_count)], []
    for at in range(unit_count):
        sources = [*inputs, *(unit.name for unit in units[-1:])]
        units.append(Unit(f"u{at}", {name: int(random.integers(1, largest)) for name in sources}, -1))
    return Model(tuple(inputs), tuple(units), {"y": units[-1].name})


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        (wide_model(600, 100), {}, "too big for the Arduino Uno: its"),
        (wide_model(260, 100), {}, "too big for the Arduino Uno: with the network engine"),
        ("xor", {"engine": "pio"}, "needs programmable I/O"),
        ("majority:16", {"engine": "table"}, "too large"),
    ],
    ids=["hopeless", "found by compiling", "pio", "table"],
)
def test_a_refused_build_leaves_the_last_good_one(spec, options, message):
    api.build("and", board="uno")
    before = snapshot("build")
    with pytest.raises(api.InputError, match=message):
        api.build(spec, board="uno", **options)
    assert snapshot("build") == before


def test_auto_falls_back_when_the_table_does_not_fit_beside_the_network():
    assert api.build("majority:14", board="uno").manifest.engine == "table"
    assert api.build(wide_model(140, 100, input_count=14), board="uno").manifest.engine == "network"


@pytest.mark.parametrize("board", ["uno", "rp2040"])
def test_any_name_is_safe_in_c(board):
    inputs = ("int", "a b", "a_b", "*/ x /*", "größe", "??/", '"\\')
    names = ("network", "line\nbreak", "\u202e%s", "灯", "out y", "x" * 3000, "sum8_t")
    units = tuple(Unit(name, {inputs[at]: 1, inputs[at - 1]: 1}, -2) for at, name in enumerate(names))
    model = Model(inputs, units, {"y": "network", "{{ z }}": "network", **{name: name for name in names[1:]}})
    chip = booted(api.build(model, board=board, engine="network"))
    assert (swept(chip, model) == model.table().values).all()
    assert "größe=" in typed(chip, "?")


def test_boards_are_listed_and_described():
    assert all(name in nnembed("boards").stdout for name in ("uno", "nano", "mega", "rp2040, pico", "pico-w"))
    assert "GP15 is reserved" in nnembed("boards", "pico").stdout
    assert "Choose from: " in nnembed("build", "xor").stderr
