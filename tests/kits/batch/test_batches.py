"""Which devices are touched, and when; and what the pool does with many."""

import csv
import itertools
import json
import os
import sys
import threading
from pathlib import Path

import pytest

import nnembed
from nnembed.bench.fleet import BatchRun
from nnembed.cli import fleet
from nnembed.core.board import built_in_boards
from nnembed.kits.batch import watch
from nnembed.kits.batch.job import INTERRUPTED, Job
from nnembed.kits.batch.pool import run_pool
from nnembed.kits.batch.watch import Watcher
from nnembed.kits.discovery.devices import Device, named_kits
from nnembed.kits.link.names import Nameplate, label_name, name_label
from nnembed.kits.link.port_errors import holders
from nnembed.kits.result import Check, KitResult
from nnembed.views.fleet import job_lines
from support.system import nnembed as run
from support.usb_bench import BOOTSEL, CH340, PICO, UNO


def passing(job):
    return KitResult(port=job.device.port, checks=(Check("logic", 4, 4),))


def kits(count):
    return [Device(f"kit{number}") for number in range(count)]


@pytest.mark.parametrize(
    "arguments",
    [
        ["flash", "xor", "--all"],
        ["flash", "xor", "--watch"],
        ["verify", "xor", "--all"],
        ["kits", "name", "bench #", "--all"],
        ["kits", "blink", "--all"],
    ],
)
def test_nothing_is_opened_without_consent(bench, printer, monkeypatch, arguments):
    bench.plug("1-1", printer.url)
    scripted = run(*arguments, input="y\n")
    assert (scripted.exit_code, "--yes" in scripted.stderr) == (2, True)
    monkeypatch.setattr(fleet, "_has_terminal", lambda: True)
    for answer in ("n\n", "\n", ""):
        asked = run(*arguments, input=answer)
        assert (asked.exit_code, "3D printers" in asked.stderr) == (1, True)
        assert ("is saved before it is overwritten" in asked.stderr) == (arguments[0] == "flash")
        assert (printer.url in asked.stderr) == ("--all" in arguments)
    assert not printer.was_opened()


def test_listing_and_doctor_open_nothing(bench, printer):
    bench.plug("1-1", printer.url)
    assert printer.url in run("kits").stdout
    assert printer.url in run("doctor").stdout
    assert not printer.was_opened()
    run_pool(lambda job: job.open_port().close(), nnembed.find_kits())
    assert printer.was_opened()


def test_consent_covers_the_list_that_was_shown(bench, built, start, printer, monkeypatch):
    kit = start(built("xor", "uno"))
    bench.plug("1-1", printer.url)  # the name that the kit had at first

    def confirm(*_, **__):
        bench.unplug("1-1")
        bench.plug("1-1", kit.raw_url)
        bench.plug("1-2", printer.url)
        return True

    monkeypatch.setattr(fleet, "_has_terminal", lambda: True)
    monkeypatch.setattr("click.confirm", confirm)
    result = run("flash", "xor", "--all")
    assert (result.exit_code, kit.raw_url in result.stdout, printer.was_opened()) == (0, True, False)


def test_flash_never_falls_back_to_the_starter_kit(printer):
    result = run("flash", "--port", printer.url, "--board", "uno")
    assert (result.exit_code, "Give a SPEC" in result.stderr) == (2, True)
    with pytest.raises(nnembed.InputError):
        nnembed.flash(ports=printer.url)
    assert not printer.was_opened()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--all", "--yes"],
        ["--board", "teensy"],
        ["--report", "class.pdf"],
        ["--port", "telnet://x"],
        ["--board", "uno", "--engine", "pio"],
        ["--restore", "saved.hex"],
    ],
)
def test_bad_input_is_refused_before_any_kit_is_touched(printer, arguments):
    assert run("flash", "xor", "--port", printer.url, *arguments).exit_code == 2
    assert not printer.was_opened()


