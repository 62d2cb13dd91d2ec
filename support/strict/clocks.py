"""Checks that resets, clocks and flash access come in the right order, and adds up their time."""

from support.strict import require

RESET, RESET_DONE = 0x4000C000, 0x4000C008
XOSC_CTRL, XOSC_STATUS, XOSC_STARTUP = 0x40024000, 0x40024004, 0x4002400C
PLL_SYS, PLL_USB = 0x40028000, 0x4002C000
CLK_REF, CLK_SYS, CLK_PERI, CLK_USB, CLK_ADC = 0x40008030, 0x4000803C, 0x40008048, 0x40008054, 0x40008060
SSI_CTRLR0, SSI_CTRLR1, SSI_ENABLE, SSI_BAUDR, SSI_SPI_CTRLR0 = (
    0x18000000 + at for at in (0, 4, 8, 20, 0xF4)
)
QSPI_SS_CTRL, TICK = 0x4001800C, 0x4005802C
CRYSTAL_HZ, RING_OSCILLATOR_HZ = 12e6, 6.5e6

# This has each block's name and its bit in RESETS, by its address over 0x4000.
BLOCKS = {
    base >> 14: (name, bit)
    for name, base, bit in [
        ("ADC", 0x4004C000, 0),
        ("IO_BANK0", 0x40014000, 5),
        ("PADS_BANK0", 0x4001C000, 8),
        ("PIO0", 0x50200000, 10),
        ("PLL_SYS", PLL_SYS, 12),
        ("PLL_USB", PLL_USB, 13),
        ("SYSINFO", 0x40000000, 19),
        ("TIMER", 0x40054000, 21),
        ("UART0", 0x40034000, 22),
        ("USB", 0x50100000, 24),
        ("USB", 0x50110000, 24),
    ]
}
AT_RESET = {RESET: 0x1FFFFFF} | {
    pll + offset: value for pll in (PLL_SYS, PLL_USB) for offset, value in ((0, 1), (4, 0x2D), (12, 0x77000))
}


class ClockMonitor:
    """Follows the resets and the clock tree, and objects when either is used before it is ready."""

    def __init__(self, registers):
        self.registers = registers
        registers.update(AT_RESET)
        self.ready_blocks = 0
        self.seen_ready = set()  # These status registers have been polled since their block was started.
        self.cached_flash = set()
        # The chip has waited this long for the crystal and for flash, which the emulator does not count.
        self.seconds = 0.0

    def read(self, address):
        """Checks a load from a register, and notes what the program has learnt is ready."""
        self.use(address)
        if address == RESET_DONE:
            self.ready_blocks = ~self.registers[RESET]
        elif address == XOSC_STATUS and self.registers[XOSC_CTRL] == 0xFABAA0:
            if address not in self.seen_ready:
                delay = self.registers[XOSC_STARTUP] * 256 / CRYSTAL_HZ
                require(delay >= 0.06, "some boards' crystals need longer to start")
                self.seconds += delay
            self.seen_ready.add(address)
        elif address in (PLL_SYS, PLL_USB) and not self.registers[address + 4] & 0x21:
            self.seen_ready.add(address)
        elif address == 0x40054028:
            ticking = self.registers[TICK] & 0x200 and self.reference_hz() == 1e6 * (
                self.registers[TICK] & 0x1FF
            )
            require(ticking, "the timer is not counting microseconds")

    def write(self, address, value):
        """Checks a store, before the register takes the value."""
        self.use(address)
        old = self.registers[address]
        if address == RESET:
            self.ready_blocks &= ~value
            require(not value & 1 << 12 or not self.registers[CLK_SYS] & 1, "PLL_SYS was reset while in use")
            released = old & ~value
            require(
                not released & 1 << 24 or self.usb_hz(CLK_USB) == 48e6, "USB needs its 48 MHz clock first"
            )
            require(not released & 1 or self.usb_hz(CLK_ADC) == 48e6, "the ADC needs its 48 MHz clock first")
            require(not released & 1 << 22 or self.peripheral_hz(), "the UART needs its clock first")
        elif address == CLK_SYS:
            require(not (old | value) & 1 or (old ^ value) & 0xE0 == 0, "the system clock would glitch")
        elif address in (PLL_SYS + 4, PLL_USB + 4) and not value & 0x21:
            vco_hz = self.vco_hz(address - 4)
            require(750e6 <= vco_hz <= 1600e6, f"a VCO cannot run at {vco_hz / 1e6:g} MHz")
        elif address in (SSI_CTRLR0, SSI_CTRLR1, SSI_BAUDR, SSI_SPI_CTRLR0):
            require(not self.registers[SSI_ENABLE], "the SSI ignores its settings while it is enabled")

    def use(self, address):
        """Checks that the block at this address is out of reset."""
        if block := BLOCKS.get(address >> 14):
            require(self.ready_blocks >> block[1] & 1, f"{block[0]} was used while in reset")

    def read_flash(self, address):
        """Checks that flash is set up to be read, and counts the time of a word that is not cached."""
        settings = tuple(self.registers[at] for at in (SSI_ENABLE, SSI_CTRLR0, SSI_CTRLR1, SSI_SPI_CTRLR0))
        require(settings == (1, 0x1F0300, 0, 0x03000218), "flash was read without being set up for 03h reads")
        require(not self.registers[QSPI_SS_CTRL], "flash was read with its chip select forced")
        divider = self.registers[SSI_BAUDR]
        require(divider % 2 == 0 and self.system_hz() <= 50e6 * divider, "flash cannot be read this fast")
        if address >> 2 not in self.cached_flash:
            self.cached_flash.add(address >> 2)
            # The bits are a command, an address and one word.
            self.seconds += 64 * divider / self.system_hz()

    def crystal_hz(self):
        """Returns the crystal's frequency, which must have been seen to be stable."""
        require(XOSC_STATUS in self.seen_ready, "the crystal was used before it was stable")
        return CRYSTAL_HZ

    def vco_hz(self, pll):
        """Returns the frequency of a PLL's oscillator, before its dividers."""
        return self.crystal_hz() / (self.registers[pll] & 63) * self.registers[pll + 8]

    def pll_hz(self, pll):
        """Returns the output frequency of a PLL, which must have been seen to lock."""
        require(
            pll in self.seen_ready and not self.registers[pll + 4] & 0x29, "a PLL was used before it locked"
        )
        dividers = self.registers[pll + 12]
        return self.vco_hz(pll) / (dividers >> 16 & 7) / (dividers >> 12 & 7)

    def divided(self, clock, hertz):
        """Returns a frequency after a clock's divider."""
        return hertz * 256 / (self.registers[clock + 4] or 256)

    def reference_hz(self):
        """Returns the frequency of the reference clock."""
        return self.divided(
            CLK_REF, self.crystal_hz() if self.registers[CLK_REF] == 2 else RING_OSCILLATOR_HZ
        )

    def system_hz(self):
        """Returns the frequency of the processor's clock."""
        source = self.registers[CLK_SYS]
        pll = {1: PLL_SYS, 0x21: PLL_USB}[source] if source & 1 else None
        return self.divided(CLK_SYS, self.pll_hz(pll) if pll else self.reference_hz())

    def peripheral_hz(self):
        """Returns the frequency of the UART's clock, or 0 if that is not running from the system clock."""
        return self.system_hz() if self.registers[CLK_PERI] == 0x800 else 0

    def usb_hz(self, clock):
        """Returns the frequency of a clock that runs from the USB PLL, or 0 if it does not."""
        return self.divided(clock, self.pll_hz(PLL_USB)) if self.registers[clock] == 0x800 else 0
