"""An I²C device for a virtual kit, written in Python as a few registers."""

from collections.abc import Iterable, Mapping
from numbers import Integral

from nnembed.core.errors import InputError

_ADDRESSES = range(0x08, 0x78)  # The I²C standard reserves the others.
_REGISTERS = 256


class I2cDevice:
    """A device with 256 registers of 8 or 16 `bits`, as most sensors are.

    The first byte of a write chooses a register. With 8 bits, each further byte that is written or read moves
    on to the next register. With 16, the high byte comes first, and the choice stays. `registers` gives
    starting values, and several values fill the registers from that one on. A device that does more than
    store values overrides `read_register` or `write_register`.
    """

    def __init__(
        self, address: int, registers: Mapping[int, int | Iterable[int]] | None = None, *, bits: int = 8
    ) -> None:
        if address not in _ADDRESSES:
            raise InputError(f"{address!r} is not an I²C address. Give the 7-bit one, from 0x08 to 0x77.")
        if bits not in (8, 16):
            raise InputError(f"a register has 8 or 16 bits, not {bits!r}.")
        self.address, self.bits, self.registers = address, bits, [0] * _REGISTERS
        self._pointer, self._awaits_pointer = 0, False
        self._in_transit = bytearray()  # These bytes of a register have come, or have yet to go.
        for first, values in (registers or {}).items():
            self.set(first, values)

    def set(self, first: int, values: int | Iterable[int]) -> None:
        """Stores one value in a register, or several in the registers from `first` on."""
        data = list(values) if isinstance(values, Iterable) else [values]
        fits = all(isinstance(value, Integral) and 0 <= value < 1 << self.bits for value in data)
        if not (fits and first in range(_REGISTERS - len(data) + 1)):
            raise InputError(
                f"cannot put {values!r} at register {first!r}. There are 256, of {self.bits} bits each."
            )
        self.registers[first : first + len(data)] = map(int, data)

    def read_register(self, register: int) -> int:
        """Returns the value that the kit reads from a register."""
        return self.registers[register]

    def write_register(self, register: int, value: int) -> None:
        """Takes a value that the kit writes to a register."""
        self.registers[register] = value

    def start(self, is_read: bool) -> None:
        """Notes that the kit has addressed the device, to read from it or to write to it."""
        self._awaits_pointer = not is_read
        self._in_transit.clear()

    def write(self, byte: int) -> None:
        """Takes the next byte that the kit sends."""
        if self._awaits_pointer:
            self._pointer, self._awaits_pointer = byte, False
            return
        self._in_transit.append(byte)
        if 8 * len(self._in_transit) == self.bits:
            value, self._in_transit = int.from_bytes(self._in_transit), bytearray()
            self.write_register(self._next_register(), value)

    def read(self) -> int:
        """Returns the next byte for the kit."""
        if not self._in_transit:
            self._in_transit += int(self.read_register(self._next_register())).to_bytes(self.bits // 8)
        return self._in_transit.pop(0)

    def _next_register(self) -> int:
        register = self._pointer
        if self.bits == 8:
            self._pointer = (register + 1) % _REGISTERS
        return register
