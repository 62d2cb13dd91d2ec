// The processor with its memory, and the three ways in which the other parts reach it: their registers, their
// interrupts and their alarms. avr8js works on this object, and so chooses some of its names.
import { avrInterrupt } from "avr8js";
import { INTERRUPTS_ON, SREG, execute } from "./instructions.js";

const FIRST_REGISTER = 0x20, SP = 0x5d;
const STRAY_CYCLES = 20000; // For so long after a stray access, the program counts as having crashed.

export class Processor {
  constructor(chip, flash, ramStart, ramBytes) {
    this.chip = chip;
    this.ramStart = ramStart;
    this.data = new Uint8Array(ramStart + ramBytes);
    this.dataView = new DataView(this.data.buffer);
    this.progMem = flash.words;
    this.progBytes = flash.bytes;
    this.pc22Bits = flash.bytes.length > 0x20000;
    this.cycles = 0; // This counts periods of the system clock, which the clock prescaler slows.
    this.stopAt = 0; // The present run ends at this cycle.
    this.steadyUntil = 0; // What the program has been reading stays the same before this cycle, but for alarms.
    this.onWatchdogReset = null;
    this.reset(0);
  }

  // Clears the I/O registers and forgets the parts, which are then built anew.
  reset(pc) {
    this.pc = pc;
    this.data.fill(0, FIRST_REGISTER, this.ramStart);
    this.stackPointer = this.data.length - 1;
    this.readers = new Array(this.ramStart).fill(null);
    this.writers = new Array(this.ramStart).fill(null);
    this.exists = new Uint8Array(this.ramStart).fill(1, 0, FIRST_REGISTER); // Parts mark their registers here.
    this.writtenAddress = this.writtenValue = this.writtenMask = 0;
    this.interrupts = []; // They are in the order of their vectors, which is their priority.
    this.vectorBase = 0;
    this.mayInterrupt = false; // A register may have changed since the interrupts were last looked at.
    this.alarms = []; // These alarms are set. The one that rings first comes last.
    this.nextDue = Infinity; // It rings at this cycle.
    this.strayedAt = -Infinity;
  }

  get stackPointer() {
    return this.dataView.getUint16(SP, true);
  }

  set stackPointer(address) {
    this.dataView.setUint16(SP, address, true);
  }

  readData(address) {
    if (address >= this.ramStart) return address < this.data.length ? this.data[address] : 0;
    const read = this.readers[address];
    return read ? read() : this.data[address];
  }

  // A part sees a write only when the instruction ends. `mask` has the one bit that SBI or CBI writes.
  writeData(address, value, mask = 0xff) {
    if (address >= this.ramStart ? address >= this.data.length : !this.exists[address]) {
      this.noteStray();
    } else if (address < this.ramStart && this.writers[address]) {
      this.writtenAddress = address;
      this.writtenValue = value;
      this.writtenMask = mask;
    } else {
      this.data[address] = value;
    }
  }

  step() {
    const isInterruptible = execute(this);
    if (this.pc === 0) this.chip.restarts++;
    if (this.pc < 0) this.pc += this.progMem.length; // A vector bootloader is reached backward from address 0.
    if (this.cycles >= this.nextDue) this.ringAlarms();
    if (this.writtenAddress) this.finishWrite();
    if (this.mayInterrupt && isInterruptible) this.takeInterrupt();
  }

  finishWrite() {
    const write = this.writers[this.writtenAddress];
    this.writtenAddress = 0;
    if (write(this.writtenValue, this.writtenMask) !== false) this.stir();
    if (this.cycles >= this.nextDue) this.ringAlarms();
  }

  // Rings the alarms that are due. Each finds the clock at its own cycle, even if that lay inside an instruction.
  ringAlarms() {
    const { cycles, alarms } = this;
    while (this.nextDue <= cycles) {
      const first = alarms[alarms.length - 1];
      this.cycles = first.due;
      first.cancel();
      this.steadyUntil = 0;
      if (first.ring() !== false) this.stir();
    }
    this.cycles = cycles;
  }

  // Lets time pass with no instruction, up to the next alarm or to `end`.
  standStill(end) {
    this.cycles = Math.max(this.cycles, Math.min(end, this.nextDue));
    if (this.cycles >= this.nextDue) this.ringAlarms();
  }

  get takesInterrupts() {
    return (this.data[SREG] & INTERRUPTS_ON) !== 0;
  }

  // Returns the most urgent interrupt that is raised and enabled, or null.
  dueInterrupt() {
    if (!this.mayInterrupt) return null;
    for (const interrupt of this.interrupts) if (interrupt.isDue) return interrupt;
    this.mayInterrupt = false;
    return null;
  }

  takeInterrupt() {
    const interrupt = this.takesInterrupts && this.dueInterrupt();
    if (!interrupt) return;
    avrInterrupt(this, this.vectorBase + 2 * interrupt.vector);
    interrupt.onEntry();
    this.cycles += this.pc22Bits ? 3 : 2; // avr8js has counted two of the cycles.
    if (this.cycles >= this.nextDue) this.ringAlarms();
  }

  // Notes that something has changed in a part, so that an interrupt may be due, and an idle loop may end.
  stir() {
    this.steadyUntil = 0;
    this.mayInterrupt = true;
  }

  // Ends the present run after this instruction, so that the chip can see to something.
  pause() {
    this.stopAt = 0;
  }

  // Notes that the program has written where there is no memory, or is running through something that is no code.
  noteStray() {
    this.strayedAt = this.cycles;
  }

  get hasCrashed() {
    return this.cycles - this.strayedAt < STRAY_CYCLES || this.stackPointer < this.ramStart - 1;
  }
}
