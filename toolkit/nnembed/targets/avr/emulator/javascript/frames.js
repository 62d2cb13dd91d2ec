// The two ends of an asynchronous serial line, which the chip's UARTs and the host share.
// A format has `dataBits`, `parity` (null, or 0 for even and 1 for odd), `stopBits`, and the `bitTicks` of one bit.

// Sends one frame at a time. It calls `setLevel` at each edge, and `onSent` when the last stop bit has ended.
export class Sender {
  constructor(clock, setLevel, onSent) {
    this.clock = clock;
    this.setLevel = setLevel;
    this.bits = this.length = this.place = this.start = this.bitTicks = 0;
    this.alarm = clock.alarm(() => (this.place < this.length ? this.sendRun() : onSent()));
  }

  get isBusy() {
    return this.alarm.isSet;
  }

  send(value, { dataBits, parity, stopBits, bitTicks }) {
    const word = value & ((1 << dataBits) - 1), checked = parity === null ? 0 : 1;
    const parityBit = checked && parityOf(word) ^ parity;
    this.bits = (word | (parityBit << dataBits) | (-1 << (dataBits + checked))) << 1;
    this.length = 1 + dataBits + checked + stopBits;
    this.place = 0;
    this.start = this.clock.now;
    this.bitTicks = bitTicks;
    this.sendRun();
  }

  // Sends the next bit, together with the equal ones that follow it.
  sendRun() {
    const level = (this.bits >> this.place) & 1;
    while (this.place < this.length && ((this.bits >> this.place) & 1) === level) this.place++;
    this.alarm.setAt(this.start + Math.round(this.place * this.bitTicks));
    this.setLevel(level);
    return false;
  }
}

// Samples each bit in its middle, so a sender at another rate is garbled as on a real line. `onStart` is called at a
// start bit, and returns the format, or null to ignore it. `onFrame` gets the frame in the middle of its stop bit.
export class Receiver {
  constructor(clock, onStart, onFrame) {
    this.clock = clock;
    this.onStart = onStart;
    this.format = null;
    this.level = this.bits = this.length = this.place = this.start = 0;
    this.alarm = clock.alarm(() => onFrame(this.decode()));
  }

  // Takes each change of the line's level.
  follow(level) {
    if (this.alarm.isSet) {
      this.sampleUpTo(Math.round((this.clock.now - this.start) / this.format.bitTicks));
      if (this.place === 0) this.alarm.cancel(); // The pulse was too short for a start bit.
    } else if (!level && (this.format = this.onStart())) {
      this.length = this.format.dataBits + (this.format.parity === null ? 2 : 3);
      this.bits = this.place = 0;
      this.start = this.clock.now;
      this.alarm.setIn((this.length - 0.5) * this.format.bitTicks);
    }
    this.level = level;
  }

  abandon() {
    this.alarm.cancel();
  }

  sampleUpTo(end) {
    for (; this.place < end; this.place++) this.bits |= this.level << this.place;
  }

  decode() {
    this.sampleUpTo(this.length);
    const { bits, length } = this, { dataBits, parity } = this.format;
    const value = (bits >> 1) & ((1 << dataBits) - 1);
    return {
      value,
      hasStopBit: ((bits >> (length - 1)) & 1) === 1,
      hasWrongParity: parity !== null && ((bits >> (length - 2)) & 1) !== (parityOf(value) ^ parity),
    };
  }
}

function parityOf(word) {
  return word ? (word & 1) ^ parityOf(word >> 1) : 0;
}
