// The watchdog. Unlike avr8js's own, it can be shortened while it runs, and stays on after it has bitten.
export const MCUSR = 0x54;
export const POWER_ON_RESET = 0x01, EXTERNAL_RESET = 0x02, WATCHDOG_RESET = 0x08;

const WDTCSR = 0x60;
const WDIF = 0x80, WDIE = 0x40, WDCE = 0x10, WDE = 0x08, PRESCALER = 0x27;
const OSCILLATOR_HZ = 128000;

export class Watchdog {
  constructor(vector, clockHz) {
    this.interrupt = { address: vector, flagRegister: WDTCSR, flagMask: WDIF, enableRegister: WDTCSR, enableMask: WDIE };
    this.clockHz = clockHz;
    this.expire = this.expire.bind(this);
  }

  attach(cpu) {
    this.cpu = cpu;
    this.bitten = false;
    let unlockedUntil = -1;
    const write = (value, old) => {
      const kept = cpu.cycles <= unlockedUntil ? 0 : WDE | PRESCALER;
      const forced = cpu.data[MCUSR] & WATCHDOG_RESET ? WDE : value & WDE;
      unlockedUntil = value & WDCE && value & WDE ? cpu.cycles + 4 : -1;
      cpu.data[WDTCSR] = (old & (kept | WDIF)) | (value & ~(kept | WDCE | WDIF)) | forced;
      cpu.clearInterruptByFlag(this.interrupt, value);
      this.feed();
      return true;
    };
    cpu.writeHooks[WDTCSR] = write;
    cpu.onWatchdogReset = () => this.feed();
    write(0, 0);
  }

  get running() {
    return (this.cpu.data[WDTCSR] & (WDE | WDIE)) !== 0;
  }

  feed() {
    const { cpu } = this;
    const control = cpu.data[WDTCSR];
    const ticks = 2048 << (((control & 0x20) >> 2) | (control & 0x07));
    cpu.stirred = true;
    cpu.clearClockEvent(this.expire);
    if (this.running) cpu.addClockEvent(this.expire, Math.round((ticks * this.clockHz) / OSCILLATOR_HZ));
  }

  expire() {
    const { cpu } = this;
    this.bitten = !(cpu.data[WDTCSR] & WDIE);
    cpu.setInterruptFlag(this.interrupt);
    if (cpu.data[WDTCSR] & WDE) cpu.data[WDTCSR] &= ~WDIE;
    this.feed();
  }
}
