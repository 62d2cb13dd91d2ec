// The watchdog, which also makes the tick that the timer counts.
// Its scratch registers outlast the restart that it causes, and tell the ROM what to run next.
import { Block, series } from "./block.js";
import { Alarm } from "./scheduler.js";

const CTRL = 0, LOAD = 4, REASON = 8, TICK = 0x2c;
const TRIGGER = 1 << 31, ENABLE = 1 << 30, PAUSES = 7 << 24, TIME = 0xffffff;
const TICK_ENABLE = 1 << 9, TICK_RUNNING = 1 << 10, TICK_DIVIDER = 0x1ff;
const BY_TIMER = 1, BY_FORCE = 2;

export class Watchdog extends Block {
  constructor(chip) {
    super(chip, "WATCHDOG", { ...series(0, 12), [CTRL]: PAUSES, [TICK]: TICK_ENABLE });
    this.alarm = new Alarm(this.scheduler, () => this.bite());
  }

  get isCounting() {
    return this.alarm.isSet;
  }

  // A tick lasts for so many of the scheduler's cycles. Programs make it a microsecond.
  get tickCycles() {
    const divider = this.get(TICK) & TICK_ENABLE && this.get(TICK) & TICK_DIVIDER;
    return divider ? (divider * this.scheduler.clockHz) / this.chip.clocks.referenceHz : Infinity;
  }

  // By erratum E1, the watchdog counts twice in each tick.
  get countLeft() {
    return this.isCounting ? (2 * (this.alarm.due - this.scheduler.now)) / this.tickCycles : this.get(LOAD);
  }

  read(offset) {
    if (offset === CTRL && this.isCounting) this.scheduler.disturb();
    if (offset === CTRL) return this.get(CTRL) | (this.countLeft & TIME);
    return super.read(offset) | (offset === TICK && this.tickCycles < Infinity ? TICK_RUNNING : 0);
  }

  write(offset, value) {
    if (offset === CTRL) this.set(LOAD, this.countLeft);
    super.write(offset, offset === CTRL ? value & ~TIME : offset === LOAD ? value & TIME : value);
    if (offset === TICK) this.chip.retime();
    if (offset !== CTRL && offset !== LOAD) return;
    const control = this.get(CTRL), wait = this.get(LOAD) && (this.get(LOAD) / 2) * this.tickCycles;
    this.alarm.setIn(control & TRIGGER ? 0 : control & ENABLE ? wait : Infinity);
  }

  bite() {
    this.set(REASON, this.get(CTRL) & TRIGGER ? BY_FORCE : BY_TIMER);
    this.set(CTRL, PAUSES);
    this.chip.restarts++;
    this.chip.restart();
  }
}
