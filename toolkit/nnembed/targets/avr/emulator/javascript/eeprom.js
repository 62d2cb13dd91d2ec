// The EEPROM, with the wear of its cells, and a write that a loss of power cuts off.
import { ADC_NOISE_REDUCTION, IDLE } from "./clock.js";
import { Part } from "./part.js";

const EECR = 0x3f, EEDR = 0x40, EEARL = 0x41, EEARH = 0x42;
const EERE = 0x01, EEPE = 0x02, EEMPE = 0x04, EERIE = 0x08, ERASE_ONLY = 0x10, WRITE_ONLY = 0x20;
const MODE = ERASE_ONLY | WRITE_ONLY;
const ONE_STEP_SECONDS = 0.0018, BOTH_STEPS_SECONDS = 0.0034;
const READ_STALL_CYCLES = 4, WRITE_STALL_CYCLES = 2;

export class Eeprom {
  // The cells outlive a reset, after which `attach` is called.
  constructor(chip) {
    this.chip = chip;
    this.memory = new Uint8Array(chip.model.eeprom.bytes).fill(0xff);
    this.erasures = new Uint32Array(this.memory.length);
    this.lastErased = 0;
  }

  attach() {
    const { chip } = this, { data } = chip.cpu;
    const registers = new Part(chip, { runsIn: IDLE | ADC_NOISE_REDUCTION });
    this.writing = chip.time.alarm(() => (data[EECR] &= ~EEPE));
    this.permission = registers.clock.alarm(() => (data[EECR] &= ~EEMPE));
    registers.interrupt(chip.model.eeprom.vector, [EECR, EERIE], [EECR, 0], { isRaised: () => !this.isWriting });
    registers.storage(EEDR);
    registers.onWrite(EECR, (value) => this.control(value));
    for (const [address, mask] of [[EEARL, 0xff], [EEARH, (this.memory.length - 1) >> 8]]) {
      registers.onWrite(address, (value) => {
        if (!this.isWriting) data[address] = value & mask;
        return false;
      });
    }
  }

  get isWriting() {
    return this.writing.isSet;
  }

  get wear() {
    return Math.max(...this.erasures);
  }

  // While a write is under way, the EEPROM can be neither read nor written.
  control(value) {
    const { cpu } = this.chip, { data } = cpu, isAllowed = this.permission.isSet;
    const address = cpu.dataView.getUint16(EEARL, true) % this.memory.length;
    const changeable = this.isWriting ? EERIE : EERIE | MODE;
    data[EECR] = (data[EECR] & ~changeable) | (value & (changeable | EEMPE));
    if (value & EEMPE && !isAllowed) this.permission.setIn(5);
    if (this.isWriting) return;
    if (value & EEPE && isAllowed) {
      this.write(address, data[EEDR], data[EECR] & MODE);
      data[EECR] |= EEPE;
      cpu.cycles += WRITE_STALL_CYCLES;
    } else if (value & EERE) {
      data[EEDR] = this.memory[address];
      cpu.cycles += READ_STALL_CYCLES;
    }
  }

  write(address, byte, mode) {
    if (mode === MODE) this.chip.lacks("a reserved programming mode of the EEPROM");
    if (!(mode & WRITE_ONLY)) {
      this.memory[address] = 0xff;
      this.erasures[address]++;
      this.lastErased = address;
    }
    if (!(mode & ERASE_ONLY)) this.memory[address] &= byte;
    this.writing.setIn((mode ? ONE_STEP_SECONDS : BOTH_STEPS_SECONDS) * this.chip.clockHz);
  }

  cutPower(junk) {
    if (this.isWriting) this.memory[this.lastErased] = junk;
  }
}
