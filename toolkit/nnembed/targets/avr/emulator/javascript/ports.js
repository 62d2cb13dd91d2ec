// The pads, with their pull-ups, their synchronisers, and noise on those that float.
// A pad's number is 8 × its port's position + its bit.
const LOW = 0, HIGH = 1, FLOATING = 2;
const RELEASE = 0, SET = 2, CLEAR = 3, TOGGLE = 4; // what a timer of avr8js does to its pad
const NOISE_CYCLES = 4001; // a prime, so that it keeps step with no loop

export class Ports {
  // `lineLevel` gives bit 0 of the port at `receivePort`, or null to leave that pad like any other.
  constructor(addresses, random, receivePort, lineLevel) {
    this.ports = addresses.map((address) => ({
      address, // of PIN; DDR and PORT follow
      driven: 0, high: 0, // DDR and PORT as the pads show them
      seenDriven: 0, seenHigh: 0, // the same, a cycle later, past the synchroniser
      held: 0, heldHigh: 0, // from outside
      timed: 0, wave: 0, // the pads that a timer has taken over, and its levels for them
      noise: 0,
    }));
    this.random = random;
    this.receivePort = receivePort;
    this.lineLevel = lineLevel;
    this.onLevels = () => {};
    this.changedAt = 0; // the cycle at which the chip or the outside last moved a pad
    this.wasRead = false;
    this.onDrive = () => {};
  }

  attach(cpu) {
    this.cpu = cpu;
    this.ports.forEach((port, position) => {
      const { address } = port;
      const show = () => this.show(position); // clock events wait for the instruction to end
      const write = (value, old, register) => {
        if (value !== old) cpu.addClockEvent(show, 1);
        cpu.data[register] = value;
        return true;
      };
      cpu.readHooks[address] = () => {
        this.wasRead = true;
        const level = address === this.receivePort ? this.lineLevel() : null;
        return level === null ? read(port) : (read(port) & ~1) | level;
      };
      cpu.writeHooks[address] = (toggles, _old, _register, mask) =>
        write(cpu.data[address + 2] ^ (toggles & mask), cpu.data[address + 2], address + 2);
      cpu.writeHooks[address + 1] = cpu.writeHooks[address + 2] = write;
      port.timed = port.wave = 0;
      cpu.gpioByPort[address + 2] = {
        externalClockListeners: [],
        timerOverridePin: (bit, mode) => this.makeWave(position, 1 << bit, mode),
      };
      show();
    });
    const flicker = () => {
      for (const port of this.ports) port.noise = this.random();
      this.onLevels();
      cpu.addClockEvent(flicker, NOISE_CYCLES);
    };
    flicker();
  }

  makeWave(position, mask, mode) {
    const port = this.ports[position];
    port.timed = mode === RELEASE ? port.timed & ~mask : port.timed | mask;
    if (mode === SET) port.wave |= mask;
    if (mode === CLEAR) port.wave &= ~mask;
    if (mode === TOGGLE) port.wave ^= mask;
    this.show(position);
  }

  show(position) {
    const { cpu } = this;
    const port = this.ports[position];
    const driven = cpu.data[port.address + 1], timed = port.timed & driven;
    const high = (cpu.data[port.address + 2] & ~timed) | (port.wave & timed);
    const changed = (driven ^ port.driven) | (driven & (high ^ port.high));
    port.driven = driven;
    port.high = high;
    if (changed & ~timed) this.changedAt = cpu.cycles;
    cpu.addClockEvent(() => {
      Object.assign(port, { seenDriven: driven, seenHigh: high });
      this.onLevels();
    }, 1);
    for (let bit = 0; changed >> bit; bit++) if ((changed >> bit) & 1) this.onDrive(8 * position + bit);
  }

  drive(pad, level) {
    const port = this.ports[pad >> 3], mask = 1 << (pad & 7);
    const { held, heldHigh } = port;
    port.held = level === FLOATING ? port.held & ~mask : port.held | mask;
    port.heldHigh = level === HIGH ? port.heldHigh | mask : port.heldHigh & ~mask;
    port.noise = this.random();
    if (port.held !== held || port.heldHigh !== heldHigh) this.changedAt = this.cpu.cycles;
    this.onLevels();
  }

  levelsAt(address) {
    return read(this.ports.find((port) => port.address === address));
  }

  driveOf(pad) {
    const port = this.ports[pad >> 3], mask = 1 << (pad & 7);
    return port.driven & mask ? (port.high & mask ? HIGH : LOW) : FLOATING;
  }
}

function read({ seenDriven, seenHigh, held, heldHigh, noise }) {
  return heldHigh | (~held & (seenHigh | (~seenDriven & noise))); // on an input, PORT is the pull-up
}
