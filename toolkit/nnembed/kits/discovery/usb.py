"""Reads from Linux's sysfs which USB devices there are, even with no port or drive.

Elsewhere it finds none.
"""

import re
from dataclasses import dataclass
from pathlib import Path

SYSFS = Path("/sys")


@dataclass(frozen=True)
class UsbDevice:
    """A device on the USB bus: its socket, such as "1-1.2", and its id as "VID:PID"."""

    location: str
    usb_id: str


def usb_devices() -> list[UsbDevice]:
    """Lists every USB device, hubs included. The list is empty on systems other than Linux."""
    devices = []
    for vendor in sorted(SYSFS.glob("bus/usb/devices/*/idVendor")):
        try:
            ids = [path.read_text().strip().upper() for path in (vendor, vendor.with_name("idProduct"))]
        except OSError:  # The device has just been pulled out.
            continue
        devices.append(UsbDevice(vendor.parent.name, ":".join(ids)))
    return devices


def disks_have_locations() -> bool:
    """Tells whether this system says which USB socket a drive is in, as only Linux does."""
    return (SYSFS / "bus/usb/devices").is_dir()


def partition_at(location: str) -> str:
    """Returns the partition, such as /dev/sdb1, of the drive in a USB socket, or "" if there is none yet."""
    devices = (f"/dev/{path.name}" for path in SYSFS.glob("class/block/*"))
    here = [device for device in devices if disk_location(device) == location]
    return max(here, key=len, default="")  # A partition's name is its disk's name and a number.


def disk_location(device: str) -> str:
    """Returns the USB socket of a block device such as /dev/sdb1, or "" if it is not known."""
    path = (SYSFS / "class/block" / Path(device).resolve().name).resolve()
    sockets = [part for part in path.parts if re.fullmatch(r"\d+-[\d.]+", part)]
    return sockets[-1] if sockets else ""
