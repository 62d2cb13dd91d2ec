"""Checks the rules of the UART, the ADC and the USB controller, errata E5 and E15 included."""

from support.strict import require

UART_DR, UART_IBRD, UART_FBRD, UART_LCR_H, UART_CR = (0x40034000 + at for at in (0, 0x24, 0x28, 0x2C, 0x30))
ADC_CS, ADC_RESULT = 0x4004C000, 0x4004C004
DPRAM, USB = 0x50100000, 0x50110000
MAIN_CTRL, SIE_CTRL, SIE_STATUS, MUXING, PWR, PHY, PHY_OVERRIDE = (
    USB + at for at in (0x40, 0x4C, 0x50, 0x74, 0x78, 0x7C, 0x80)
)
AVAILABLE, CONNECTED = 1 << 10, 1 << 16


def gpio_control(pin):
    """Returns the address of a pin's control register."""
    return 0x40014004 + 8 * pin


def pad_control(pin):
    """Returns the address of a pin's pad register."""
    return 0x4001C004 + 4 * pin


class UartMonitor:
    """Checks that each byte is sent at 115200 baud, as 8N1, on pins that are set up for it."""

    def __init__(self, registers, clocks):
        self.registers, self.clocks = registers, clocks
        self.divisor = 0

    def write(self, address, value):
        """Checks a store, before the register takes the value."""
        registers = self.registers
        if address == UART_LCR_H:
            require(not registers[UART_CR] & 1, "the UART's format was changed while it ran")
            self.divisor = registers[UART_IBRD] + registers[UART_FBRD] / 64
        elif address == UART_DR:
            is_on_speed = abs(self.clocks.peripheral_hz() / 16 - 115200 * self.divisor) < 1152 * self.divisor
            require(is_on_speed, "the UART is not at 115200 baud")
            require(
                (registers[UART_LCR_H], registers[UART_CR]) == (0x70, 0x301), "the UART is not on, as 8N1"
            )
            require(registers[gpio_control(0)] == registers[gpio_control(1)] == 2, "the UART has no pins")
            require(registers[pad_control(1)] & 0x4C == 0x48, "an unconnected RX must idle high")


class AdcMonitor:
    """Checks that each conversion is waited for, and that its pin is set up as an analog one."""

    def __init__(self, registers):
        self.registers = registers
        self.is_ready = False

    def read(self, address):
        """Checks a load from a register."""
        self.is_ready |= address == ADC_CS
        require(address != ADC_RESULT or self.is_ready, "the ADC was read before it had finished")

    def write(self, address, value):
        """Checks a store, before the register takes the value."""
        if address == ADC_CS and value & 4:
            require(self.is_ready, "the ADC was started before it was ready")
            self.is_ready = False
            pad = self.registers.get(pad_control(26 + (value >> 12 & 7)), 0x56)
            require(not pad & 0x4C, "an analog pin has a pull, or its digital input is on")


class UsbMonitor:
    """Checks the use of the USB controller, behind a hub so busy that a B1 chip never sees an idle bus."""

    def __init__(self, pico, registers):
        self.pico, self.registers = pico, registers
        self.controller = pico.bus.usb_ctrl
        self.last_written = {}
        self.faking_since = None
        self.is_connected = False
        hears, set_bus_reset = self.controller.hears, self.controller.set_bus_reset

        def reset_bus(held):
            self.is_connected = pico.revision != "B1"
            set_bus_reset(held)

        self.controller.hears = lambda address: self.is_connected and hears(address)
        self.controller.set_bus_reset = reset_bus

    def status(self, value):
        """Returns the status register as silicon shows it: connected only once the bus has seemed idle."""
        if self.faking_since is not None and self.pico.microseconds - self.faking_since >= 800:
            self.is_connected = True
        return value if self.is_connected else value & ~CONNECTED

    def write(self, address, value):
        """Checks a store, before the register takes the value."""
        registers = self.registers
        if DPRAM + 0x80 <= address < DPRAM + 0x100:
            self.write_buffer_control((address - DPRAM - 0x80) // 4, value)
        elif DPRAM + 0x100 <= address < DPRAM + 0x1000 and registers[MAIN_CTRL]:
            for buffer in range(0, 32, 2):
                start = self.controller.word(4 * buffer) & 0xFFFF if buffer else 0x100
                is_offered = self.controller.word(0x80 + 4 * buffer) & AVAILABLE
                require(
                    not (is_offered and 0 <= address - DPRAM - start < 64), "an offered packet was changed"
                )
        elif address == SIE_CTRL and value & 1 << 16:
            is_set_up = (registers[MAIN_CTRL], registers[MUXING], registers[PWR]) == (1, 9, 12)
            require(is_set_up, "the pull-up came on before the controller was set up")
            require(not any(self.controller.memory[:0x100]), "the packet memory was not cleared")
        elif address == MUXING:
            self.switch_lines(to_pins=value & 4)
        elif address == PHY_OVERRIDE:
            require(value & 4 or not registers[MUXING] & 4, "the pull-up was let go during the E5 workaround")

    def write_buffer_control(self, buffer, value):
        """Checks that a buffer is offered in two steps, and that bulk IN is not offered late in a frame."""
        now = self.pico.cycles
        if value & AVAILABLE:
            before, when = self.last_written.get(buffer, (None, 0))
            require(before == value & ~AVAILABLE and now - when >= 12, "AVAILABLE was set too early")
            is_bulk_in = buffer and buffer % 2 == 0 and self.controller.word(4 * buffer) >> 26 & 3 == 2
            into_frame = self.pico.microseconds % 1000
            require(not (is_bulk_in and 800 <= into_frame <= 998), "E15: bulk IN was offered late in a frame")
        self.last_written[buffer] = value, now

    def switch_lines(self, to_pins):
        """Checks the workaround for E5, as the controller is switched to the pins or back."""
        self.status(0)
        self.faking_since = None
        if to_pins:
            registers = self.registers
            require(self.pico.revision == "B1", "only B0 and B1 chips need the E5 workaround")
            require(
                registers[PHY] & 2 and registers[PHY_OVERRIDE] & 4, "E5: the host would see an unplugging"
            )
            require(registers[gpio_control(15)] == 0x32008, "E5: GP15 must read high, and not be driven")
            require(not self.controller.in_bus_reset, "E5: the bus reset has not ended")
            self.faking_since = self.pico.microseconds
