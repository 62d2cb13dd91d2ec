"""Flashing emulated Picos, whose ports and drives come and go as each system shows them."""

import errno
import math
import os
from pathlib import Path

import pytest

import nnembed
from nnembed.api.find_kits import find_kits
from nnembed.core.board import find_board
from nnembed.kits.discovery import mounting
from nnembed.kits.discovery.mounting import mount
from nnembed.targets.rp import bootsel
from support.system import nnembed as run
from support.system import not_on_windows

BOARD = find_board("pico-w")
OUTPUT_ON_GP2 = 'spec = "not"\n[signals.a]\npin = "GP4"\n[signals.y]\npin = "GP2"\n'


@pytest.mark.parametrize("bench", ["linux", pytest.param("windows", marks=pytest.mark.slow)], indirect=True)
def test_each_pico_is_written_once_and_keeps_its_socket_though_its_port_changes(bench, built):
    running = bench.pico("1-1", find_board("pico"), built("and", "pico").image, mount_after=0.5)
    others = [bench.pico("1-2", BOARD, names=2), bench.pico("1-3", BOARD)]
    old_port = running.port

    batch = nnembed.flash("xor", nnembed.find_kits())
    assert batch, [kit.problems for kit in batch.kits]
    assert [board.written for board in bench.picos] == [[["INFO_UF2.TXT", "firmware.uf2"]]] * 3
    assert {(kit.location, kit.port, kit.board) for kit in batch.kits} == {
        ("1-1", running.port, "rp2040"),
        *((other.location, other.port, "pico-w") for other in others),  # the stricter, when in doubt
    }
    assert running.port != old_port


@pytest.mark.parametrize("bench", ["macos"], indirect=True)
def test_a_single_target_is_not_guessed_among_drives(bench, built, monkeypatch):
    target, bystander = bench.pico("1-1", BOARD, built("and", "pico-w").image), bench.mount("1-2")
    mount = bench.mount

    def mount_two_at_once(*arguments):
        listed, bench.mounts = bench.mounts, list(bench.mounts)
        monkeypatch.setattr("psutil.disk_partitions", lambda all: listed)
        drives = mount("1-3"), mount(*arguments)
        listed[:] = bench.mounts
        return drives[1]

    monkeypatch.setattr(bench, "mount", mount_two_at_once)
    (result,) = nnembed.flash("xor", [kit for kit in nnembed.find_kits() if kit.port == target.port]).kits
    assert "several RPI-RP2 drives appeared" in result.problems[0]
    assert str(bystander) not in result.problems[0]
    assert list(bench.folder.glob("RPI-RP2*/*.uf2")) == []


@pytest.mark.parametrize("bench", ["macos"], indirect=True)
def test_an_error_at_the_end_of_a_copy_that_worked_is_no_failure(bench, monkeypatch):
    def vanished(descriptor):
        raise OSError(errno.ENXIO, "Device not configured")

    target, bystander = bench.pico("1-1", BOARD), bench.pico("1-2", BOARD)
    monkeypatch.setattr(os, "fsync", vanished)
    assert nnembed.flash("xor", target.drive)
    assert bystander.written == []


def test_old_firmware_that_still_answers_fails(bench, built):
    bench.pico("1-1", BOARD, built("xor", "pico-w").image).is_forgetful = True
    (result,) = nnembed.flash("p = a ^ b", nnembed.find_kits()).kits  # its logic check would pass
    assert "the old firmware still answers" in result.problems[0]


