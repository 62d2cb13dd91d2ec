"""Flashing through the real bootloaders, with the real avrdude as a witness."""

import json
from itertools import count
from pathlib import Path
from random import Random

import pytest
from intelhex import IntelHex

import nnembed
from nnembed.core.board import find_board
from nnembed.core.files import home_folder
from nnembed.kits.batch.rewiring import guard_inputs
from nnembed.targets.avr.bootloader import Version1, Version2
from nnembed.targets.avr.intel_hex import hex_image
from nnembed.targets.avr.placeholder import placeholder_page, unfinished_inputs
from nnembed.targets.avr.programmer import Programmer
from support import bootloaders
from support.system import nnembed as run
from support.usb_bench import CH340, UNO

KINDS = [
    ("uno", bootloaders.optiboot, "115200"),
    ("nano", bootloaders.old_nano, "57600"),
    ("mega", bootloaders.mega, "115200"),
]
SPIN = b"\xff\xcf" * 4
OUTPUT_ON_D2 = 'spec = "not"\n[signals.a]\npin = "D4"\n[signals.y]\npin = "D2"\n'


def content(path):
    return IntelHex(str(path)).tobinstr()


def holds(kit, program):
    return flash_of(kit).startswith(program)


def flash_of(kit):
    with kit.lock:
        return kit.emulator.flash()


def hex_file(name, program):
    Path(name).write_bytes(hex_image(program))
    return Path(name)


def backups():
    return sorted(home_folder("backups").glob("*"))


def test_a_mixed_batch_with_three_bad_kits(bench, start, tmp_path):
    uno, nano, mega = map(find_board, ("uno", "nano", "mega"))
    kits = [
        start(uno, bootloader=bootloaders.optiboot()),
        start(nano, bootloader=bootloaders.old_nano()),
        start(mega, bootloader=bootloaders.mega()),
        start(uno, bootloader=bootloaders.optiboot(), faults=["mute"]),
        start(uno, bootloader=bootloaders.optiboot(), faults=["unplug:1500"]),
        start(uno, bootloader=bootloaders.optiboot_signing("1E9406", tmp_path)),
    ]
    for number, kit in enumerate(kits):
        bench.plug(f"1-1.{number + 1}", kit.url, CH340 if number else UNO)
    other_chip = flash_of(kits[5])

    result = run("flash", "xor", "--all", "--yes", "--report", "class.json")
    report = json.loads(Path("class.json").read_text())["kits"]
    assert result.exit_code == 1
    assert [kit["outcome"] for kit in report] == ["pass"] * 3 + ["fail"] * 3, result.output
    assert [kit["board"] for kit in report[:3]] == ["uno", "nano", "mega"]
    assert [kit["could_be"] for kit in report[:3]] == [[], ["uno", "nano"], []]
    assert "uno or nano" in result.stdout
    causes = ("no answer from a bootloader", "lost while writing", "signature is 1E9406")
    for kit, entry, cause in zip(kits[3:], report[3:], causes, strict=True):
        assert cause in entry["problems"][0]
        assert f"FAIL {kit.url}" in result.stdout
    assert flash_of(kits[5]) == other_chip

    kits[4].plug()
    again = nnembed.flash("xor", [kits[0].url, kits[4].url])
    assert again.passed
    assert [kit.action for kit in again.kits] == ["already current", "flashed"]
    assert backups() == []  # neither a blank chip nor our own half-written program is worth one


@pytest.mark.parametrize(("board", "bootloader", "baud"), KINDS)
def test_avrdude_agrees_both_ways(built, start, board, bootloader, baud):
    first, second = built("xor", board), built("full-adder", board)
    kit = start(find_board(board), bootloader=bootloader())
    bootloaders.avrdude(kit, "-b", baud, "-V", "-U", f"flash:w:{first.image}:i").check_returncode()
    assert holds(kit, content(first.image))
    assert nnembed.name_kits(kit.url, "Zoë")[0].build_id == first.manifest.build_id

    (result,) = nnembed.flash("full-adder", kit.url, board=board).kits
    assert (result.passed, result.action, result.name) == (True, "flashed", "Zoë")
    bootloaders.avrdude(kit, "-b", baud, "-U", f"flash:v:{second.image}:i").check_returncode()
    assert holds(kit, content(second.image))


def test_foreign_firmware_survives_a_pulled_cable_and_comes_back_whole(start):
    # A long gap, and then more: a backup that stopped at the first blank page would lose it.
    sketch = (SPIN + Random(1).randbytes(600)).ljust(0x1800, b"\xff") + b"calibration!"
    image = hex_file("sketch.hex", sketch)
    kit = start(find_board("uno"), image=image, bootloader=bootloaders.optiboot(), faults=["unplug:2500"])

    (pulled,) = nnembed.flash("xor", kit.url).kits
    (backup,) = backups()
    assert content(backup) == sketch
    assert pulled.action == "half written"
    assert str(backup) in pulled.notes[0]

    kit.plug()
    assert nnembed.flash("xor", kit.url)
    assert backups() == [backup]

    assert run("flash", "--restore", backup, "--port", kit.url).exit_code == 0
    assert flash_of(kit)[:0x7E00] == sketch.ljust(0x7E00, b"\xff")


