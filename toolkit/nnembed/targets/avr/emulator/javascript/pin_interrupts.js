// The external interrupts, each on an edge or a low level of one pad, and the interrupts on any change in a group.
import { EVERY_MODE } from "./clock.js";
import { Part } from "./part.js";

const PCIFR = 0x3b, EIFR = 0x3c, EIMSK = 0x3d, PCICR = 0x68, EICRA = 0x69, EICRB = 0x6a, PCMSK0 = 0x6b;
const ON_LOW = 0, ON_CHANGE = 1; // The other two settings end in the level that follows their edge.
const FIRST_CLOCKED = 4; // From this external interrupt on, an edge is seen only while the I/O clock runs.

export class PinInterrupts extends Part {
  constructor(chip) {
    super(chip);
    const { externalPads, changeGroups } = chip.model;
    this.flags(EIFR);
    this.flags(PCIFR);
    this.setting(EIMSK, (1 << externalPads.length) - 1);
    this.setting(PCICR, 0x07);
    this.external = externalPads.map((name, number) => this.addExternal(chip.pads.number(name), number));
    const clearLevelFlags = () => this.external.forEach((each, at) => this.senseOf(at) === ON_LOW && each.clear());
    this.setting(EICRA, externalPads.length > 2 ? 0xff : 0x0f, clearLevelFlags);
    if (externalPads.length > 4) this.setting(EICRB, 0xff, clearLevelFlags);
    changeGroups.forEach((names, number) => this.addGroup(names, number, 1 + externalPads.length + number));
  }

  senseOf(number) {
    return (this.data[EICRA + (number >> 2)] >> (2 * (number & 3))) & 3;
  }

  addExternal(pad, number) {
    const { pads } = this.chip, mask = 1 << number;
    const interrupt = this.interrupt(1 + number, [EIMSK, mask], [EIFR, mask], {
      wakesFrom: EVERY_MODE,
      isRaised: () => (this.senseOf(number) === ON_LOW ? !pads.levelOf(pad) : interrupt.isFlagged),
    });
    pads.watch(pad, (level) => {
      const sense = this.senseOf(number);
      if (sense === ON_LOW) return this.data[EIMSK] & mask && this.cpu.stir();
      if (number >= FIRST_CLOCKED && !this.clock.rate) return;
      if (sense === ON_CHANGE || level === (sense & 1)) interrupt.raise();
    });
    return interrupt;
  }

  addGroup(names, number, vector) {
    const { pads } = this.chip, mask = 1 << number;
    const interrupt = this.interrupt(vector, [PCICR, mask], [PCIFR, mask], { wakesFrom: EVERY_MODE });
    // Floating pads flicker all the time, so a pad is not watched until the program first asks for it.
    let watched = 0;
    this.setting(PCMSK0 + number, (1 << names.length) - 1, (chosen) => {
      names.forEach((name, bit) => {
        if (!(((chosen & ~watched) >> bit) & 1)) return;
        pads.watch(pads.number(name), () => (this.data[PCMSK0 + number] >> bit) & 1 && interrupt.raise());
      });
      watched |= chosen;
    });
  }
}
