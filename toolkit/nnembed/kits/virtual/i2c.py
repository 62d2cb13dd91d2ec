"""An I²C device for a virtual kit, written in Python as a few registers."""

from collections.abc import Iterable, Mapping

from nnembed.core.errors import InputError

_ADDRESSES = range(0x08, 0x78)  # The I²C standard reserves the others.


class I2cDevice:
    """A device with 256 byte-wide registers, as most sensors are.

    The first byte of a write chooses a register. Each further byte that is written or read moves on to the
    next one. `registers` gives starting values, and several bytes fill the registers from that one on. A
    device that does more than store bytes overrides `read_register` or `write_register`.
    """

    def __init__(self, address: int, registers: Mapping[int, int | Iterable[int]] | None = None) -> None:
        if address not in _ADDRESSES:
            raise InputError(f"{address!r} is not an I²C address. Give the 7-bit one, from 0x08 to 0x77.")
        self.address, self.registers = address, bytearray(256)
        self._pointer, self._awaits_pointer = 0, False
        for first, values in (registers or {}).items():
            self.set(first, values)

    def set(self, first: int, values: int | Iterable[int]) -> None:
        """Stores one byte in a register, or several in the registers from `first` on."""
        data = [values] if isinstance(values, int) else list(values)
        if not 0 <= first <= len(self.registers) - len(data) or any(byte not in range(256) for byte in data):
            raise InputError(f"cannot put {values!r} at register {first!r}. There are 256, of one byte each.")
        self.registers[first : first + len(data)] = data

    def read_register(self, register: int) -> int:
        """Returns the byte that the kit reads from a register."""
        return self.registers[register]

    def write_register(self, register: int, value: int) -> None:
        """Takes a byte that the kit writes to a register."""
        self.registers[register] = value

    def start(self, is_read: bool) -> None:
        """Notes that the kit has addressed the device, to read from it or to write to it."""
        self._awaits_pointer = not is_read

    def write(self, byte: int) -> None:
        """Takes the next byte that the kit sends."""
        if self._awaits_pointer:
            self._pointer, self._awaits_pointer = byte, False
        else:
            self.write_register(self._advance(), byte)

    def read(self) -> int:
        """Returns the next byte for the kit."""
        return self.read_register(self._advance())

    def _advance(self) -> int:
        register, self._pointer = self._pointer, (self._pointer + 1) % len(self.registers)
        return register