def test_a_slow_kit_of_ours_is_not_taken_for_foreign_but_a_sketch_on_top_of_ours_is(
    built, start, monkeypatch
):
    monkeypatch.setattr("nnembed.kits.batch.job._GREETING_SECONDS", 0)
    ours = built("xor", "uno")
    assert (
        nnembed.flash("xor", start(ours, bootloader=bootloaders.optiboot()).url).kits[0].action
        == "already current"
    )
    assert backups() == []

    monkeypatch.setattr("nnembed.kits.batch.job.TIMEOUT_SECONDS", 1)
    mixed = SPIN + content(ours.image)[len(SPIN) :]
    nnembed.flash(
        "xor", start(ours.board, image=hex_file("mixed.hex", mixed), bootloader=bootloaders.optiboot()).url
    )
    assert [content(backup) for backup in backups()] == [mixed.rstrip(b"\xff")]


def test_damage_on_the_line_does_not_reach_a_backup(start, monkeypatch):
    sketch, read = SPIN + Random(2).randbytes(700) + b"end", Version1.read
    mishaps = {
        0: lambda chunk: b"?" + chunk[1:],
        256: lambda chunk: b"\xff" * 256,
    }  # of data, and of an address
    monkeypatch.setattr(
        Version1, "read", lambda self, at, count: mishaps.pop(at, bytes)(read(self, at, count))
    )
    kit = start(find_board("uno"), image=hex_file("sketch.hex", sketch), bootloader=bootloaders.optiboot())
    assert nnembed.flash("xor", kit.url)
    assert (mishaps, [content(backup) for backup in backups()]) == ({}, [sketch])


def test_nothing_is_written_if_the_backup_cannot_be(start):
    kit = start(find_board("uno"), image=hex_file("sketch.hex", SPIN), bootloader=bootloaders.optiboot())
    home_folder("backups").parent.mkdir()
    home_folder("backups").write_text("in the way")
    before = flash_of(kit)
    assert "cannot be written" in nnembed.flash("xor", kit.url).kits[0].problems[0]
    assert flash_of(kit) == before


def test_an_input_becomes_an_output_only_if_rewired_even_on_a_half_written_kit(built, start):
    Path("moved.toml").write_text(OUTPUT_ON_D2)
    kit = start(built("xor", "uno"), bootloader=bootloaders.optiboot(), faults=["unplug:1200"])
    refused = run("flash", "moved.toml", "--port", kit.url)
    assert (refused.exit_code, "an input would become an output: D2" in refused.stdout) == (1, True)
    assert holds(kit, content(kit.build.image))

    assert nnembed.flash("and", kit.url).kits[0].action == "half written"
    kit.plug()
    assert holds(kit, SPIN)  # so that no half-written code runs
    assert "an input would become an output: D2" in run("flash", "moved.toml", "--port", kit.url).stdout
    assert run("flash", "moved.toml", "--port", kit.url, "--rewired").exit_code == 0


def test_wiring_that_cannot_be_told_counts_against_every_output():
    pins = unfinished_inputs(placeholder_page([f"A_LONG_PIN_NAME_{n}" for n in range(16)], 128))
    assert pins[-1] == "?"
    with pytest.raises(nnembed.CheckError, match="--rewired"):
        guard_inputs(pins[-1:], ["A0"], find_board("uno"))


def test_an_image_for_another_chip_or_too_large_is_refused(built, start):
    kit = start(built("xor", "nano"), bootloader=bootloaders.old_nano())
    before = flash_of(kit)
    assert "but the Arduino Mega 2560 has" in nnembed.flash("xor", kit.url, board="mega").kits[0].problems[0]
    with pytest.raises(nnembed.CheckError, match="the image is for an atmega2560"):
        nnembed.restore(built("xor", "mega").image, kit.url)
    # It would fit the Uno that this Nano is taken for.
    with pytest.raises(nnembed.CheckError, match="would reach the bootloader"):
        nnembed.restore(hex_file("large.hex", SPIN.ljust(30_722, b"\0")), kit.url, board="uno")
    assert flash_of(kit) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (hex_image(SPIN).decode(), "does not say which chip"),
        (hex_image(SPIN * 9).decode().rsplit(":", 1)[0], "cut short"),
        (hex_image(SPIN).decode().replace("CF", "CE", 1), "not an Intel HEX file"),
        (":027E0000FFCFB2\n:00000001FF\n", "starts at address 0"),
        ("void setup() {}", "not an Intel HEX file"),
    ],
)
def test_a_doubtful_hex_file_is_refused_before_the_port_is_opened(printer, text, cause):
    Path("saved.hex").write_text(text)
    result = run("flash", "--restore", "saved.hex", "--port", printer.url)
    assert (result.exit_code, cause in result.stderr, printer.was_opened()) == (2, True, False)


