// An RP2040 or an RP2350 on its board, which boots through the real ROM. This puts its parts together, and
// answers Python. The parts are the family's, and each chip's model.js says how it differs.
import { EmulatedChip } from "shared/emulated_chip.js";
import { hex } from "./block.js";
import { Bus } from "./bus.js";
import { Flash } from "./flash.js";
import { FIRST_ANALOG_PIN, Pads } from "./pads.js";
import { Processors } from "./processors.js";
import { Resets } from "./resets.js";
import { RP2040 } from "./rp2040/model.js";
import { RP2350 } from "./rp2350/model.js";
import { Scheduler } from "./scheduler.js";
import { UsbHost } from "./usb_host.js";

// The tests build stricter hosts from these.
export * as usb from "./usb.js";
export * as usbHost from "./usb_host.js";

const MODELS = { rp2040: RP2040, rp2350: RP2350 };
const JUMP_TO_ITSELF = 0xe7fe;
const ALARM_WORK = 10; // An alarm costs about as much to emulate as so many cycles of a program.
// Waiting costs next to nothing, so a restart or an enumeration is given plenty of time.
const BUSY_MICROSECONDS = 20_000, ENUMERATING_MICROSECONDS = 2_000_000;

export class Chip extends EmulatedChip {
  constructor({ name, clockHz, volts, reservedPins, flashBytes, flash, uniqueId }) {
    super();
    this.model = MODELS[name];
    this.seed = 1;
    this.restarts = 0; // The program, or its watchdog, has restarted the chip so often.
    this.isBootselHeld = this.isRestarting = false;
    this.scheduler = new Scheduler(clockHz);
    this.flash = new Flash(this, flashBytes, Uint8Array.fromBase64(flash), uniqueId);
    this.bus = new Bus(this, this.flash.bytes);
    this.pads = new Pads(this, volts, reservedPins);
    this.i2c.onChange = () => this.pads.settle(0);
    this.processors = new Processors(this);
    this.host = new UsbHost(this);
    this.addPeripherals(reservedPins);
    this.cutPower();
  }

  // Each peripheral has its address, and its bit in the RESET register if it has one.
  addPeripherals(reservedPins) {
    const { model } = this, peripherals = model.peripherals(this, reservedPins);
    const byResetBit = peripherals.filter((entry) => entry.length > 2).map(([, block, bit]) => [bit, block]);
    peripherals.push([model.resetsAddress, new Resets(this, new Map(byResetBit))]);
    const lasting = model.lastingPeripherals(this);
    this.resetAtRestart = peripherals.filter((entry) => entry.length === 2).map(([, block]) => block);
    this.outlastRestart = lasting.map(([, block]) => block);
    this.bus.blocks = new Map([...peripherals, ...lasting].map(([address, block]) => [address >>> 14, block]));
  }

  get cycles() {
    return Math.floor(this.scheduler.now);
  }

  get wear() {
    return this.flash.erasures.reduce((most, count) => Math.max(most, count));
  }

  // Returns 32 random bits. They are the same in every run.
  random() {
    this.seed ^= this.seed << 13;
    this.seed ^= this.seed >>> 17;
    return (this.seed ^= this.seed << 5);
  }

  halt(reason) {
    super.halt(reason);
    this.scheduler.pause();
  }

  // Halts for something that makes a real chip fault. Returns 0, as the value of a load that failed.
  fault(cause) {
    this.halt(`${cause} (the instruction is at ${hex(this.processors.current.opcodeAddress)})`);
    return 0;
  }

  cutPower() {
    this.flash.cutPower();
    this.bus.scramble();
    this.reset();
  }

  reset(isBootselHeld = false) {
    for (const block of this.outlastRestart) block.reset();
    this.pads.forgetLatched();
    this.host.toDevice.length = this.uart.fromHost.length = 0;
    this.restart(isBootselHeld);
  }

