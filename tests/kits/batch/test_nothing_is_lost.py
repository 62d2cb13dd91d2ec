"""A sketch's EEPROM, a kit's taught weights and the good backup all outlast flashing."""

import json
import shutil
from pathlib import Path
from random import Random

import pytest
from intelhex import IntelHex

import nnembed
from nnembed.core.board import find_board
from nnembed.core.files import home_folder
from nnembed.kits.batch.backups import read_backup, save_backup
from nnembed.kits.discovery.devices import Device
from nnembed.kits.link.protocol import open_link
from nnembed.programs.learner.requests import LearningKit
from nnembed.targets.avr.bootloader import Urboot, Version1, Version2
from nnembed.targets.avr.connection import BootloaderConnection
from nnembed.targets.avr.intel_hex import hex_image
from support import bootloaders
from support.system import nnembed as run

UNO = find_board("uno")
LEARNER = {"rule": "perceptron", "on_chip": True}
# A table of vectors, which urboot needs, leads to an idle loop. Its data follow.
SKETCH = bytes.fromhex("0C948000") * 64 + b"\xff\xcf" + Random(0).randbytes(1200) + b"end"
BOOTLOADERS = {
    "optiboot": ("uno", lambda folder: bootloaders.optiboot()),
    "old nano": ("nano", lambda folder: bootloaders.old_nano()),
    "urboot": ("uno", bootloaders.urboot_stand_in),
    "mega": ("mega", lambda folder: bootloaders.mega()),
    "mega of 2011": ("mega", bootloaders.mega_of_2011),
    "mega with optiboot": ("mega", lambda folder: bootloaders.optiboot_for_mega(folder, 128)),
    **{path.stem: ("uno", lambda folder, path=path: path) for path in bootloaders.real_urboots()},
}
EACH_BOOTLOADER = [
    pytest.param(name, marks=() if name == "optiboot" else pytest.mark.slow) for name in BOOTLOADERS
]


def memories(kit):
    with kit.lock:
        return kit.emulator.flash(), kit.emulator.eeprom()


def fill_eeprom(kit):
    with kit.lock:
        kit.emulator.load_eeprom(data := Random(1).randbytes(kit.board.chip.eeprom_bytes))
    return data


def files_in(folder):
    return sorted(home_folder(folder).glob("*"))


def teach(kit, spec, weights, **options):
    with nnembed.connect(spec, port=kit.url, **options) as connected:
        learner = LearningKit(connected.link, connected.build)
        for output, each in zip(connected.model.outputs, weights, strict=True):
            learner.set_weights(each, output)


@pytest.fixture
def students_kit(start, tmp_path, monkeypatch):
    def students_kit(name="optiboot", **options):
        board, bootloader = BOOTLOADERS[name]
        if name == "urboot":  # this saves the tries for Arduino's own bootloaders
            search = BootloaderConnection._search
            monkeypatch.setattr(
                BootloaderConnection, "_search", lambda self, loaders: search(self, loaders[::-1])
            )
        Path("sketch.hex").write_bytes(hex_image(SKETCH))
        return start(find_board(board), image=Path("sketch.hex"), bootloader=bootloader(tmp_path), **options)

    return students_kit


@pytest.mark.parametrize("bootloader", EACH_BOOTLOADER)
def test_the_eeprom_comes_back_after_lessons_a_name_and_further_flashes(students_kit, bootloader):
    kit = students_kit(bootloader)
    data = fill_eeprom(kit)
    before = memories(kit)
    (first,) = nnembed.flash("and", kit.url, **LEARNER).kits
    assert first.passed, first.summary
    teach(kit, "and", [[2, 1, -3]], **LEARNER)
    assert nnembed.name_kits(kit.url, "bench 7")[0].name == "bench 7"
    assert nnembed.flash("xor", kit.url).kits[0].taught == ("w 2 1 -3",)
    half, spoilt = len(data) // 2, memories(kit)[1]
    assert (spoilt[half : half + 20] != data[half : half + 20], spoilt[-32:] != data[-32:]) == (True, True)

    (backup,) = files_in("backups")
    assert IntelHex(str(backup)).gets(0x810000, len(data)) == data
    nnembed.restore(backup, kit.url)
    assert memories(kit) == before
    assert files_in("unfinished") == []


