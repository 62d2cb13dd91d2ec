// The registers of the processor itself, and a few that belong to no other part.
import { Part } from "./part.js";

const GPIOR0 = 0x3e, GPIOR1 = 0x4a, GPIOR2 = 0x4b, OCDR = 0x51, RAMPZ = 0x5b, EIND = 0x5c;
const SPL = 0x5d, SPH = 0x5e, SREG = 0x5f, OSCCAL = 0x66, XMCRA = 0x74, XMCRB = 0x75;
export const MCUCR = 0x55, PUD = 0x10;
const IVCE = 0x01, IVSEL = 0x02, JTD = 0x80, SRE = 0x80;

export class CoreRegisters extends Part {
  constructor(chip) {
    super(chip);
    // OSCCAL tunes an oscillator that an Arduino does not run on.
    this.storage(GPIOR0, GPIOR1, GPIOR2, SPL, SPH, SREG, OSCCAL);
    this.lock = this.clock.alarm(() => (this.data[MCUCR] &= ~IVCE));
    this.onWrite(MCUCR, (value) => this.control(value));
    if (this.cpu.pc22Bits) {
      this.storage(RAMPZ, EIND, OCDR); // Only a debugger reads OCDR, and an Arduino's fuses turn that off.
      this.setting(XMCRA, 0xff, (value) => value & SRE && chip.lacks("the external memory interface"));
      this.setting(XMCRB, 0x87);
    }
  }

  // The bits that turn the brown-out detector off in sleep only save current, and clear themselves.
  control(value) {
    const { cpu, data, lock } = this;
    const kept = PUD | (cpu.pc22Bits ? JTD : 0) | (lock.isSet && !(value & IVCE) ? IVSEL : 0);
    data[MCUCR] = (data[MCUCR] & IVSEL & ~kept) | (value & (kept | IVCE));
    if (value & IVCE) lock.setIn(5);
    else lock.cancel();
    cpu.vectorBase = data[MCUCR] & IVSEL ? this.chip.flash.firstBootWord : 0;
    this.chip.pads.showAll();
  }
}