  // Resets the chip as its watchdog does, which spares a few parts.
  restart(isBootselHeld = false) {
    const { cores } = this.processors;
    this.isBootselHeld = isBootselHeld;
    this.halted = "";
    this.flash.command = [];
    this.scheduler.cancelAll();
    this.isRestarting = true;
    this.pads.resetPads();
    for (const core of cores) core.sio.reset();
    for (const core of cores) core.sio.updateLine();
    for (const block of this.resetAtRestart) block.reset();
    this.isRestarting = false;
    cores[0].sio.showPins();
    for (const core of cores) core.reset();
    this.retime();
  }

  // Tells every part that counts a clock's cycles that the clocks may have changed.
  retime() {
    if (this.isRestarting) return;
    const { systemHz } = this.clocks;
    if (!systemHz) return this.halt("it stopped the clock of its own processor");
    this.processors.setClock(systemHz);
    for (const timer of this.timers) timer.retime();
    this.pwm.retime();
    for (const core of this.processors.cores) core.systemControl.retime();
  }

  // Raises or lowers an interrupt line, which both cores see.
  setInterrupt(line, isRaised) {
    this.processors.cores[0].setLine(line, isRaised);
    this.processors.cores[1].setLine(line, isRaised);
  }

  runUntil(end) {
    const { scheduler, processors, i2c } = this;
    while (!this.halted && !i2c.isWaiting) {
      if (scheduler.nextDue <= scheduler.now) {
        processors.workedCycles += ALARM_WORK;
        scheduler.ringNext();
      } else if (scheduler.now < end) {
        scheduler.stopAt = Math.min(end, scheduler.nextDue);
        processors.run();
        scheduler.now = scheduler.stopAt;
      } else return;
    }
    if (this.halted) scheduler.now = Math.max(scheduler.now, end);
  }

  get sent() {
    return this.host.fromDevice;
  }

  setLine(baud, dtr) {
    const { host } = this;
    if (dtr && !host.dtr && !host.isDrive) host.toDevice.length = 0;
    Object.assign(host, { baud, dtr });
    host.wake();
  }

  // Someone else's firmware that has no serial port on USB speaks by UART0.
  get speaksByUart() {
    return this.isForeign && this.uart.isOn && (!this.usb.isAttached || this.host.lacksSerialPort);
  }

  send(bytes) {
    if (this.speaksByUart) return this.uart.deliver(bytes);
    for (const byte of bytes) this.host.toDevice.push(byte);
    this.host.wake();
  }

  drive(pad, level) {
    this.pads.hold(pad, level);
  }

  driveOf(pad) {
    return this.pads.driveOf(pad);
  }

  setAnalog(channel, volts) {
    if (channel >= 0) this.pads.holdAt(FIRST_ANALOG_PIN + channel, volts);
  }

  // Returns the bytes that have come by the serial port. What the other of the two ports has sent is dropped.
  takeReceived() {
    const byUart = this.uart.toHost.splice(0), byUsb = this.host.fromDevice.splice(0);
    return this.speaksByUart ? byUsb.concat(byUart) : byUsb;
  }

  state() {
    const { host, processors, scheduler } = this, [first, second] = processors.cores;
    const isEmptyLoop = (core) => core.opcode === JUMP_TO_ITSELF;
    const isAtWork = host.hasWork || this.watchdog.isCounting;
    return {
      received: Uint8Array.from(this.takeReceived()).toHex(),
      ports: [this.pads.state],
      busyCycles: Math.round(scheduler.cyclesIn(isAtWork ? ENUMERATING_MICROSECONDS : BUSY_MICROSECONDS)),
      restarts: this.restarts,
      isInEmptyLoop: isEmptyLoop(first) && (isEmptyLoop(second) || second.PC < this.bus.romBytes),
      hasReadPins: this.pads.wasRead,
      workedCycles: processors.workedCycles,
      isDrive: host.isDrive,
    };
  }
}

// V8 is slow until it has run the code for a while. A blank chip gets that over with while nnembed is building.
const BLANK = {
  name: "rp2040", clockHz: 125e6, volts: 3.3, reservedPins: 0, flashBytes: 4096, flash: "", uniqueId: [],
};
new Chip(BLANK).runUntil(2_000_000);
