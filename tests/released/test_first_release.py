"""What nnembed 0.1.0 (commit 12a4582) stored, flashed and showed in its manual still works."""

import json
import re
import shutil
from pathlib import Path

import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.kits.link.protocol import open_link
from nnembed.kits.virtual.kit import VirtualKit
from support import bootloaders
from support.classifiers import compiled_sketch
from support.manual import follow
from support.system import ROOT

FILES = Path(__file__).with_name("0.1.0")
PAGES = dict(
    re.findall(r"^## (\S+)\n(.*?)(?=^## \S+\.md|\Z)", (FILES / "manual.md").read_text("utf-8"), re.M | re.S)
)
BENCH_07 = bytes.fromhex("0162656e63682030370000000000000000000000000000000000000000009606")


@pytest.fixture(autouse=True)
def _files(_own_folder):
    shutil.copytree(FILES, "stored")


@pytest.mark.parametrize(
    ("spec", "board"),
    [
        ("nnembed.toml", None),
        ("alarm.toml", None),
        ("adder.json", "stored/rp2040.toml"),
        ("soil.json", "uno"),
    ],
)
def test_projects_models_and_board_files(spec, board):
    assert nnembed.verify(f"stored/{spec}", board=board, sim=True).passed


def test_a_recording_is_added_to_and_trained_on():
    assert nnembed.record("stored/soil.csv", "damp", board="uno", count=5, rate=1000).classes == (
        "damp",
        "dry",
        "wet",
    )
    assert nnembed.predict("stored/soil.json", [[831, 349], [309, 503]]) == ["dry", "wet"]
    assert nnembed.train("stored/soil.csv", label="label").model.adc_bits == 10


def test_each_report_is_joined_and_keeps_its_batches():
    reports = sorted(Path("stored").glob("class.*"))
    batch = nnembed.verify("xor", board="uno", sim=True, reports=reports)
    assert batch.notes == tuple(f"Added batch 3 to {path}." for path in reports)
    assert ["input b (D3) is stuck at 0" in path.read_text("utf-8") for path in reports] == [True] * 4
    kits = json.loads(Path("stored/class.json").read_bytes())["kits"]
    assert kits[:2] == json.loads((FILES / "class.json").read_bytes())["kits"]


def test_a_backup_goes_back_and_runs():
    with VirtualKit(find_board("uno"), bootloader=bootloaders.optiboot()) as kit:
        nnembed.restore(next(Path("stored").glob("2027-*.hex")), kit.url)
        assert nnembed.verify("stored/soil.json", kit.url).passed


@pytest.mark.parametrize(
    ("board", "image", "spec"), [("uno", "alarm.hex", "alarm.toml"), ("pico", "adder.uf2", "adder.json")]
)
def test_a_kit_that_runs_its_firmware_passes_under_its_name(board, image, spec):
    with VirtualKit(find_board(board), image=FILES / image) as kit:
        with open_link(kit.raw_url) as link:
            link.request("N", BENCH_07)
        (result,) = nnembed.verify(f"stored/{spec}", kit.raw_url, pins=True).kits
    assert (result.passed, result.name, len(result.checks)) == (True, "bench 07", 2)


def test_such_a_kit_keeps_its_guard_and_needs_no_backup():
    Path("clash.toml").write_text('spec = "not"\n[signals.y]\npin = "D7"\n')
    with VirtualKit(find_board("uno"), image=FILES / "alarm.hex", bootloader=bootloaders.optiboot()) as kit:
        assert "would become an output: D7" in nnembed.flash("clash.toml", kit.url).kits[0].summary
        (result,) = nnembed.flash("xor", kit.url).kits
    assert (result.passed, result.notes) == (True, ())


def test_a_classifiers_sketch_is_asked_to_be_exported_again():
    """Its scores can still be checked, but it cannot show how it scales its readings."""
    with VirtualKit(find_board("uno"), image=compiled_sketch("stored/tank")) as kit:
        (result,) = nnembed.verify("stored/tank.json", kit.raw_url).kits
    assert (result.passed, result.checks[0].passed) == (False, True)
    assert result.problems[0].endswith("Export it again, and upload it.")


@pytest.mark.parametrize("page", PAGES)
def test_the_manuals_examples(page):
    shutil.copytree(ROOT / "examples", "examples")
    follow(PAGES[page])