def test_kits_are_told_apart_by_socket(bench):
    for location in ("1-1.10", "1-1.2"):
        bench.plug(location, f"/dev/clone{location}")
    bench.plug("1-1.2", "/dev/second-driver")
    for location in ("2-1", "2-2"):
        bench.plug(location, f"/dev/pico{location}", PICO, "E6614103E7")
    bench.plug("2-3", "/dev/uno", UNO, "7503")
    bench.plug("2-4", "/dev/gps", "1546:01A7")
    bench.plug("3-1", None, BOOTSEL)
    bench.mount("3-1", names=3)
    bench.mount("3-2", board_id="SAMD21G18A-Feather-v0")

    found = nnembed.find_kits()
    assert [kit.location for kit in found] == ["1-1.2", "1-1.10", "2-1", "2-2", "2-3", "3-1"]
    assert [kit.location for kit in found if "same serial number" in str(kit.notes)] == ["2-1", "2-2"]
    assert [kit.location for kit in nnembed.find_kits("pico")] == ["2-1", "2-2", "3-1"]
    assert [kit.location for kit in named_kits(["/dev/clone1-1.2", "/dev/second-driver", "/dev/x"])] == [
        "1-1.2",
        "",
    ]


@pytest.mark.parametrize(
    ("ports", "usb_id", "count"),
    [
        (["COM3", "COM4"], CH340, 2),  # on two USB controllers, which Windows numbers alike
        (["/dev/ttyACM0", "/dev/ttyACM1"], PICO, 2),  # one device with two ports
        (["/dev/cu.usbserial-1410", "/dev/cu.wchusbserial1410"], CH340, 1),  # one port with two drivers
    ],
)
def test_the_port_that_was_named_is_opened_though_another_has_its_socket(
    bench, monkeypatch, ports, usb_id, count
):
    monkeypatch.setattr("nnembed.kits.batch.job.open_port", lambda url, baud: url)
    for port in ports:
        bench.plug("1-1", port, usb_id)
    assert [Job(*named_kits(port)).open_port() for port in ports] == ports
    assert len(nnembed.find_kits()) == len(named_kits(ports)) == count


def test_a_port_is_known_by_its_other_names_and_a_windows_one_is_not_resolved(bench, monkeypatch):
    resolved, realpath = [], os.path.realpath
    monkeypatch.setattr(
        os.path, "realpath", lambda path, **how: resolved.append(str(path)) or realpath(path, **how)
    )
    monkeypatch.setattr(sys, "platform", "win32")  # where that opens the port, and resets what is on it
    bench.plug("1-1", "COM12")
    bench.plug("1-2", "/dev/cu.usbmodem101", PICO)
    named = named_kits(["com12", r"\\.\COM12", "/dev/tty.usbmodem101"])
    assert [kit.port for kit in named] == ["COM12", "/dev/cu.usbmodem101"]
    assert holders(["COM12"]) == {}
    assert not any("COM12" in path.upper() for path in resolved)


def test_a_kit_that_leaves_during_the_listing_does_not_spoil_it(bench, monkeypatch):
    bench.plug("1-1", "stays")
    listings = iter([lambda: int(None, 16), lambda: bench.ports])
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: next(listings)())
    assert [kit.port for kit in nnembed.find_kits()] == ["stays"]


def test_twins_are_flagged_and_never_merged():
    def work(job):
        job.nameplate = Nameplate("bench 1", "E6614103E7")
        return passing(job)

    first, second = BatchRun("xor").run(work, named_kits(kits(2))).kits
    assert first.notes == ()
    assert second.notes == tuple(
        f"it has the same {what} as the kit on kit0." for what in ("name", "flash id")
    )


