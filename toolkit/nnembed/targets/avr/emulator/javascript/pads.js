// The pads, and all that meets there: the port registers, the parts that take pads over, and the world outside.
// A pad's number is 8 times its port's position, plus its bit. Each field of a `Port` is a mask of its eight pads.
import { FLOATING, HIGH, LOW } from "shared/emulated_chip.js";
import { MCUCR, PUD } from "./core_registers.js";
import { Part } from "./part.js";

const NOISE_PERIODS = 4001; // This is a prime, so that the noise keeps step with no loop.

class Port {
  constructor(address, position) {
    this.address = address; // This is the address of PIN. DDR and PORT follow it.
    this.firstPad = 8 * position;
    this.driven = this.high = this.pulled = 0; // The chip does this to the pads.
    this.held = this.heldHigh = 0; // A hold from outside overpowers everything else.
    this.analog = this.analogHigh = 0; // These are held at a voltage.
    this.tied = this.tiedHigh = 0; // A resistor on the board ties these to a level, which beats the chip's pull-up.
    this.onBus = this.sunk = 0; // These are I²C wires with their pull-ups, and a device pulls these low.
    this.noise = this.calm = 0; // A pad that floats reads as the noise, unless it is calm and so reads high.
    this.deaf = 0; // The digital input of these pads is turned off.
    this.levels = this.earlierLevels = 0;
    this.movedAt = -1; // At this cycle the synchroniser still shows `earlierLevels`.
    this.claims = [];
    this.watched = 0;
    this.watchers = []; // This holds a list of functions for each pad.
  }
}

// A part's say over one pad. It may overrule DDR with `isOutput` and PORT with `level`, and null leaves either alone.
class Claim {
  constructor(pads, pad) {
    this.pads = pads;
    this.port = pads.ports[pad >> 3];
    this.mask = 1 << (pad & 7);
    this.isOutput = this.level = null;
  }

  set(isOutput, level) {
    if (isOutput === this.isOutput && level === this.level) return;
    const { claims } = this.port, wasIdle = this.isOutput === null && this.level === null;
    this.isOutput = isOutput;
    this.level = level;
    if (wasIdle) claims.push(this);
    else if (isOutput === null && level === null) claims.splice(claims.indexOf(this), 1);
    this.pads.show(this.port);
  }
}

export class Pads {
  // `addresses` maps each port's letter to its address. The pads outlive a reset, after which `attach` is called.
  constructor(chip, addresses, supplyVolts) {
    this.chip = chip;
    this.cpu = chip.cpu;
    this.letters = Object.keys(addresses);
    this.ports = Object.values(addresses).map((address, position) => new Port(address, position));
    this.supplyVolts = supplyVolts;
    this.volts = new Array(8 * this.ports.length).fill(0); // These count for the pads that are `analog`.
    this.changedAt = 0; // At this cycle the program or a hold last moved a pad.
    this.wasRead = false;
    this.onVoltage = null; // This is called whenever a pad's voltage may have changed.
    chip.i2c.onChange = () => this.wireBuses();
  }

  attach() {
    const { chip, cpu } = this, registers = new Part(chip);
    this.onVoltage = null;
    for (const port of this.ports) {
      const { address } = port, show = () => this.show(port, true);
      port.claims = [];
      port.watchers = Array.from({ length: 8 }, () => []);
      port.deaf = port.calm = port.watched = 0;
      registers.onRead(address, () => this.read(port));
      registers.onWrite(address, (toggles, mask) => {
        cpu.data[address + 2] ^= toggles & mask;
        show();
      });
      registers.setting(address + 1, 0xff, show);
      registers.setting(address + 2, 0xff, show);
    }
    for (const [address, names] of chip.model.inputDisablers) {
      registers.setting(address, (1 << names.length) - 1, (bits) => this.disableInputs(names, bits));
    }
    this.showAll();
    const flicker = chip.time.alarm(() => {
      for (const port of this.ports) {
        port.noise = chip.random();
        this.sense(port);
      }
      flicker.setIn(NOISE_PERIODS);
      return false;
    });
    flicker.ring();
  }

  // Returns the number of the pad with a name such as "B5".
  number(name) {
    return 8 * this.letters.indexOf(name[0]) + Number(name[1]);
  }

  claim(pad) {
    return new Claim(this, pad);
  }

  // Calls `watcher` with the pad's level each time that it changes.
  watch(pad, watcher) {
    const port = this.ports[pad >> 3];
    port.watchers[pad & 7].push(watcher);
    port.watched |= 1 << (pad & 7);
  }

  levelOf(pad) {
    return (this.ports[pad >> 3].levels >> (pad & 7)) & 1;
  }

  driveOf(pad) {
    const port = this.ports[pad >> 3], mask = 1 << (pad & 7);
    return port.driven & mask ? (port.high & mask ? HIGH : LOW) : FLOATING;
  }

  // A pad that floats has no voltage, though its level flickers.
  voltsOf(pad) {
    const port = this.ports[pad >> 3], mask = 1 << (pad & 7);
    if (port.analog & mask) return this.volts[pad];
    return levelsOf(port, 0) & mask ? this.supplyVolts : 0;
  }

  // Holds a pad at a level from outside, in place of any voltage, or ends such a hold.
  hold(pad, level) {
    const port = this.ports[pad >> 3], mask = 1 << (pad & 7), { held, heldHigh } = port;
    port.held = withBits(held, mask, level !== FLOATING);
    port.heldHigh = withBits(heldHigh, mask, level === HIGH);
    port.analog &= ~port.held;
    port.noise = this.chip.random();
    if (port.held !== held || port.heldHigh !== heldHigh) this.changedAt = this.cpu.cycles;
    this.settle(port);
  }

