// USART0 and the host at its far end. Unlike avr8js's own, it overruns, and garbles at a wrong baud rate.
const UCSRA = 0xc0, UCSRB = 0xc1, UCSRC = 0xc2, UBRR = 0xc4, UDR = 0xc6;
const RXC = 0x80, TXC = 0x40, UDRE = 0x20, FE = 0x10, DOR = 0x08, U2X = 0x02, MPCM = 0x01;
const RXEN = 0x10, TXEN = 0x08;
const FRAME_BITS = 10;
const FIFO_BYTES = 2;
const HOST_BUFFER_BYTES = 65536; // a host that floods the line loses the rest

export class Uart {
  // Any other UARTs have nothing attached, and take bytes at once.
  constructor(firstVector, others, clockHz) {
    const interrupt = (position, mask, constant) => ({
      address: firstVector + 2 * position,
      flagRegister: UCSRA, flagMask: mask,
      enableRegister: UCSRB, enableMask: mask,
      constant,
    });
    this.received = interrupt(0, RXC, true);
    this.empty = interrupt(1, UDRE, true);
    this.sent = interrupt(2, TXC, false);
    this.others = others;
    this.clockHz = clockHz;
    this.hostBaud = 115200; // 0: whatever the chip uses
    this.fromHost = []; // last byte first
    this.toHost = [];
    this.frameStart = 0; // the cycle at which the host began its present byte
  }

  attach(cpu) {
    this.cpu = cpu;
    this.fifo = [];
    this.outgoing = []; // the shift register, then UDR
    cpu.data[UCSRA] = UDRE;
    cpu.data[UCSRC] = 0x06;
    cpu.writeHooks[UCSRA] = (value, old) => {
      cpu.data[UCSRA] = (old & ~(U2X | MPCM)) | (value & (U2X | MPCM));
      cpu.clearInterruptByFlag(this.sent, value);
      return true;
    };
    cpu.writeHooks[UCSRB] = (value) => {
      cpu.data[UCSRB] = value;
      if (!(value & RXEN)) this.fifo.length = 0;
      this.showFifo();
      for (const interrupt of [this.received, this.empty, this.sent]) cpu.updateInterruptEnable(interrupt, value);
      return true;
    };
    for (const status of this.others) cpu.readHooks[status] = () => UDRE | TXC;
    cpu.readHooks[UDR] = () => this.take();
    cpu.writeHooks[UDR] = (byte) => this.put(byte);
    if (this.fromHost.length) this.awaitByte();
  }

  get bitCycles() {
    const { data, dataView } = this.cpu;
    return ((dataView.getUint16(UBRR, true) & 0xfff) + 1) * (data[UCSRA] & U2X ? 8 : 16);
  }

  get hostBitCycles() {
    const follows = !this.hostBaud && this.cpu.data[UCSRB] & (RXEN | TXEN);
    return follows ? this.bitCycles : this.clockHz / (this.hostBaud || 115200);
  }

  send(bytes) {
    if (bytes.length && !this.fromHost.length) this.awaitByte();
    this.fromHost = bytes.reverse().concat(this.fromHost).slice(-HOST_BUFFER_BYTES);
  }

  // The level on RXD while the receiver is off, for a bootloader that times a byte to learn the baud rate.
  lineLevel() {
    const { cpu, fromHost } = this;
    if (cpu.data[UCSRB] & RXEN) return null;
    if (!fromHost.length) return 1;
    cpu.stirred = true; // it changes with no clock event
    const frame = 0x200 | (fromHost[fromHost.length - 1] << 1);
    return (frame >> Math.min(9, Math.floor((cpu.cycles - this.frameStart) / this.hostBitCycles))) & 1;
  }

  awaitByte() {
    this.frameStart = this.cpu.cycles;
    this.cpu.addClockEvent(() => this.arrive(), Math.round(FRAME_BITS * this.hostBitCycles));
  }

  arrive() {
    const frame = sample(this.fromHost.pop(), this.bitCycles / this.hostBitCycles);
    if (this.fromHost.length) this.awaitByte();
    if (!(this.cpu.data[UCSRB] & RXEN)) return;
    if (this.fifo.length === FIFO_BYTES) this.fifo[FIFO_BYTES - 1].errors |= DOR;
    else this.fifo.push({ byte: frame & 0xff, errors: frame & 0x100 ? 0 : FE });
    this.showFifo();
  }

  take() {
    this.cpu.stirred = true;
    const entry = this.fifo.shift();
    this.showFifo();
    return entry ? entry.byte : 0;
  }

  showFifo() {
    const { cpu, fifo } = this;
    cpu.data[UCSRA] = (cpu.data[UCSRA] & ~(FE | DOR)) | (fifo.length ? fifo[0].errors : 0);
    if (fifo.length) cpu.setInterruptFlag(this.received);
    else cpu.clearInterrupt(this.received);
  }

  put(byte) {
    const { cpu, outgoing } = this;
    cpu.stirred = true;
    if (cpu.data[UCSRB] & TXEN && outgoing.length < 2) {
      if (outgoing.push(byte) === 1) this.shiftOut();
      else cpu.clearInterrupt(this.empty);
    }
    return true;
  }

  shiftOut() {
    this.cpu.addClockEvent(() => {
      this.toHost.push(sample(this.outgoing.shift(), this.hostBitCycles / this.bitCycles) & 0xff);
      this.cpu.setInterruptFlag(this.outgoing.length ? this.empty : this.sent);
      if (this.outgoing.length) this.shiftOut();
    }, FRAME_BITS * this.bitCycles);
  }
}

// The data bits and the stop bit as read by a receiver whose bits are `stretch` times the sender's.
function sample(byte, stretch) {
  let frame = 0;
  for (let bit = 0; bit < 9; bit++) {
    const sent = Math.floor((bit + 1.5) * stretch); // 0 is the start bit
    frame |= (sent > 8 ? 1 : ((byte << 1) >> sent) & 1) << bit;
  }
  return frame;
}
