// Program memory, and the SPM instruction by which a bootloader writes it.
const SPMCSR = 0x57, RAMPZ = 0x5b, Z = 30;
const SPMEN = 0x01, PGERS = 0x02, PGWRT = 0x04, BLBSET = 0x08, RWWSRE = 0x10, COMMAND = 0x1f, RWWSB = 0x40;
const PAGE_SECONDS = 0.0041; // to erase, and again to write

export class Flash {
  // `segments` are [address, hexadecimal] pairs. `bootStart` is null on a chip that starts at address 0,
  // as it does with no bootloader or a vector bootloader. It then has the factory's fuses, and no lock bits.
  constructor({ size, pageBytes, bootStart, segments }, clockHz) {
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
    this.fuses = Uint8Array.of(0xff, bootStart === null ? 0xff : 0xcf, 0xfd, highFuse); // low, lock, extended, high
    this.pageCycles = Math.round(PAGE_SECONDS * clockHz);
  }

  attach(cpu) {
    this.cpu = cpu;
    this.page.fill(0xffff);
    this.busy = false;
    const disarm = () => {
      if (!this.busy) cpu.data[SPMCSR] &= ~COMMAND;
      cpu.progBytes = this.bytes;
    };
    cpu.writeHooks[SPMCSR] = (value, old) => {
      if (this.busy) return true;
      cpu.data[SPMCSR] = (old & RWWSB) | (value & ~RWWSB);
      cpu.progBytes = (value & COMMAND) === (SPMEN | BLBSET) ? this.fuses : this.bytes; // what LPM reads
      cpu.clearClockEvent(disarm);
      cpu.addClockEvent(disarm, 6); // SPM must follow within four cycles of a two-cycle store
      return true;
    };
  }

  get inBootloader() {
    return this.cpu.pc >= this.firstLockedWord;
  }

  store() {
    const { cpu, page } = this;
    if (this.busy || cpu.pc < this.firstBootWord) return;
    const command = cpu.data[SPMCSR] & COMMAND;
    const word = ((cpu.pc22Bits ? cpu.data[RAMPZ] << 16 : 0) | cpu.dataView.getUint16(Z, true)) >> 1;
    cpu.stirred = true;
    if (command === (SPMEN | PGERS) || command === (SPMEN | PGWRT)) {
      this.program(word - (word % page.length), command & PGERS);
      return;
    }
    if (command === SPMEN) page[word % page.length] = cpu.dataView.getUint16(0, true);
    if (command === (SPMEN | RWWSRE)) {
      cpu.data[SPMCSR] &= ~RWWSB;
      page.fill(0xffff);
    }
    cpu.data[SPMCSR] &= ~COMMAND;
  }

  program(first, erase) {
    const { cpu, page, words } = this;
    if (first < this.firstLockedWord) { // as shipped, lock bits guard the bootloader
      page.forEach((word, at) => (words[first + at] = erase ? 0xffff : words[first + at] & word));
    }
    if (!erase) page.fill(0xffff);
    this.busy = true;
    cpu.data[SPMCSR] |= RWWSB;
    cpu.addClockEvent(() => {
      this.busy = false;
      cpu.data[SPMCSR] &= ~COMMAND;
    }, this.pageCycles);
  }
}
