"""The real Arduino bootloaders, from Debian's arduino-core-avr, for virtual kits to run."""

import subprocess

from support.system import need

_FOLDER = "/usr/share/arduino/hardware/arduino/avr/bootloaders"


def _packaged(name):
    return need(f"{_FOLDER}/{name}", "arduino-core-avr")


def optiboot():
    """An Uno's or a new Nano's: STK500v1 at 115200."""
    return _packaged("optiboot/optiboot_atmega328.hex")


def old_nano():
    """STK500v1 at 57600."""
    return _packaged("atmega/ATmegaBOOT_168_atmega328.hex")


def mega():
    """STK500v2 at 115200."""
    return _packaged("stk500v2/stk500boot_v2_mega2560.hex")


def optiboot_signing(signature, folder):
    """Optiboot, built in `folder` to report another chip's signature, such as "1E9406" (an ATmega168)."""
    header, elf, image = (folder / f"optiboot-{signature}.{kind}" for kind in ("h", "elf", "hex"))
    lines = [
        f"#undef SIGNATURE_{at}\n#define SIGNATURE_{at} {byte}\n"
        for at, byte in enumerate(bytes.fromhex(signature))
    ]
    header.write_text("#include <avr/io.h>\n" + "".join(lines))
    flags = "-mmcu=atmega328p -Os -w -DF_CPU=16000000L -DLED_START_FLASHES=3 -DBAUD_RATE=115200 -nostartfiles"
    link = "-Wl,--section-start=.text=0x7c00,--section-start=.version=0x7ffe"
    source = _packaged("optiboot/optiboot.c")
    compiler = need("avr-gcc", "gcc-avr")
    subprocess.run([compiler, *flags.split(), link, "-include", header, source, "-o", elf], check=True)
    subprocess.run([need("avr-objcopy", "binutils-avr"), "-O", "ihex", "-j", ".text", elf, image], check=True)
    return image


def avrdude(kit, *arguments):
    """Runs the real avrdude against a virtual kit, and returns the finished process."""
    programmer = "wiring" if kit.board.chip_name == "atmega2560" else "arduino"
    port = kit.raw_url.replace("socket://", "net:")
    command = [need("avrdude", "avrdude"), "-p", kit.board.chip_name, "-c", programmer, "-P", port, "-D"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=120)
