// Checks that resets, clocks and flash access come in the right order, and adds up the waits that they take.

const RESET = 0x4000c000, RESET_DONE = 0x4000c008;
const XOSC_CTRL = 0x40024000, XOSC_STATUS = 0x40024004, XOSC_STARTUP = 0x4002400c;
const PLL_SYS = 0x40028000, PLL_USB = 0x4002c000;
const CLK_REF = 0x40008030, CLK_SYS = 0x4000803c, CLK_PERI = 0x40008048, CLK_USB = 0x40008054, CLK_ADC = 0x40008060;
const [SSI_CTRLR0, SSI_CTRLR1, SSI_ENABLE, SSI_BAUDR, SSI_SPI_CTRLR0] =
  [0, 4, 8, 20, 0xf4].map((at) => 0x18000000 + at);
const QSPI_SS_CTRL = 0x4001800c, TICK = 0x4005802c, TIMER_LOW = 0x40054028;
const CRYSTAL_HZ = 12e6, RING_OSCILLATOR_HZ = 6.5e6;

// Each block has a name, an address and a bit in RESETS.
const BLOCKS = [
  ["ADC", 0x4004c000, 0],
  ["IO_BANK0", 0x40014000, 5],
  ["PADS_BANK0", 0x4001c000, 8],
  ["PIO0", 0x50200000, 10],
  ["PLL_SYS", PLL_SYS, 12],
  ["PLL_USB", PLL_USB, 13],
  ["SYSINFO", 0x40000000, 19],
  ["TIMER", 0x40054000, 21],
  ["UART0", 0x40034000, 22],
  ["USB", 0x50100000, 24],
  ["USB", 0x50110000, 24],
];

class ClockMonitor {
  constructor(registers) {
    this.registers = registers;
    registers.set(RESET, 0x1ffffff);
    for (const pll of [PLL_SYS, PLL_USB]) registers.set(pll, 1).set(pll + 4, 0x2d).set(pll + 12, 0x77000);
    this.readyBlocks = 0;
    this.seenReady = new Set(); // These status registers have been polled since their block was started.
    this.cachedFlash = new Set();
    this.seconds = 0; // The chip has waited so long for the crystal and for flash, which the emulator does not count.
  }

  // Checks a load from a register, and notes what the program has learnt is ready.
  read(address) {
    const { registers, seenReady } = this;
    this.use(address);
    if (address === RESET_DONE) this.readyBlocks = ~registers.get(RESET);
    if (address === XOSC_STATUS && registers.get(XOSC_CTRL) === 0xfabaa0 && !seenReady.has(address)) {
      const delay = (registers.get(XOSC_STARTUP) * 256) / CRYSTAL_HZ;
      require(delay >= 0.06, "some boards' crystals need longer to start");
      this.seconds += delay;
      seenReady.add(address);
    }
    if ((address === PLL_SYS || address === PLL_USB) && !(registers.get(address + 4) & 0x21)) seenReady.add(address);
    if (address === TIMER_LOW) {
      const tick = registers.get(TICK);
      require(tick & 0x200 && this.referenceHz === 1e6 * (tick & 0x1ff), "the timer is not counting microseconds");
    }
  }

  // Checks a store, before the register takes the value.
  write(address, value) {
    const { registers } = this, old = registers.get(address);
    this.use(address);
    if (address === RESET) {
      const released = old & ~value;
      this.readyBlocks &= ~value;
      require(!(value & (1 << 12) && registers.get(CLK_SYS) & 1), "PLL_SYS was reset while in use");
      require(!(released & (1 << 24)) || this.usbHz(CLK_USB) === 48e6, "USB needs its 48 MHz clock first");
      require(!(released & 1) || this.usbHz(CLK_ADC) === 48e6, "the ADC needs its 48 MHz clock first");
      require(!(released & (1 << 22)) || this.peripheralHz, "the UART needs its clock first");
    }
    if (address === CLK_SYS) require(!((old | value) & 1 && (old ^ value) & 0xe0), "the system clock would glitch");
    if ((address === PLL_SYS + 4 || address === PLL_USB + 4) && !(value & 0x21)) {
      const hertz = this.vcoHz(address - 4);
      require(hertz >= 750e6 && hertz <= 1600e6, `a VCO cannot run at ${hertz / 1e6} MHz`);
    }
    if ([SSI_CTRLR0, SSI_CTRLR1, SSI_BAUDR, SSI_SPI_CTRLR0].includes(address)) {
      require(!registers.get(SSI_ENABLE), "the SSI ignores its settings while it is enabled");
    }
  }

  // Checks that the block at this address is out of reset.
  use(address) {
    const block = BLOCKS.find(([, base]) => base >>> 14 === address >>> 14);
    if (block) require((this.readyBlocks >> block[2]) & 1, `${block[0]} was used while in reset`);
  }

  // Checks that flash is set up to be read, and counts the time of a word that is not cached.
  readFlash(address) {
    const { registers, systemHz } = this, divider = registers.get(SSI_BAUDR);
    const wanted = [[SSI_ENABLE, 1], [SSI_CTRLR0, 0x1f0300], [SSI_CTRLR1, 0], [SSI_SPI_CTRLR0, 0x03000218]];
    const isSetUp = wanted.every(([at, value]) => registers.get(at) === value);
    require(isSetUp, "flash was read without being set up for 03h reads");
    require(!registers.get(QSPI_SS_CTRL), "flash was read with its chip select forced");
    require(divider % 2 === 0 && systemHz <= 50e6 * divider, "flash cannot be read this fast");
    // A command, an address and a word take 64 of the flash's clocks.
    if (!this.cachedFlash.has(address >> 2)) this.seconds += (64 * divider) / systemHz;
    this.cachedFlash.add(address >> 2);
  }

  get crystalHz() {
    require(this.seenReady.has(XOSC_STATUS), "the crystal was used before it was stable");
    return CRYSTAL_HZ;
  }

  // Returns the frequency of a PLL's oscillator, before its dividers.
  vcoHz(pll) {
    return (this.crystalHz / (this.registers.get(pll) & 63)) * this.registers.get(pll + 8);
  }

  pllHz(pll) {
    const dividers = this.registers.get(pll + 12);
    require(this.seenReady.has(pll) && !(this.registers.get(pll + 4) & 0x29), "a PLL was used before it locked");
    return this.vcoHz(pll) / ((dividers >> 16) & 7) / ((dividers >> 12) & 7);
  }

  divided(clock, hertz) {
    return (hertz * 256) / (this.registers.get(clock + 4) || 256);
  }

  get referenceHz() {
    return this.divided(CLK_REF, this.registers.get(CLK_REF) === 2 ? this.crystalHz : RING_OSCILLATOR_HZ);
  }

  get systemHz() {
    const source = this.registers.get(CLK_SYS);
    return this.divided(CLK_SYS, source & 1 ? this.pllHz({ 1: PLL_SYS, 0x21: PLL_USB }[source]) : this.referenceHz);
  }

  // The UART's clock counts as 0 unless it runs from the system clock.
  get peripheralHz() {
    return this.registers.get(CLK_PERI) === 0x800 ? this.systemHz : 0;
  }

  // Returns the frequency of a clock that runs from the USB PLL, or 0 if it does not.
  usbHz(clock) {
    return this.registers.get(clock) === 0x800 ? this.divided(clock, this.pllHz(PLL_USB)) : 0;
  }
}
