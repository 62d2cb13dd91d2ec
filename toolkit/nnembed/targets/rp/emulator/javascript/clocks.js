// The oscillators, the PLLs and the clock generators. Each starts and switches at once.
import { Block, series } from "./block.js";

const CRYSTAL_HZ = 12e6, RING_HZ = 6.5e6;
const CTRL = 0, DISABLED = 0xd1e, DORMANT = 0x636f6d61, STABLE = 1 << 31, RUNNING = 1 << 12;

// Each generator has a control register here, and then its divider and the source that it has selected.
const REF = 0x30, SYS = 0x3c, PERI = 0x48, USB = 0x54, ADC = 0x60, RTC = 0x6c;
const RESUS_CTRL = 0x78, FC0_MIN_KHZ = 0x84, FC0_MAX_KHZ = 0x88, FC0_SRC = 0x94, FC0_STATUS = 0x98, FC0_RESULT = 0x9c;
const WAKE_EN0 = 0xa0;
const ENABLE = 1 << 11, DONE = 1 << 4, PASS = 1;

// These are the sources that a generator's AUXSRC field chooses from, and those of the frequency counter.
const AUXILIARY = ["usbPll", "systemPll", "ring", "crystal"];
const SOURCES = {
  [REF]: ["usbPll"],
  [SYS]: ["systemPll", "usbPll", "ring", "crystal"],
  [PERI]: [SYS, "systemPll", "usbPll", "ring", "crystal"],
  [USB]: AUXILIARY, [ADC]: AUXILIARY, [RTC]: AUXILIARY,
};
const COUNTED = {
  1: "systemPll", 2: "usbPll", 3: "ring", 4: "ring", 5: "crystal", 8: REF, 9: SYS, 10: PERI, 11: USB, 12: ADC, 13: RTC,
};

export class Clocks extends Block {
  constructor(chip) {
    super(chip, "CLOCKS", {
      ...series(0, 50), ...series(4, 10, 0x100, 12), ...series(8, 10, 1, 12),
      [RESUS_CTRL]: 0xff, [FC0_MAX_KHZ]: 0x1ffffff, 0x8c: 1, 0x90: 8,
      ...series(WAKE_EN0, 2, ~0, 8), ...series(WAKE_EN0 + 4, 2, 0x7fff, 8),
    });
    this.oscillators = {
      crystal: new Crystal(chip), ring: new Ring(chip),
      systemPll: new Pll(chip, "PLL_SYS"), usbPll: new Pll(chip, "PLL_USB"),
    };
  }

  get referenceHz() {
    return this.hertzOf(REF);
  }

  get systemHz() {
    return this.hertzOf(SYS);
  }

  get peripheralHz() {
    return this.hertzOf(PERI);
  }

  get adcHz() {
    return this.hertzOf(ADC);
  }

  // Returns the frequency of an oscillator, by its name, or of a generator, by its control register.
  hertzOf(clock) {
    if (clock === undefined) return this.chip.lacks("a clock input") ?? 0;
    if (clock in this.oscillators) return this.oscillators[clock].hertz;
    const control = this.get(clock), divider = clock === PERI ? 1 : (this.get(clock + 4) >>> 0) / 256 || 2 ** 24;
    let source = SOURCES[clock][(control >> 5) & 7];
    if (clock === REF) source = ["ring", source, "crystal"][control & 3];
    else if (clock === SYS) source = control & 1 ? source : REF;
    else if (!(control & ENABLE)) return 0;
    return this.hertzOf(source) / divider;
  }

  read(offset) {
    if (offset === REF + 8 || offset === SYS + 8) return 1 << (this.get(offset - 8) & 3);
    return super.read(offset);
  }

  write(offset, value) {
    super.write(offset, value);
    if (offset === FC0_SRC && value) this.count(this.hertzOf(COUNTED[value]) / 1000);
    this.chip.retime();
  }

  count(kilohertz) {
    const isInRange = kilohertz >= this.get(FC0_MIN_KHZ) && kilohertz <= this.get(FC0_MAX_KHZ);
    this.set(FC0_RESULT, Math.round(32 * kilohertz));
    this.set(FC0_STATUS, DONE | (isInRange ? PASS : 0));
  }
}

class Oscillator extends Block {
  reset() {
    super.reset();
    this.chip.retime();
  }

  write(offset, value) {
    super.write(offset, value);
    if (value === DORMANT) this.chip.lacks("the dormant state");
    this.chip.retime();
  }
}

class Crystal extends Oscillator {
  constructor(chip) {
    super(chip, "XOSC", series(0, 4));
  }

  // The crystal is off at power-on. Any setting but the one that disables it starts it.
  get hertz() {
    return this.get(CTRL) && this.get(CTRL) >>> 12 !== DISABLED ? CRYSTAL_HZ : 0;
  }

  read(offset) {
    const STATUS = 4;
    return offset === STATUS && this.hertz ? STABLE | RUNNING : super.read(offset);
  }
}

class Ring extends Oscillator {
  constructor(chip) {
    super(chip, "ROSC", { ...series(0, 8), 0: 0xaa0, 0x14: 8 });
  }

  get hertz() {
    return this.get(CTRL) >>> 12 === DISABLED ? 0 : RING_HZ;
  }

  read(offset) {
    const STATUS = 0x18, RANDOMBIT = 0x1c;
    if (offset === STATUS && this.hertz) return STABLE | RUNNING;
    if (offset !== RANDOMBIT) return super.read(offset);
    this.scheduler.disturb();
    return this.chip.random() >>> 31;
  }
}

const CS = 0, PWR = 4, FBDIV_INT = 8, PRIM = 12;
const LOCK = 1 << 31, VCO_OFF = 0x21, DIVIDERS_OFF = 8;

class Pll extends Oscillator {
  constructor(chip, name) {
    super(chip, name, { [CS]: 1, [PWR]: VCO_OFF | DIVIDERS_OFF | 4, [FBDIV_INT]: 0, [PRIM]: 0x77000 });
  }

  get vcoHz() {
    const { crystal } = this.chip.clocks.oscillators;
    return this.get(PWR) & VCO_OFF ? 0 : (crystal.hertz / (this.get(CS) & 63 || 1)) * this.get(FBDIV_INT);
  }

  get hertz() {
    const dividers = ((this.get(PRIM) >> 16) & 7) * ((this.get(PRIM) >> 12) & 7);
    return this.get(PWR) & DIVIDERS_OFF || !dividers ? 0 : this.vcoHz / dividers;
  }

  read(offset) {
    return super.read(offset) | (offset === CS && this.vcoHz ? LOCK : 0);
  }
}
