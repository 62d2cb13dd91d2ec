// Watches every load and store of an emulated chip, and halts it with a complaint where silicon would fail.
// pico.py joins this file and the other three into one function's body.

const ROM_END = 0x4000, FLASH = 0x10000000, SRAM = 0x20000000, SRAM_END = 0x20042000, CHIP_ID = 0x40000000;

class Complaint extends Error {}

function require(condition, complaint) {
  if (!condition) throw new Complaint(complaint);
}

// Holds the value that each register was last written with.
class Registers extends Map {
  get(address) {
    return super.get(address) ?? 0;
  }
}

class StrictLayer {
  constructor(chip, host, revision) {
    Object.assign(this, { chip, revision, registers: new Registers() });
    // The firmware has read these addresses, and has written these addresses and values.
    this.reads = new Set();
    this.writes = new Set();
    this.clocks = new ClockMonitor(this.registers);
    this.adc = new AdcMonitor(this.registers);
    this.usb = new UsbMonitor(chip, this.registers, revision);
    this.monitors = [this.clocks, this.adc, this.usb, new UartMonitor(this.registers, this.clocks)];
    this.sentByUart = [];
    chip.host = new { Linux, MacOs, Windows }[host](chip);
    chip.reset();
    chip.usb.shared.forEach((_, at, shared) => (shared[at] = chip.random() >>> 24)); // It holds junk at power-on.
    this.watch();
  }

  watch() {
    const { chip } = this, { bus } = chip, runUntil = chip.runUntil.bind(chip);
    for (const size of [1, 2, 4]) {
      const read = bus[`readUint${8 * size}`].bind(bus), write = bus[`writeUint${8 * size}`].bind(bus);
      bus[`readUint${8 * size}`] = (address) => this.load(read, size, address >>> 0);
      bus[`writeUint${8 * size}`] = (address, value) => this.store(write, size, address >>> 0, value >>> 0);
    }
    chip.runUntil = (end) => {
      try {
        runUntil(end);
      } catch (error) {
        if (!(error instanceof Complaint)) throw error;
        chip.halt(error.message);
        runUntil(end);
      }
      this.sentByUart.push(...chip.uart.toHost.splice(0));
    };
  }

  get isInRom() {
    return this.chip.processors.current.opcodeAddress < ROM_END;
  }

  load(read, size, address) {
    if (!this.isRegister(address, size)) return read(address);
    if (!this.isInRom) this.reads.add((address & ~3) >>> 0);
    this.clocks.read(address);
    this.adc.read(address);
    const value = read(address);
    if (address === CHIP_ID) return (value & 0x0fffffff) | ({ B1: 1, B2: 2 }[this.revision] << 28);
    return address === SIE_STATUS ? this.usb.status(value) : value;
  }

  store(write, size, address, value) {
    require(address >= 0x14000000, `a store to ROM or flash, at 0x${address.toString(16)}`);
    if (this.isRegister(address, size)) {
      const hasAliases = address < 0xd0000000 && address >>> 16 !== 0x5010;
      const register = hasAliases ? address & ~0x3000 : address, old = this.registers.get(register);
      const result = [value, old ^ value, old | value, old & ~value][hasAliases ? (address >> 12) & 3 : 0] >>> 0;
      if (!this.isInRom && size === 4) this.writes.add(`${register} ${result}`);
      for (const monitor of this.monitors) monitor.write(register, result);
      this.registers.set(register, result);
    }
    write(address, value);
  }

  // Checks that an access is allowed, and tells whether it goes to a peripheral.
  isRegister(address, size) {
    const isMemory = address < ROM_END || (address >= SRAM && address < SRAM_END);
    if (isMemory && address % size === 0) return false;
    const place = `0x${address.toString(16)}`;
    require(address % size === 0, `an unaligned access at ${place}`);
    if (address >= FLASH && address < FLASH + 0x1000000) {
      this.clocks.readFlash(address);
      return false;
    }
    if (address >= DPRAM && address < DPRAM + 0x1000) return true;
    const isInCore = [0xd0000, 0xe000e].includes(address >>> 12);
    require(isInCore || this.chip.bus.blocks.has(address >>> 14), `there is nothing at ${place}`);
    require(size === 4 || this.isInRom, `the register at ${place} takes whole words`);
    return true;
  }
}

return StrictLayer;
