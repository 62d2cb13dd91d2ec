// The single-cycle registers, as one core sees them: the pins, the FIFOs between the cores, the spinlocks and
// the divider. The interpolators are rp2350js's.
import { RPSIOCore } from "rp2350js/sio-core.js";
import { Block, Fifo, series } from "./block.js";
import { ALL_PINS, SIO } from "./pads.js";

const CPUID = 0, GPIO_IN = 4, GPIO_HI_IN = 8, GPIO_OUT = 0x10, GPIO_OE = 0x20, GPIO_HI_OUT = 0x30;
const FIFO_ST = 0x50, FIFO_WR = 0x54, FIFO_RD = 0x58, SPINLOCK_ST = 0x5c;
const UDIVIDEND = 0x60, UDIVISOR = 0x64, SDIVIDEND = 0x68, SDIVISOR = 0x6c, QUOTIENT = 0x70, REMAINDER = 0x74;
const DIV_CSR = 0x78, INTERPOLATORS = 0x80, SPINLOCK0 = 0x100, END = 0x180;
const HAS_DATA = 1, HAS_ROOM = 2, OVERFLOWED = 4, UNDERFLOWED = 8, READY = 1, DIRTY = 2;
const FIFO_WORDS = 8, FIRST_FIFO_LINE = 15, BOOTSEL_RELEASED = 1 << 1, STORE_CYCLES = 1;

export class Sio extends Block {
  constructor(chip, number) {
    super(chip, "SIO", { ...series(0, 3), ...series(GPIO_OUT, 26), [CPUID]: number, [DIV_CSR]: READY });
    this.number = number;
    this.inbox = new Fifo(this.scheduler);
  }

  get other() {
    return this.chip.processors.cores[1 - this.number].sio;
  }

  // The cores share the pins' registers and the spinlocks, which core 0's block holds for both.
  get shared() {
    return this.number ? this.other : this;
  }

  reset() {
    super.reset();
    this.inbox.clear();
    this.interpolators = new RPSIOCore();
  }

  read(offset) {
    if (offset === GPIO_IN) return this.chip.pads.sample();
    if (offset === GPIO_HI_IN) return this.chip.isBootselHeld ? 0 : BOOTSEL_RELEASED;
    if ((offset >= GPIO_OUT && offset < FIFO_ST) || offset === SPINLOCK_ST) return this.shared.get(offset);
    if (offset >= SPINLOCK0 && offset < END) return this.claim(1 << ((offset - SPINLOCK0) >> 2));
    if (offset >= INTERPOLATORS && offset < END) {
      this.scheduler.disturb();
      return this.interpolators.readUint32(offset);
    }
    if (offset === FIFO_ST) {
      const hasRoom = this.other.inbox.length < FIFO_WORDS;
      return this.get(FIFO_ST) | (this.inbox.length ? HAS_DATA : 0) | (hasRoom ? HAS_ROOM : 0);
    }
    if (offset === FIFO_RD) return this.takeWord();
    if (offset === QUOTIENT) this.set(DIV_CSR, READY);
    return super.read(offset === SDIVIDEND || offset === SDIVISOR ? offset - 8 : offset);
  }

  write(offset, value) {
    const { shared } = this;
    if (offset >= GPIO_OUT && offset < FIFO_ST) shared.writePins(offset, value);
    else if (offset >= UDIVIDEND && offset <= REMAINDER) this.writeDivider(offset, value);
    else if (offset === FIFO_ST || offset === FIFO_WR) this.writeFifo(offset, value);
    else if (offset >= SPINLOCK0 && offset < END) {
      shared.set(SPINLOCK_ST, shared.get(SPINLOCK_ST) & ~(1 << ((offset - SPINLOCK0) >> 2)));
    } else if (offset >= INTERPOLATORS && offset < END) {
      this.scheduler.disturb();
      this.interpolators.writeUint32(offset, value >>> 0);
    } else this.checkExists(offset); // The other registers can only be read.
  }

  // Each register of the pins is followed by three that set, clear and toggle its bits.
  writePins(offset, value) {
    const register = offset & ~0xf, old = this.get(register), operation = offset & 0xf;
    const wanted = operation === 4 ? old | value : operation === 8 ? old & ~value : operation ? old ^ value : value;
    const bits = wanted & ALL_PINS;
    if (bits === old) return;
    this.set(register, bits);
    if (register < GPIO_HI_OUT) this.showPins();
  }

  showPins() {
    const delay = STORE_CYCLES * this.chip.processors.period;
    this.chip.pads.setOutputs(SIO, ALL_PINS, this.get(GPIO_OE), this.get(GPIO_OUT), delay);
  }

  claim(lock) {
    const { shared } = this, locks = shared.get(SPINLOCK_ST);
    shared.set(SPINLOCK_ST, locks | lock);
    return lock & ~locks;
  }

  takeWord() {
    if (!this.inbox.length) this.set(FIFO_ST, this.get(FIFO_ST) | UNDERFLOWED);
    const word = this.inbox.take();
    this.updateLine();
    return word;
  }

  writeFifo(offset, value) {
    const { other } = this;
    if (offset === FIFO_ST) this.set(FIFO_ST, 0); // Any store clears both errors.
    else if (other.inbox.length < FIFO_WORDS) other.inbox.push(value);
    else this.set(FIFO_ST, this.get(FIFO_ST) | OVERFLOWED);
    this.updateLine();
    other.updateLine();
  }

  updateLine() {
    this.chip.setInterrupt(FIRST_FIFO_LINE + this.number, this.inbox.length > 0 || this.get(FIFO_ST) !== 0);
  }

  // A division is ready at once. On silicon it takes eight cycles, which programs spend in any case.
  writeDivider(offset, value) {
    this.set(DIV_CSR, READY | DIRTY);
    if (offset >= QUOTIENT) return this.set(offset, value);
    const isSigned = offset >= SDIVIDEND;
    this.set(isSigned ? offset - 8 : offset, value);
    const dividend = isSigned ? this.get(UDIVIDEND) : this.get(UDIVIDEND) >>> 0;
    const divisor = isSigned ? this.get(UDIVISOR) : this.get(UDIVISOR) >>> 0;
    this.set(QUOTIENT, divisor ? dividend / divisor : dividend < 0 ? 1 : -1);
    this.set(REMAINDER, divisor ? dividend % divisor : dividend);
  }
}