@pytest.mark.slow
def test_a_blank_eeprom_comes_back_blank_and_its_backup_suits_avrdude(students_kit):
    """The port is a plain socket, over which only a new connection resets the kit."""
    kit = students_kit()
    before = memories(kit)
    assert nnembed.flash("xor", kit.raw_url)
    nnembed.name_kits(kit.raw_url, "bench 7")
    (backup,) = files_in("backups")
    nnembed.restore(backup, kit.raw_url)
    assert memories(kit) == before
    bootloaders.avrdude(kit, "-b", "115200", "-U", f"flash:v:{backup}:i").check_returncode()


@pytest.mark.slow
def test_an_eeprom_that_no_backup_holds_is_saved_before_a_name_or_lessons(built, start):
    """An earlier release left kits like this one. avrdude reads the EEPROM through the bootloader."""
    kit = start(built("xor", "nano"), bootloader=bootloaders.old_nano())
    data = Random(2).randbytes(40).ljust(1024 - 64, b"\xff") + Random(3).randbytes(64)
    with kit.lock:
        kit.emulator.load_eeprom(data)
    named = run("kits", "name", "bench 7", "--port", kit.url)
    (label,) = files_in("eeprom")
    (result,) = nnembed.flash("and", kit.url, **LEARNER).kits
    (whole,) = set(files_in("eeprom")) - {label}
    assert (str(label) in named.stdout, str(whole) in " ".join(result.notes)) == (True, True)

    with kit.lock:
        kit.emulator.load_eeprom(bytes(48))
    program = memories(kit)[0]
    nnembed.restore(whole, kit.url)
    assert memories(kit)[1][:-32] == data[:-32]
    nnembed.restore(label, kit.url)
    assert memories(kit) == (program, data)
    bootloaders.avrdude(kit, "-b", "57600", "-A", "-U", "eeprom:r:read.bin:r").check_returncode()
    assert Path("read.bin").read_bytes() == data


@pytest.mark.slow
def test_noise_on_the_line_does_not_reach_the_saved_eeprom(students_kit):
    kit = students_kit(faults=["damage:0.0003"], seed=1)
    data = fill_eeprom(kit)
    assert nnembed.flash("xor", kit.url)
    assert IntelHex(str(files_in("backups")[0])).gets(0x810000, 1024) == data


def test_no_learner_is_written_if_the_eeprom_cannot_be_read(built, start, monkeypatch):
    monkeypatch.setattr("nnembed.targets.avr.eeprom.listen", lambda *_: None)
    kit = start(built("xor", "uno"), bootloader=bootloaders.optiboot())
    assert "reaches the EEPROM" in nnembed.flash("and", kit.url, **LEARNER).kits[0].summary
    assert b"kind=learner" not in memories(kit)[0]


def test_a_backup_that_lacks_a_line_of_its_eeprom_is_refused():
    path = save_backup(SKETCH, UNO.chip, Device("COM3"))
    read_backup(path, None)._replace(eeprom=dict(enumerate(Random(4).randbytes(1024)))).write()
    lines = path.read_text().splitlines()
    path.write_text("\n".join(lines[:-9] + lines[-8:]))
    with pytest.raises(nnembed.InputError, match="damaged or edited"):
        nnembed.restore(path, "loop://")


class Cable:
    """Comes out as the Nth page of the coming run is written, which may leave that page erased."""

    def __init__(self, kit, monkeypatch):
        self.kit, self.addresses, self._pull_at, self._erases = kit, [], None, False
        for dialect in (Version1, Version2, Urboot):
            monkeypatch.setattr(dialect, "write_page", self._watched(dialect.write_page))

    def pull_at(self, number, erases=False):
        self.kit.plug()
        self.addresses, self._pull_at, self._erases = [], number, erases

    def _watched(self, write_page):
        def watched(talk, address, page):
            self.addresses.append(address)
            if len(self.addresses) - 1 != self._pull_at:
                return write_page(talk, address, page)
            write_page(talk, address, b"\xff" * len(page) if self._erases else page)
            raise ConnectionResetError

        return watched


@pytest.mark.parametrize(
    "pulls",
    [
        pytest.param([(0, True), (4, False)], id="first page, then before the EEPROM is read"),
        pytest.param([(7, True), (15, False)], id="helper's head, then the image"),
        pytest.param([(12, False), (0, True)], id="the image, then first page"),
    ],
)
@pytest.mark.parametrize("bootloader", ["optiboot", "urboot"])
@pytest.mark.slow
def test_an_arduino_that_is_pulled_out_twice_has_one_backup(students_kit, monkeypatch, bootloader, pulls):
    kit = students_kit(bootloader)
    fill_eeprom(kit)
    before, cable, results = memories(kit), Cable(kit, monkeypatch), []
    for pull in [*pulls, (None,)]:
        cable.pull_at(*pull)
        # It goes into another socket each time.
        results += nnembed.flash("and", f"{kit.url}/{len(results)}", **LEARNER).kits
    (backup,) = files_in("backups")
    assert [result.passed for result in results] == [False, False, True]
    assert all(f"its firmware was saved to {backup}" in result.notes for result in results)
    teach(kit, "and", [[2, 1, -3]], **LEARNER)

    cable.pull_at(10)
    with pytest.raises(nnembed.CheckError, match=r"lost.*`w 2 1 -3`"):
        nnembed.restore(backup, kit.url)
    cable.pull_at(None)
    nnembed.restore(backup, kit.url)
    assert (memories(kit), files_in("backups")) == (before, [backup])


