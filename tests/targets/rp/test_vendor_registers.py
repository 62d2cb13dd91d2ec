"""Each of the virtual Pico's registers must match the vendor's list, or be named as lacking."""

import re

import pytest

from support.pico_programs import PICO, load, store
from support.strict.svd import fields_of, read_registers

RESETS = 0x4000C000
# The list calls these read-write, but by the datasheet a load does not give back what was stored.
NOT_PLAIN_MEMORY = re.compile(
    r"SSI\.DR0|UART.\.UARTDR|SPI.\.SSP(DR|CPSR)|I2C.\.IC_DATA_CMD|DMA\.CH\d+_(.*TRANS_COUNT.*|AL._CTRL)"
    r"|USB_DPRAM\..*_BUFFER_CONTROL|PIO.\.SM._INSTR|SIO\.(INTERP._ACCUM._ADD|SPINLOCK\d+)"
    r"|PPB\.(SYST_CVR|NVIC_IC[EP]R|ICSR)|RESETS\.RESET"
)


@pytest.fixture
def pico():
    return PICO.chip.emulator(PICO, b"")


def restart(pico):
    """Resets the chip, and takes every block out of reset before any instruction has run."""
    pico.reset()
    store(pico, RESETS, 0)


def settings():
    """Yields the address, name and reset value of each register with settings, and its fields' masks."""
    for address, (name, register) in read_registers().items():
        cleared = {
            field.findtext("name")
            for field in register.iter("field")
            if field.find("modifiedWriteValues") is not None
        }
        masks = [
            mask
            for field, _, mask, access, _ in fields_of(register)
            if access == "read-write" and field not in cleared
        ]
        if masks and not NOT_PLAIN_MEMORY.fullmatch(name):
            yield address, name, int(register.findtext("resetValue", "0"), 0), masks


def wrong_at_reset(pico):
    wrong = []
    for address, name, value, masks in settings():
        restart(pico)
        if (load(pico, address) ^ value) & sum(masks) and not pico.halted:
            wrong.append(name)
    return wrong


def test_every_setting_starts_at_the_vendors_value(pico):
    assert wrong_at_reset(pico) == []


def test_a_wrong_reset_value_is_noticed(pico):
    pico.evaluate("chip.pwm.resetValues[0x10] = 0")
    assert wrong_at_reset(pico) == ["PWM.CH0_TOP"]


def test_every_field_keeps_what_is_stored_or_is_named_as_lacking(pico):
    kept, forgotten = 0, []
    for address, name, value, masks in settings():
        for mask in masks:
            restart(pico)
            store(pico, address, value ^ mask)
            has_changed = (load(pico, address) ^ value) & mask == mask
            if pico.halted:
                assert re.search("does not emulate|stopped the clock", pico.halted), name
            elif has_changed:
                kept += 1
            else:
                forgotten.append((name, hex(mask)))
    assert forgotten == []
    assert kept > 2900


def test_every_register_can_be_read_or_is_named_as_lacking(pico):
    lacking = []
    for address, (name, register) in read_registers().items():
        restart(pico)
        if any(access != "write-only" for _, _, _, access, _ in fields_of(register)):
            load(pico, address)
        if pico.halted:
            assert "which nnembed does not emulate" in pico.halted, name
            lacking.append(name)
    assert len(lacking) < 60, lacking
