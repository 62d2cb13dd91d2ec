// The pins, from the wires to the peripherals, as words with a bit for each pin.
import { FLOATING, HIGH } from "shared/emulated_chip.js";

export const PINS = 30, ALL_PINS = 2 ** PINS - 1;
// A pin's control register chooses one of these functions for it.
export const SPI = 1, UART = 2, I2C = 3, PWM = 4, SIO = 5, PIO0 = 6, PIO1 = 7, PIO2 = 8, NO_FUNCTION = 31;
export const FIRST_ANALOG_PIN = 26;
// A Pico keeps two pins to sense its supply. On USB, one is high, and the other has a third of the supply's voltage.
const USB_POWER_PIN = 24, SUPPLY_PIN = 29, SENSED_VOLTS = 1.6;

const INOVER = 16; // This field of a control register has two bits, as have the model's other overrides.
const PULL_DOWN = 2, PULL_UP = 3, INPUT_ENABLE = 6, OUTPUT_DISABLE = 7, ISOLATED = 8; // A pad has these bits.

// Returns a mask of the pins whose numbers pass a test.
export function pinsWhere(test) {
  let pins = 0;
  for (let pin = 0; pin < PINS; pin++) pins |= test(pin) << pin;
  return pins;
}

export class Pads {
  constructor(chip, supplyVolts, reservedPins) {
    this.chip = chip;
    this.model = chip.model.pads;
    this.supplyVolts = supplyVolts;
    this.sensesSupply = (reservedPins >> USB_POWER_PIN) & (reservedPins >> SUPPLY_PIN) & 1;
    this.held = this.heldHigh = 0; // Something outside the chip holds these pins.
    this.volts = new Map(); // Something holds these pins at a voltage.
    this.analog = this.analogHigh = 0;
    // For each function, these are the pins that have chosen it, and those that it would drive, and drive high.
    this.chosen = new Int32Array(32);
    this.enabledBy = new Int32Array(PIO2 + 1);
    this.highBy = new Int32Array(PIO2 + 1);
    // For each bit of the control registers and of the pads' registers, these are the pins that have it set.
    this.controlBits = new Int32Array(32);
    this.padBits = new Int32Array(ISOLATED);
    this.isolated = 0; // These pads keep their settings and their drive, whatever the chip asks of them.
    this.driven = this.drivenHigh = this.levels = this.floating = this.inputs = 0;
    this.changedAt = 0; // The chip or the outside last moved a pin at this time.
    this.wasRead = false;
    this.listeners = []; // Each is given the inputs that have changed.
  }

  // Returns the pins that are driven, driven high, pulled up and pulled down.
  get state() {
    return [this.driven, this.drivenHigh, this.padBits[PULL_UP], this.padBits[PULL_DOWN]];
  }

  driveOf(pin) {
    return (this.driven >> pin) & 1 ? (this.drivenHigh >> pin) & 1 : FLOATING;
  }

  hold(pin, level) {
    this.held = withBit(this.held, pin, level !== FLOATING);
    this.heldHigh = withBit(this.heldHigh, pin, level === HIGH);
    this.settle(0);
  }

  holdAt(pin, volts) {
    this.volts.set(pin, volts);
    this.analog = withBit(this.analog, pin, volts !== null);
    this.analogHigh = withBit(this.analogHigh, pin, volts > this.supplyVolts / 2);
    this.chip.scheduler.disturb();
    this.settle(0);
  }

  // Returns a pin's voltage as a share of the supply's.
  shareOf(pin) {
    const isFree = !(((this.analog | this.held | this.driven) >> pin) & 1);
    if (pin === SUPPLY_PIN && this.sensesSupply && isFree) return SENSED_VOLTS / this.supplyVolts;
    return ((this.analog & ~this.held) >> pin) & 1 ? this.volts.get(pin) / this.supplyVolts : (this.levels >> pin) & 1;
  }

  // Returns what the chip reads on all the pins. One that floats reads at random.
  sample() {
    this.wasRead = true;
    this.chip.pinReads?.push(this.chip.cycles);
    if (!this.floating) return this.inputs;
    this.chip.scheduler.disturb();
    return this.inputs ^ (this.floating & this.chip.random());
  }

  // Returns a peripheral's input, which any of `pins` may carry. It is `unconnected` if none has the function.
  inputOf(role, pins, unconnected) {
    const chosen = pins & this.chosen[role];
    return chosen ? +((this.inputs & chosen) !== 0) : unconnected;
  }

  // Sets which of `pins` a function would drive, and drive high. The change shows outside after `delay` cycles.
  setOutputs(role, pins, enabled, high, delay = 0) {
    const wasEnabled = this.enabledBy[role], wasHigh = this.highBy[role];
    this.enabledBy[role] = (wasEnabled & ~pins) | (enabled & pins);
    this.highBy[role] = (wasHigh & ~pins) | (high & pins);
    if (((wasEnabled ^ this.enabledBy[role]) | (wasHigh ^ this.highBy[role])) & this.chosen[role]) this.settle(delay);
  }

  // Has a function drive all of `pins` to one level.
  setLevel(role, pins, level) {
    this.setOutputs(role, pins, pins, level ? pins : 0);
  }