def test_a_noisy_cable_is_overcome(built, start):
    kit = start(built("xor", "uno"), bootloader=bootloaders.optiboot(), faults=["damage:0.0005"], seed=3)
    assert nnembed.flash("full-adder", kit.url)
    assert holds(kit, content(built("full-adder", "uno").image))


def test_a_page_that_is_misread_twice_running_is_not_taken_for_wrong(built, start, monkeypatch):
    read, looks = Version1.read, count(1)
    monkeypatch.setattr(
        Version1,
        "read",
        lambda self, at, size: read(self, at, size)[:: -1 if at == 128 and next(looks) % 3 else 1],
    )
    blank = start(find_board("uno"), bootloader=bootloaders.optiboot())
    assert nnembed.flash("and", blank.url)
    assert next(looks) == 4


def test_a_page_that_does_not_take_is_caught(built, start, monkeypatch):
    write = Version1.write_page
    monkeypatch.setattr(Version1, "write_page", lambda self, at, page: at == 128 or write(self, at, page))
    kit = start(built("xor", "uno"), bootloader=bootloaders.optiboot())
    (result,) = nnembed.flash("and", kit.url).kits
    assert "does not read back as written, at 0x80" in result.problems[0]


def test_a_last_page_that_goes_to_a_damaged_address_spoils_no_other(built, start, monkeypatch):
    program, write = content(built("and", "uno").image), Version1.write_page
    astray = {program[:128]: 0x100}
    monkeypatch.setattr(
        Version1, "write_page", lambda self, at, page: write(self, astray.pop(page, at), page)
    )
    kit = start(built("xor", "uno"), bootloader=bootloaders.optiboot())
    assert nnembed.flash("and", kit.url)
    assert (astray, holds(kit, program)) == ({}, True)


def test_a_kit_that_claims_to_be_current_but_computes_wrongly_is_flashed(built, start):
    wanted, other = built("xor", "uno"), built("and", "uno")
    forged = content(other.image).replace(other.manifest.build_id.encode(), wanted.manifest.build_id.encode())
    kit = start(wanted.board, image=hex_file("forged.hex", forged), bootloader=bootloaders.optiboot())
    (result,) = nnembed.flash("xor", kit.url).kits
    assert (result.passed, result.action) == (True, "flashed")


def test_a_board_reads_as_a_guess_only_if_nobody_named_it(built, start):
    url = start(built("xor", "nano")).raw_url
    assert "(uno or nano, build" in run("flash", "xor", "--port", url).stdout
    assert "(nano, build" in run("flash", "xor", "--port", url, "--board", "nano").stdout
    assert "board uno or nano" in run("doctor", "--port", url).stdout
    urls = [start(built("xor", board)).raw_url for board in ("uno", "pico-w", "pico")]
    assert [kit.board_text for kit in nnembed.name_kits(urls)] == ["uno", "pico or pico-w", "rp2040"]


def test_an_atmega168_nano_is_named(start, tmp_path):
    kit = start(find_board("uno"), image=bootloaders.atmega168_nano(tmp_path))
    (problem,) = nnembed.flash("xor", kit.url).kits[0].problems
    assert ("an ATmega168" in problem, "export --format arduino" in problem) == (True, True)


@pytest.mark.parametrize(("board", "fits"), [("uno", True), ("nano", False)])
def test_the_fuses_decide_whether_an_image_may_go_above_a_nanos_limit(built, start, board, fits):
    """The two have the same chip and the same bootloader, and both were last flashed as Unos."""
    large = SPIN.ljust(30_720, b"\xff") + b"the Nano starts here"
    kit = start(find_board(board), image=built("xor", "uno").image, bootloader=bootloaders.optiboot())
    before = flash_of(kit)
    result = run("flash", "--restore", hex_file("large.hex", large), "--port", kit.url, "--board", "uno")
    assert ("has room for 30,720" in result.stderr) != fits
    assert holds(kit, large if fits else before)


