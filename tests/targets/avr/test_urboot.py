"""Flashing through a vector bootloader, with avrdude's urclock as a witness.

Set NNEMBED_TEST_URBOOT to a folder of urboot's own HEX files to run these tests on them too.
"""

from pathlib import Path

import pytest
from intelhex import IntelHex

import nnembed
from nnembed.core.board import find_board
from nnembed.core.files import home_folder
from nnembed.targets.avr.bootloader import Urboot
from nnembed.targets.avr.connection import BootloaderConnection
from nnembed.targets.avr.intel_hex import hex_image
from nnembed.targets.avr.placeholder import unfinished_inputs
from nnembed.targets.avr.programmer import Programmer
from support import bootloaders
from support.system import nnembed as run

UNO = find_board("uno")
PAGE = 128
MS = UNO.clock_hz // 1000


@pytest.fixture(
    params=[None, *bootloaders.real_urboots()], ids=lambda path: path.stem if path else "stand-in"
)
def urboot(request, tmp_path):
    return request.param or bootloaders.urboot_stand_in(tmp_path)


@pytest.fixture(autouse=True)
def _urboot_first(request, monkeypatch):
    """Saves the tries for Arduino's own bootloaders."""
    if "avrdude" not in request.node.name:
        search = BootloaderConnection._search
        monkeypatch.setattr(
            BootloaderConnection, "_search", lambda self, loaders: search(self, loaders[::-1])
        )


def flash_of(kit):
    with kit.lock:
        return kit.emulator.flash()


def reaches_bootloader(flash):
    """Whether a chip with exactly this flash answers urboot's greeting after a reset."""
    chip = UNO.chip.emulator(UNO, flash)
    try:
        chip.reset()
        for _ in range(3):
            chip.run(5 * MS)
            chip.send(b"0 ")
        chip.run(5 * MS)
        reply = chip.receive()
        return len(reply) == 4 and reply[:2] == reply[2:]
    finally:
        chip.close()


@pytest.mark.slow
def test_avrdude_agrees_both_ways(built, start, urboot):
    first, second = built("xor", "nano"), built("full-adder", "nano")
    kit = start(UNO, bootloader=urboot)
    if "328pb" in urboot.name:
        pytest.skip("avrdude finds an ATmega328P's table of vectors too short for an ATmega328PB")
    bootloaders.urclock(kit, "-xnometadata", "-U", f"flash:w:{first.image}:i").check_returncode()
    assert nnembed.name_kits(kit.url, "Zoë")[0].build_id == first.manifest.build_id

    (result,) = nnembed.flash("full-adder", kit.url).kits
    assert (result.passed, result.action, result.name) == (True, "flashed", "Zoë")
    ours = flash_of(kit)
    bootloaders.urclock(kit, "-xnometadata", "-U", f"flash:w:{second.image}:i").check_returncode()
    size = len(IntelHex(str(second.image)))
    assert flash_of(kit)[4:size] == ours[4:size]  # avrdude 7.1 has its own way to write the reset vector


@pytest.mark.slow
def test_a_backup_survives_a_pulled_cable_and_is_saved_unpatched(built, start, urboot):
    sketch = IntelHex(str(built("xor", "uno").image)).tobinstr().replace(b"chip=", b"chop=")  # so, not ours
    if urboot in bootloaders.real_urboots():  # avrdude leaves a note just below them. It takes long to write
        sketch = sketch.ljust(IntelHex(str(urboot)).minaddr() - 4, b"\xff") + b"note"
    Path("sketch.hex").write_bytes(hex_image(sketch))
    kit = start(UNO, image=Path("sketch.hex"), bootloader=urboot, faults=["unplug:2500"])
    before = flash_of(kit)

    assert nnembed.flash("and", kit.url).kits[0].action == "half written"
    (backup,) = home_folder("backups").iterdir()
    assert IntelHex(str(backup)).tobinstr() == sketch
    kit.plug()
    assert unfinished_inputs(flash_of(kit)) == ["D2", "D3"]
    assert run("flash", "--restore", backup, "--port", kit.url).exit_code == 0
    assert flash_of(kit) == before


@pytest.mark.parametrize("seeded_fault", [False, True])
def test_the_power_may_go_at_any_page(built, start, urboot, monkeypatch, seeded_fault):
    kit = start(UNO, image=built("xor", "uno").image, bootloader=urboot)
    flash, writes, write = bytearray(flash_of(kit)), [], Urboot.write_page
    monkeypatch.setattr(
        Urboot, "write_page", lambda self, at, page: writes.append((at, page)) or write(self, at, page)
    )
    if seeded_fault:
        placeholders = Programmer._placeholders
        monkeypatch.setattr(Programmer, "_placeholders", lambda *both: {0: placeholders(*both)[0]})
    assert nnembed.flash("and", kit.url)

    lost = []
    for number, (address, page) in enumerate(writes):
        for state in (b"\xff" * PAGE, page):
            flash[address : address + PAGE] = state
            if address <= 2 * PAGE and not reaches_bootloader(bytes(flash)):  # the rest all look alike
                lost.append(number)
    assert bytes(flash) == flash_of(kit)
    assert bool(lost) == seeded_fault


def test_a_page_that_strays_onto_the_reset_vector_is_mended_before_a_reset(built, start, urboot, monkeypatch):
    kit, write, strays = start(built("xor", "uno"), bootloader=urboot), Urboot.write_page, {5 * PAGE: 0}

    def write_page(self, address, page):
        if address == 6 * PAGE:
            assert reaches_bootloader(flash_of(kit))
        write(self, strays.pop(address, address), page)

    monkeypatch.setattr(Urboot, "write_page", write_page)
    assert (nnembed.flash("and", kit.url).passed, strays) == (True, {})


def test_an_image_that_would_cut_the_bootloader_off_is_refused(built, start, urboot):
    kit = start(built("xor", "uno"), bootloader=urboot)
    before, room = flash_of(kit), IntelHex(str(urboot)).minaddr()
    ours = IntelHex(str(kit.build.image)).tobinstr()
    for image, cause in ((ours.ljust(room + 2, b"\0"), f"room for {room:,}"), (b"\xff\xcf" * 99, "vectors")):
        Path("x_atmega328p_.hex").write_bytes(hex_image(image))
        with pytest.raises(nnembed.CheckError, match=cause):
            nnembed.restore("x_atmega328p_.hex", kit.url)
    assert flash_of(kit) == before


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ({"part": 99}, "an ATmega168"),
        ({"features": 0}, "cannot read flash"),
        ({"features": 28}, "cannot erase a single page"),
        ({"vector": 18}, "interrupt vector 18"),
    ],
)
def test_a_build_that_will_not_do_is_named_and_left_alone(start, tmp_path, monkeypatch, build, cause):
    monkeypatch.setattr("nnembed.kits.batch.job._GREETING_SECONDS", 0)
    kit = start(UNO, image=bootloaders.urboot_stand_in(tmp_path, **build))  # blank flash runs up to it
    before = flash_of(kit)
    assert cause in nnembed.flash("xor", kit.url).kits[0].problems[0]
    assert flash_of(kit) == before
