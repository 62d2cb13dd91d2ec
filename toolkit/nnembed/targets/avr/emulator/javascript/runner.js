// Runs the program, and saves work where it only waits. Skipping an idle loop is exact. Dozing is not, and so is
// done only while the chip `hurries`.
import { countdownAt, counterOf, setCounter } from "./countdown.js";

const REGISTER_WORDS = 8; // Memory is compared in words of 32 bits, and the working registers fill the first few.
const LONGEST_IDLE_LOOP = 400; // This counts instructions.

export class Runner {
  constructor(chip) {
    this.chip = chip;
    this.cpu = chip.cpu;
    this.memory = new Int32Array(chip.cpu.data.buffer);
    this.before = new Int32Array(this.memory.length);
    this.clockReads = 0; // The program has asked for the time so often in this turn.
    this.shiftedFor = 0; // The place in the loop was last moved on for the change of a pin at this cycle.
  }

  run() {
    const { cpu, chip } = this;
    // A loop dozes at the instruction where its turn began. Without a few steps first, every change of a pin would
    // find it at that same place, and might always slip between two reads.
    if (chip.hurries && this.shiftedFor !== chip.pads.changedAt) {
      this.shiftedFor = chip.pads.changedAt;
      for (let steps = chip.random() >> 1; steps > 0 && cpu.cycles < cpu.stopAt; steps--) cpu.step();
    }
    while (cpu.cycles < cpu.stopAt) this.runOneTurn();
  }

  // Firmware spends its life in loops that wait. One that comes round to the very same state will do so until
  // something changes in a part, so whole turns of it are skipped.
  runOneTurn() {
    const { cpu } = this, { hurries } = this.chip;
    const { pc, cycles: start } = cpu;
    this.before.set(this.memory);
    cpu.steadyUntil = Infinity;
    this.clockReads = 0;
    for (let steps = 0; steps < LONGEST_IDLE_LOOP; steps++) {
      cpu.step();
      if (cpu.cycles >= cpu.stopAt) return;
      if (hurries && steps < 5 && this.skipCountdown()) return;
      if (hurries && this.clockReads > 2 && cpu.takesInterrupts) return this.doze();
      if (cpu.pc === pc && this.isAsBefore(REGISTER_WORDS)) {
        const turn = cpu.cycles - start;
        const turns = Math.floor((Math.min(cpu.stopAt, cpu.nextDue - 1, cpu.steadyUntil - 1) - cpu.cycles) / turn);
        if (!(hurries || turns > 0) || !this.isAsBefore(this.memory.length)) return;
        if (hurries) this.doze();
        else cpu.cycles += turns * turn;
        return;
      }
    }
  }

  skipCountdown() {
    const { cpu } = this;
    const loop = countdownAt(cpu), count = loop ? counterOf(cpu, loop) : 0, start = cpu.cycles;
    if (count < LONGEST_IDLE_LOOP) return false;
    this.rest(start + (count - 1) * loop.cycles);
    setCounter(cpu, loop, count - Math.floor((cpu.cycles - start) / loop.cycles));
    this.serveInterrupt();
    return true;
  }

  // This is for a program that only waits, but cannot be proved to. It loses a little time, as to a long interrupt.
  doze() {
    const { cpu } = this;
    this.rest(cpu.cycles + Math.floor((cpu.cycles - this.chip.pads.changedAt) / 8));
    this.serveInterrupt();
  }

  // Runs a handler to its end, so that the next turn starts in the program's loop.
  serveInterrupt() {
    const { cpu } = this;
    if (!cpu.takesInterrupts) return;
    cpu.takeInterrupt();
    for (let steps = 0; steps < LONGEST_IDLE_LOOP && !cpu.takesInterrupts && cpu.stopAt; steps++) cpu.step();
  }

  // Lets time pass with no instruction, until `end`, an interrupt, or a change in an I/O register.
  rest(end) {
    const { cpu } = this, words = cpu.ramStart / 4;
    for (let at = 0; at < words; at++) this.before[at] = this.memory[at];
    while (cpu.cycles < Math.min(end, cpu.stopAt) && !(cpu.dueInterrupt() && cpu.takesInterrupts)) {
      cpu.standStill(Math.min(end, cpu.stopAt));
      if (cpu.mayInterrupt && !this.isAsBefore(words)) return;
    }
  }

  isAsBefore(words) {
    const { memory, before } = this;
    for (let at = 0; at < words; at++) if (memory[at] !== before[at]) return false;
    return true;
  }
}
