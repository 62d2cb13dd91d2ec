// The EEPROM's cells, with what avr8js leaves out: their wear, and a write that is cut off.
import { EEPROMMemoryBackend } from "avr8js";

const EECR = 0x3f, EEPE = 0x02;

export class Eeprom extends EEPROMMemoryBackend {
  constructor(bytes) {
    super(bytes);
    this.erasures = new Uint32Array(bytes);
    this.lastErased = 0;
  }

  attach(cpu) {
    this.cpu = cpu;
  }

  get writing() {
    return (this.cpu.data[EECR] & EEPE) !== 0;
  }

  get wear() {
    return Math.max(...this.erasures);
  }

  eraseMemory(address) {
    super.eraseMemory(address);
    this.erasures[address]++;
    this.lastErased = address;
  }

  cutPower(junk) {
    if (this.writing) this.memory[this.lastErased] = junk;
  }
}
