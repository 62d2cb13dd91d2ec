// What every emulated chip does for Python in the same way. v8_emulator.py is the other side.
import { I2cDevices } from "./i2c_devices.js";

export const LOW = 0, HIGH = 1, FLOATING = 2;
const LINE_END = 10, STEP_CYCLES = 4000;

// A subclass adds `cycles`, `runUntil`, `drive`, `driveOf`, `sent`, `state`, and whatever else v8_emulator.py calls.
// `runUntil` must return early once `i2c.isWaiting` is set, since only Python knows the byte that comes next.
export class EmulatedChip {
  constructor() {
    this.hurries = false; // Time may jump ahead while the program only waits.
    this.isForeign = false; // nnembed did not write the firmware.
    this.halted = ""; // This says why the emulator cannot go on. Time still passes, and a reset clears it.
    this.recorded = new Set(); // The changes of these pads are noted.
    this.changes = []; // Each is a cycle, a pad, and the pad's new drive.
    this.conversions = null; // While this is a list, the ADC adds the cycle of each conversion to it.
    this.pinReads = null; // While this is a list, each reading of a port of pins adds its cycle to it.
    this.i2c = new I2cDevices();
  }

  // Stops the processor. The reason is a clause, and only the first one is kept.
  halt(reason) {
    this.halted ||= reason;
  }

  // Stops the processor because the program has asked for something that the emulator does not have.
  lacks(part) {
    this.halt(`it uses ${part}, which nnembed does not emulate`);
  }

  record(pads) {
    this.recorded = new Set(pads);
  }

  // Runs until `end`, or stops soon after the chip has sent the end of a line.
  runToLineEnd(end) {
    while (this.cycles < end && !this.i2c.isWaiting && !this.sent.includes(LINE_END)) {
      this.runUntil(Math.min(end, this.cycles + STEP_CYCLES));
    }
  }

  // Drives the inputs with each row of levels for so many cycles, and samples the outputs after each.
  // `levels` and the result hold one digit for each pad of each row.
  apply(inputs, levels, rows, outputs, cycles) {
    const sampled = [];
    for (let row = 0, at = 0; row < rows; row++) {
      for (const pad of inputs) this.drive(pad, +levels[at++]);
      this.runUntil(this.cycles + cycles);
      for (const pad of outputs) sampled.push(this.driveOf(pad));
    }
    return sampled.join("");
  }

  // Returns the result of a call, and all that has happened since the last one, as Python's `ChipReport`.
  report(result = "") {
    return JSON.stringify({
      result,
      cycles: this.cycles,
      halted: this.halted,
      changes: this.changes.splice(0),
      i2cEvents: this.i2c.events.splice(0),
      ...this.state(),
    });
  }
}
