"""The image under the strict layer, and the strict layer under seeded faults."""

import subprocess
from contextlib import suppress

import pytest

from nnembed.api.build import build
from support.images import image_of, sources_of
from support.strict import SiliconError
from support.strict.pico import HOSTS, StrictPico
from support.strict.session import compile_image, exercise
from support.strict.svd import check_accesses
from support.system import need


@pytest.mark.parametrize("revision", ["B1", "B2"])
@pytest.mark.parametrize("host", HOSTS)
def test_the_image_passes(xor, host, revision):
    pico = StrictPico(xor.board, xor.image, host, revision)
    exercise(pico)
    assert bytes(pico.evaluate("chip.host.deviceDescriptor"))[8:12] == bytes.fromhex("8A2E0A00")
    assert pico.evaluate("chip.host.strings.product") == "nnembed kit"


@pytest.mark.parametrize("engine", ["table", "network"])
def test_the_other_engines_pass(engine):
    built = build("xor", board="pico", engine=engine)
    exercise(StrictPico(built.board, built.image))


def test_the_image_passes_when_gcc_builds_it(xor, tmp_path):
    flags = (
        "-mcpu=cortex-m0plus -Os -Wall -Wextra -Werror -nostdlib -ffreestanding -fno-jump-tables -T link.ld"
    )
    command = [need("arm-none-eabi-gcc", "gcc-arm-none-eabi"), *flags.split(), "firmware.c"]
    subprocess.run([*command, "-o", tmp_path / "gcc.elf"], cwd=xor.folder / "src", check=True)
    image = tmp_path / "gcc.uf2"
    image.write_bytes(image_of((tmp_path / "gcc.elf").read_bytes(), xor.board.chip))
    exercise(StrictPico(xor.board, image, "Windows"))


# A name, then the file, the text to replace, its replacement, and what the strict layer must say.
FAULTS = {
    "left in reset": ("uart.c", "restart_blocks(BLOCK_UART0);", "", "UART0 was used while in reset"),
    "early AVAILABLE": ("usb_device.c", ".rept 12", ".rept 1", "AVAILABLE was set too early"),
    "early address": (
        "usb_control.c",
        "case SET_ADDRESS:",
        "case SET_ADDRESS: USB->address = transfer.value;",
        "no answer to request 00 05",
    ),
    "no toggling": ("usb_device.c", "usb_data1 ^= 1u << buffer;", "", "wrong toggle"),
    "no pull-up": (
        "usb_device.c",
        "SET_BITS(USB->control, USB_PULL_UP);",
        "",
        "in vain for the kit to enumerate",
    ),
    "fast flash": ("start.c", "clock_divider = 4", "clock_divider = 2", "flash cannot be read this fast"),
    "wrong read command": ("start.c", "(0x03u << 24)", "(0x0Bu << 24)", "set up for 03h reads"),
    "XIP left off": ("rom.c", "rom_call(ROM_ENTER_XIP);", "", "set up for 03h reads"),
    "unstable crystal": ("start.c", "!(XOSC->status & XOSC_STABLE)", "0", "crystal was used before"),
    "unlocked PLL": ("start.c", "!(pll->control & PLL_LOCKED)", "0", "PLL was used before it locked"),
    "slow USB clock": ("start.c", "XOSC_MHZ, 5, 5", "XOSC_MHZ, 6, 5", "needs its 48 MHz clock"),
    "slow start": ("start.c", "64 * XOSC_MILLI", "100 * XOSC_MILLI", "outputs took"),
    "no tick": ("timer.c", "TICK_CRYSTAL_CYCLES 12", "TICK_CRYSTAL_CYCLES 0", "not counting microseconds"),
    "wrong baud": ("uart.c", "/ 115200", "/ 110000", "not at 115200 baud"),
    "unaligned load": ("usb_errata.c", "REGISTER(0x40000000)", "REGISTER(0x40000002)", "unaligned"),
    "unmapped store": ("timer.c", "0x4005802C", "0x4007802C", "nothing at 0x4007802c"),
    "dirty packet memory": ("usb.h", "USB_MEMORY_BYTES 4096", "USB_MEMORY_BYTES 128", "was not cleared"),
    "unarmed stall": ("usb_control.c", "STALL_BOTH_WAYS 3u", "STALL_BOTH_WAYS 0", "80 06 0600 timed out"),
    "wrong length": ("usb_descriptors.c", "TWO_BYTES(75)", "TWO_BYTES(68)", "not those of one serial port"),
    "no E5 workaround": ("usb_device.c", "usb_errata_bus_was_reset();", "", "no answer to request 80 06"),
    "E5 drives GP15": ("usb_errata.c", "= GPIO_DRIVER_OFF | GPIO_INPUT", "= GPIO_INPUT", "E5: GP15"),
    "no E15 workaround": ("usb_errata.c", "return early_in_frame() || is_suspended;", "return true;", "E15"),
    "core 1's lines": (
        "registers.h",
        "MASK 0x00100000",
        "MASK 0xFFFFFFFF",
        "interrupted while serial is idle",
    ),
    "full last packet": ("usb_serial.c", "(USB_PACKET_BYTES - 1)", "USB_PACKET_BYTES", "fill whole packets"),
}


