// What the chip's peripherals have in common: a clock, registers and interrupts. Each reset builds them anew.
import { Clock, IDLE } from "./clock.js";

export class Part {
  // The part's clock runs in the sleep modes of `runsIn`. Its `powerBit` in PRR, or 8 more than one in PRR1, stops it.
  constructor(chip, { powerBit = null, runsIn = IDLE } = {}) {
    this.chip = chip;
    this.cpu = chip.cpu;
    this.data = chip.cpu.data;
    this.clock = new Clock(chip.cpu);
    this.powerMask = powerBit === null ? 0 : 1 << powerBit;
    this.runsIn = runsIn;
    this.isPowered = true;
    chip.parts.push(this);
  }

  setPower(isPowered) {
    this.isPowered = isPowered;
  }

  // Declares registers that only hold what is written to them.
  storage(...addresses) {
    for (const address of addresses) this.cpu.exists[address] = 1;
  }

  // Declares a register that holds the bits of `mask`. `onChange` is called with the new value and the old one.
  setting(address, mask, onChange = () => {}) {
    this.onWrite(address, (value) => {
      const old = this.data[address];
      this.data[address] = (old & ~mask) | (value & mask);
      if (this.data[address] === old) return false;
      onChange(this.data[address], old);
    });
  }

  // Declares a register of flags, each of which is cleared by writing 1 to it.
  flags(address) {
    this.onWrite(address, (value, mask) => {
      this.data[address] &= ~(value & mask);
      return false;
    });
  }

  // Declares a register whose writes go to `write`. That may return false if it has changed nothing outside `data`.
  onWrite(address, write) {
    this.storage(address);
    this.cpu.writers[address] = (value, mask) => this.isPowered && write(value, mask);
  }

  onRead(address, read) {
    this.storage(address);
    this.cpu.readers[address] = read;
  }

  interrupt(vector, enable, flag, options = {}) {
    const interrupt = new Interrupt(this.cpu, vector, enable, flag, { wakesFrom: this.runsIn, ...options });
    const { interrupts } = this.cpu, place = interrupts.findIndex((other) => other.vector > vector);
    interrupts.splice(place < 0 ? interrupts.length : place, 0, interrupt);
    return interrupt;
  }
}

// `enable` and `flag` are each a register and a mask. Entering the handler clears the flag, unless `onEntry` is given.
// An interrupt that depends on more than a flag gives `isRaised`.
class Interrupt {
  constructor(cpu, vector, enable, flag, { wakesFrom, isRaised = null, onEntry = () => this.clear() }) {
    this.cpu = cpu;
    this.data = cpu.data;
    this.vector = vector;
    [this.enableRegister, this.enableMask] = enable;
    [this.flagRegister, this.flagMask] = flag;
    this.wakesFrom = wakesFrom;
    this.isRaised = isRaised;
    this.onEntry = onEntry;
    this.onRise = null; // The ADC sets this, to be triggered by the flag.
  }

  get isFlagged() {
    return (this.data[this.flagRegister] & this.flagMask) !== 0;
  }

  get isDue() {
    if (!(this.data[this.enableRegister] & this.enableMask)) return false;
    return this.isRaised ? this.isRaised() : this.isFlagged;
  }

  raise() {
    if (this.isFlagged) return;
    this.data[this.flagRegister] |= this.flagMask;
    this.cpu.stir();
    this.onRise?.();
  }

  clear() {
    this.data[this.flagRegister] &= ~this.flagMask;
  }
}
