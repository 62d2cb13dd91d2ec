// The two blocks that hold parts of the chip in reset: RESETS for the peripherals, and PSM for core 1.
import { Block, series } from "./block.js";

const RESET = 0, WDSEL = 4, RESET_DONE = 8, EVERY_BLOCK = 0x1ffffff;

export class Resets extends Block {
  // `blocks` has the peripheral for each bit of the RESET register, where there is one.
  constructor(chip, blocks) {
    super(chip, "RESETS", { [RESET]: EVERY_BLOCK, [WDSEL]: 0, [RESET_DONE]: 0 });
    this.blocks = blocks;
  }

  reset() {
    super.reset();
    for (const block of this.blocks.values()) block.isInReset = true;
    for (const block of this.blocks.values()) block.reset();
  }

  write(offset, value) {
    const changed = offset === RESET ? value ^ this.get(RESET) : 0;
    super.write(offset, value & EVERY_BLOCK);
    this.set(RESET_DONE, ~this.get(RESET) & EVERY_BLOCK);
    for (const [bit, block] of this.blocks) {
      if (!((changed >> bit) & 1)) continue;
      block.isInReset = ((value >> bit) & 1) === 1;
      block.reset(); // A block that is let go starts afresh too, so a timer counts from that moment.
      this.scheduler.disturb();
    }
  }
}

const FRCE_OFF = 4, DONE = 12, CORE_1 = 1 << 16, EVERY_PART = 0x1ffff;

export class PowerOnMachine extends Block {
  constructor(chip) {
    super(chip, "PSM", series(0, 4));
    this.unemulated = { [FRCE_OFF]: { bits: ~CORE_1, part: "the power switch of a part other than core 1" } };
  }

  read(offset) {
    return offset === DONE ? EVERY_PART & ~this.get(FRCE_OFF) : super.read(offset);
  }

  write(offset, value) {
    const core = this.chip.processors.cores[1], moved = offset === FRCE_OFF && (value ^ this.get(FRCE_OFF)) & CORE_1;
    super.write(offset, value);
    if (moved && value & CORE_1) core.powerOff();
    else if (moved) core.reset();
  }
}