@pytest.mark.parametrize(
    ("reach_kb", "saved_kb"),
    [
        (64, 64),
        pytest.param(128, 128, marks=pytest.mark.slow),
        pytest.param(256, 200, marks=pytest.mark.slow),
    ],
)
def test_a_mega_with_optiboot_is_saved_as_far_as_that_reaches(start, tmp_path, reach_kb, saved_kb):
    pieces = [SPIN + Random(kb).randbytes(300) + b"end" for kb in range(4)]
    program = b"".join(piece.ljust(0x10000, b"\xff") for piece in pieces).rstrip(b"\xff")
    bootloader = bootloaders.optiboot_for_mega(tmp_path, reach_kb)
    kit = start(find_board("mega"), image=hex_file("large.hex", program), bootloader=bootloader)
    before = flash_of(kit)
    (result,) = nnembed.flash("xor", kit.url).kits
    assert result.passed, result.summary
    (backup,) = backups()
    assert content(backup) == program[: saved_kb * 1024].rstrip(b"\xff")
    assert (f"only the first {reach_kb} KB" in " ".join(result.notes)) == (reach_kb < 256)
    nnembed.restore(backup, kit.url)
    assert flash_of(kit) == before


def test_the_mega_bootloader_of_2011_never_hears_three_exclamation_marks(built, start, tmp_path, monkeypatch):
    kit = start(built("xor", "mega"), bootloader=bootloaders.mega_of_2011(tmp_path))
    pages = [SPIN + b"Hello!!!", b"!" * 256, b"plain", b"!!".rjust(256, b"."), b"the end"]
    program = b"".join(page.ljust(256, b"\0") for page in pages)
    nnembed.restore(hex_file("loud.hex", program), kit.url, board="mega")
    assert holds(kit, program)

    monkeypatch.setattr(Version2, "erases_ahead", lambda self, page: False)
    monkeypatch.setattr("nnembed.targets.avr.connection.TRIES", 1)
    with pytest.raises(nnembed.CheckError, match=r"the bootloader('s reply was damaged| stopped answering)"):
        nnembed.restore(
            "loud.hex", start(built("xor", "mega"), bootloader=tmp_path / "mega-2011.hex").url, board="mega"
        )


def test_a_mega_is_not_sent_the_erased_tails_of_pages_and_yet_holds_them(built, start, tmp_path):
    kit = start(built("xor", "mega"), bootloader=bootloaders.mega_of_2011(tmp_path))
    # If the first page were cut just after "!!", it would be written in two layers, and erase the second.
    pages = [SPIN + b"!!", b"odd", b"", b"." * 255]
    program = b"".join(page.ljust(256, b"\xff") for page in pages) + b"the end"
    nnembed.restore(hex_file("gaps.hex", program), kit.url, board="mega")
    assert holds(kit, program)


def test_every_kit_gets_the_guarded_image_though_the_folder_is_built_again(start):
    Path("lesson.toml").write_text(OUTPUT_ON_D2)
    kits = [start(find_board("uno"), bootloader=bootloaders.optiboot()) for _ in range(2)]
    lessons = []

    def build_the_lesson(jobs):
        if not lessons:
            lessons.append(nnembed.build("lesson.toml", board="uno"))

    batch = nnembed.flash("and", [kit.url for kit in kits], board="uno", jobs=1, progress=build_the_lesson)
    assert content("build/uno/firmware.hex") == lessons[0].flash
    guarded = nnembed.build("and", board="uno", folder="elsewhere").flash
    assert batch.passed
    assert [holds(kit, guarded) for kit in kits] == [True, True]


@pytest.mark.parametrize("spoilt", [b"Type ? for help", b"kind=gates"])
def test_a_page_that_a_quick_reflash_got_wrong_is_found_and_written_again(built, start, monkeypatch, spoilt):
    wanted, write, mishaps = built("and", "uno"), Version1.write_page, []
    place = wanted.flash.index(spoilt)

    def once_wrong(self, address, page):
        if address == place & -128 and not mishaps:
            mishaps.append(page := page[: place % 128] + b"?" + page[place % 128 + 1 :])
        write(self, address, page)

    monkeypatch.setattr(Version1, "write_page", once_wrong)
    kit = start(built("xor", "uno"), bootloader=bootloaders.optiboot())
    assert nnembed.flash("and", kit.url)
    assert (len(mishaps), flash_of(kit).startswith(wanted.flash)) == (1, True)


@pytest.mark.parametrize("board", ["uno", "nano", "mega"])
def test_a_reflash_reads_back_only_the_start(built, start, monkeypatch, board):
    bootloader = {"uno": bootloaders.optiboot, "nano": bootloaders.old_nano, "mega": bootloaders.mega}[board]
    checked, holds = [], Programmer._holds
    monkeypatch.setattr(
        Programmer, "_holds", lambda self, at, page: checked.append(at) or holds(self, at, page)
    )
    kit = start(built("xor", board), bootloader=bootloader())
    assert nnembed.flash("and", kit.url, board=board)
    assert 0 in checked
    assert max(checked) < 256
