"""Lists what is attached, from the operating system's own records. No port is opened."""

import os
import re
import sys
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path

from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from nnembed.firmware.board import Board, built_in_boards
from nnembed.kits import usb
from nnembed.kits.serial_port import check_url

PICO_VENDOR = "2E8A:"
BOOTSEL_ID = "2E8A:0003"
UNMOUNTED = "RPI-RP2 (not mounted)"

# Held while a Pico changes between port and drive, where only the order of events tells whose drive is whose.
SWITCHING = threading.Lock()

_FAT = re.compile(r"v?fat\d*|msdos|lifs|fuseblk", re.IGNORECASE)  # a network drive might never answer
_WINDOWS_PORT = re.compile(r"(?:\\\\\.\\)?(COM\d+)", re.IGNORECASE)
_LISTING_TRIES = 5
_BRIDGES = {"1A86:7523": "CH340", "0403:6001": "FTDI", "10C4:EA60": "CP210x"}


@dataclass(frozen=True)
class Kit:
    """Where a kit is, or a device that looks like one from outside."""

    port: str  # a device, a pyserial URL, or the folder of a Pico's drive
    location: str = ""  # the USB socket, which stays the same when ports are renumbered
    usb_id: str = ""
    serial_number: str = ""
    description: str = ""
    notes: tuple[str, ...] = ()
    shares_location: bool = False  # another port has, or may come to have, the same one

    @property
    def key(self) -> str:
        """Not the serial number: clones have none, and some Picos share one."""
        return self.location if self.location and not self.shares_location else self.port

    @property
    def is_drive(self) -> bool:
        return self.usb_id == BOOTSEL_ID

    def could_be(self, board: Board) -> bool:
        if self.is_drive:
            return board.chip.family == "rp2040"
        return self.usb_id in map(str.upper, board.usb_ids)


Port = Kit | str | PathLike[str]


def attached_kits(boards: Iterable[Board]) -> list[Kit]:
    """Whatever has the USB id of one of these boards, in the order of the sockets."""
    boards = list(boards)
    kits = [kit for kit in (*usb_ports(), *pico_drives()) if any(map(kit.could_be, boards))]
    kits.sort(key=lambda kit: re.sub(r"\d+", lambda number: number[0].zfill(8), kit.key))
    return [_flag_twins(kit, kits) for kit in kits]


def usb_ports() -> list[Kit]:
    """Each port once: macOS lists a CH340 twice if it has two drivers for it."""
    found: dict[str, Kit] = {}
    for kit in _listed_ports():
        found.setdefault(kit.key, kit)
    return list(found.values())


def present_port(kit: Kit) -> Kit | None:
    """The kit under the name that its port has now, or None if it has gone."""
    here = [found for found in _listed_ports() if (found.key, found.usb_id) == (kit.key, kit.usb_id)]
    return kit if any(found.port == kit.port for found in here) else next(iter(here), None)


def pico_drives() -> list[Kit]:
    """Each Pico in BOOTSEL mode, once, however often it is mounted. On Linux, also those that are not."""
    import psutil

    found: dict[str, Kit] = {}
    # The short list lacks a FAT drive on recent macOS. On Windows, the long one waits for each network drive.
    for mount in psutil.disk_partitions(all=sys.platform != "win32"):
        if mount.device not in found and _FAT.fullmatch(mount.fstype) and _is_pico_drive(mount.mountpoint):
            found[mount.device] = _drive(mount.mountpoint, usb.disk_location(mount.device))
    mounted = {drive.location for drive in found.values()}
    waiting = [device.location for device in usb.usb_devices() if device.usb_id == BOOTSEL_ID]
    return [
        *found.values(),
        *(_drive(UNMOUNTED, location) for location in waiting if location not in mounted),
    ]


def named_kits(ports: Port | Iterable[Port]) -> list[Kit]:
    """Adds what the system knows to ports that a user has named. One that is named twice counts once."""
    ports = [ports] if isinstance(ports, Kit | str | PathLike) else list(ports)
    names = [os.fspath(port) for port in ports if not isinstance(port, Kit)]
    for name in names:
        check_url(name)
    listed = [*_listed_ports(), *pico_drives()] if any("://" not in name for name in names) else []
    known = {_canonical(kit.port): kit for kit in listed}
    found: dict[str, Kit] = {}
    for port in ports:
        if isinstance(port, Kit):
            found.setdefault(port.key, port)
        else:
            name = os.fspath(port)
            kit = known.get(_canonical(name)) or (_drive(name, "") if _is_pico_drive(name) else Kit(name))
            found.setdefault(kit.key if kit.location else _canonical(name), kit)
    return list(found.values())


def _listed_ports() -> list[Kit]:
    kits = []
    for port in sorted(_comports(), key=lambda port: port.device):
        if port.vid is not None:
            usb_id = f"{port.vid:04X}:{port.pid or 0:04X}"
            location = (port.location or "").partition(":")[0]  # what follows names an interface
            description = _describe(usb_id, port.product or port.description)
            kits.append(Kit(port.device, location, usb_id, port.serial_number or "", description))
    ports_at = Counter(kit.location for kit in kits)

    def shares_location(kit: Kit) -> bool:
        # Windows calls every USB controller bus 1, but it keeps each device's port number.
        if _WINDOWS_PORT.fullmatch(kit.port):
            return True
        # A bridge has one port, under however many names. Other devices may have several.
        return ports_at[kit.location] > 1 and kit.usb_id not in _BRIDGES

    return [replace(kit, shares_location=shares_location(kit)) for kit in kits]


def _comports() -> list[ListPortInfo]:
    """On Linux, pyserial trips over a device that goes while it is being listed, as Picos do on purpose."""
    for _ in range(_LISTING_TRIES):
        with suppress(TypeError, ValueError, OSError):
            return list(list_ports.comports())
    return list(list_ports.comports())


@cache
def _describe(usb_id: str, product: str) -> str:
    if usb_id in _BRIDGES:
        return f"{_BRIDGES[usb_id]} serial chip: an Arduino, or any other device"
    boards = [board for board in built_in_boards() if Kit("", usb_id=usb_id).could_be(board)]
    return boards[0].title if len(boards) == 1 else product


def _drive(folder: str, location: str) -> Kit:
    return Kit(folder, location, BOOTSEL_ID, description="Pico in BOOTSEL mode")


def _is_pico_drive(folder: str) -> bool:
    try:
        with Path(folder, "INFO_UF2.TXT").open("rb") as file:
            return b"Board-ID: RPI-RP2" in file.read(1024)
    except OSError:
        return False


def _canonical(port: str) -> str:
    if "://" in port:
        return port
    if match := _WINDOWS_PORT.fullmatch(port):  # realpath would open it, and so reset whatever is there
        return match[1].upper()
    # macOS has two names for each port, and lists only the second.
    return os.path.normcase(os.path.realpath(port)).replace("/dev/tty.", "/dev/cu.")


def _flag_twins(kit: Kit, kits: list[Kit]) -> Kit:
    twins = [other.port for other in kits if other != kit and other.serial_number == kit.serial_number]
    if not (kit.serial_number and twins):
        return kit
    return replace(kit, notes=(f"it has the same serial number as {', '.join(twins)}, but is another kit.",))
