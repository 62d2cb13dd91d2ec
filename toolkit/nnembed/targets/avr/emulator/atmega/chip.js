// An ATmega on its board. avr8js gives the processor, timers, ADC and EEPROM; the rest is in this folder.
// What outlives a reset is kept here, and each reset attaches it to a new processor.
import { AVRADC, AVREEPROM, AVRTimer, CPU, avrInstruction, avrInterrupt } from "avr8js";
import { Eeprom } from "./eeprom.js";
import { Flash } from "./flash.js";
import { MODELS } from "./models.js";
import { Ports } from "./ports.js";
import { Uart } from "./uart.js";
import { EXTERNAL_RESET, MCUSR, POWER_ON_RESET, WATCHDOG_RESET, Watchdog } from "./watchdog.js";

const SREG = 0x5f;
const CBI = 0x9800, RETI = 0x9518, SEI = 0x9478, SPM = 0x95e8;
const REGISTER_WORDS = 8;
const LONGEST_IDLE_LOOP = 400; // instructions

export class Chip {
  constructor({ name, clockHz, ramStart, ramBytes, ports, flash }) {
    this.model = MODELS[name];
    this.ramStart = ramStart;
    this.seed = 1;
    this.flash = new Flash(flash, clockHz);
    this.eeprom = new Eeprom(this.model.eepromBytes);
    this.uart = new Uart(this.model.uartVector, clockHz);
    this.ports = new Ports(ports, () => this.random(), this.model.receivePort, () => this.uart.lineLevel());
    this.watchdog = new Watchdog(this.model.watchdogVector, clockHz);
    this.volts = new Array(16).fill(0);
    this.before = new Int32Array((ramStart + ramBytes) / 4);
    this.cpu = new CPU(this.flash.words, ramStart + ramBytes - 0x100);
    this.powerOn();
  }

  cutPower() {
    this.eeprom.cutPower(this.random());
    this.powerOn();
  }

  powerOn() {
    this.cpu.data.set(this.cpu.data.map(() => this.random())); // silicon clears neither RAM nor registers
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
    const old = this.cpu;
    const cpu = (this.cpu = new CPU(this.flash.words, old.sramBytes));
    cpu.data.set(old.data.subarray(0, 32));
    cpu.data.set(old.data.subarray(this.ramStart), this.ramStart);
    cpu.data[MCUSR] = causes;
    cpu.cycles = old.cycles;
    cpu.pc = this.flash.resetVector;
    cpu.stirred = true; // set by whatever changes state that lies outside cpu.data
    this.memory = new Int32Array(cpu.data.buffer);
    for (const part of [this.flash, this.eeprom, this.ports, this.uart, this.watchdog]) part.attach(cpu);
    for (const timer of this.model.timers) new AVRTimer(cpu, timer);
    new AVREEPROM(cpu, this.eeprom, this.model.eeprom);
    Object.assign(new AVRADC(cpu, this.model.adc), { channelValues: this.volts, aref: 0 }); // AREF is unwired
  }

  setAnalog(channel, counts) {
    this.volts[channel] = ((counts + 0.5) / 1024) * 5;
  }

  // The last two steps follow avr8js's CPU.tick (MIT licence), with the datasheet's interrupt timing added.
  step() {
    const { cpu } = this;
    const opcode = cpu.progMem[cpu.pc];
    if (opcode === SPM) this.flash.store();
    avrInstruction(cpu);
    if (cpu.pc < 0) cpu.pc += cpu.progMem.length; // a vector bootloader is reached backward from address 0
    if ((opcode & 0xff00) === CBI) cpu.cycles++; // avr8js counts one, and the datasheet two
    while (cpu.nextClockEvent !== null && cpu.nextClockEvent.cycles <= cpu.cycles) {
      const { callback, next } = cpu.nextClockEvent;
      cpu.nextClockEvent = next;
      cpu.stirred = true;
      callback();
      if (this.watchdog.bitten) return this.restart(cpu.data[MCUSR] | WATCHDOG_RESET);
    }
    if (cpu.nextInterrupt >= 0 && cpu.data[SREG] & 0x80 && opcode !== RETI && opcode !== SEI) {
      const interrupt = cpu.pendingInterrupts[cpu.nextInterrupt];
      avrInterrupt(cpu, interrupt.address);
      cpu.cycles += this.model.interruptCycles - 2; // avr8js has counted two
      if (!interrupt.constant) cpu.clearInterrupt(interrupt);
    }
  }

  // Firmware spends its life in loops that wait. One that comes round to the very same state will do so
  // until the next clock event, so whole turns of it are skipped. No cycle count changes.
  run(cycles) {
    const end = this.cpu.cycles + cycles;
    while (this.cpu.cycles < end) {
      const { cpu } = this;
      const { pc, cycles: start } = cpu;
      this.before.set(this.memory);
      cpu.stirred = false;
      let cameRound = false;
      for (let steps = 0; steps < LONGEST_IDLE_LOOP && !cameRound && this.cpu.cycles < end; steps++) {
        this.step();
        cameRound = cpu.pc === pc && this.isAsBefore(REGISTER_WORDS);
      }
      if (cameRound && !cpu.stirred && this.isAsBefore(this.memory.length)) {
        const turn = cpu.cycles - start;
        const limit = Math.min(end, cpu.nextClockEvent.cycles - 1);
        cpu.cycles += Math.max(0, Math.floor((limit - cpu.cycles) / turn)) * turn;
      }
    }
  }

  isAsBefore(words) {
    const { memory, before } = this;
    for (let at = 0; at < words; at++) if (memory[at] !== before[at]) return false;
    return true;
  }

  // `levels` and the result hold one digit for each pin of each row.
  apply(inputs, levels, rows, outputs, cycles) {
    const sampled = [];
    for (let row = 0, at = 0; row < rows; row++) {
      for (const pad of inputs) this.ports.drive(pad, +levels[at++]);
      this.run(cycles);
      for (const pad of outputs) sampled.push(this.ports.driveOf(pad));
    }
    return sampled.join("");
  }

  report(result = "") {
    return JSON.stringify({
      result,
      cycles: this.cpu.cycles,
      waiting: this.flash.inBootloader || this.watchdog.running,
      saving: this.eeprom.writing,
      unsent: this.uart.fromHost.length,
      received: this.uart.toHost.splice(0),
      changes: this.ports.changes.splice(0),
      ports: this.ports.ports.map(({ driven, high }) => [driven, high]),
    });
  }
}