def faulty_pico(xor, tmp_path, name, old, new):
    sources = sources_of(xor)
    assert sources[name].count(old) == 1
    sources[name] = sources[name].replace(old, new)
    return StrictPico(xor.board, compile_image(sources, xor.board, tmp_path / "faulty.uf2"))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_caught(xor, tmp_path, fault):
    *change, complaint = FAULTS[fault]
    pico = faulty_pico(xor, tmp_path, *change)
    with pytest.raises(SiliconError, match=complaint):
        exercise(pico)


# Fields that no emulator misses if a number in the runtime is off by one bit or one register.
NEEDED_FIELDS = """
    PLL_SYS.PRIM.POSTDIV1 PLL_USB.PRIM.POSTDIV2 CLOCKS.CLK_USB_CTRL.ENABLE CLOCKS.CLK_ADC_CTRL.ENABLE
    CLOCKS.CLK_PERI_CTRL.ENABLE XOSC.STARTUP.DELAY WATCHDOG.TICK.ENABLE SSI.SPI_CTRLR0.XIP_CMD
    SSI.CTRLR0.TMOD IO_QSPI.GPIO_QSPI_SS_CTRL.OUTOVER PPB.VTOR.TBLOFF PPB.NVIC_ICPR.CLRPEND
    TIMER.ALARM0.ALARM0 TIMER.INTE.ALARM_0 TIMER.INTR.ALARM_0 TIMER.TIMERAWL SYSINFO.CHIP_ID
    UART0.UARTIMSC.RTIM UART0.UARTIMSC.RXIM UART0.UARTLCR_H.FEN PADS_BANK0.GPIO1.PUE PADS_BANK0.GPIO2.PUE
    USB.USB_PWR.VBUS_DETECT USB.USB_PWR.VBUS_DETECT_OVERRIDE_EN USB.USB_MUXING.SOFTCON USB.SOF_RD
    USB.SIE_CTRL.PULLUP_EN USB.SIE_CTRL.EP0_INT_1BUF USB.INTE.BUFF_STATUS USB.INTE.BUS_RESET
    USB.INTE.SETUP_REQ USB.SIE_STATUS.BUS_RESET USB.SIE_STATUS.SETUP_REC USB.EP_STALL_ARM.EP0_IN
    USB.USB_MUXING.TO_DIGITAL_PAD USB.USBPHY_DIRECT.DP_PULLUP_EN IO_BANK0.GPIO15_CTRL.INOVER
    USB.USBPHY_DIRECT_OVERRIDE.DP_PULLUP_EN_OVERRIDE_EN USB_DPRAM.EP2_IN_CONTROL.INTERRUPT_PER_BUFF
    PIO0.SM0_PINCTRL.IN_BASE PIO0.SM0_PINCTRL.SIDESET_BASE PIO0.SM0_PINCTRL.SIDESET_COUNT PIO0.SM1_ADDR
"""


def test_every_access_is_in_the_vendors_register_list(xor):
    pico = StrictPico(xor.board, xor.image, "Windows")
    exercise(pico)
    assert check_accesses(pico.reads, pico.writes) >= set(NEEDED_FIELDS.split())


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (("chip.h", "PAD_SCHMITT (1u << 1)", "PAD_SCHMITT (1u << 8)"), "reserved bits of PADS_BANK0"),
        (("runtime.h", "REGISTER(0xE000ED08)", "REGISTER(0x18000028)"), "SSI.SR cannot be written"),
        (("start.c", "CLOCKS->resuscitation", "REGISTER(0x40008800)"), "no register at 0x40008800"),
    ],
)
def test_the_register_list_catches_a_seeded_fault(xor, tmp_path, change, complaint):
    pico = faulty_pico(xor, tmp_path, *change)
    with suppress(SiliconError):  # The emulator has objections of its own.
        pico.run(xor.board.clock_hz // 50)
    with pytest.raises(SiliconError, match=complaint):
        check_accesses(pico.reads, pico.writes)
