// The two-wire interface, as the controller of an I²C bus. It moves its pads, and knows nothing of what is on them.
import { I2cWires } from "shared/i2c_wires.js";
import { Part } from "./part.js";

const TWBR = 0xb8, TWSR = 0xb9, TWAR = 0xba, TWDR = 0xbb, TWCR = 0xbc, TWAMR = 0xbd;
const TWINT = 0x80, TWEA = 0x40, TWSTA = 0x20, TWSTO = 0x10, TWWC = 0x08, TWEN = 0x04, TWIE = 0x01;
const UNSET_ADDRESS = 0xfe;

// These are the status codes. Where a byte was not acknowledged, the code is higher by `REFUSED`.
const STARTED = 0x08, RESTARTED = 0x10, WRITE_ADDRESSED = 0x18, BYTE_SENT = 0x28, ARBITRATION_LOST = 0x38;
const READ_ADDRESSED = 0x40, BYTE_RECEIVED = 0x50, NO_STATUS = 0xf8, REFUSED = 0x08;

class Wires extends I2cWires {
  constructor(pads, data, names) {
    super();
    this.pads = pads;
    this.data = data;
    [this.sdaPad, this.sclPad] = names.map((name) => pads.number(name));
    [this.sdaClaim, this.sclClaim] = [pads.claim(this.sdaPad), pads.claim(this.sclPad)];
    this.bitsToDefend = 0; // So many more bits of the byte that is being sent must be seen on the wire.
    this.hasLost = false;
  }

  get sda() {
    return this.pads.levelOf(this.sdaPad);
  }

  get scl() {
    return this.pads.levelOf(this.sclPad);
  }

  get lowCycles() {
    return 8 + this.data[TWBR] * 4 ** (this.data[TWSR] & 3);
  }

  get highCycles() {
    return this.lowCycles;
  }

  setSda(level) {
    this.sdaClaim.set(!level, 0);
  }

  setScl(level) {
    this.sclClaim.set(!level, 0);
  }

  // Takes the pads from their port, or gives them back. Either way it lets the wires go.
  connect(isOn) {
    this.bitsToDefend = 0;
    this.hasLost = false;
    for (const pad of [this.sdaPad, this.sclPad]) this.pads.setCalm(pad, isOn);
    for (const claim of [this.sclClaim, this.sdaClaim]) claim.set(isOn ? false : null, null);
  }

  *send(byte) {
    this.bitsToDefend = 8;
    return yield* super.send(byte);
  }

  // A controller that sends a 1 and sees a 0 has lost the bus, and leaves SDA alone for the rest of the byte.
  *clock(bit) {
    const level = yield* super.clock(this.hasLost ? 1 : bit);
    if (this.bitsToDefend > 0 && this.bitsToDefend-- && level < bit) this.hasLost = true;
    return level;
  }
}

export class Twi extends Part {
  constructor(chip) {
    super(chip, { powerBit: 7 });
    const { data } = this, { vector, pads: names } = chip.model.twi;
    this.wires = new Wires(chip.pads, data, names);
    this.status = NO_STATUS; // The last step ended so. The TWI holds the bus after any step but a lost one.
    this.step = null; // This is the generator of the step that is under way.
    this.alarm = this.clock.alarm(() => this.goOn());
    this.done = this.interrupt(vector, [TWCR, TWIE], [TWCR, TWINT], { onEntry() {} });
    data[TWAR] = UNSET_ADDRESS;
    data[TWDR] = 0xff;
    this.setting(TWBR, 0xff);
    this.setting(TWAR, 0xff);
    this.setting(TWAMR, 0xfe);
    this.setting(TWSR, 0x03);
    this.onRead(TWSR, () => data[TWSR] | (this.done.isFlagged ? this.status : NO_STATUS));
    this.onWrite(TWCR, (value) => this.control(value));
    this.onWrite(TWDR, (byte) => {
      if (this.done.isFlagged) data[TWDR] = byte;
      data[TWCR] = this.done.isFlagged ? data[TWCR] & ~TWWC : data[TWCR] | TWWC;
      return false;
    });
    chip.pads.watch(this.wires.sdaPad, (level) => {
      const isOthersStart = !level && this.wires.scl && !this.step && !this.holdsBus;
      const isListening = (data[TWCR] & (TWEN | TWEA)) === (TWEN | TWEA) && data[TWAR] !== UNSET_ADDRESS;
      if (isOthersStart && isListening) chip.lacks("the TWI as an I²C target (slave)");
    });
  }

  get holdsBus() {
    return this.status !== NO_STATUS && this.status !== ARBITRATION_LOST;
  }

  control(value) {
    const { data } = this, old = data[TWCR];
    data[TWCR] = (value & (TWEA | TWSTA | TWSTO | TWEN | TWIE)) | (old & TWWC) | (old & TWINT & ~value);
    if ((value ^ old) & TWEN) {
      this.alarm.cancel();
      this.step = null;
      this.status = NO_STATUS;
      this.wires.connect((value & TWEN) !== 0);
    }
    if (value & TWEN && !this.done.isFlagged && !this.step) {
      this.step = this.takeStep();
      this.goOn();
    }
  }

  goOn() {
    const { value, done } = this.step.next();
    if (!done) return this.alarm.setIn(value);
    this.step = null;
    this.status = value;
    if (value !== NO_STATUS) this.done.raise();
  }

  // Does what TWCR asks for, and returns the status that follows.
  *takeStep() {
    const { data, wires } = this;
    if (data[TWCR] & TWSTO) {
      if (this.holdsBus) yield* wires.stop();
      data[TWCR] &= ~TWSTO;
      this.status = NO_STATUS;
    }
    if (data[TWCR] & TWSTA) {
      while (!this.holdsBus && !(wires.sda && wires.scl)) yield 2 * wires.lowCycles;
      yield* wires.start();
      return this.holdsBus ? RESTARTED : STARTED;
    }
    if (!this.holdsBus) return NO_STATUS;
    return yield* (this.status >= READ_ADDRESSED ? this.receive() : this.send());
  }

  *send() {
    const { wires } = this, byte = this.data[TWDR];
    const isAcknowledged = yield* wires.send(byte);
    if (wires.hasLost) {
      wires.connect(true);
      return ARBITRATION_LOST;
    }
    const status = this.status > RESTARTED ? BYTE_SENT : byte & 1 ? READ_ADDRESSED : WRITE_ADDRESSED;
    return isAcknowledged ? status : status + REFUSED;
  }

  *receive() {
    const { data, wires } = this;
    data[TWDR] = yield* wires.receive();
    const wantsMore = data[TWCR] & TWEA;
    yield* wires.clock(wantsMore ? 0 : 1);
    return wantsMore ? BYTE_RECEIVED : BYTE_RECEIVED + REFUSED;
  }
}
