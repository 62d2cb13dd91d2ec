"""What is known of a chip lies in targets/, and the other stages learn it from the registry."""

import ast
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.core.chip import CHIPS, all_chips
from nnembed.core.errors import InputError
from nnembed.firmware.images import read_program
from support.system import ROOT, not_on_windows
from support.system import nnembed as run

PACKAGE = ROOT / "toolkit" / "nnembed"
TOY = ROOT / "tests" / "plug_in" / "toy"
FACTS = re.compile(
    r"(?<![a-z])(pico|bootsel|rpi-rp2|2e8a|uf2|rp2\d{3}|raspberry|avr|atmega|lgt8f|optiboot|urboot|stk500)",
    re.IGNORECASE,
)
# Help names the files that a user may give, and marking finds its way round the Arduino IDE's own files.
ALLOWED = {"cli": {"uf2"}, "marking": {"uf2", "avr"}}


def facts_in(source):
    """Returns the facts that a module names in its code or its messages. Its prose may give examples."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return {fact.lower() for fact in FACTS.findall(ast.unparse(tree))}


def test_no_module_outside_targets_names_a_fact_of_a_chip():
    assert facts_in('"""A Pico."""\nBOOTSEL_ID = f"2E8A:{id}"  # UF2') == {"bootsel", "2e8a"}
    paths = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py")]
    leaks = {
        str(path): facts_in((PACKAGE / path).read_text("utf-8")) - ALLOWED.get(path.parts[0], set())
        for path in paths
        if path.parts[0] != "targets"
    }
    assert len(leaks) > 100
    assert {path: facts for path, facts in leaks.items() if facts} == {}


def test_the_rp_familys_c_has_no_address_of_one_chip():
    """Only flash, the processor's own registers and constants that are no addresses have eight digits."""
    own, family = CHIPS["rp2040"].port
    peripheral = re.compile(r"0x[45D][0-9A-F]{7}")
    assert peripheral.search((own / "registers.h").read_text("utf-8"))
    assert [path.name for path in family.iterdir() if peripheral.search(path.read_text("utf-8"))] == []


def test_a_chip_reads_only_the_formats_that_it_lists(built):
    uno, pico = built("xor", "uno"), built("xor", "pico")
    assert read_program(pico.image, pico.board) == pico.flash
    with pytest.raises(InputError, match=r"is a UF2 file, which the Arduino Uno.* does not take"):
        read_program(pico.image, uno.board)
    Path("wide.hex").write_text(uno.image.read_text(), "utf-16")
    assert (
        read_program(Path("wide.hex"), uno.board) == uno.board.chip.read_image(Path("wide.hex")) == uno.flash
    )


@pytest.fixture
def toy_board(monkeypatch):
    """Installs the plug-in for one test, and returns the path of its board file."""
    monkeypatch.syspath_prepend(TOY)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(CHIPS, "_found", {})
    all_chips.cache_clear()
    yield str(TOY / "board.toml")
    all_chips.cache_clear()


@not_on_windows("fakes Linux's devices with POSIX paths")
def test_discovery_finds_the_drive_that_a_plug_in_declares(bench, toy_board):
    assert "a Toy's LOAD button" in run("doctor").stdout
    bench.plug("1-1", None, "1209:0001")
    assert "the Toy's drive, TOYBOOT, is not mounted" in run("doctor", "--board", toy_board).stdout

    (folder := Path("TOYBOOT").resolve()).mkdir()
    (folder / "ABOUT.TXT").write_text("Toy loader 1.0")
    disk = f"/dev/{bench.add_disk('1-1')}"
    bench.mounts.append(SimpleNamespace(device=disk, mountpoint=str(folder), fstype="vfat"))
    (kit,) = nnembed.find_kits(toy_board)
    assert (kit.port, kit.location, kit.description) == (str(folder), "1-1", "Toy in LOAD mode")
    assert kit.likely_chip() is find_board(toy_board).chip
    assert "the Toy is in LOAD mode" in run("verify", "xor", "--port", str(folder)).stdout
    assert nnembed.find_kits("pico") == []
