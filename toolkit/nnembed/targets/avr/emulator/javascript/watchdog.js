// The watchdog, and the register that holds the causes of the last resets.
import { EVERY_MODE } from "./clock.js";
import { Part } from "./part.js";

export const MCUSR = 0x54;
export const POWER_ON_RESET = 0x01, EXTERNAL_RESET = 0x02, WATCHDOG_RESET = 0x08;

const WDTCSR = 0x60;
const WDIF = 0x80, WDIE = 0x40, WDCE = 0x10, WDE = 0x08, PRESCALER = 0x27;
const OSCILLATOR_HZ = 128000;

export class Watchdog extends Part {
  constructor(chip, causes) {
    super(chip, { runsIn: EVERY_MODE });
    const { cpu, data } = this;
    this.fedAt = chip.time.now;
    this.unlockedUntil = -1;
    this.alarm = chip.time.alarm(() => this.expire());
    this.warning = this.interrupt(chip.model.watchdogVector, [WDTCSR, WDIE], [WDTCSR, WDIF], {
      onEntry: () => (data[WDTCSR] &= ~(data[WDTCSR] & WDE ? WDIF | WDIE : WDIF)),
    });
    data[MCUSR] = causes;
    this.onWrite(MCUSR, (value) => void (data[MCUSR] &= value));
    this.onWrite(WDTCSR, (value) => this.control(value));
    cpu.onWatchdogReset = () => {
      if (!this.isRunning) return;
      this.fedAt = chip.time.now;
      this.setAlarm();
      cpu.stir();
    };
    this.control(0);
  }

  get isRunning() {
    return (this.data[WDTCSR] & (WDE | WDIE)) !== 0;
  }

  // The watchdog cannot be turned off while MCUSR remembers its reset.
  control(value) {
    const { cpu, data } = this;
    const kept = (cpu.cycles <= this.unlockedUntil ? 0 : WDE | PRESCALER) | (WDIF & ~value);
    const forced = data[MCUSR] & WATCHDOG_RESET ? WDE : value & WDE;
    if (!this.isRunning) this.fedAt = this.chip.time.now;
    this.unlockedUntil = value & WDCE && value & WDE ? cpu.cycles + 4 : -1;
    data[WDTCSR] = (data[WDTCSR] & kept) | (value & ~(kept | WDCE | WDIF)) | forced;
    this.setAlarm();
  }

  setAlarm() {
    if (!this.isRunning) return this.alarm.cancel();
    const { chip, fedAt } = this, control = this.data[WDTCSR];
    const exponent = ((control & 0x20) >> 2) | (control & 0x07);
    if (exponent > 9) chip.lacks("a reserved time-out of the watchdog");
    const period = Math.round(((2048 << exponent) * chip.clockHz) / OSCILLATOR_HZ);
    this.alarm.setAt(fedAt + (Math.floor((chip.time.now - fedAt) / period) + 1) * period);
  }

  // With both its interrupt and its reset on, it resets the chip only if the last warning has gone unanswered.
  expire() {
    const control = this.data[WDTCSR];
    if (control & WDE && (!(control & WDIE) || control & WDIF)) return this.chip.restartSoon(WATCHDOG_RESET);
    this.warning.raise();
    this.setAlarm();
  }
}
