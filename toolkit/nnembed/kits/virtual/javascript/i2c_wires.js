// How a chip's I²C controller moves its two wires. Each step is a generator that yields the cycles to wait.

// A subclass gives `setSda` and `setScl`, where 1 lets the wire go, the wires' levels `sda` and `scl`, and
// the cycles for which the clock stays low and high, as `lowCycles` and `highCycles`.
export class I2cWires {
  // Makes a start condition, or a repeated one, and leaves SCL low.
  *start() {
    yield* this.raiseClock(1);
    this.setSda(0);
    yield this.highCycles;
    this.setScl(0);
  }

  *stop() {
    yield* this.raiseClock(0);
    this.setSda(1);
    yield this.lowCycles;
  }

  // Sends a byte, and returns whether it was acknowledged.
  *send(byte) {
    for (let place = 7; place >= 0; place--) yield* this.clock((byte >> place) & 1);
    return (yield* this.clock(1)) === 0;
  }

  // Returns the next byte. One more `clock` must follow: 0 to ask for another byte, and 1 to end.
  *receive() {
    let byte = 0;
    for (let count = 0; count < 8; count++) byte = (byte << 1) | (yield* this.clock(1));
    return byte;
  }

  // Puts a bit on SDA for one period of the clock, and returns the level that the wire really had.
  *clock(bit) {
    yield* this.raiseClock(bit);
    const level = this.sda;
    this.setScl(0);
    return level;
  }

  *raiseClock(bit) {
    const holdCycles = this.lowCycles >> 2;
    yield holdCycles;
    this.setSda(bit);
    yield this.lowCycles - holdCycles;
    this.setScl(1);
    do yield this.highCycles;
    while (!this.scl); // A device may hold the clock low, and so does a missing pull-up.
  }
}
