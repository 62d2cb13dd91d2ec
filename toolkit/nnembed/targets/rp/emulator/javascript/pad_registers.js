// The registers that choose each pin's function and pulls, and the interrupt that the pins share.
import { Block, series } from "./block.js";
import { PINS, PIO0, PIO1, pinsWhere } from "./pads.js";

// Each of these starts four registers, in which a pin has four bits: is low, is high, has fallen and has risen.
// Core 1 has its own of the last three, CORE_STRIDE further on.
const INTR = 0xf0, INTE = 0x100, INTF = 0x110, INTS = 0x120, CORE_STRIDE = 0x30;
const LINE = 13, STORE_CYCLES = 5;
const NO_FUNCTION = 31, CLOCK_FUNCTION = 8, IRQOVER = 3 << 28, PAD_AT_RESET = 0x56;
const CLOCK_OUTPUTS = pinsWhere((pin) => [21, 23, 24, 25].includes(pin));
const WIRELESS_BUS = pinsWhere((pin) => [24, 29].includes(pin)); // A Pico W's PIO reaches its radio on these.

export class IoBank extends Block {
  // The board keeps the `reservedPins` for its own use.
  constructor(chip, reservedPins) {
    super(chip, "IO_BANK0", { ...series(0, PINS, 0, 8), ...series(4, PINS, NO_FUNCTION, 8), ...series(INTR, 40) });
    this.clearedByOnes = [0, 4, 8, 12].map((at) => INTR + at);
    this.unemulated = series(4, PINS, { bits: IRQOVER, part: "the override of a pin's interrupt" }, 8);
    this.reservedPins = reservedPins;
    chip.pads.listeners.push((changed) => this.latchEdges(changed));
  }

  reset() {
    super.reset();
    for (let pin = 0; pin < PINS; pin++) this.chip.pads.setControl(pin, NO_FUNCTION);
    this.chip.pads.settle(0);
    this.updateLines();
  }

  read(offset) {
    if (offset < INTR) return offset & 4 ? this.get(offset) : this.chip.pads.status(offset >> 3);
    if (offset < INTE) return this.raised(offset - INTR);
    const core = [0, 1].find((each) => (offset & ~0xf) === INTS + each * CORE_STRIDE);
    return core === undefined ? super.read(offset) : this.status(core, offset & 0xf);
  }

  write(offset, value) {
    const isNew = value !== this.get(offset);
    super.write(offset, value);
    if (offset >= INTR) this.updateLines();
    else if (offset & 4 && isNew) this.chooseFunction(offset >> 3, value);
  }

  chooseFunction(pin, value) {
    const { chip } = this, { pads } = chip;
    pads.setControl(pin, value);
    pads.settle(STORE_CYCLES * chip.processors.period);
    if (pads.chosen[CLOCK_FUNCTION] & CLOCK_OUTPUTS) chip.lacks("a clock output");
    if (((pads.chosen[PIO0] | pads.chosen[PIO1]) & this.reservedPins & WIRELESS_BUS) === WIRELESS_BUS) {
      chip.lacks("the Pico W's wireless chip (a CYW43439, with the board's LED on it)");
    }
  }

  latchEdges(changed) {
    if (this.isInReset) return;
    for (; changed; changed &= changed - 1) {
      const pin = 31 - Math.clz32(changed & -changed), register = INTR + 4 * (pin >> 3);
      const edge = (this.chip.pads.inputs >> pin) & 1 ? 8 : 4;
      this.set(register, this.get(register) | (edge << (4 * (pin & 7))));
    }
    this.updateLines();
  }

  // Returns one of the four INTR registers, which hold only the edges, with the pins' levels added.
  raised(at) {
    let value = this.get(INTR + at);
    for (let pin = 2 * at; pin < Math.min(2 * at + 8, PINS); pin++) {
      value |= (1 + ((this.chip.pads.inputs >> pin) & 1)) << (4 * (pin & 7));
    }
    return value;
  }

  status(core, at) {
    const enabled = this.get(INTE + core * CORE_STRIDE + at);
    return (enabled && enabled & this.raised(at)) | this.get(INTF + core * CORE_STRIDE + at);
  }

  updateLines() {
    for (let core = 0; core < 2; core++) {
      const status = this.status(core, 0) | this.status(core, 4) | this.status(core, 8) | this.status(core, 12);
      this.chip.processors.cores[core].setLine(LINE, status !== 0);
    }
  }
}

// The first register chooses the voltage. Each pin's follows, and then those of the two debug pins.
export class PadsBank extends Block {
  constructor(chip) {
    super(chip, "PADS_BANK0", { 0: 0, ...series(4, PINS, PAD_AT_RESET), 0x7c: 0xda, 0x80: 0x5a });
  }

  reset() {
    super.reset();
    for (let pin = 0; pin < PINS; pin++) this.chip.pads.setPad(pin, PAD_AT_RESET);
    this.chip.pads.settle(0);
  }

  write(offset, value) {
    const pin = offset / 4 - 1, isNew = value !== this.get(offset), { chip } = this;
    super.write(offset, value);
    if (!isNew || pin < 0 || pin >= PINS) return;
    chip.pads.setPad(pin, value);
    chip.pads.settle(STORE_CYCLES * chip.processors.period);
  }
}
