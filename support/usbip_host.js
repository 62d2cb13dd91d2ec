// A USB host for usbip.py that does only what a host controller does. The kernel makes every request, bar the address.

const { ACK, PACKET_BYTES, STALL } = emulator.usb;
const { SET_ADDRESS, SET_CONFIGURATION, UsbHost, isPacket } = emulator.usbHost;

return class extends UsbHost {
  plugIns = 0;

  plugIn() {
    this.plugIns++;
    this.isReady = false;
    this.transfers = []; // These are under way, oldest first.
    this.finished = []; // Each is a transfer's number, and the data that it read, or null for a stall.
    this.isData1 = {}; // Each pipe's next packet has this toggle.
    super.plugIn();
  }

  *work() {
    while (!this.device.isAttached) yield null;
    yield* this.resetBus(10_000);
    yield* this.control(SET_ADDRESS, { value: 1 });
    this.address = 1;
    yield 2000;
    this.isReady = true;
    for (;;) {
      const isFirstInPipe = (transfer, _, all) => all.find(({ pipe }) => pipe === transfer.pipe) === transfer;
      const heads = this.transfers.filter(isFirstInPipe);
      yield heads.reduce((wait, transfer) => wait + this.advance(transfer), 0) || null;
    }
  }

  advance(transfer) {
    const { done, value } = transfer.steps.next();
    if (!done) return value;
    this.cancel(transfer.number);
    this.finished.push([transfer.number, value]);
    return 1;
  }

  submit(number, endpoint, isIn, length, setup, data) {
    const pipe = endpoint && endpoint | (isIn << 7);
    this.transfers.push({ number, pipe, steps: endpoint ? this.bulk(pipe, length, data) : this.request(setup, data) });
    this.wake();
  }

  // Returns whether the transfer was still under way.
  cancel(victim) {
    const { length } = this.transfers;
    this.transfers = this.transfers.filter(({ number }) => number !== victim);
    return this.transfers.length < length;
  }

  *request([kind, request, value, index, length], data) {
    if (`${[kind, request]}` === `${SET_CONFIGURATION}`) this.isData1 = {};
    if (kind === 2 && request === 1) this.isData1[index] = false; // An endpoint's halt is cleared.
    return yield* this.control([kind, request], { value, index, length: data.length ? 0 : length, data });
  }

  *bulk(pipe, length, data) {
    const { device, address } = this, isIn = pipe >> 7, moved = [];
    for (;;) {
      const isData1 = Boolean(this.isData1[pipe]);
      let packet = { data: data.slice(moved.length, moved.length + PACKET_BYTES), isData1 };
      const answer = isIn ? (packet = device.givePacket(address, pipe & 15)) : device.takePacket(address, pipe, packet);
      if (answer === STALL) return null;
      if (answer !== ACK && !isPacket(answer)) {
        yield null;
        continue;
      }
      if (packet.isData1 !== isData1) throw new Error("wrong toggle");
      this.isData1[pipe] = !isData1;
      moved.push(...packet.data);
      yield 50;
      if (packet.data.length < PACKET_BYTES || moved.length >= length) return isIn ? moved : [];
    }
  }
};
