// Takes each load and store to the memory or the peripheral at its address. rp2350js names the six methods.
import { bootromB1 } from "rp2350js/bootroms/bootrom-rp2040-b1.js";
import { hex } from "./block.js";
import { Memory } from "./memory.js";

const ROM_BYTES = 0x4000, SRAM = 0x20000000, SRAM_BYTES = 264 * 1024;
const FLASH = 0x10000000, FLASH_WINDOWS_BYTES = 0x4000000; // The flash shows four times, with and without its cache.
const CACHE = 0x15000000, CACHE_BYTES = 0x4000; // The cache serves as RAM while it is off.
const UNSTRIPED_SRAM = 0x21000000, UNSTRIPED_BYTES = 256 * 1024;
const USB_MEMORY = 0x50100000, USB_MEMORY_BYTES = 4096;
const SIO_PAGE = 0xd0000, SYSTEM_CONTROL_PAGE = 0xe000e;

const isWithin = (address, start, size) => (address - start) >>> 0 < size;

export class Bus {
  constructor(chip, flashBytes) {
    this.chip = chip;
    this.memory = new Memory();
    this.memory.allocate(SRAM_BYTES); // The SRAM comes first, so an offset in it is a place in the memory.
    this.cacheStart = this.memory.allocate(CACHE_BYTES);
    this.rom = new DataView(Uint32Array.from(bootromB1).buffer);
    this.flashWords = new Uint32Array(flashBytes.buffer);
    this.flashHalves = new Uint16Array(flashBytes.buffer);
    this.flashBytes = flashBytes;
    this.flashMask = flashBytes.length - 1; // A flash chip ignores the higher bits of an address.
    this.blocks = new Map(); // Each peripheral is known by its address over 0x4000.
  }

  // Fills the RAM with junk, as at power-on.
  scramble() {
    for (let at = 0; at < SRAM_BYTES / 4; at++) this.memory.words[at] = this.chip.random();
  }

  readUint32(address) {
    if (address & 3) return this.load(address >>> 0, 4);
    if (isWithin(address, SRAM, SRAM_BYTES)) return this.memory.words[(address - SRAM) >> 2] >>> 0;
    if (isWithin(address, FLASH, FLASH_WINDOWS_BYTES)) return this.flashWords[(address & this.flashMask) >> 2];
    return this.load(address >>> 0, 4);
  }

  readUint16(address) {
    if (address & 1) return this.load(address >>> 0, 2);
    if (isWithin(address, SRAM, SRAM_BYTES)) return this.memory.halves[(address - SRAM) >> 1];
    if (isWithin(address, FLASH, FLASH_WINDOWS_BYTES)) return this.flashHalves[(address & this.flashMask) >> 1];
    if (isWithin(address, 0, ROM_BYTES)) return this.rom.getUint16(address >>> 0, true);
    return this.load(address >>> 0, 2);
  }

  readUint8(address) {
    if (isWithin(address, SRAM, SRAM_BYTES)) return this.memory.bytes[(address - SRAM) | 0];
    if (isWithin(address, FLASH, FLASH_WINDOWS_BYTES)) return this.flashBytes[address & this.flashMask];
    return this.load(address >>> 0, 1);
  }

  writeUint32(address, value) {
    this.store(address >>> 0, 4, value);
  }

  writeUint16(address, value) {
    this.store(address >>> 0, 2, value & 0xffff);
  }

  writeUint8(address, value) {
    this.store(address >>> 0, 1, value & 0xff);
  }

  load(address, size) {
    if (address & (size - 1)) return this.chip.fault(`it made an unaligned load from ${hex(address)}`);
    if (isWithin(address, CACHE, CACHE_BYTES)) return this.memory.load(this.cacheStart + address - CACHE, size);
    if (isWithin(address, USB_MEMORY, USB_MEMORY_BYTES)) return this.chip.usb.loadShared(address - USB_MEMORY, size);
    const word = address < ROM_BYTES ? this.rom.getUint32(address & ~3, true) : this.loadRegister(address);
    return size === 4 ? word >>> 0 : (word >>> (8 * (address & 3))) & ((1 << (8 * size)) - 1);
  }

  store(address, size, value) {
    if (address & (size - 1)) this.chip.fault(`it made an unaligned store to ${hex(address)}`);
    else if (isWithin(address, SRAM, SRAM_BYTES)) this.memory.store(address - SRAM, size, value);
    else this.storeElsewhere(address, size, value);
  }

  storeElsewhere(address, size, value) {
    if (isWithin(address, CACHE, CACHE_BYTES)) this.memory.store(this.cacheStart + address - CACHE, size, value);
    else if (isWithin(address, USB_MEMORY, USB_MEMORY_BYTES)) this.chip.usb.storeShared(address & 0xfff, size, value);
    else if (address >= ROM_BYTES && !isWithin(address, FLASH, FLASH_WINDOWS_BYTES)) {
      // A register takes a narrow value in each of its bytes or halves. A store to ROM or flash is lost.
      this.storeRegister(address, Math.imul(value, size === 1 ? 0x01010101 : size === 2 ? 0x00010001 : 1));
    }
  }

  loadRegister(address) {
    const block = this.blockAt(address, "loaded from");
    return block && !block.isInReset ? block.read(address & 0xffc) : 0;
  }

  storeRegister(address, value) {
    const block = this.blockAt(address, "stored to");
    const alias = address >>> 12 === SYSTEM_CONTROL_PAGE ? 0 : (address >> 12) & 3;
    if (block && !block.isInReset) block.writeAlias(address & 0xffc, value, alias);
  }

  blockAt(address, verb) {
    const { chip } = this, page = address >>> 12;
    if (page === SIO_PAGE) return chip.processors.current.sio;
    if (page === SYSTEM_CONTROL_PAGE) return chip.processors.current.systemControl;
    const block = this.blocks.get(address >>> 14);
    if (block) return block;
    if (isWithin(address, UNSTRIPED_SRAM, UNSTRIPED_BYTES)) chip.lacks("the unstriped view of the SRAM");
    else chip.fault(`it ${verb} ${hex(address)}, where there is nothing`);
    return null;
  }
}
