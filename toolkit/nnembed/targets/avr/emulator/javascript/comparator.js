// The analog comparator, which can also trigger timer 1's input capture.
import { ADCSRA, ADCSRB, ADEN, ADMUX, BANDGAP_VOLTS, MUX5 } from "./adc.js";
import { Part } from "./part.js";

const ACSR = 0x50;
const ACD = 0x80, ACBG = 0x40, ACO = 0x20, ACI = 0x10, ACIE = 0x08, ACIC = 0x04, ACME = 0x40;
const ON_CHANGE = 0, RESERVED = 1; // The other two settings end in the level that follows their edge.

export class Comparator extends Part {
  constructor(chip) {
    super(chip);
    const { data } = this, { pads } = chip, { vector, inputs } = chip.model.comparator;
    [this.plusPad, this.minusPad] = inputs.map((name) => pads.number(name));
    this.flipped = this.interrupt(vector, [ACSR, ACIE], [ACSR, ACI]);
    this.onWrite(ACSR, (value) => {
      data[ACSR] = (value & ~(ACO | ACI)) | (data[ACSR] & (ACO | (ACI & ~value)));
      this.compare();
      this.feedTimer();
    });
    pads.onVoltage = () => this.compare();
  }

  compare() {
    const { chip, data } = this, control = data[ACSR];
    const plus = control & ACBG ? BANDGAP_VOLTS : chip.pads.voltsOf(this.plusPad);
    const level = !(control & ACD) && plus > this.minusVolts() ? 1 : 0, sense = control & 3;
    if (level === (control & ACO ? 1 : 0)) return;
    data[ACSR] ^= ACO;
    this.cpu.stir();
    if (sense === RESERVED && control & ACIE) chip.lacks("a reserved mode of the comparator's interrupt");
    if (sense === ON_CHANGE || level === (sense & 1)) this.flipped.raise();
    this.feedTimer();
  }

  // While the ADC is off, the comparator may borrow its multiplexer.
  minusVolts() {
    const { chip, data } = this;
    if (!(data[ADCSRB] & ACME) || data[ADCSRA] & ADEN) return chip.pads.voltsOf(this.minusPad);
    return chip.channelVolts((data[ADCSRB] & MUX5) | (data[ADMUX] & 7));
  }

  feedTimer() {
    const timer = this.chip.timers[1], control = this.data[ACSR];
    timer.comparatorLevel = control & ACIC ? (control & ACO ? 1 : 0) : null;
    timer.followInput();
  }
}
