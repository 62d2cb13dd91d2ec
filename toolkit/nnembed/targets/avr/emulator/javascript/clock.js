// The clocks that the parts run on, and the alarms by which a part acts at a set time.

// A set of sleep modes is a mask of these bits, whose places are the modes' numbers in SMCR.
export const IDLE = 0x01, ADC_NOISE_REDUCTION = 0x02, POWER_DOWN = 0x04, POWER_SAVE = 0x08;
export const STANDBY = 0x40, EXTENDED_STANDBY = 0x80;
export const EVERY_MODE = IDLE | ADC_NOISE_REDUCTION | POWER_DOWN | POWER_SAVE | STANDBY | EXTENDED_STANDBY;

// A clock gains `rate` ticks in each cycle of the processor's clock. A rate of 0 stops it, and its alarms with it.
export class Clock {
  constructor(cpu) {
    this.cpu = cpu;
    this.rate = 1;
    this.base = 0; // The clock showed this at the cycle `since`.
    this.since = cpu.cycles;
  }

  get now() {
    return this.base + (this.cpu.cycles - this.since) * this.rate;
  }

  setRate(rate) {
    if (rate === this.rate) return;
    this.base = this.now;
    this.since = this.cpu.cycles;
    this.rate = rate;
    for (const alarm of this.cpu.alarms.filter(({ clock }) => clock === this)) alarm.setAt(alarm.tick);
  }

  // Returns the processor's cycle at which the clock reaches a tick.
  cycleOf(tick) {
    return this.rate ? this.cpu.cycles + Math.max(0, Math.ceil((tick - this.now) / this.rate)) : Infinity;
  }

  // Returns an alarm that is not yet set, and that calls `ring` each time that it goes off.
  // To save work, `ring` may return false if it has done nothing but move pads.
  alarm(ring) {
    return new Alarm(this, ring);
  }
}

class Alarm {
  constructor(clock, ring) {
    this.clock = clock;
    this.ring = ring;
    this.tick = this.due = Infinity;
  }

  get isSet() {
    return this.tick !== Infinity;
  }

  setAt(tick) {
    const { cpu } = this.clock, { alarms } = cpu;
    this.cancel();
    this.tick = tick;
    this.due = this.clock.cycleOf(tick);
    let at = alarms.push(this) - 1;
    for (; at > 0 && alarms[at - 1].due <= this.due; at--) alarms[at] = alarms[at - 1];
    alarms[at] = this;
    cpu.nextDue = alarms[alarms.length - 1].due;
  }

  setIn(ticks) {
    this.setAt(this.clock.now + ticks);
  }

  cancel() {
    if (!this.isSet) return;
    const { cpu } = this.clock, { alarms } = cpu;
    if (alarms[alarms.length - 1] === this) alarms.pop();
    else alarms.splice(alarms.indexOf(this), 1);
    this.tick = this.due = Infinity;
    cpu.nextDue = alarms.length ? alarms[alarms.length - 1].due : Infinity;
  }
}