  // Holds a pad at a voltage from outside, in place of any level. With null it ends such a hold.
  holdVolts(pad, volts) {
    const port = this.ports[pad >> 3], mask = 1 << (pad & 7);
    this.volts[pad] = volts ?? 0;
    port.analog = withBits(port.analog, mask, volts !== null);
    port.analogHigh = withBits(port.analogHigh, mask, volts > this.supplyVolts / 2);
    port.held &= ~port.analog;
    this.settle(port);
  }

  tie(pad, level) {
    const port = this.ports[pad >> 3], mask = 1 << (pad & 7);
    port.tied |= mask;
    port.tiedHigh = withBits(port.tiedHigh, mask, level);
    this.sense(port);
  }

  // Keeps the noise off a pad, so that a serial bus with nothing on it is idle.
  setCalm(pad, isCalm) {
    const port = this.ports[pad >> 3];
    port.calm = withBits(port.calm, 1 << (pad & 7), isCalm);
    this.sense(port);
  }

  // Acts on a DIDR register, whose bits turn off the digital inputs of the named pads, so that they read low.
  disableInputs(names, bits) {
    names.map((name) => this.number(name)).forEach((pad, bit) => {
      const port = this.ports[pad >> 3];
      port.deaf = withBits(port.deaf, 1 << (pad & 7), (bits >> bit) & 1);
      this.sense(port);
    });
  }

  read(port) {
    this.wasRead = true;
    this.chip.pinReads?.push(this.chip.cycles);
    if (this.cpu.cycles > port.movedAt) return port.levels;
    this.cpu.steadyUntil = 0;
    return port.earlierLevels;
  }

  showAll() {
    for (const port of this.ports) this.show(port, true);
  }

  // Works out what the chip does to a port's pads, from its registers and the parts' claims.
  show(port, isByProgram = false) {
    const { chip, cpu } = this, written = cpu.data[port.address + 2];
    let driven = cpu.data[port.address + 1], ones = 0, zeros = 0;
    for (const { mask, isOutput, level } of port.claims) {
      if (isOutput !== null) driven = withBits(driven, mask, isOutput);
      if (level === 1) ones |= mask;
      if (level === 0) zeros |= mask;
    }
    // Where two timers share a pad, its PORT bit chooses between their AND and their OR.
    const high = driven & ((ones & ~zeros) | (written & ~(ones ^ zeros)));
    const changed = (driven ^ port.driven) | (high ^ port.high);
    port.driven = driven;
    port.high = high;
    port.pulled = cpu.data[MCUCR] & PUD ? 0 : written & ~driven;
    if (changed && isByProgram) this.changedAt = cpu.cycles;
    for (let bit = 0, pad = port.firstPad; chip.recorded.size && changed >> bit; bit++, pad++) {
      if ((changed >> bit) & 1 && chip.recorded.has(pad)) chip.changes.push([chip.cycles, pad, this.driveOf(pad)]);
    }
    if (port.movedAt !== cpu.cycles) port.earlierLevels = port.levels;
    port.movedAt = cpu.cycles;
    this.sense(port);
    this.onVoltage?.();
  }

  // A change from outside is seen at once.
  settle(port) {
    port.movedAt = -1;
    this.sense(port);
    this.onVoltage?.();
  }

  // Works out the levels of a port's pads, and tells whatever watches those that have changed.
  sense(port) {
    const levels = levelsOf(port, port.noise | port.calm) & ~port.deaf, changed = levels ^ port.levels;
    if (!changed) return;
    port.levels = levels;
    this.cpu.steadyUntil = 0;
    for (let bit = 0, watched = changed & port.watched; watched >> bit; bit++) {
      if ((watched >> bit) & 1) for (const watcher of port.watchers[bit]) watcher((levels >> bit) & 1);
    }
    if (changed & port.onBus) this.serveBuses();
  }

  wireBuses() {
    for (const port of this.ports) port.onBus = port.sunk = 0;
    for (const { sda, scl, pullsSdaLow } of this.chip.i2c.buses) {
      for (const pad of [sda, scl]) this.ports[pad >> 3].onBus |= 1 << (pad & 7);
      if (pullsSdaLow) this.ports[sda >> 3].sunk |= 1 << (sda & 7);
    }
    for (const port of this.ports) this.settle(port);
    this.serveBuses();
  }

  serveBuses() {
    const { i2c } = this.chip, wire = (pad) => (levelsOf(this.ports[pad >> 3], 0) >> (pad & 7)) & 1;
    for (const bus of i2c.buses) {
      const port = this.ports[bus.sda >> 3];
      bus.follow(wire(bus.sda), wire(bus.scl));
      port.sunk = withBits(port.sunk, 1 << (bus.sda & 7), bus.pullsSdaLow);
      this.sense(port);
    }
    if (i2c.isWaiting) this.cpu.pause();
  }
}

// Each line overrules those before it.
function levelsOf(port, floating) {
  let levels = floating | port.pulled | port.onBus;
  levels = (levels & ~port.tied) | port.tiedHigh;
  levels = ((levels & ~port.driven) | port.high) & ~port.sunk;
  levels = (levels & ~port.analog) | (port.analog & port.analogHigh);
  return (levels & ~port.held) | (port.held & port.heldHigh);
}

function withBits(bits, mask, areSet) {
  return areSet ? bits | mask : bits & ~mask;
}
