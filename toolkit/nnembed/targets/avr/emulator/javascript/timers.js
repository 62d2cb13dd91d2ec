// All of a chip's timers: their prescalers, and the registers of the 8-bit and the 16-bit kind.
import { EXTENDED_STANDBY, IDLE, POWER_SAVE } from "./clock.js";
import { Part } from "./part.js";
import { Timer } from "./timer.js";
import { ICR, MODES_OF_16_BITS, MODES_OF_8_BITS } from "./timer_modes.js";

const GTCCR = 0x43, ASSR = 0xb6;
const TSM = 0x80, PSRASY = 0x02, PSRSYNC = 0x01, EXCLK = 0x40, AS2 = 0x20, ICNC = 0x80, ICES = 0x40;
const NOISE_CANCELLER_CYCLES = 4;

// Builds the timers, and returns them in the order of their numbers.
export function buildTimers(chip) {
  const shared = new Prescaler(chip, [0, 1, 8, 64, 256, 1024, 0, 0], IDLE);
  const ofTimer2 = new Prescaler(chip, [0, 1, 8, 32, 64, 128, 256, 1024], IDLE | POWER_SAVE | EXTENDED_STANDBY);
  shared.onWrite(GTCCR, (value) => {
    const held = value & TSM ? value & (TSM | PSRASY | PSRSYNC) : 0;
    shared.data[GTCCR] = held;
    if (value & PSRSYNC || shared.isHeld) shared.restart((held & PSRSYNC) !== 0);
    if (value & PSRASY || ofTimer2.isHeld) ofTimer2.restart((held & PSRASY) !== 0);
  });
  ofTimer2.setting(ASSR, EXCLK | AS2, () => ofTimer2.timers[0].configure());
  return chip.model.timers.map((facts, number) => {
    const Kind = facts.capturePad ? WideTimer : NarrowTimer;
    return new Kind(chip, { ...facts, number }, number === 2 ? ofTimer2 : shared);
  });
}

// A prescaler runs freely, so a timer's first tick comes anywhere up to a whole period after its start.
class Prescaler extends Part {
  constructor(chip, divisors, runsIn) {
    super(chip, { runsIn });
    this.divisors = divisors;
    this.timers = [];
    this.origin = 0;
    this.isHeld = false;
  }

  // The undivided clock does not pass through the prescaler.
  divisorFor(selection) {
    return this.isHeld && selection > 1 ? 0 : this.divisors[selection];
  }

  ticks(divisor) {
    return Math.floor((this.clock.now - this.origin) / divisor);
  }

  timeOf(tick, divisor) {
    return this.origin + tick * divisor;
  }

  restart(isHeld) {
    for (const timer of this.timers) timer.catchUp();
    this.origin = this.clock.now;
    this.isHeld = isHeld;
    for (const timer of this.timers) {
      timer.countedTicks = 0;
      timer.configure();
    }
  }
}

class NarrowTimer extends Timer {
  constructor(chip, facts, prescaler) {
    super(chip, facts, { vector: facts.vector, prescaler, modes: MODES_OF_8_BITS });
    const { address } = facts;
    this.onWrite(address + 1, (value) => {
      if (value === this.data[address + 1]) return false;
      this.data[address + 1] = value & 0x0f;
      this.configure();
      this.forceMatches(value);
    });
    this.onRead(address + 2, () => this.readCount());
    this.onWrite(address + 2, (value) => this.writeCount(value));
    this.channels.forEach((channel, at) => {
      this.onWrite(address + 3 + at, (value) => this.writeCompare(channel, (this.data[address + 3 + at] = value)));
    });
  }

  configure() {
    const isAsynchronous = this.number === 2 && this.data[ASSR] & AS2 && this.clockSelection;
    if (isAsynchronous) this.chip.lacks("timer 2 on a clock of its own (AS2)");
    super.configure();
  }
}

// The high byte of each 16-bit register passes through one latch, so that both bytes move at the same moment.
class WideTimer extends Timer {
  constructor(chip, facts, prescaler) {
    super(chip, facts, { vector: facts.vector + 1, prescaler, modes: MODES_OF_16_BITS });
    const { address } = facts, { pads } = chip;
    this.latch = address + 5; // The latch is kept at the address of the counter's high byte.
    this.setting(address + 1, 0xdf, () => this.configure());
    this.onWrite(address + 2, (value) => this.forceMatches(value));
    this.word(address + 4, (count) => this.writeCount(count), () => this.readCount());
    this.word(address + 6, (top) => this.writeTop(top), () => this.captured);
    this.channels.forEach((channel, at) => {
      const low = address + 8 + 2 * at;
      this.word(low, (value) => {
        if (this.mode.top > 0) value &= this.mode.top; // A mode of 8, 9 or 10 bits drops the others.
        this.cpu.dataView.setUint16(low, value, true);
        return this.writeCompare(channel, value);
      });
    });
    this.capture = this.flagged(facts.vector, 5);
    this.capturePad = pads.number(facts.capturePad);
    this.comparatorLevel = null; // Unless this is null, the comparator triggers a capture in place of the pad.
    this.inputLevel = this.filteredLevel = pads.levelOf(this.capturePad);
    this.canceller = this.clock.alarm(() => this.takeInput());
    pads.watch(this.capturePad, () => this.followInput());
  }

  word(low, write, read = null) {
    const { data, latch } = this;
    this.onWrite(low, (value) => write((data[latch] << 8) | value));
    this.onWrite(low + 1, (value) => {
      data[latch] = value;
      return false;
    });
    if (!read) return;
    this.onRead(low + 1, () => data[latch]);
    this.onRead(low, () => {
      const value = read();
      data[latch] = value >> 8;
      return value & 0xff;
    });
  }

  writeTop(top) {
    if (this.mode.top === ICR) this.change(() => (this.captured = top));
  }

  followInput() {
    const level = this.comparatorLevel ?? this.chip.pads.levelOf(this.capturePad);
    if (level === this.inputLevel) return;
    this.inputLevel = level;
    if (this.data[this.address + 1] & ICNC) this.canceller.setIn(NOISE_CANCELLER_CYCLES);
    else this.takeInput();
  }

  takeInput() {
    const level = this.inputLevel, isEdge = level !== this.filteredLevel;
    this.filteredLevel = level;
    if (!isEdge || level !== (this.data[this.address + 1] & ICES ? 1 : 0)) return;
    if (this.mode.top === ICR || !this.clock.rate) return;
    this.catchUp();
    this.captured = this.count;
    this.capture.raise();
  }
}
