"""A serial number or a kit's name in place of a port."""

import shutil
import sys
from pathlib import Path

import pytest

import nnembed
from nnembed.cli import fleet
from nnembed.core.files import home_folder
from nnembed.kits.discovery.devices import Device
from nnembed.kits.discovery.known_kits import remember_name, remembered_name
from support.system import nnembed as run
from support.usb_bench import CH340, UNO


@pytest.fixture
def plug(bench, built, start, printer):
    """Plugs in a kit with a name, beside a printer that must stay unopened."""
    bench.plug("9-9", printer.url)

    def plug(location, name, usb_id=UNO, serial_number=None):
        url = start(built("xor", "uno")).raw_url
        nnembed.name_kits(url, name)  # by its URL, so this computer has not seen it on USB
        bench.plug(location, url, usb_id, serial_number)
        return url

    return plug


@pytest.mark.parametrize("word", ["85a3", "bench 07"])
def test_every_command_and_function_takes_either(plug, printer, word):
    url, _ = plug("1-1", "bench 07", serial_number="85A3"), plug("1-2", "bench 08", serial_number="85A4")
    nnembed.name_kits(["85A3", "85A4"])
    for command in (["flash", "xor"], ["verify", "xor"], ["kits", "name"], ["doctor"]):
        result = run(*command, "--port", word)
        assert (result.exit_code, "bench 07" in result.stdout) == (0, True), result.output
    with nnembed.connect("xor", port=word) as kit:
        assert kit.link.url == url
    assert not printer.was_opened()


def test_an_unknown_name_opens_nothing_without_consent(plug, printer, monkeypatch):
    plug("1-1", "bench 07", CH340)
    assert "no kit is known here by" in run("verify", "xor", "--port", "bench 07").stdout
    with pytest.raises(nnembed.CheckError, match="kits name --all"), nnembed.connect("xor", port="bench 07"):
        pass
    monkeypatch.setattr(fleet, "_has_terminal", lambda: True)
    declined = run("verify", "xor", "--port", "bench 07", input="\n")
    assert (declined.exit_code, "3D printers" in declined.stderr, printer.was_opened()) == (1, True, False)


def test_with_consent_a_clone_is_found_by_its_name(bench, plug):
    bench.unplug("9-9")
    _, url = plug("1-1", "bench 07", CH340), plug("1-2", "bench 08", CH340)
    result = run("verify", "xor", "--port", "bench 08", "--yes")
    assert (result.exit_code, f"PASS {url}" in result.stdout) == (0, True)
    plug("1-3", "bench 08", CH340)
    assert "several kits have the name" in run("verify", "xor", "--port", "bench 08", "--yes").stderr


@pytest.mark.parametrize(
    "command", [["flash", "xor"], ["verify", "xor"], ["kits", "name"], ["kits", "blink"]]
)
@pytest.mark.parametrize("slip", ["bench 7", "ttyUSB0"])
def test_a_mistyped_name_opens_nothing_even_with_yes(plug, printer, command, slip):
    plug("1-1", "bench 07", CH340)
    result = run(*command, "--yes", "--port", slip)
    assert (result.exit_code, f"there is no port {slip}" in result.stdout) == (1, True)
    assert not printer.was_opened()


def test_a_name_from_another_computer_is_found_once_the_names_have_been_read(bench, plug):
    bench.unplug("9-9")
    plug("1-1", "bench 07", CH340)
    shutil.rmtree(home_folder("names"))
    assert "`nnembed kits name --all`" in run("flash", "xor", "--yes", "--port", "bench 07").stdout
    assert run("kits", "name", "--all", "--yes").exit_code == 0
    assert run("flash", "xor", "--yes", "--port", "bench 07").exit_code == 0


def test_twins_are_refused(plug):
    urls = [
        plug(f"1-{n}", "spare", serial_number=number) for n, number in enumerate(("A", "B", "E66", "E66"))
    ]
    nnembed.name_kits(["A", "B"])
    for word, twins in (("spare", urls[:2]), ("E66", urls[2:])):
        with pytest.raises(nnembed.InputError, match="several kits have") as caught:
            nnembed.flash("and", word)
        assert all(url in str(caught.value) for url in twins)


def test_a_name_that_was_changed_elsewhere_finds_nothing(plug):
    url = plug("1-1", "bench 07", serial_number="85A3")
    nnembed.name_kits("85A3")
    nnembed.name_kits(url, "spare")
    assert "there is no port bench 07" in nnembed.flash("and", "bench 07").kits[0].problems[0]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no device files")
def test_a_clone_is_known_only_until_it_is_unplugged():
    device = Path("ttyUSB0").resolve()
    clone = Device(str(device), "1-1", "10C4:EA60", "0001")  # a printer may have all of this too
    device.touch()
    remember_name(clone.fingerprint, "bench 07")
    assert remembered_name(clone.fingerprint) == "bench 07"
    Path("next").touch()
    Path("next").replace(device)
    assert remembered_name(clone.fingerprint) == ""