  setControl(pin, value) {
    for (let bit = 0; bit < 32; bit++) {
      this.chosen[bit] = withBit(this.chosen[bit], pin, (value & 31) === bit);
      this.controlBits[bit] = withBit(this.controlBits[bit], pin, (value >> bit) & 1);
    }
  }

  setPad(pin, value) {
    const isIsolated = ((value & this.model.atReset) >> ISOLATED) & 1; // A chip that can isolate pads starts so.
    this.isolated = withBit(this.isolated, pin, isIsolated);
    if (isIsolated) return;
    for (let bit = 0; bit < ISOLATED; bit++) this.padBits[bit] = withBit(this.padBits[bit], pin, (value >> bit) & 1);
  }

  resetPads() {
    for (let pin = 0; pin < PINS; pin++) this.setPad(pin, this.model.atReset);
    this.settle(0);
  }

  // Only the power switch and the RUN pin make an isolated pad let go of what it had.
  forgetLatched() {
    for (let pin = 0; pin < PINS; pin++) {
      this.setControl(pin, NO_FUNCTION);
      this.setPad(pin, this.model.atReset & ~(1 << ISOLATED));
    }
    this.settle(0);
  }

  // Returns the value of a pin's status register.
  status(pin) {
    const fromPad = this.levels & this.padBits[INPUT_ENABLE];
    const fields = [[this.sample(), 19], [fromPad, 17], [this.driven, 13], [this.drivenHigh, 9]];
    return fields.reduce((value, [pins, place]) => value | (((pins >> pin) & 1) << place), 0);
  }

  // Works out every pin after a change, and tells the peripherals about their inputs.
  settle(delay) {
    this.settleDrives(this.chip.scheduler.now + delay);
    this.settleLevels();
    const { padBits, controlBits, chip } = this;
    for (const bus of chip.i2c.buses) {
      bus.follow((this.levels >> bus.sda) & 1, (this.levels >> bus.scl) & 1);
      this.settleLevels();
      if (chip.i2c.isWaiting) chip.scheduler.pause();
    }
    const inputs = this.override(this.levels & padBits[INPUT_ENABLE], INOVER), changed = inputs ^ this.inputs;
    const floating = this.loose & padBits[INPUT_ENABLE] & ~controlBits[INOVER + 1];
    if (!changed && floating === this.floating) return;
    this.inputs = inputs;
    this.floating = floating;
    this.noteChange();
    for (const listener of this.listeners) listener(changed);
  }

  settleDrives(time) {
    let enabled = 0, high = 0;
    for (let role = SPI; role <= PIO2; role++) {
      enabled |= this.enabledBy[role] & this.chosen[role];
      high |= this.highBy[role] & this.chosen[role];
    }
    const { isolated, model } = this;
    const wanted = this.override(enabled, model.driverOverride) & ~this.padBits[OUTPUT_DISABLE] & ~isolated;
    const driven = wanted | (this.driven & isolated);
    const drivenHigh = (this.override(high, model.outputOverride) & wanted) | (this.drivenHigh & isolated);
    let changed = (driven ^ this.driven) | (drivenHigh ^ this.drivenHigh);
    if (changed) this.noteChange();
    this.driven = driven;
    this.drivenHigh = drivenHigh;
    for (; changed && this.chip.recorded.size; changed &= changed - 1) {
      const pin = 31 - Math.clz32(changed & -changed);
      if (this.chip.recorded.has(pin)) this.chip.changes.push([Math.round(time), pin, this.driveOf(pin)]);
    }
  }

  // What holds a pin overpowers the chip's drive, which overpowers the resistors outside, and they the pulls.
  settleLevels() {
    let tiedHigh = this.sensesSupply << USB_POWER_PIN, pulledLow = 0;
    for (const { sda, scl, pullsSdaLow } of this.chip.i2c.buses) {
      tiedHigh |= (1 << sda) | (1 << scl);
      pulledLow |= pullsSdaLow << sda;
    }
    const up = this.padBits[PULL_UP], down = this.padBits[PULL_DOWN];
    // By erratum RP2350-E9, an input that has been high leaks enough current to stay so against its pull-down.
    const leaking = this.model.leaks ? this.levels & this.padBits[INPUT_ENABLE] : 0;
    const pulled = tiedHigh | leaking | (up & (~down | this.levels)); // Both pulls together keep the level.
    const inside = (this.drivenHigh | (pulled & ~this.driven)) & ~pulledLow;
    this.levels = this.heldHigh | (~this.held & (this.analogHigh | (inside & ~this.analog)));
    this.loose = ~(this.driven | this.held | this.analog | tiedHigh | leaking | up | down);
  }

  noteChange() {
    this.changedAt = this.chip.scheduler.now;
    this.chip.scheduler.disturb();
  }

  // Applies a field of the control registers, which leaves a signal as it is, inverts it, or forces it low or high.
  override(pins, field) {
    return (pins & ~this.controlBits[field + 1]) ^ this.controlBits[field];
  }
}

function withBit(word, place, isSet) {
  return isSet ? word | (1 << place) : word & ~(1 << place);
}
