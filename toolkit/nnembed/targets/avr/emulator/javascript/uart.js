// A USART in its asynchronous mode. It knows only its two pads, whatever is wired to them.
import { Receiver, Sender } from "./frames.js";
import { Part } from "./part.js";

const RXC = 0x80, TXC = 0x40, UDRE = 0x20, FE = 0x10, DOR = 0x08, UPE = 0x04, U2X = 0x02, MPCM = 0x01;
const RXEN = 0x10, TXEN = 0x08, UCSZ2 = 0x04, RXB8 = 0x02, TXB8 = 0x01;
const UMSEL1 = 0x80, UMSEL0 = 0x40, UPM1 = 0x20, UPM0 = 0x10, USBS = 0x08;
const BUFFERED_FRAMES = 2; // One more can wait in the shift register, until the next start bit.

export class Uart extends Part {
  constructor(chip, { address, vector, powerBit, receivePad, transmitPad }, number) {
    super(chip, { powerBit });
    const { data } = this, { pads } = chip;
    this.number = number;
    // These are the addresses of UCSRA, UCSRB, UCSRC and UBRR.
    [this.status, this.control, this.framing, this.rate] = [address, address + 1, address + 2, address + 4];
    [this.receivePad, this.transmitPad] = [pads.number(receivePad), pads.number(transmitPad)];
    this.input = pads.claim(this.receivePad);
    this.output = pads.claim(this.transmitPad);
    this.frames = [];
    this.hasOverrun = false;
    this.waiting = 0; // This is the frame in the transmit buffer, while UDRE is clear.
    this.onListen = null; // This is called when the receiver is about to be turned on.
    this.sender = new Sender(this.clock, (level) => this.output.set(true, level), () => this.sendNext());
    this.receiver = new Receiver(this.clock, () => this.startFrame(), (frame) => this.endFrame(frame));
    pads.watch(this.receivePad, (level) => this.receiver.follow(level));

    const flagged = (at, mask, options) => this.interrupt(vector + at, [this.control, mask], [address, mask], options);
    this.received = flagged(0, RXC, { onEntry() {} });
    this.empty = flagged(1, UDRE, { onEntry() {} });
    this.sent = flagged(2, TXC);
    data[this.status] = UDRE;
    data[this.framing] = 0x06;
    this.onWrite(this.status, (value) => {
      data[this.status] = (data[this.status] & ~(U2X | MPCM | (value & TXC))) | (value & (U2X | MPCM));
    });
    this.setting(this.control, ~RXB8, (value, old) => this.enable(value, old));
    this.setting(this.framing, 0xff, () => this.checkMode());
    this.setting(this.rate, 0xff);
    this.setting(this.rate + 1, 0x0f);
    this.onRead(address + 6, () => this.take());
    this.onWrite(address + 6, (byte) => this.put(byte));
  }

  get isOn() {
    return (this.data[this.control] & (RXEN | TXEN)) !== 0;
  }

  get format() {
    const { data } = this, framing = data[this.framing];
    return {
      dataBits: data[this.control] & UCSZ2 ? 9 : 5 + ((framing >> 1) & 3),
      parity: framing & UPM1 ? (framing & UPM0 ? 1 : 0) : null,
      stopBits: framing & USBS ? 2 : 1,
      bitTicks: (this.cpu.dataView.getUint16(this.rate, true) + 1) * (data[this.status] & U2X ? 8 : 16),
    };
  }

  checkMode() {
    const mode = this.data[this.framing] & (UMSEL1 | UMSEL0);
    if (mode && this.isOn) this.chip.lacks(`USART ${this.number} in its ${mode & UMSEL1 ? "SPI" : "synchronous"} mode`);
  }

  // The settings of a frame are spread over two registers, so they are judged only when a frame is on its way.
  checkedFormat() {
    const framing = this.data[this.framing];
    const isReserved = (framing & (UPM1 | UPM0)) === UPM0 || (this.data[this.control] & UCSZ2 && (framing & 6) !== 6);
    if (isReserved) this.chip.lacks(`a reserved frame format of USART ${this.number}`);
    return this.format;
  }

  enable(control, old) {
    this.checkMode();
    if (!this.sender.isBusy) this.restOutput();
    if (!((control ^ old) & RXEN)) return;
    if (control & RXEN) this.onListen?.();
    this.input.set(control & RXEN ? false : null, null);
    this.chip.pads.setCalm(this.receivePad, control & RXEN);
    this.receiver.abandon();
    this.frames = [];
    this.hasOverrun = false;
    this.showFrames();
  }

  restOutput() {
    if (this.data[this.control] & TXEN) this.output.set(true, 1);
    else this.output.set(null, null);
  }

  put(byte) {
    const control = this.data[this.control];
    if (!(control & TXEN) || !this.empty.isFlagged) return false;
    this.waiting = byte | (control & TXB8 ? 0x100 : 0);
    this.empty.clear();
    if (!this.sender.isBusy) this.sendNext();
  }

  sendNext() {
    if (this.empty.isFlagged) {
      this.sent.raise();
      this.restOutput();
    } else {
      this.empty.raise();
      this.sender.send(this.waiting, this.checkedFormat());
    }
  }

  startFrame() {
    if (!(this.data[this.control] & RXEN) || !this.clock.rate) return null;
    if (this.frames.length > BUFFERED_FRAMES) {
      this.frames.pop();
      this.hasOverrun = true;
    }
    return this.checkedFormat();
  }

  // In multi-processor mode only addresses are taken. The ninth bit marks them, or else the first stop bit does.
  endFrame({ value, hasStopBit, hasWrongParity }) {
    const isAddress = this.data[this.control] & UCSZ2 ? value >> 8 : hasStopBit;
    if (this.data[this.status] & MPCM && !isAddress) return;
    const errors = (hasStopBit ? 0 : FE) | (this.hasOverrun ? DOR : 0) | (hasWrongParity ? UPE : 0);
    this.frames.push({ value, errors });
    this.hasOverrun = false;
    this.showFrames();
  }

  take() {
    const frame = this.frames.shift();
    if (!frame) return 0;
    this.showFrames();
    this.cpu.stir();
    return frame.value & 0xff;
  }

  showFrames() {
    const { data } = this, [first] = this.frames;
    data[this.status] = (data[this.status] & ~(RXC | FE | DOR | UPE)) | (first ? RXC | first.errors : 0);
    data[this.control] = (data[this.control] & ~RXB8) | (first?.value & 0x100 ? RXB8 : 0);
  }
}