def test_too_few_kits_fail_and_a_second_batch_joins_the_report(bench, built, start):
    for batch, count in enumerate((2, 1)):
        for socket in range(count):  # nameless clones, in the very same sockets
            bench.unplug(f"1-{socket}")
            bench.plug(f"1-{socket}", start(built("xor", "uno")).raw_url)
        expect = ["--expect", 3] * (batch == 0)
        result = run("flash", "xor", "--all", "--yes", *expect, "--report", "class.csv")
        assert (result.exit_code, "expected 3 kits, but found 2" in result.stderr) == (1 - batch, not batch)
        bench.unplug("1-1")
    rows = list(csv.DictReader(Path("class.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["batch"], row["kit"], row["result"]) for row in rows] == [
        ("1", "USB 1-0", "pass"),
        ("1", "USB 1-1", "pass"),
        ("1", "(missing)", "fail"),
        ("2", "USB 1-0", "pass"),
    ]


def test_no_kits_is_no_pass(bench):
    result = run("flash", "xor", "--all", "--yes")
    assert (result.exit_code, "no kit was found" in result.stderr) == (1, True)


def test_the_pool_is_bounded_and_outlives_any_one_kit():
    together, running, most = threading.Barrier(3, timeout=30), set(), []

    def work(job):
        running.add(job)
        together.wait()
        most.append(len(running))
        together.wait()
        running.remove(job)
        if job.device.port == "kit1":
            raise ValueError("a driver's surprise")
        return passing(job)

    results = run_pool(work, kits(9), workers=3)
    assert max(most) == 3
    assert [result.port for result in results if not result.passed] == ["kit1"]


def test_ctrl_c_keeps_what_finished_and_lets_a_write_end():
    def work(job):
        job.committed = job.device.port == "kit1"
        if job.device.port != "kit0":
            job.stage = "held"
            job.stopping.wait(30)
            job.show("going on")
        return passing(job)

    def progress(jobs):
        if [job.stage for job in jobs[1:3]] == ["held"] * 2 and not jobs[0].stopping.is_set():
            assert len(json.loads(Path("class.json").read_text())["kits"]) == 1  # even a kill would keep it
            raise KeyboardInterrupt

    batch = BatchRun("xor", jobs=2, reports="class.json", progress=progress).run(work, named_kits(kits(4)))
    report = json.loads(Path("class.json").read_text())
    assert [kit["problems"] for kit in report["kits"]] == [[], [], [INTERRUPTED], [INTERRUPTED]]
    assert not batch.passed
    assert not report["passed"]


def test_watching_takes_each_arrival_once_and_leaves_what_was_there(bench, monkeypatch):
    bench.plug("1-9", "printer")
    monkeypatch.setattr(watch, "_SCAN_SECONDS", 0)
    looks, steps = itertools.count(1), ["first", None, "second"]

    def progress(jobs):
        if steps and all(job.finished for job in jobs) and next(looks) % 4 == 0:  # a scan precedes each look
            port = steps.pop(0)
            bench.plug("1-1", port) if port else bench.unplug("1-1")

    watcher = Watcher(built_in_boards(), limit=2)
    batch = BatchRun("xor", progress=progress).run(passing, (), watcher)
    assert [(kit.port, kit.passed) for kit in batch.kits] == [("first", True), ("second", True)]


def test_live_rows_that_do_not_fit_keep_the_failures():
    seen = []
    run_pool(
        lambda job: job.failure("bad\x1b[2J") if job.device.port == "kit7" else passing(job),
        kits(9),
        look=seen.append,
    )
    assert [line for line, _ in job_lines(seen[-1], 1)] == [r"kit7  FAIL bad\x1b[2J"]


def test_only_a_label_that_was_stored_is_a_name():
    label = name_label("Tisch 7 – Zoë")
    assert label_name(label) == "Tisch 7 – Zoë"
    damaged = [label[:at] + bytes([label[at] ^ 1]) + label[at + 1 :] for at in range(32)]
    assert {
        label_name(other)
        for other in (b"\xff" * 32, bytes(32), b"some other program's settings...", *damaged)
    } == {""}
    for name in ("x" * 30, "ë" * 15, "a\nb", " a"):
        with pytest.raises(nnembed.InputError):
            name_label(name)


def test_numbering_spares_the_names_that_kits_have(built, start):
    urls = [start(built("xor", "uno")).raw_url for _ in range(3)]
    ports = [word for url in urls for word in ("--port", url)]
    assert run("kits", "name", "bench 01", "--port", urls[1]).exit_code == 0
    assert run("kits", "name", "bench", *ports).exit_code == 2
    assert run("kits", "name", "bench #", *ports).exit_code == 0
    assert [kit.name for kit in nnembed.name_kits(urls)] == ["bench 02", "bench 01", "bench 03"]
    blinked = run("kits", "blink", "bench 03", *ports, "--seconds", 0.1).stdout
    assert [url in blinked for url in urls] == [False, False, True]


@pytest.mark.parametrize(
    ("output", "action"), [("A0", "blinked its LED"), ("D13", "flickered its RX or TX LED")]
)
def test_blinking_moves_the_led_only_if_it_is_free(start, output, action):
    Path("nnembed.toml").write_text(f'spec = "xor"\n[signals.y]\npin = "{output}"\n')
    kit = start(nnembed.build(board="uno"))
    with kit.lock:
        kit.emulator.record()
    assert nnembed.blink(kit.raw_url, seconds=0.7)[0].action == action
    with kit.lock:
        lit = {change.pin.name for change in kit.emulator.changes() if change.drive == 1}
    assert lit - {"D1"} == ({"D13"} if output == "A0" else set())  # D1 is TX.
