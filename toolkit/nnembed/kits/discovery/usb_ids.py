"""What a USB id says of a device that no board file lists, and what its owner can do."""

from dataclasses import dataclass

PICO_VENDOR = "2E8A:"
PICO_2_BOOTSEL_ID = "2E8A:000F"

USE_A_SKETCH = (
    "To run a network on it, make a sketch with `nnembed export --format arduino`, and upload that with the "
    "Arduino IDE."
)

# Serial chips, which say nothing of what is behind them.
BRIDGES = {
    "1A86:7523": "CH340",
    "1A86:55D4": "CH9102",
    "0403:6001": "FTDI",
    "0403:6015": "FT231X",
    "10C4:EA60": "CP210x",
}

# Boards with a chip that nnembed has no port for. The ids are those in each Arduino core's boards.txt, and in
# Raspberry Pi's list. Many boards have one id for a sketch, and another for their bootloader.
_UNSUPPORTED_BOARDS = {
    "Arduino Uno R4 Minima": "2341:0069 2341:0369",
    "Arduino Uno R4 WiFi": "2341:1002 2341:006D",
    "Arduino Uno WiFi Rev2": "03EB:2145",
    "Arduino Leonardo": "2341:0036 2341:8036 2A03:0036 2A03:8036",
    "Arduino Micro": "2341:0037 2341:8037 2341:0237 2341:8237 2A03:0037 2A03:8037",
    "Arduino Yún": "2341:0041 2341:8041 2A03:0041 2A03:8041",
    "Arduino Nano Every": "2341:0058",
    "Arduino Nano R4": "2341:0074 2341:0374",
    "Arduino Nano 33 IoT": "2341:0057 2341:8057",
    "Arduino Nano 33 BLE": "2341:005A 2341:805A 2341:015A 2341:025A",
    "Arduino Nano ESP32": "2341:0070",
    "Arduino Nano RP2040 Connect": "2341:005E 2341:805E 2341:015E 2341:025E",
    "Arduino Due": "2341:003D 2341:003E 2A03:003D 2A03:003E",
    "Arduino Zero": "2341:004D 2341:804D 2341:024D 2341:824D 03EB:2157",
    "Arduino MKR Zero": "2341:004F 2341:804F",
    "Arduino MKR WiFi 1010": "2341:0054 2341:8054",
    "Arduino Giga R1": "2341:0266 2341:0366 2341:0466",
    "Raspberry Pi Pico 2": f"2E8A:0009 {PICO_2_BOOTSEL_ID}",
    "Raspberry Pi Pico 2 W": "2E8A:F00F",
}
_UNSUPPORTED = {usb_id: title for title, ids in _UNSUPPORTED_BOARDS.items() for usb_id in ids.split()}
_ESPRESSIF_VENDOR = "303A:"
_PYTHONS = {"2E8A:0005": "MicroPython", "2E8A:000B": "CircuitPython"}  # the same on a Pico and a Pico 2
_DEBUG_PROBES = ("2E8A:0004", "2E8A:000C")


@dataclass(frozen=True)
class Product:
    title: str
    advice: str  # a sentence or two, for when it is not taken as a kit
    is_board: bool = True  # as far as its id says
    is_unsupported: bool = False  # for certain


def identify(usb_id: str, product: str = "") -> Product:
    """`product` is what the device calls itself."""
    if title := _UNSUPPORTED.get(usb_id) or "ESP32" * usb_id.startswith(_ESPRESSIF_VENDOR):
        return Product(title, f"nnembed has no firmware for the {title}. {USE_A_SKETCH}", is_unsupported=True)
    if usb_id in _DEBUG_PROBES:
        advice = "this is a debug probe. Plug in the board's own USB socket to flash it."
        return Product("Raspberry Pi Debug Probe", advice, is_board=False, is_unsupported=True)
    if usb_id.startswith(PICO_VENDOR):
        python = _PYTHONS.get(usb_id)
        return Product(
            f"Pico that runs {python}" if python else product or "RP2040 or RP2350 board",
            f"this is a Raspberry Pi board that runs other firmware, {python or 'such as a sketch'}, so "
            "--all leaves it alone. To flash a Pico or a Pico W, hold BOOTSEL while you plug it in: all "
            "that it holds is saved first. A Pico 2 takes a sketch from "
            "`nnembed export --format arduino` instead.",
        )
    advice = (
        "no board file lists its USB id. If it is an Uno, a Nano or a Mega, name it with --port. "
        "Other boards take a sketch from `nnembed export --format arduino`."
    )
    if usb_id in BRIDGES:
        return Product(
            f"{BRIDGES[usb_id]} serial chip: an Arduino, or any other device", advice, is_board=False
        )
    return Product(f"unknown device{f': {product}' * bool(product)}", advice, is_board=False)
