// A timer's counter and its compare channels. timers.js adds the registers in which the two sizes of timer differ.
// The counter is not stepped. It is worked out when it is needed, and an alarm rings for each tick that does more
// than count. As in the datasheet's timing diagrams, a match acts on the tick that leaves the matching count.
import { Part } from "./part.js";
import { FAST, FREQUENCY_CORRECT, ICR, NOT_PWM, OCRA, PHASE_CORRECT } from "./timer_modes.js";

const TIFR0 = 0x35, TIMSK0 = 0x6e;
const DISCONNECTED = 0, TOGGLE = 1; // The other two settings of the COM bits end in the level that a match gives.
const ON_FALL = 6, ON_RISE = 7; // With these clock selections, the timer counts edges at its pad.

class Channel {
  constructor(claim, interrupt) {
    this.claim = claim;
    this.interrupt = interrupt;
    this.buffer = this.compare = 0; // The program writes the buffer, and PWM takes it over once in a period.
    this.action = DISCONNECTED;
    this.level = 0;
  }

  // Acts on a match. One that is `inverted`, as on the way down, gives the other level.
  match(inverted = 0) {
    if (this.action === TOGGLE) this.level ^= 1;
    else this.force(inverted);
  }

  force(inverted) {
    if (this.action > TOGGLE) this.level = (this.action & 1) ^ inverted;
  }

  show() {
    this.claim.set(null, this.action === DISCONNECTED ? null : this.level);
  }
}

export class Timer extends Part {
  // `vector` is that of the first compare channel. The other channels' vectors follow it, and then the overflow's.
  constructor(chip, { number, address, powerBit, outputs, clockPad }, { vector, prescaler, modes }) {
    super(chip, { powerBit, runsIn: prescaler.runsIn });
    const { pads } = chip;
    this.number = number;
    this.address = address;
    this.prescaler = prescaler;
    this.modes = modes;
    this.mode = modes[0];
    this.max = modes[0].top;
    this.count = this.captured = 0;
    this.isFalling = false;
    this.isBlocked = false; // A write to the counter blocks any match on the next tick.
    this.divisor = 0; // This is 0 unless the prescaler is clocking the timer.
    this.countedTicks = 0;
    this.reservedLaps = 0;
    this.alarm = prescaler.clock.alarm(() => this.change());
    this.channels = outputs.map((name, at) =>
      new Channel(pads.claim(pads.number(name)), this.flagged(vector + at, 1 + at)));
    this.overflow = this.flagged(vector + outputs.length, 0);
    this.capture = null;
    this.flags(TIFR0 + number);
    this.setting(TIMSK0 + number, (2 << outputs.length) - 1 + (this.max > 0xff ? 0x20 : 0));
    this.setting(address, outputs.length > 2 ? 0xff : 0xf3, () => this.configure());
    if (clockPad) pads.watch(pads.number(clockPad), (level) => this.countEdge(level));
    prescaler.timers.push(this);
  }

  // Declares the interrupt that has this bit in both TIMSK and TIFR.
  flagged(vector, bit) {
    return this.interrupt(vector, [TIMSK0 + this.number, 1 << bit], [TIFR0 + this.number, 1 << bit]);
  }

  get clockSelection() {
    return this.data[this.address + 1] & 7;
  }

  get top() {
    const { top } = this.mode;
    return top === OCRA ? this.channels[0].compare : top === ICR ? this.captured : top;
  }

  setPower(isPowered) {
    super.setPower(isPowered);
    this.configure();
  }

  // Brings the counter up to date, applies any `edit` to the timer, and sets the alarm anew.
  change(edit = null) {
    this.catchUp();
    edit?.();
    if (!this.divisor) return this.alarm.cancel();
    this.alarm.setAt(this.prescaler.timeOf(this.countedTicks + this.plainTicks() + 1, this.divisor));
  }

  // Takes in the control registers and the state of the prescaler.
  configure() {
    this.change(() => {
      const outputs = this.data[this.address];
      const mode = this.modes[(outputs & 3) | ((this.data[this.address + 1] >> 1) & 0x0c)];
      if (mode !== this.mode) this.reservedLaps = 0;
      this.mode = mode;
      if (mode.shape < PHASE_CORRECT) this.isFalling = false;
      if (mode.shape === NOT_PWM) this.takeBuffers();
      this.divisor = this.isPowered ? this.prescaler.divisorFor(this.clockSelection) : 0;
      this.countedTicks = this.divisor && this.prescaler.ticks(this.divisor);
      this.channels.forEach((channel, at) => {
        const action = (outputs >> (6 - 2 * at)) & 3, canToggle = mode.shape === NOT_PWM || (mode.toggles && at === 0);
        channel.action = action === TOGGLE && !canToggle ? DISCONNECTED : action;
      });
      for (const channel of this.channels) channel.show();
    });
  }

