// The program memory, and the SPM instruction by which a bootloader writes it.
import { ADC_NOISE_REDUCTION, IDLE } from "./clock.js";
import { Part } from "./part.js";

const SPMCSR = 0x57, RAMPZ = 0x5b, Z = 30;
const SPMEN = 0x01, PGERS = 0x02, PGWRT = 0x04, BLBSET = 0x08, RWWSRE = 0x10, SIGRD = 0x20, RWWSB = 0x40, SPMIE = 0x80;
const COMMAND = 0x3f;
const PAGE_SECONDS = 0.0041; // A page takes so long to erase, and as long again to write.
const CALIBRATION = 0x80; // Each real chip has its own value for its RC oscillator.

export class Flash {
  // `segments` are pairs of an address and hexadecimal bytes. `bootStart` is null on a chip that starts at address 0,
  // as it does with no bootloader or a vector bootloader. It then has the factory's fuses, and no lock bits.
  // The flash outlives a reset, after which `attach` is called.
  constructor(chip, { size, pageBytes, bootStart, hasBootloader, segments }) {
    this.chip = chip;
    this.hasBootloader = hasBootloader;
    this.bytes = new Uint8Array(size).fill(0xff);
    this.words = new Uint16Array(this.bytes.buffer);
    for (const [address, digits] of segments) this.bytes.set(Uint8Array.fromHex(digits), address);
    this.page = new Uint16Array(pageBytes / 2);
    this.resetVector = (bootStart ?? 0) / 2;
    this.firstLockedWord = (bootStart ?? size) / 2;
    const largestBootBytes = 32 * pageBytes;
    this.firstBootWord = (bootStart ?? size - largestBootBytes) / 2;
    const bootSizeBits = Math.log2(largestBootBytes / (size - 2 * this.firstBootWord));
    const highFuse = 0xd8 | (Math.round(bootSizeBits) << 1) | (bootStart === null);
    // LPM reads the low fuse, the lock bits, the extended fuse and the high fuse in this order.
    this.fuses = Uint8Array.of(0xff, bootStart === null ? 0xff : 0xcf, 0xfd, highFuse);
    const [maker, memory, device] = chip.model.signature;
    this.signatureRow = Uint8Array.of(maker, CALIBRATION, memory, 0xff, device);
  }

  attach() {
    const { chip } = this, { cpu } = chip;
    const registers = new Part(chip, { runsIn: IDLE | ADC_NOISE_REDUCTION });
    this.page.fill(0xffff);
    cpu.progBytes = this.bytes;
    this.programming = chip.time.alarm(() => this.endCommand());
    this.deadline = registers.clock.alarm(() => this.endCommand());
    const isRaised = () => !(cpu.data[SPMCSR] & SPMEN);
    registers.interrupt(chip.model.flashVector, [SPMCSR, SPMIE], [SPMCSR, 0], { isRaised });
    registers.onWrite(SPMCSR, (value) => this.command(value));
  }

  get inBootloader() {
    return this.chip.cpu.pc >= this.firstLockedWord;
  }

  // SPM or LPM must follow within four cycles. Two of the commands make LPM read something other than the flash.
  command(value) {
    const { cpu } = this.chip, changeable = this.programming.isSet ? SPMIE : ~RWWSB;
    cpu.data[SPMCSR] = (cpu.data[SPMCSR] & ~changeable) | (value & changeable);
    if (this.programming.isSet) return;
    const readsFuses = (value & COMMAND) === (SPMEN | BLBSET), readsSignature = (value & COMMAND) === (SPMEN | SIGRD);
    if (readsSignature && cpu.dataView.getUint16(Z, true) >= this.signatureRow.length) {
      this.chip.lacks("the factory's bytes in the signature row, such as a serial number");
    }
    cpu.progBytes = readsFuses ? this.fuses : readsSignature ? this.signatureRow : this.bytes;
    this.deadline.setIn(4);
  }

  endCommand() {
    const { cpu } = this.chip;
    cpu.data[SPMCSR] &= ~COMMAND;
    cpu.progBytes = this.bytes;
  }

  // Carries out the SPM instruction, which works only in the boot section.
  store() {
    const { page } = this, { cpu } = this.chip;
    if (this.programming.isSet || cpu.pc < this.firstBootWord) return;
    const command = cpu.data[SPMCSR] & COMMAND;
    const word = ((cpu.pc22Bits ? cpu.data[RAMPZ] << 16 : 0) | cpu.dataView.getUint16(Z, true)) >> 1;
    cpu.stir();
    this.deadline.cancel();
    if (command === (SPMEN | PGERS) || command === (SPMEN | PGWRT)) {
      this.program(word - (word % page.length), command & PGERS);
      return;
    }
    if (command === SPMEN) page[word % page.length] = cpu.dataView.getUint16(0, true);
    if (command === (SPMEN | BLBSET)) this.chip.lacks("the writing of lock bits");
    if (command === (SPMEN | RWWSRE)) {
      cpu.data[SPMCSR] &= ~RWWSB;
      page.fill(0xffff);
    }
    this.endCommand();
  }

  // On a board as it is shipped, lock bits guard the bootloader.
  program(first, erase) {
    const { chip, page, words } = this;
    if (first < this.firstLockedWord) {
      page.forEach((word, at) => (words[first + at] = erase ? 0xffff : words[first + at] & word));
    }
    if (!erase) page.fill(0xffff);
    chip.cpu.data[SPMCSR] |= RWWSB;
    this.programming.setIn(PAGE_SECONDS * chip.clockHz);
  }
}
