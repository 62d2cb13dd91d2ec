// The microsecond counter, and its four alarms on the first four interrupt lines.
import { Block, series } from "./block.js";
import { Alarm } from "./scheduler.js";

const TIMEHW = 0, TIMELW = 4, TIMEHR = 8, TIMELR = 0xc, ALARM0 = 0x10, ARMED = 0x20, TIMERAWH = 0x24, TIMERAWL = 0x28;
const DBGPAUSE = 0x2c, PAUSE = 0x30, INTR = 0x34, INTE = 0x38, INTF = 0x3c, INTS = 0x40;
const WORD = 2 ** 32;

export class Timer extends Block {
  constructor(chip) {
    super(chip, "TIMER", { ...series(0, 17), [DBGPAUSE]: 7 });
    this.clearedByOnes = [ARMED, INTR];
    this.alarms = [0, 1, 2, 3].map((number) => new Alarm(this.scheduler, () => this.ring(number)));
    this.startCount = this.startedAt = 0; // The counter had this count at this time.
    this.tickCycles = Infinity;
  }

  get count() {
    return this.startCount + Math.floor((this.scheduler.now - this.startedAt) / this.tickCycles + 1e-6);
  }

  timeOf(count) {
    return count > this.startCount ? this.startedAt + (count - this.startCount) * this.tickCycles : this.startedAt;
  }

  reset() {
    super.reset();
    this.startFrom(0);
  }

  // Has the counter go on at the rate that the watchdog's tick now gives.
  retime() {
    if (this.presentTickCycles !== this.tickCycles) this.startFrom(this.count);
  }

  get presentTickCycles() {
    return this.isInReset || this.get(PAUSE) & 1 ? Infinity : this.chip.watchdog.tickCycles;
  }

  startFrom(count) {
    this.startCount = count;
    this.startedAt = Math.floor(this.scheduler.now);
    this.tickCycles = this.presentTickCycles;
    this.scheduler.disturb();
    this.update();
  }

  read(offset) {
    if (offset === TIMELR) this.set(TIMEHR, this.count / WORD);
    if (offset === TIMELR || offset === TIMERAWL) {
      this.chip.processors.noteClockRead();
      return this.readInSteps(2 ** this.unusedBits);
    }
    if (offset === TIMERAWH) return this.readInSteps(WORD) / WORD;
    return offset === INTS ? (this.get(INTR) & this.get(INTE)) | this.get(INTF) : super.read(offset);
  }

  // Returns the count, for a program that can tell it only to the nearest `step` below.
  readInSteps(step) {
    const { count } = this;
    this.scheduler.changesAt(this.timeOf(count - (count % step) + step));
    return count;
  }

  // A program that counts longer ticks shifts the count down as soon as it has loaded it. This is the size of
  // such a shift, or 0. Knowing it lets a loop be skipped until the next of the program's own ticks.
  get unusedBits() {
    const { opcode, opcodeAddress } = this.chip.processors.current;
    const isLoad = opcode >> 11 === 0b01101, next = isLoad ? this.chip.bus.readUint16(opcodeAddress + 2) : 0;
    const isShiftInPlace = next >> 11 === 0b00001 && (next & 0o77) === 0o11 * (opcode & 7);
    return isShiftInPlace ? (next >> 6) & 31 : 0;
  }

  write(offset, value) {
    super.write(offset, value);
    if (offset >= ALARM0 && offset < ARMED) {
      this.set(ARMED, this.get(ARMED) | (1 << ((offset - ALARM0) >> 2)));
      this.alarms[(offset - ALARM0) >> 2].cancel();
    }
    if (offset === TIMEHW) this.startFrom((value >>> 0) * WORD + (this.get(TIMELW) >>> 0));
    this.retime();
    this.update();
  }

  ring(number) {
    this.set(ARMED, this.get(ARMED) & ~(1 << number));
    this.set(INTR, this.get(INTR) | (1 << number));
    this.update();
  }

  // An alarm rings when the count's low word next equals its own.
  update() {
    const { count } = this, status = this.read(INTS);
    this.alarms.forEach((alarm, number) => {
      const target = count + ((this.get(ALARM0 + 4 * number) - count) >>> 0);
      alarm.setAt((this.get(ARMED) >> number) & 1 ? this.timeOf(target) : Infinity);
      this.chip.setInterrupt(number, ((status >> number) & 1) === 1);
    });
  }
}
