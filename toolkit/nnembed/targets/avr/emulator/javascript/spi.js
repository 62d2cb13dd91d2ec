// The SPI, as controller and as target. Either way, each edge of SCK samples one pad or moves another.
import { FLOATING } from "shared/emulated_chip.js";
import { Part } from "./part.js";

const SPCR = 0x4c, SPSR = 0x4d, SPDR = 0x4e;
const SPIE = 0x80, SPE = 0x40, DORD = 0x20, MSTR = 0x10, CPOL = 0x08, CPHA = 0x04;
const SPIF = 0x80, WCOL = 0x40, SPI2X = 0x01;
const DIVISORS = [4, 16, 64, 128];
const EDGES = 16;

export class Spi extends Part {
  constructor(chip) {
    super(chip, { powerBit: 2 });
    const { data } = this, { pads } = chip, { vector, pads: names } = chip.model.spi;
    const numbers = names.map((name) => pads.number(name));
    [this.ssPad, this.sckPad, this.mosiPad, this.misoPad] = numbers;
    [this.ss, this.sck, this.mosi, this.miso] = numbers.map((pad) => pads.claim(pad));
    this.shifter = this.received = this.edges = this.outLevel = 0;
    this.seenFlags = 0; // The program has read these in SPSR, so its next use of SPDR clears them.
    this.done = this.interrupt(vector, [SPCR, SPIE], [SPSR, SPIF]);
    this.clocking = this.clock.alarm(() => {
      this.takeEdge();
      if (this.edges) this.clocking.setIn(this.halfPeriod);
    });
    this.setting(SPCR, 0xff, (value, old) => ((value ^ old) & (SPE | MSTR) ? this.startOver() : this.showPads()));
    this.setting(SPSR, SPI2X);
    this.onRead(SPSR, () => {
      this.seenFlags = data[SPSR] & (SPIF | WCOL);
      return data[SPSR];
    });
    this.onRead(SPDR, () => {
      this.clearSeenFlags();
      return this.received;
    });
    this.onWrite(SPDR, (byte) => this.load(byte));
    pads.watch(this.ssPad, () => (this.isTarget || this.hasRival) && this.startOver());
    pads.watch(this.sckPad, (level) => {
      const isExpected = level !== (this.idleLevel ^ (this.edges & 1));
      if (this.isTarget && !pads.levelOf(this.ssPad) && this.isPowered && isExpected) this.takeEdge();
    });
  }

  get isController() {
    return (this.data[SPCR] & (SPE | MSTR)) === (SPE | MSTR);
  }

  get isTarget() {
    return (this.data[SPCR] & (SPE | MSTR)) === SPE;
  }

  // A controller whose SS is a low input takes it that another controller has chosen it.
  get hasRival() {
    const { pads } = this.chip;
    return this.isController && !pads.levelOf(this.ssPad) && pads.driveOf(this.ssPad) === FLOATING;
  }

  get idleLevel() {
    return this.data[SPCR] & CPOL ? 1 : 0;
  }

  get halfPeriod() {
    return DIVISORS[this.data[SPCR] & 3] / (this.data[SPSR] & SPI2X ? 4 : 2);
  }

  clearSeenFlags() {
    this.data[SPSR] &= ~this.seenFlags;
    this.seenFlags = 0;
  }

  startOver() {
    if (this.hasRival) {
      this.data[SPCR] &= ~MSTR;
      this.done.raise();
    }
    this.clocking.cancel();
    this.edges = 0;
    if (this.isTarget) this.presentBit();
    this.showPads();
  }

  load(byte) {
    this.clearSeenFlags();
    if (this.edges || this.clocking.isSet) {
      this.data[SPSR] |= WCOL;
      return;
    }
    this.shifter = byte;
    if (!(this.data[SPCR] & CPHA)) this.presentBit();
    if (this.isController) this.clocking.setIn(this.halfPeriod);
    this.showPads();
  }

  presentBit() {
    this.outLevel = this.data[SPCR] & DORD ? this.shifter & 1 : this.shifter >> 7;
  }

  takeEdge() {
    const control = this.data[SPCR], isLeading = this.edges % 2 === 0;
    this.edges = (this.edges + 1) % EDGES;
    if (isLeading === !(control & CPHA)) {
      const bit = this.chip.pads.levelOf(control & MSTR ? this.misoPad : this.mosiPad);
      this.shifter = control & DORD ? (this.shifter >> 1) | (bit << 7) : ((this.shifter << 1) | bit) & 0xff;
    } else if (this.edges || this.isTarget) {
      this.presentBit();
    }
    if (!this.edges) {
      this.received = this.shifter;
      this.done.raise();
    }
    this.showPads();
  }

  // The SPI forces its inputs to be inputs. The program must make the others outputs.
  showPads() {
    const { isController, isTarget, outLevel } = this, input = isTarget ? false : null;
    this.ss.set(input, null);
    this.sck.set(input, isController ? this.idleLevel ^ (this.edges & 1) : null);
    this.mosi.set(input, isController ? outLevel : null);
    const isChosen = isTarget && !this.chip.pads.levelOf(this.ssPad);
    this.miso.set((isController || isTarget) && !isChosen ? false : null, isChosen ? outLevel : null);
  }
}
