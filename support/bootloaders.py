"""The real Arduino bootloaders, from Debian's arduino-core-avr, for virtual kits to run."""

import os
import subprocess
from pathlib import Path

from intelhex import IntelHex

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


def optiboot_for_mega(folder, reach_kb):
    """Optiboot, built in `folder` for an ATmega2560, of whose flash it reads 64, 128 or 256 KB.

    Debian's version reads past 64 KB only if it is told that the chip is an ATmega1280. For all 256 KB it is
    given the command for extended addresses, as later versions have it.
    """
    source = _packaged("optiboot/optiboot.c")
    text, header = source.read_text("latin-1"), "#include <avr/io.h>\n#include <avr/pgmspace.h>\n"
    if reach_kb == 64:
        header += "#define RAMSTART 0x200\n#define NRWWSTART 0xE000\n"
        header += "#define LED_DDR DDRB\n#define LED_PORT PORTB\n#define LED_PIN PINB\n#define LED 7\n"
    else:
        header += "#define __AVR_ATmega1280__\n"
    if reach_kb == 256:
        for old, new in {
            "RAMPZ = (newAddress & 0x8000) ? 1 : 0;": "RAMPZ = RAMPZ & 2 | newAddress >> 15;",
            "getNch(4);": "getch(); getch(); RAMPZ = getch() << 1; getNch(1);",
        }.items():
            assert text.count(old) == 1
            text = text.replace(old, new)
    stem = folder / f"optiboot-mega-{reach_kb}"
    stem.with_suffix(".c").write_text(header + text, "latin-1")
    flags = "-mmcu=atmega2560 -DF_CPU=16000000L -DLED_START_FLASHES=3 -DBAUD_RATE=115200 -nostartfiles"
    link = "-Wl,--section-start=.text=0x3fc00,--section-start=.version=0x3fffe"
    return _compile(stem.with_suffix(".c"), f"{flags} -I{source.parent} {link}", stem)


def atmega168_nano(folder):
    """A whole flash image, with the real bootloader for 19200 baud. An ATmega328P runs it where it lies."""
    flash = IntelHex(str(_packaged("atmega/ATmegaBOOT_168_diecimila.hex")))
    flash.puts(0, b"\x0c\x94" + (flash.minaddr() // 2).to_bytes(2, "little"))  # a jump in place of the fuse
    flash.write_hex_file(folder / "atmega168.hex")
    return folder / "atmega168.hex"


def mega_of_2011(folder):
    """The Mega's, built in `folder` without the later limit on where "!!!" starts its monitor."""
    source = _packaged("stk500v2/stk500boot.c")
    text, limit = source.read_text("latin-1"), "&& (rcvdCharCntr < 10)"
    assert limit in text
    (folder / "mega-2011.c").write_text(text.replace(limit, ""), "latin-1")
    flags = "-mmcu=atmega2560 -DF_CPU=16000000UL -D_MEGA_BOARD_ -D__PROG_TYPES_COMPAT__ -fno-jump-tables"
    return _compile(
        folder / "mega-2011.c", f"{flags} -I{source.parent} -Wl,-Ttext=0x3e000", folder / "mega-2011"
    )


def urboot_stand_in(folder, part=119, features=4, vector=25):
    """See vector_bootloader.c. By default it is for an ATmega328P, and can read flash."""
    flags = f"-mmcu=atmega328p -nostartfiles -DPART={part} -DFEATURES={features} -DVECTOR={vector}"
    link = "-Wl,-Ttext=0x7c00,--section-start=.table=0x7ffa"
    source = Path(__file__).with_name("vector_bootloader.c")
    return _compile(source, f"{flags} {link}", folder / f"urboot-{part}-{features}-{vector}")


def real_urboots():
    """Vector builds for the ATmega328 family, from the folder that NNEMBED_TEST_URBOOT names, if any."""
    folder = os.environ.get("NNEMBED_TEST_URBOOT")
    return sorted(Path(folder).resolve().glob("*.hex")) if folder else []


def _compile(source, flags, stem):
    elf, image = stem.with_suffix(".elf"), stem.with_suffix(".hex")
    subprocess.run([need("avr-gcc", "gcc-avr"), "-Os", "-w", *flags.split(), source, "-o", elf], check=True)
    sections = ["-j", ".text", "-j", ".data", "-j", ".table"]
    subprocess.run([need("avr-objcopy", "binutils-avr"), "-O", "ihex", *sections, elf, image], check=True)
    return image


def urclock(kit, *arguments):
    """Runs the real avrdude's programmer for urboot, which learns the chip from the bootloader."""
    port = kit.raw_url.replace("socket://", "net:")
    command = [need("avrdude", "avrdude"), "-c", "urclock", "-xstrict", "-P", port, "-D", *arguments]
    for _ in range(5):  # it allows 25 ms for a greeting, which an emulator on a busy machine may miss
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        if not done.returncode:
            break
    return done


def avrdude(kit, *arguments):
    """Runs the real avrdude against a virtual kit, and returns the finished process."""
    programmer = "wiring" if kit.board.chip_name == "atmega2560" else "arduino"
    port = kit.raw_url.replace("socket://", "net:")
    command = [need("avrdude", "avrdude"), "-p", kit.board.chip_name, "-c", programmer, "-P", port, "-D"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=120)
