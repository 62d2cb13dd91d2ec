// The computer at the far end of the board's serial port, which resistors join to the pads of the first USART.
import { Receiver, Sender } from "./frames.js";

const USUAL_BAUD = 115200;
const BUFFER_BYTES = 65536; // A host that floods the line loses the rest.

export class Host {
  // The host outlives a reset, after which `attach` is called.
  constructor(chip) {
    this.chip = chip;
    this.baud = USUAL_BAUD; // With 0, the host uses whatever rate the chip does.
    this.unsent = []; // The byte that is on the line comes last.
    this.received = [];
  }

  attach(uart) {
    const { pads, time } = this.chip;
    this.uart = uart;
    this.sender = new Sender(time, (level) => pads.tie(uart.receivePad, level), () => {
      this.unsent.pop();
      this.sendNext();
    });
    this.pause = time.alarm(() => this.sendNext());
    const receiver = new Receiver(time, () => this.format, ({ value }) => this.received.push(value & 0xff));
    pads.tie(uart.transmitPad, 1);
    pads.watch(uart.transmitPad, (level) => receiver.follow(level));
    uart.onListen = () => this.startAgain();
    this.startAgain();
  }

  // Python gives only the baud rate, so the host is taken to agree with the chip on the rest.
  get format() {
    const { uart, chip } = this, { format } = uart, follows = !this.baud && uart.isOn;
    format.bitTicks = follows ? format.bitTicks * chip.time.rate : chip.clockHz / (this.baud || USUAL_BAUD);
    return format;
  }

  send(bytes) {
    const wasIdle = !this.unsent.length;
    this.unsent = bytes.reverse().concat(this.unsent).slice(-BUFFER_BYTES);
    if (wasIdle && !this.pause.isSet) this.sendNext();
  }

  sendNext() {
    if (this.unsent.length) this.sender.send(this.unsent.at(-1), this.format);
  }

  // A byte that a reset or the start of the receiver would cut in two is sent again from its beginning.
  startAgain() {
    this.sender.alarm.cancel();
    this.chip.pads.tie(this.uart.receivePad, 1);
    this.pause.setIn(this.format.bitTicks);
  }
}
