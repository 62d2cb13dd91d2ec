// An ATmega on its board. avr8js gives the processor, timers, ADC, EEPROM, SPI and I²C; the rest is in
// this folder. What outlives a reset is kept here, and each reset attaches it to a new processor.
import { AVRADC, AVREEPROM, AVRSPI, AVRTWI, AVRTimer, CPU, avrInstruction, avrInterrupt } from "avr8js";
import { EmulatedChip } from "shared/emulated_chip.js";
import { countdownAt, counterOf, setCounter } from "./countdown.js";
import { Eeprom } from "./eeprom.js";
import { Flash } from "./flash.js";
import { MODELS } from "./models.js";
import { PinInterrupts } from "./pin_interrupts.js";
import { Ports } from "./ports.js";
import { Uart } from "./uart.js";
import { EXTERNAL_RESET, MCUSR, POWER_ON_RESET, WATCHDOG_RESET, Watchdog } from "./watchdog.js";

const TCNT0 = 0x46, SMCR = 0x53, SREG = 0x5f, TIMSK0 = 0x6e;
const CBI = 0x9800, RETI = 0x9518, SEI = 0x9478, SLEEP = 0x9588, JUMP_TO_ITSELF = 0xcfff, SPM = 0x95e8;
const REGISTER_WORDS = 8, IO_WORDS = 64; // of 32 bits, from address 0
const LONGEST_IDLE_LOOP = 400; // instructions
const DOZE_STRIDE = 1024; // cycles
const NEVER = -1, ALWAYS = Infinity; // as the last vector that ends a rest

const BOOTLOADER_SECONDS = 2; // No bootloader waits so long for a host.
const APPLICATION_SECONDS = 0.3; // This covers start-up, and storing a name in the EEPROM.

export class Chip extends EmulatedChip {
  constructor({ name, clockHz, ramStart, ramBytes, ports, flash }) {
    super();
    this.model = MODELS[name];
    this.ramStart = ramStart;
    this.clockHz = clockHz;
    this.dtr = false;
    this.clockReads = 0;
    this.restarts = 0; // by the program itself, or by its watchdog
    this.seed = 1;
    this.flash = new Flash(flash, clockHz);
    this.eeprom = new Eeprom(this.model.eepromBytes);
    this.uart = new Uart(this.model.uartVector, this.model.otherUarts, clockHz);
    this.ports = new Ports(ports, () => this.random(), this.model.receivePort, () => this.uart.lineLevel());
    this.pinInterrupts = new PinInterrupts(this.model, (address) => this.ports.levelsAt(address));
    this.ports.onLevels = () => this.pinInterrupts.look();
    this.ports.onDrive = (pad) => this.recorded.has(pad) && this.changes.push([this.cycles, pad, this.driveOf(pad)]);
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
    this.isAsleep = false;
    this.eeprom.attach(cpu);
    for (const part of [this.flash, this.pinInterrupts, this.ports, this.uart, this.watchdog]) part.attach(cpu);
    for (const timer of this.model.timers) new AVRTimer(cpu, timer);
    const readTimer0 = cpu.readHooks[TCNT0];
    cpu.readHooks[TCNT0] = (address) => {
      this.clockReads += cpu.data[TIMSK0] & 1; // with its interrupt on, as for Arduino's micros()
      return readTimer0(address);
    };
    new AVRSPI(cpu, this.model.spi, this.clockHz); // with nothing on either bus
    new AVRTWI(cpu, this.model.twi, this.clockHz);
    new AVREEPROM(cpu, this.eeprom, this.model.eeprom);
    Object.assign(new AVRADC(cpu, this.model.adc), { channelValues: this.volts, aref: 0 }); // AREF is unwired
  }

  get cycles() {
    return this.cpu.cycles;
  }

  get wear() {
    return this.eeprom.wear;
  }

  setLine(baud, dtr) {
    this.uart.hostBaud = baud;
    if (dtr && !this.dtr) {
      this.uart.fromHost = [];
      this.reset();
    }
    this.dtr = dtr;
  }

  send(bytes) {
    this.uart.send([...bytes]);
  }

  drive(pad, level) {
    this.ports.drive(pad, level);
  }

  driveOf(pad) {
    return this.ports.driveOf(pad);
  }

  setAnalog(channel, volts) {
    if (channel >= 0) this.volts[channel] = volts ?? 0;
  }

  step() {
    const { cpu } = this;
    const opcode = cpu.progMem[cpu.pc];
    if (opcode === SPM) this.flash.store();
    avrInstruction(cpu);
    if (cpu.pc === 0) this.restarts++;
    if (cpu.pc < 0) cpu.pc += cpu.progMem.length; // a vector bootloader is reached backward from address 0
    if ((opcode & 0xff00) === CBI) cpu.cycles++; // avr8js counts one, and the datasheet two
    if (opcode === SLEEP && cpu.data[SMCR] & 1) this.isAsleep = true;
    this.fireEvents();
    if (opcode !== RETI && opcode !== SEI && !this.isAsleep) this.takeInterrupt();
  }

  // This and the next follow avr8js's CPU.tick (MIT licence), with the datasheet's interrupt timing added.
  fireEvents() {
    const { cpu } = this;
    while (cpu.nextClockEvent !== null && cpu.nextClockEvent.cycles <= cpu.cycles) {
      const { callback, next } = cpu.nextClockEvent;
      cpu.nextClockEvent = next;
      cpu.stirred = true;
      callback();
      if (this.watchdog.bitten) {
        this.restarts++;
        return this.restart(cpu.data[MCUSR] | WATCHDOG_RESET);
      }
    }
  }

