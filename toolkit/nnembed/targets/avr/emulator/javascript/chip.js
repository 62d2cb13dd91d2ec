// An ATmega on its board. What outlives a reset is kept here, and each reset builds the other parts anew.
import { EmulatedChip } from "shared/emulated_chip.js";
import { Adc } from "./adc.js";
import { Clock } from "./clock.js";
import { Comparator } from "./comparator.js";
import { CoreRegisters } from "./core_registers.js";
import { Eeprom } from "./eeprom.js";
import { Flash } from "./flash.js";
import { Host } from "./host.js";
import { MODELS } from "./models.js";
import { Pads } from "./pads.js";
import { PinInterrupts } from "./pin_interrupts.js";
import { Power } from "./power.js";
import { Processor } from "./processor.js";
import { Runner } from "./runner.js";
import { Spi } from "./spi.js";
import { buildTimers } from "./timers.js";
import { Twi } from "./twi.js";
import { Uart } from "./uart.js";
import { EXTERNAL_RESET, MCUSR, POWER_ON_RESET, WATCHDOG_RESET, Watchdog } from "./watchdog.js";

const TCNT0 = 0x46, TIMSK0 = 0x6e;
const JUMP_TO_ITSELF = 0xcfff;
const AREF = -1; // This stands for the AREF pin among the analog channels.
const CRASH = 0; // As the cause of a restart, this leaves no mark in MCUSR.

const BOOTLOADER_SECONDS = 2; // No bootloader waits so long for a host.
const APPLICATION_SECONDS = 0.3; // This covers start-up, and storing a name in the EEPROM.

export class Chip extends EmulatedChip {
  constructor({ name, clockHz, volts, ramStart, ramBytes, ports, flash }) {
    super();
    this.model = MODELS[name];
    this.clockHz = clockHz;
    this.dtr = false;
    this.restarts = 0; // The program or its watchdog has restarted the chip so often.
    this.restartCause = null; // Unless this is null, the chip restarts before its next instruction.
    this.seed = 1;
    this.flash = new Flash(this, flash);
    this.cpu = new Processor(this, this.flash, ramStart, ramBytes);
    this.time = new Clock(this.cpu); // This counts periods of the crystal, even while that is stopped.
    this.eeprom = new Eeprom(this);
    this.pads = new Pads(this, ports, volts);
    this.host = new Host(this);
    this.runner = new Runner(this);
    this.channelPads = this.model.adc.channelPads.map((pad) => this.pads.number(pad));
    this.voltsOffPorts = new Map(); // These are held on AREF, and on the analog pins that belong to no port.
    this.powerOn();
  }

  cutPower() {
    this.eeprom.cutPower(this.random());
    this.powerOn();
  }

  // Silicon clears neither its RAM nor its working registers.
  powerOn() {
    this.cpu.data.set(this.cpu.data.map(() => this.random()));
    this.restart(POWER_ON_RESET);
  }

  random() {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) | 0;
    return this.seed >>> 24;
  }

  reset() {
    this.restart(this.cpu.data[MCUSR] | EXTERNAL_RESET);
  }

  restart(causes) {
    const { cpu } = this;
    this.halted = "";
    this.restartCause = null;
    cpu.reset(this.flash.resetVector);
    this.time.setRate(1);
    this.parts = [];
    for (const lasting of [this.pads, this.flash, this.eeprom]) lasting.attach();
    new CoreRegisters(this);
    new Spi(this);
    new Twi(this);
    this.power = new Power(this);
    this.watchdog = new Watchdog(this, causes);
    const uarts = this.model.uarts.map((facts, number) => new Uart(this, facts, number));
    this.host.attach(uarts[0]);
    const [timer0, timer1] = (this.timers = buildTimers(this));
    this.comparator = new Comparator(this);
    this.adc = new Adc(this, [
      this.comparator.flipped, new PinInterrupts(this).external[0],
      timer0.channels[0].interrupt, timer0.overflow, timer1.channels[1].interrupt, timer1.overflow, timer1.capture,
    ]);
    this.comparator.compare();
    this.comparator.flipped.clear();
    timer0.onRead(TCNT0, () => {
      this.runner.clockReads += cpu.data[TIMSK0] & 1; // With its interrupt on, timer 0 is Arduino's micros().
      return timer0.readCount();
    });
  }

  // A halted chip stays halted, so that its watchdog cannot hide the reason.
  restartSoon(cause) {
    if (this.halted) return;
    this.restartCause ??= cause;
    this.cpu.pause();
  }

  // A user's program counts on its board's bootloader, which clears MCUSR and so stops the watchdog after its reset.
  // nnembed's own firmware must do without that help.
  restartByItself() {
    const isHelped = this.restartCause === WATCHDOG_RESET && this.isForeign && !this.flash.hasBootloader;
    this.restarts++;
    this.restart(isHelped ? 0 : this.cpu.data[MCUSR] | this.restartCause);
  }

  // A program that has crashed may hit any register or opcode. That is its own fault, and it counts as a restart.
  halt(reason) {
    if (this.cpu.hasCrashed) return this.restartSoon(CRASH);
    super.halt(reason);
    this.cpu.pause();
  }

  get cycles() {
    return this.time.now;
  }

  get wear() {
    return this.eeprom.wear;
  }

  runUntil(end) {
    const { cpu } = this;
    while (this.cycles < end && !this.i2c.isWaiting) {
      cpu.stopAt = this.time.cycleOf(end);
      if (this.halted) cpu.standStill(cpu.stopAt);
      else if (this.restartCause !== null) this.restartByItself();
      else if (this.power.isAsleep) this.power.sleepOn();
      else this.runner.run();
    }
  }

  // The chip spends most of a reply waiting for its UART, and only a hurry skips such short waits.
  runToLineEnd(end) {
    const { hurries } = this;
    this.hurries = true;
    super.runToLineEnd(end);
    this.hurries = hurries;
  }

  get sent() {
    return this.host.received;
  }

  setLine(baud, dtr) {
    this.host.baud = baud;
    if (dtr && !this.dtr) {
      this.host.unsent = [];
      this.reset();
    }
    this.dtr = dtr;
  }

  send(bytes) {
    this.host.send([...bytes]);
  }

  drive(pad, level) {
    this.pads.hold(pad, level);
  }

  driveOf(pad) {
    return this.pads.driveOf(pad);
  }

  setAnalog(channel, volts) {
    if (channel in this.channelPads) return this.pads.holdVolts(this.channelPads[channel], volts);
    this.voltsOffPorts.set(channel, volts);
    this.comparator.compare();
  }

  channelVolts(channel) {
    if (channel in this.channelPads) return this.pads.voltsOf(this.channelPads[channel]);
    return this.voltsOffPorts.get(channel) ?? 0;
  }

  // This is null while nothing holds AREF.
  get referenceVolts() {
    return this.voltsOffPorts.get(AREF) ?? null;
  }

  state() {
    const isAtWork = this.host.unsent.length || this.eeprom.isWriting;
    const seconds = this.flash.inBootloader || this.watchdog.isRunning ? BOOTLOADER_SECONDS : APPLICATION_SECONDS;
    return {
      received: Uint8Array.from(this.host.received.splice(0)).toHex(),
      ports: this.pads.ports.map(({ driven, high, pulled }) => [driven, high, pulled, 0]),
      busyCycles: isAtWork ? this.cycles + 1 : Math.round(seconds * this.clockHz),
      restarts: this.restarts,
      isInEmptyLoop: this.cpu.progMem[this.cpu.pc] === JUMP_TO_ITSELF,
      hasReadPins: this.pads.wasRead,
    };
  }
}