  readCount() {
    const { cpu, prescaler } = this;
    this.catchUp();
    if (this.divisor) {
      const nextTick = prescaler.clock.cycleOf(prescaler.timeOf(this.countedTicks + 1, this.divisor));
      cpu.steadyUntil = Math.min(cpu.steadyUntil, nextTick);
    }
    return this.count;
  }

  writeCount(count) {
    this.change(() => {
      this.count = count;
      this.isBlocked = true;
    });
  }

  // Returns whether the value is a new one.
  writeCompare(channel, value) {
    if (value === channel.buffer) return false;
    channel.buffer = value;
    if (this.mode.shape === NOT_PWM) this.change(() => this.takeBuffers());
    return true;
  }

  // Acts on the FOC bits, which move the pads as a match would, and raise no flag.
  forceMatches(bits) {
    if (this.mode.shape !== NOT_PWM) return;
    this.channels.forEach((channel, at) => {
      if (bits & (0x80 >> at)) channel.match();
      channel.show();
    });
  }

  countEdge(level) {
    if (this.clockSelection === (level ? ON_RISE : ON_FALL) && this.clock.rate) this.tick();
  }

  catchUp() {
    if (!this.divisor) return;
    const ticks = this.prescaler.ticks(this.divisor);
    while (this.divisor && this.countedTicks < ticks) {
      const plain = Math.min(ticks - this.countedTicks, this.plainTicks());
      this.countedTicks += plain || 1;
      if (plain) this.count += this.isFalling ? -plain : plain;
      else this.tick();
    }
  }

  // Returns how many of the coming ticks will do nothing but count.
  plainTicks() {
    if (this.isBlocked) return 0;
    const { count, top, isFalling } = this;
    let ticks = isFalling ? count : (count <= top ? top : this.max) - count;
    for (const { compare } of this.channels) {
      const distance = isFalling ? count - compare : compare - count;
      if (distance >= 0 && distance < ticks) ticks = distance;
    }
    return ticks;
  }

  tick() {
    const { count, mode, channels } = this;
    const matched = this.isBlocked ? -1 : count;
    const isAtTop = (mode.top < 0 ? matched : count) === this.top && !this.isFalling;
    this.isBlocked = false;
    if (mode.shape < PHASE_CORRECT) this.tickOneSlope(matched, isAtTop);
    else this.tickTwoSlopes(matched, isAtTop);
    if (isAtTop && mode.top === ICR) this.capture.raise();
    for (const channel of channels) channel.show();
  }

  tickOneSlope(matched, isAtTop) {
    const { count, mode, channels } = this;
    for (const channel of channels) {
      if (channel.compare !== matched) continue;
      channel.match();
      channel.interrupt.raise();
    }
    this.count = isAtTop ? 0 : (count + 1) & this.max;
    if (mode.shape === FAST ? isAtTop : count === this.max) this.overflow.raise();
    if (this.count !== 0) return;
    if (mode.shape === FAST) {
      this.takeBuffers();
      for (const channel of channels) channel.force(1);
    }
    // A program may pass through a reserved mode while it writes the two control registers.
    if (mode.isReserved && ++this.reservedLaps > 2) this.chip.lacks(`a reserved mode of timer ${this.number}`);
  }

  tickTwoSlopes(matched, isAtTop) {
    const { count, mode, channels } = this, isAtBottom = count === 0;
    for (const channel of channels) if (channel.compare === matched) channel.interrupt.raise();
    if (isAtBottom && (this.isFalling || isAtTop)) this.overflow.raise();
    const togglesNow = channels[0].action === TOGGLE && channels[0].compare === matched;
    if (mode.shape === FREQUENCY_CORRECT ? isAtBottom : isAtTop || (isAtBottom && this.top === 0)) this.takeBuffers();
    if (isAtTop || isAtBottom) this.isFalling = !isAtBottom;
    if (togglesNow) channels[0].match();
    for (const channel of channels) {
      if (channel.compare === matched) channel.force(this.isFalling ? 1 : 0);
      else if (isAtTop && channel.compare < count) channel.force(0); // This makes up for a match that was missed.
    }
    if (this.top !== 0 || !isAtBottom) this.count = (count + (this.isFalling ? -1 : 1)) & this.max;
  }

  takeBuffers() {
    for (const channel of this.channels) channel.compare = channel.buffer;
  }
}
