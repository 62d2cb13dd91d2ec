"""The pytest plugin, as a user's own pytest run meets it."""

import re
from pathlib import Path

import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.kits.link.protocol import open_link
from nnembed.kits.link.typed import wrong_reply
from nnembed.kits.virtual.kit import VirtualKit
from support import bootloaders
from support.user_tests import run_pytest


def test_it_is_inert_until_used():
    tests = """
@pytest.fixture
def kit(): return "the user's own"
def test_plain(kit):
    assert kit == "the user's own"
    assert {name for name in sys.modules if "nnembed" in name} == {"nnembed", "nnembed.pytest_plugin"}
    assert not {"numpy", "serial", "click"} & sys.modules.keys()
"""
    assert run_pytest(tests, "--nnembed-board=uno")[1] == [("test_plain", "PASSED")]


def test_virtual_kits_on_each_board():
    Path("suite").mkdir()
    Path("suite", "gate.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    tests = """
@mark("gate.csv", outputs=["y"])
class TestGate:
    def test_row(self, kit):
        assert kit.evaluate(a=1, b=0) == kit.press(a=1) == {"y": 1}
        kit.is_the_same = True
    def test_all(self, kit):
        assert kit.is_the_same and kit.read_pins()["a"] == 0
        kit.verify()
@mark("and", faults=["invert:y"], board="uno")
def test_faulty(kit): kit.verify()
@mark("xorr", board="rp2040")
def test_misspelt(kit): pass
"""
    output, fates, _ = run_pytest(tests, "--nnembed-board=uno", "--nnembed-board=pico")
    assert dict(fates) == {
        **{
            f"TestGate::test_{name}[{board}]": "PASSED"
            for name in ("row", "all")
            for board in ("uno", "pico")
        },
        "test_faulty[uno]": "FAILED",
        "test_faulty[pico]": "SKIPPED",
        "test_misspelt[uno]": "SKIPPED",
        "test_misspelt[pico]": "ERROR",
    }
    assert re.search(r"3 +1 +1 +\| +1 +\| +0\*", output)
    assert "Did you mean xor?" in output
    assert not Path("build").exists()


def test_a_bare_marker_takes_the_project_and_never_the_starter_kit():
    tests = """
@mark
def test_bare(kit): assert kit.verify().outputs == ("y",)
"""
    output, fates, _ = run_pytest(tests)
    assert (fates, "needs a spec" in output) == ([("test_bare", "ERROR")], True)
    Path("suite", "nnembed.toml").write_text('spec = "xor"\n')  # not where pytest is started
    tests += """
@mark(faults=["unplug:400"])
@pytest.mark.parametrize("turn", [1, 2])
def test_each_faulty_kit_is_fresh(kit, turn):
    assert kit.check()
    assert not all(kit.check() for _ in range(20))
"""
    assert [fate for _, fate in run_pytest(tests)[1]] == ["PASSED"] * 3


def test_a_real_kit_is_flashed_once_for_each_spec_and_keeps_its_guards():
    Path("turned.toml").write_text('spec = "not"\n[signals]\na = { pin = "D4" }\ny = { pin = "D2" }\n')
    tests = """
@mark("xor")
def test_first(kit):
    kit.is_the_same = True
@mark("and")
def test_second(kit): assert kit.evaluate(a=1, b=1) == {"y": 1}
@mark("xor")
def test_third(kit): assert kit.is_the_same and kit.verify(pins=True)
@mark("turned.toml")
def test_rewired(kit): pass
"""
    with VirtualKit(find_board("uno"), bootloader=bootloaders.optiboot()) as kit:
        output, fates, _ = run_pytest(tests, f"--nnembed-port={kit.url}")
        assert nnembed.verify("and", kit.raw_url).passed
    assert fates == [
        *((f"test_{name}", "PASSED") for name in ("first", "third", "second")),
        ("test_rewired", "ERROR"),
    ]
    assert "--nnembed-rewired" in output


def test_each_worker_has_a_kit_to_itself(built):
    pytest.importorskip("xdist")
    tests = """
@mark("xor")
@pytest.mark.parametrize("a", [0, 1] * 3)
def test_row(kit, a):
    assert kit.evaluate(a=a, b=0) == {"y": a}
    open(f"port-{os.environ['PYTEST_XDIST_WORKER']}", "w").write(kit.link.url)
"""
    with VirtualKit(built("xor")) as one, VirtualKit(built("xor")) as other:
        ports = [f"--nnembed-port={kit.raw_url}" for kit in (one, other)]
        assert "6 passed" in run_pytest(tests, *ports, "-n", "auto")[0]
        assert sorted(path.read_text() for path in Path().glob("port-*")) == sorted(
            [one.raw_url, other.raw_url]
        )
        assert "each worker needs a kit to itself" in run_pytest(tests, *ports, "-n", "3")[0]


def test_weights_that_a_run_makes_a_kit_forget_are_reported(built):
    with VirtualKit(built("and", rule="hebb", on_chip=True)) as kit:
        with open_link(kit.raw_url) as link:
            assert wrong_reply(link, "w 4 5 -6", ["w 4 5 -6"]) is None
        tests = '@mark("and", rule="hebb", on_chip=True)\ndef test_it(kit): pass'
        output, fates, _ = run_pytest(tests, f"--nnembed-port={kit.url}", "--nnembed-board=uno")
    assert fates == [("test_it[uno]", "PASSED")] and "`w 4 5 -6`" in output