  takeInterrupt() {
    const { cpu } = this;
    if (cpu.nextInterrupt >= 0 && cpu.data[SREG] & 0x80) {
      const interrupt = cpu.pendingInterrupts[cpu.nextInterrupt];
      avrInterrupt(cpu, interrupt.address);
      cpu.cycles += this.model.interruptCycles - 2; // avr8js has counted two
      if (!interrupt.constant) cpu.clearInterrupt(interrupt);
    }
  }

  runUntil(end) {
    while (this.cpu.cycles < end) {
      if (this.isAsleep) this.sleep(end);
      else this.runOneTurn(end);
    }
  }

  // Firmware spends its life in loops that wait. One that comes round to the very same state will do so
  // until the next clock event, so whole turns of it are skipped. No cycle count changes.
  runOneTurn(end) {
    const { cpu } = this;
    const { pc, cycles: start } = cpu;
    this.before.set(this.memory);
    cpu.stirred = false;
    this.clockReads = 0;
    for (let steps = 0; steps < LONGEST_IDLE_LOOP && this.cpu.cycles < end && !this.isAsleep; steps++) {
      this.step();
      if (this.hurries && steps < 5 && this.skipCountdown(end)) return;
      if (this.hurries && this.clockReads > 2 && cpu.data[SREG] & 0x80) return this.doze(end);
      if (cpu.pc === pc && this.isAsBefore(REGISTER_WORDS)) {
        if (!this.isAsBefore(this.memory.length)) return;
        if (this.hurries) return this.doze(end);
        const turn = cpu.cycles - start;
        const limit = Math.min(end, cpu.nextClockEvent.cycles - 1);
        if (!cpu.stirred) cpu.cycles += Math.max(0, Math.floor((limit - cpu.cycles) / turn)) * turn;
        return;
      }
    }
  }

  skipCountdown(end) {
    const { cpu } = this;
    const loop = countdownAt(cpu), count = loop ? counterOf(cpu, loop) : 0, start = cpu.cycles;
    if (count < LONGEST_IDLE_LOOP) return false;
    this.rest(Math.min(end, start + (count - 1) * loop.cycles), cpu.data[SREG] & 0x80 ? ALWAYS : NEVER);
    if (cpu === this.cpu) setCounter(cpu, loop, count - Math.floor((cpu.cycles - start) / loop.cycles));
    this.serveInterrupt();
    return true;
  }

  // For a program that only waits, but cannot be proved to. It loses a little time, as to a long interrupt.
  doze(end) {
    const { cpu } = this;
    const until = Math.min(end, cpu.cycles + Math.floor((cpu.cycles - this.ports.changedAt) / 8));
    this.rest(until, cpu.data[SREG] & 0x80 ? ALWAYS : NEVER);
    this.serveInterrupt();
  }

  // To its end, so that the next turn starts in the loop, and not in a handler.
  serveInterrupt() {
    if (!(this.cpu.data[SREG] & 0x80)) return;
    this.takeInterrupt();
    for (let steps = 0; steps < LONGEST_IDLE_LOOP && !(this.cpu.data[SREG] & 0x80); steps++) this.step();
  }

  // Beyond the first two modes, only a pad or the watchdog wakes the chip. Theirs are the first vectors.
  sleep(end) {
    const lastVector = this.cpu.data[SMCR] & 0x0c ? this.model.watchdogVector : ALWAYS;
    if (this.rest(end, lastVector)) {
      this.isAsleep = false;
      this.takeInterrupt();
    }
  }

  // Time passes with the processor at a standstill, until an I/O register changes. True if an interrupt is due.
  rest(end, lastVector) {
    const { cpu } = this;
    const isDue = () => cpu.nextInterrupt >= 0 && cpu.nextInterrupt <= lastVector;
    this.before.set(this.memory);
    while (cpu === this.cpu && cpu.cycles < end && !isDue() && this.isAsBefore(IO_WORDS)) {
      cpu.cycles = Math.min(end, Math.max(cpu.nextClockEvent.cycles, cpu.cycles + (this.hurries ? DOZE_STRIDE : 0)));
      this.fireEvents();
    }
    return isDue();
  }

  isAsBefore(words) {
    const { memory, before } = this;
    for (let at = 0; at < words; at++) if (memory[at] !== before[at]) return false;
    return true;
  }

  state() {
    const isAtWork = this.uart.fromHost.length || this.eeprom.writing;
    const seconds = this.flash.inBootloader || this.watchdog.running ? BOOTLOADER_SECONDS : APPLICATION_SECONDS;
    return {
      received: Uint8Array.from(this.uart.toHost.splice(0)).toHex(),
      ports: this.ports.ports.map(({ driven, high }) => [driven, high & driven, high & ~driven, 0]),
      busyCycles: isAtWork ? this.cycles + 1 : Math.round(seconds * this.clockHz),
      restarts: this.restarts,
      isInEmptyLoop: this.cpu.progMem[this.cpu.pc] === JUMP_TO_ITSELF,
      hasReadPins: this.ports.wasRead,
    };
  }
}