def test_an_unmounted_drive_is_named_and_the_wiring_outlives_it(bench, built, monkeypatch):
    Path("moved.toml").write_text(OUTPUT_ON_GP2)
    target = bench.pico("1-1", BOARD, built("xor", "pico-w").image, mount_after=math.inf)
    assert "an input would become an output: GP2" in run("flash", "moved.toml", "--all", "--yes").stdout
    assert target.port

    with monkeypatch.context() as patch:
        patch.setattr(bootsel, "WAIT_SECONDS", 3)
        patch.setattr(bootsel, "_WAITS_FOR_A_PERSON", 1)
        assert "RPI-RP2, is not mounted" in run("flash", "and", "--all", "--yes").stdout
    target.mount_after = 0
    assert "an input would become an output: GP2" in run("flash", "moved.toml", "--all", "--yes").stdout
    assert run("verify", "xor", "--all", "--yes").exit_code == 0  # it is back at what it ran
    assert run("flash", "moved.toml", "--all", "--yes", "--rewired").exit_code == 0


@not_on_windows("fakes Linux's devices with POSIX paths")
@pytest.mark.parametrize("mounter", ["udisks", pytest.param("a person", marks=pytest.mark.slow)])
def test_a_drive_that_nothing_mounts_is_mounted_or_awaited_both_times(bench, monkeypatch, mounter):
    """The stand-in for udisksctl notes its arguments, and refuses if a person is to do the mounting."""
    target, calls = bench.pico("1-1", BOARD, mount_after=math.inf), Path("calls").resolve()
    bystander, mounted = bench.pico("1-2", BOARD, mount_after=math.inf), []
    Path("udisksctl").write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\n')
    Path("udisksctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)

    def mount_now(cause):
        mounted.append(cause)
        target.drive = bench.mount("1-1")

    def ask_udisks(partition):
        mount(partition)
        if mounter == "udisks":
            mount_now(partition)

    def hear(text):
        if "Waiting for the drive" in text:
            mount_now(text)

    monkeypatch.setattr(mounting, "mount", ask_udisks)
    monkeypatch.setattr("nnembed.cli.fleet.note", hear)
    monkeypatch.setattr("nnembed.cli.fleet.find_kits", lambda board: find_kits()[:1])
    result = run("flash", "xor", "--all", "--yes")
    assert result.exit_code == 0, result.output
    assert [target.partition in cause for cause in mounted] == [True, True]
    assert {*calls.read_text().splitlines()} == {
        f"mount --no-user-interaction --block-device {target.partition}"
    }
    assert bystander.drive is None


def test_a_remote_pico_never_sends_its_image_to_a_local_drive(bench, built, start, monkeypatch):
    monkeypatch.setattr("nnembed.kits.virtual.kit.VIRTUAL", "a serial server with a ")
    local, remote = bench.pico("1-1", BOARD), start(built("and", "pico-w"))
    (result,) = nnembed.flash("xor", remote.url).kits
    assert "plugged into this computer" in result.problems[0]
    assert local.written == []


@pytest.mark.parametrize("bench", ["linux", "windows"], indirect=True)
def test_watching_does_not_take_a_pico_again_when_it_comes_back(bench):
    looks_since_done = []

    def progress(jobs):
        if not bench.picos:
            bench.pico("1-1", BOARD)
        looks_since_done.extend(job for job in jobs if job.finished)
        if len(looks_since_done) > 10:
            looks_since_done.clear()
            raise KeyboardInterrupt

    batch = nnembed.flash("xor", watch=True, progress=progress)
    assert [(kit.passed, kit.location) for kit in batch.kits] == [(True, "1-1")]


@pytest.mark.parametrize("bench", ["macos"], indirect=True)
def test_a_drive_that_macos_forbids_names_the_privacy_setting(bench, monkeypatch):
    drive, real_open = bench.mount("1-1"), Path.open

    def guarded_open(path, *arguments, **options):
        if path.parent == drive:
            raise PermissionError(errno.EPERM, "Operation not permitted")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", guarded_open)
    for command, status in ((["kits"], 0), (["doctor"], 1), (["flash", "xor", "--all", "--yes"], 1)):
        result = run(*command)
        assert (result.exit_code, "Privacy & Security" in result.stdout) == (status, True)
        assert not any(blame in result.output for blame in ("cable", "did not come back"))
