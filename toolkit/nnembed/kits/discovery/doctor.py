"""Looks for whatever stands between this computer and its kits, without opening a port."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from nnembed.core.board import Board
from nnembed.kits.discovery import usb
from nnembed.kits.discovery.devices import Device, attached_kits, other_devices
from nnembed.kits.discovery.usb_ids import boot_drives, identify
from nnembed.kits.link.port_errors import CH340_HINT, busy, forbidden, forbidden_drive, holders

UDEV_FOLDERS = (Path("/etc/udev/rules.d"), Path("/run/udev/rules.d"), Path("/usr/lib/udev/rules.d"))

_CH340 = "1A86:7523"
_MANY_DEVICES = 30


@dataclass(frozen=True)
class Finding:
    """One thing that `nnembed doctor` has to say, and how serious it is."""

    level: Literal["ok", "warning", "problem"]  # Only a problem is sure to stop a kit from being flashed.
    text: str


def examine(boards: Sequence[Board]) -> list[Finding]:
    """Checks the kits of these boards, the other USB devices and the system, and returns what it finds."""
    kits, others = attached_kits(boards), other_devices(boards)
    devices = usb.usb_devices()
    processes = () if sys.platform == "win32" else psutil.process_iter(["name"])
    programs = {process.info["name"] for process in processes}
    return [
        *_ports(kits),
        *_other_devices(kits, others),
        *_lost_devices(kits, devices, boards, programs),
        *_system(kits, devices, programs),
    ]


def _ports(kits: Sequence[Device]) -> Iterator[Finding]:
    held = holders([kit.port for kit in kits])
    for kit in kits:
        if (drive := kit.drive) and kit.is_unmounted:
            yield Finding(
                "problem",
                f"USB socket {kit.location}: the {drive.owner}'s drive, {drive.label}, is not mounted. "
                "`nnembed flash` mounts it, or tells you how to and waits.",
            )
        elif drive and not _is_usable_drive(kit.port, drive.info_file):
            yield Finding("problem", str(forbidden_drive(drive, kit.port)))
            continue  # The kit's note says the same.
        elif Path(kit.port).is_absolute() and not os.access(kit.port, os.R_OK | os.W_OK):
            yield Finding("problem", str(forbidden(kit.port)))
        elif kit.port in held and not kit.is_drive:
            yield Finding("problem", str(busy(kit.port)))
        else:
            yield Finding("ok", f"{kit.port}: {kit.description}")
        yield from (Finding("warning", f"{kit.port}: {note}") for note in kit.notes)


def _is_usable_drive(folder: str, info_file: str) -> bool:
    """Tells whether a drive can be read and written.

    The privacy settings of macOS show only on opening a file.
    """
    try:
        Path(folder, info_file).read_bytes()
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _other_devices(kits: Sequence[Device], others: Sequence[Device]) -> Iterator[Finding]:
    for device in others:
        yield Finding("warning", f"{device.port}: {device.description} ({device.usb_id}): {device.notes[0]}")
    if kits:
        return
    if not others:
        buttons = " or ".join(f"a {drive.owner}'s {drive.button} button" for drive in boot_drives().values())
        yield Finding(
            "warning",
            "no kit was found. Many cables only charge: try another, straight into the computer. "
            f"Hold {buttons} while you plug it in. "
            "On Windows and macOS, a clone may need its serial chip's driver (CH340 or CP210x).",
        )
    # They may be no more than the computer's own modem.
    elif not any(identify(device.usb_id).is_board for device in others):
        yield Finding(
            "warning",
            "no kit was found. If your board is none of the devices above, the computer does not see it: "
            "try another cable or socket, and on Windows and macOS install its serial chip's driver.",
        )


def _lost_devices(
    kits: Sequence[Device], devices: Sequence[usb.UsbDevice], boards: Sequence[Board], programs: set[str]
) -> Iterator[Finding]:
    """Reports each device that has a kit's USB id but no serial port."""
    found = {kit.location for kit in kits}
    for device in devices:
        is_kit = any(map(Device("", usb_id=device.usb_id).could_be, boards))
        if not is_kit or device.location in found or device.usb_id in boot_drives():
            continue
        lost = f"the device in USB socket {device.location} ({device.usb_id})"
        if (rule := _brltty_rule(device.usb_id)) or "brltty" in programs:
            yield Finding("problem", f"brltty has taken {lost} for a braille display. {_brltty_remedy(rule)}")
        else:
            yield Finding(
                "problem",
                f"no driver has made a serial port for {lost}. Plug it in again, and read `sudo dmesg`. "
                "After a kernel update, restart the computer.",
            )


def _system(
    kits: Sequence[Device], devices: Sequence[usb.UsbDevice], programs: set[str]
) -> Iterator[Finding]:
    if (rule := _brltty_rule(_CH340)) and not any(device.usb_id == _CH340 for device in devices):
        yield Finding(
            "warning", f"brltty would take a CH340 clone for a braille display. {_brltty_remedy(rule)}"
        )
    if "ModemManager" in programs:
        yield Finding(
            "warning",
            "ModemManager is running, and may hold each new port for some seconds. Wait a little after "
            "plugging in or, if you use no mobile modem, run `sudo systemctl disable --now ModemManager`.",
        )
    if sys.platform == "win32" and any(kit.usb_id == _CH340 for kit in kits):
        yield Finding("warning", f"a CH340 may fail with “the driver cannot configure”. {CH340_HINT}")
    if len(devices) >= _MANY_DEVICES:
        yield Finding(
            "warning",
            f"there are {len(devices)} USB devices, hubs included, and some computers stop at 32. "
            "If kits are missing, do them as a second batch.",
        )


def _brltty_rule(usb_id: str) -> Path | None:
    """Finds the udev file that hands this id to brltty. A file masks any of its name in a later folder."""
    vendor, product = (part.lstrip("0").lower() for part in usb_id.split(":"))
    files = {path.name: path for folder in reversed(UDEV_FOLDERS) for path in folder.glob("*brltty*.rules")}
    for path in files.values():
        with suppress(OSError):
            for line in path.read_text(errors="replace").splitlines():
                # Newer rules also ask for a particular hub or maker, and let ordinary boards be.
                if re.match(rf'\s*ENV{{PRODUCT}}=="{vendor}/{product}/\*"', line) and "ATTR" not in line:
                    return path
    return None


def _brltty_remedy(rule: Path | None) -> str:
    remedy = "Braille users need it. If nobody on this computer is one, remove the brltty package"
    if rule is None:
        return f"{remedy}."
    return f"{remedy}; otherwise copy {rule} to /etc/udev/rules.d and take out only that USB id's line."
