// Keeps the chip's time, and calls each alarm when it falls due.
// Time is counted in periods of the board's usual clock, whatever clock the program has chosen.

export class Scheduler {
  constructor(clockHz) {
    this.clockHz = clockHz;
    this.now = 0;
    this.stopAt = 0; // The processors may start instructions until this time.
    this.alarms = []; // The one that is due first comes last.
    this.isDisturbed = false; // Something outside the processors and their memory has changed.
    this.holdsUntil = Infinity; // What the program has read of the time stays true until then.
  }

  get nextDue() {
    return this.alarms.length ? this.alarms[this.alarms.length - 1].due : Infinity;
  }

  cyclesIn(microseconds) {
    return (microseconds * this.clockHz) / 1e6;
  }

  // Notes that a loop which has been getting nowhere may now get somewhere.
  disturb() {
    this.isDisturbed = true;
  }

  // Notes that the program has read a value which changes at `time`, with no alarm.
  changesAt(time) {
    this.holdsUntil = Math.min(this.holdsUntil, time);
  }

  // Has the processors stop once the present instruction is over.
  pause() {
    this.stopAt = this.now;
  }

  ringNext() {
    const alarm = this.alarms.pop();
    alarm.due = Infinity;
    this.disturb();
    alarm.action();
  }

  cancelAll() {
    for (const alarm of this.alarms.splice(0)) alarm.due = Infinity;
  }
}

export class Alarm {
  constructor(scheduler, action) {
    this.scheduler = scheduler;
    this.action = action;
    this.due = Infinity;
  }

  get isSet() {
    return this.due < Infinity;
  }

  // Sets the alarm for a time, in place of any that it had. Infinity cancels it.
  setAt(time) {
    const { scheduler } = this, { alarms } = scheduler;
    const due = Math.max(time, scheduler.now);
    if (due === this.due) return;
    if (this.isSet) alarms.splice(alarms.indexOf(this), 1);
    this.due = due;
    scheduler.disturb();
    if (!this.isSet) return;
    let place = alarms.push(this) - 1;
    for (; place > 0 && alarms[place - 1].due <= due; place--) alarms[place] = alarms[place - 1];
    alarms[place] = this;
    scheduler.stopAt = Math.min(scheduler.stopAt, due);
  }

  setIn(cycles) {
    this.setAt(this.scheduler.now + cycles);
  }

  cancel() {
    this.setAt(Infinity);
  }
}

// Runs a generator in the chip's time. It yields how long to wait, or null to wait until it is woken.
export class Task {
  // A wait of 1 lasts for `unit` cycles.
  constructor(scheduler, unit = 1) {
    this.unit = unit;
    this.alarm = new Alarm(scheduler, () => this.resume());
    this.steps = null;
  }

  get isRunning() {
    return this.steps !== null;
  }

  start(steps) {
    this.steps = steps;
    this.alarm.setIn(0);
  }

  stop() {
    this.steps = null;
    this.alarm.cancel();
  }

  wake() {
    if (this.isRunning && !this.alarm.isSet) this.alarm.setIn(0);
  }

  resume() {
    const { done, value } = this.steps.next();
    if (done) this.stop();
    else if (value !== null) this.alarm.setIn(value * this.unit);
  }
}