@pytest.mark.slow
def test_an_erased_first_page_costs_neither_the_guard_nor_the_weights(start, monkeypatch):
    Path("moved.toml").write_text('spec = "not"\n[signals.a]\npin = "D4"\n[signals.y]\npin = "D2"\n')
    kit = start(nnembed.build("and", board="uno", **LEARNER), bootloader=bootloaders.optiboot())
    teach(kit, "and", [[0.5, -0.25, 100]], **LEARNER)
    cable = Cable(kit, monkeypatch)
    cable.pull_at(0, erases=True)
    (pulled,) = nnembed.flash("xor", kit.url).kits
    cable.pull_at(None)
    assert "an input would become an output: D2" in nnembed.flash("moved.toml", kit.url).kits[0].summary
    (result,) = nnembed.flash("xor", kit.url).kits
    assert (pulled.passed, result.passed, files_in("backups")) == (False, True, [])
    assert pulled.taught == result.taught == ("w 0.5 -0.25 100",)


@pytest.mark.slow
def test_a_kit_that_another_computer_left_half_written_keeps_its_eeprom(students_kit, monkeypatch):
    kit = students_kit()
    data, cable = fill_eeprom(kit), Cable(kit, monkeypatch)
    cable.pull_at(2)
    nnembed.flash("xor", kit.url)
    shutil.rmtree(home_folder("backups").parent)
    cable.pull_at(None)
    assert nnembed.flash("and", kit.url, **LEARNER)
    assert [IntelHex(str(path)).gets(0x810000, 1024) for path in files_in("eeprom")] == [data]


@pytest.mark.parametrize(
    "board",
    ["uno", *(pytest.param(name, marks=pytest.mark.slow) for name in ("pico", "pico in BOOTSEL mode"))],
)
def test_the_weights_are_given_as_lines_that_set_them_again(start, board):
    options = {"rule": "delta", "on_chip": True, "board": board.split()[0]}
    build = nnembed.build("half-adder", **options)
    kit = start(build, bootloader=bootloaders.optiboot() if board == "uno" else None)
    weights = [(0.000001, -99.999999, 10), (0, 1.5, -2)]
    teach(kit, "half-adder", weights, **options)
    if "BOOTSEL" in board:
        with kit.lock:
            kit.emulator.reset(is_bootsel_held=True)
    reports = [f"class.{suffix}" for suffix in ("json", "csv", "xml", "html")]
    words = ["half-adder", "--rule", "delta", "--on-chip", "--board", options["board"], "--force"]
    result = run("flash", *words, "--port", kit.url, *(f"--report={name}" for name in reports))
    assert result.exit_code == 0, result.output
    lines = json.loads(Path("class.json").read_text())["kits"][0]["taught"]
    assert lines == ["w1 0.000001 -99.999999 10", "w2 0 1.5 -2"]
    for text in (result.stdout, *(Path(name).read_text("utf-8") for name in reports)):
        assert all(f"`{line}`" in text for line in lines)

    with open_link(kit.raw_url) as link:
        learner = LearningKit(link, build)
        assert learner.fixed_weights() == learner.starting_weights()
        for line in lines:
            link.port.write(f"{line}\n".encode())
            link.request("I")
        assert [learner.weights(output) for output in build.model.outputs] == weights


@pytest.mark.slow
def test_each_kit_of_a_batch_is_named_with_its_weights(start):
    build = nnembed.build("and", board="pico", **LEARNER)
    kits = [start(build) for _ in range(3)]
    for kit in kits[:2]:
        teach(kit, "and", [[2, 1, -3]], **LEARNER)
    output = run("flash", "xor", *(f"--port={kit.url}" for kit in kits)).stdout
    (line,) = [line for line in output.splitlines() if "taught" in line]
    assert [kit.url in line for kit in kits] == [True, True, False]
