"""The USB ids of the Arduinos whose AVR has no port, as Arduino's boards.txt lists them."""

from nnembed.kits.discovery.usb_ids import unsupported

_UNSUPPORTED = {
    "Arduino Leonardo": "2341:0036 2341:8036 2A03:0036 2A03:8036",
    "Arduino Micro": "2341:0037 2341:8037 2341:0237 2341:8237 2A03:0037 2A03:8037",
    "Arduino Yún": "2341:0041 2341:8041 2A03:0041 2A03:8041",
    "Arduino Uno WiFi Rev2": "03EB:2145",
    "Arduino Nano Every": "2341:0058",
}
PRODUCTS = unsupported(_UNSUPPORTED)
