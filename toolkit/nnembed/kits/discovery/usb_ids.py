"""Tells from its USB id what a device is that no board file lists, and what its owner can do."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from nnembed.core.chip import BootDrive, all_chips

USE_A_SKETCH = (
    "To run a network on it, make a sketch with `nnembed export --format arduino`, and upload that with the "
    "Arduino IDE."
)

# These are serial adapters, whose ids say nothing of the chip behind them.
BRIDGES = {
    "1A86:7523": "CH340",
    "1A86:55D4": "CH9102",
    "0403:6001": "FTDI",
    "0403:6015": "FT231X",
    "10C4:EA60": "CP210x",
}

_UNLISTED = (
    "no board file lists its USB id. If it is an Uno, a Nano or a Mega, name it with --port. "
    "Other boards take a sketch from `nnembed export --format arduino`."
)


class Product(NamedTuple):
    """Says what a USB device is, as far as its id tells."""

    title: str
    advice: str  # Its owner is told this when it is not taken as a kit.
    is_board: bool = True  # An adapter or an unknown device may be no board at all.
    is_unsupported: bool = False  # It is certain that nnembed cannot flash it.


def unsupported(boards: Mapping[str, str]) -> dict[str, Product]:
    """Returns a `Product` that is marked as unsupported for each USB id of these boards.

    `boards` maps each board's title to its ids, with spaces between them.
    """
    return {
        usb_id: Product(name, f"nnembed has no firmware for the {name}. {USE_A_SKETCH}", is_unsupported=True)
        for name, usb_ids in boards.items()
        for usb_id in usb_ids.split()
    }


# No family in targets/ has these boards' chips. The ids are those in each Arduino core's boards.txt. Many
# boards have one id for a sketch, and another for their bootloader.
_OTHER_FAMILIES = {
    "Arduino Uno R4 Minima": "2341:0069 2341:0369",
    "Arduino Uno R4 WiFi": "2341:1002 2341:006D",
    "Arduino Nano R4": "2341:0074 2341:0374",
    "Arduino Nano 33 IoT": "2341:0057 2341:8057",
    "Arduino Nano 33 BLE": "2341:005A 2341:805A 2341:015A 2341:025A",
    "Arduino Nano ESP32": "2341:0070",
    "Arduino Due": "2341:003D 2341:003E 2A03:003D 2A03:003E",
    "Arduino Zero": "2341:004D 2341:804D 2341:024D 2341:824D 03EB:2157",
    "Arduino MKR Zero": "2341:004F 2341:804F",
    "Arduino MKR WiFi 1010": "2341:0054 2341:8054",
    "Arduino Giga R1": "2341:0266 2341:0366 2341:0466",
    "ESP32": "303A:",
}


def identify(usb_id: str, own_name: str = "") -> Product:
    """Returns what is known of the device with this USB id. `own_name` is what the device calls itself."""
    if found := _products().get(usb_id):
        return found
    if found := _products().get(usb_id[: len("VVVV:")]):
        return found if found.is_unsupported else found._replace(title=own_name or found.title)
    if bridge := BRIDGES.get(usb_id):
        return Product(f"{bridge} serial chip: an Arduino, or any other device", _UNLISTED, is_board=False)
    return Product(f"unknown device: {own_name}" if own_name else "unknown device", _UNLISTED, is_board=False)


def boot_drives() -> dict[str, BootDrive]:
    """Returns the boot drive of each chip that has one, by its USB id."""
    return {chip.boot_drive.usb_id: chip.boot_drive for chip in all_chips() if chip.boot_drive}


@cache
def _products() -> dict[str, Product]:
    """Gathers the chips' `usb_products`. Each key is a USB id, or "VID:" for all of a vendor's other ids."""
    tables = [unsupported(_OTHER_FAMILIES), *(getattr(chip, "usb_products", {}) for chip in all_chips())]
    return {usb_id: product for table in tables for usb_id, product in table.items()}
