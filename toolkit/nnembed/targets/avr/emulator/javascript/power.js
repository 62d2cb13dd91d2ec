// What slows and stops the clocks: the clock prescaler, the power reduction registers and sleep.
import { ADC_NOISE_REDUCTION, EVERY_MODE, EXTENDED_STANDBY, IDLE, POWER_DOWN, POWER_SAVE, STANDBY } from "./clock.js";
import { Part } from "./part.js";

const SMCR = 0x53, CLKPR = 0x61, PRR = 0x64;
const SE = 0x01, CLKPCE = 0x80;
const AWAKE = 0;
const CRYSTAL_START_PERIODS = 16384; // An Arduino's fuses give the crystal so long to settle.
const STANDBY_START_CYCLES = 6, WAKING_CYCLES = 4;

export class Power extends Part {
  constructor(chip) {
    super(chip, { runsIn: EVERY_MODE });
    this.mode = AWAKE;
    this.startUp = chip.time.alarm(() => this.resume());
    this.setting(SMCR, 0x0f);
    chip.model.powerMasks.forEach((mask, at) => this.setting(PRR + at, mask, () => this.gateClocks()));
    const lock = this.clock.alarm(() => (this.data[CLKPR] &= ~CLKPCE));
    this.onWrite(CLKPR, (value) => {
      if (value === CLKPCE && !lock.isSet) {
        this.data[CLKPR] |= CLKPCE;
        lock.setIn(5);
      } else if (lock.isSet && !(value & CLKPCE)) {
        lock.cancel();
        this.divideClock(value & 0x0f);
      }
    });
  }

  get isAsleep() {
    return this.mode !== AWAKE;
  }

  divideClock(exponent) {
    if (exponent > 8) return this.chip.lacks("a reserved setting of the clock prescaler");
    this.data[CLKPR] = exponent;
    this.chip.time.setRate(1 << exponent);
    this.cpu.pause();
  }

  gateClocks() {
    const reduced = this.cpu.dataView.getUint16(PRR, true);
    for (const part of this.chip.parts) {
      const isPowered = !(reduced & part.powerMask);
      if (isPowered !== part.isPowered) part.setPower(isPowered);
      part.clock.setRate(isPowered && (this.mode === AWAKE || part.runsIn & this.mode) ? 1 : 0);
    }
  }

  // Carries out the SLEEP instruction, and returns whether sleep was enabled.
  sleep() {
    if (!(this.data[SMCR] & SE)) return false;
    this.mode = 1 << (this.data[SMCR] >> 1);
    if (!(this.mode & EVERY_MODE)) this.chip.lacks("a reserved sleep mode");
    if (this.mode !== IDLE) this.gateClocks();
    if (this.mode & (IDLE | ADC_NOISE_REDUCTION)) this.chip.adc.start();
    this.cpu.pause();
    return true;
  }

  // Sleeps until the run ends, or until the processor has woken and entered the handler.
  sleepOn() {
    const { cpu } = this;
    while (this.isAsleep && cpu.cycles < cpu.stopAt) {
      const waker = !this.startUp.isSet && cpu.dueInterrupt() && cpu.interrupts.find((each) => this.isWokenBy(each));
      if (waker) this.startUp.setIn(this.startUpPeriods(waker));
      cpu.standStill(cpu.stopAt);
    }
    if (this.isAsleep) return;
    const end = cpu.cycles + WAKING_CYCLES;
    while (cpu.cycles < end) cpu.standStill(end);
    cpu.takeInterrupt();
  }

  isWokenBy(interrupt) {
    return interrupt.isDue && (interrupt.wakesFrom & this.mode) !== 0;
  }

  // The crystal has kept going in power-save mode if the interrupt comes from a timer that runs on it.
  startUpPeriods(waker) {
    if (this.mode === POWER_DOWN || (this.mode === POWER_SAVE && waker.wakesFrom & POWER_DOWN)) {
      return CRYSTAL_START_PERIODS;
    }
    return this.mode & (POWER_SAVE | STANDBY | EXTENDED_STANDBY) ? STANDBY_START_CYCLES * this.chip.time.rate : 0;
  }

  resume() {
    const haveClocksStopped = this.mode !== IDLE;
    this.mode = AWAKE;
    if (haveClocksStopped) this.gateClocks();
  }
}
