// USB hosts that enumerate in the order that each system does, and put up with nothing.

const { NAK, SILENCE, STALL } = emulator.usb;
const { CONFIGURATION, DEVICE, GET_DESCRIPTOR, SET_ADDRESS, SET_CONTROL_LINES, UsbHost } = emulator.usbHost;
const { descriptorsOf, isPacket, littleEndian } = emulator.usbHost;

const STRING = 0x300, QUALIFIER = 0x600, ENGLISH = 0x409;
const GET_STATUS = [0x80, 0], GET_CONFIGURATION = [0x80, 8], SET_INTERFACE = [1, 11], GET_LINE_CODING = [0xa1, 0x21];
const GET_ENDPOINT_STATUS = [0x82, 0], CLEAR_HALT = [2, 1], SET_HALT = [2, 3];

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const digits = (number, count) => number.toString(16).toUpperCase().padStart(count, "0");
const totalLength = (configuration) => configuration[2] | (configuration[3] << 8);

// A host that complains of any answer that is late, malformed or out of step.
class StrictHost extends UsbHost {
  isReading = true;
  unfinished = [];
  errand = null; // The host runs this generator between two packets.
  strings = {};

  *work() {
    yield 5000; // The plug needs this long to stop bouncing.
    for (const wait of super.work()) {
      yield wait;
      if (this.errand && this.line) {
        yield* this.errand;
        this.errand = null;
      }
    }
  }

  *control(request, fields = {}) {
    const { scheduler } = this.chip;
    this.request = `request ${digits(request[0], 2)} ${digits(request[1], 2)} ${digits(fields.value ?? 0, 4)}`;
    this.deadline = scheduler.now + scheduler.cyclesIn(50_000);
    return yield* super.control(request, fields);
  }

  *awaitDevice(answer) {
    require(answer !== SILENCE, `no answer to ${this.request} at address ${this.address}`);
    require(!isPacket(answer), `wrong toggle, or too much data, in ${this.request}`);
    require(this.chip.scheduler.now < this.deadline, `${this.request} timed out`);
    yield 100;
  }

  readPacket() {
    const packet = this.isReading ? this.device.givePacket(this.address, this.inEndpoint) : NAK;
    require(packet !== SILENCE && packet !== STALL, "the bulk IN endpoint is dead");
    if (packet === NAK) return null;
    require(packet.isData1 === this.nextIsData1.in, "wrong toggle on bulk IN");
    this.nextIsData1.in = !packet.isData1;
    this.unfinished.push(...packet.data);
    // A driver hands nothing over until a short packet ends the transfer.
    if (packet.data.length < 64) this.fromDevice.push(...this.unfinished.splice(0));
    return packet.data.length;
  }

  writePacket() {
    const control = this.device.word(0x84 + 8 * this.outEndpoint), isWaiting = control & (1 << 10);
    require(!isWaiting || Boolean(control & (1 << 13)) === this.nextIsData1.out, "wrong toggle on bulk OUT");
    return super.writePacket();
  }

  // Makes a control request, which must give this answer. null stands for a stall.
  *expect(request, answer, fields) {
    const got = yield* this.control(request, fields);
    require(isSame(got, answer), `${this.request} gave [${got}], not [${answer}]`);
  }

  // Reads a descriptor, checks its length and type, and returns it.
  *describe(value, length, index = 0) {
    const answer = yield* this.control(GET_DESCRIPTOR, { value, index, length });
    require(answer?.length, `${this.request} was refused`);
    const whole = value === CONFIGURATION ? totalLength(answer) : answer[0];
    require(answer.length === Math.min(length, whole) && answer[1] === value >> 8, `${this.request} is malformed`);
    return answer;
  }

  *takeAddress(address) {
    yield* this.expect(SET_ADDRESS, [], { value: address });
    this.address = address;
    yield 2000;
  }

  *readDevice() {
    const device = (this.deviceDescriptor = yield* this.describe(DEVICE, 18));
    require(isSame(device.slice(0, 8), [18, 1, 0, 2, 0xef, 2, 1, 64]), "this is no composite USB 2.0 device");
    require(device[17] === 1 && device[14] && device[15], "a kit needs its strings and one configuration");
  }

  *readConfiguration() {
    const configuration = yield* this.describe(CONFIGURATION, totalLength(yield* this.describe(CONFIGURATION, 9)));
    checkSerialPort(configuration);
    return configuration;
  }

  *readStrings(asksLengthFirst = false) {
    require(isSame(yield* this.describe(STRING, 255), [4, 3, 9, 4]), "no English strings");
    for (const [place, name] of ["maker", "product", "serial"].entries()) {
      const index = this.deviceDescriptor[14 + place];
      if (!index) continue;
      const length = asksLengthFirst ? (yield* this.describe(STRING | index, 2, ENGLISH))[0] : 255;
      const text = Uint8Array.from((yield* this.describe(STRING | index, length, ENGLISH)).slice(2));
      this.strings[name] = String.fromCharCode(...new Uint16Array(text.buffer));
    }
  }

  *clearHalts() {
    for (const [name, index] of [["in", 0x80 | this.inEndpoint], ["out", this.outEndpoint]]) {
      yield* this.expect(CLEAR_HALT, [], { index });
      this.nextIsData1[name] = false;
    }
  }

  // Halts the bulk IN endpoint and clears the halt, and checks its status at each step.
  *haltAndClear() {
    const index = 0x80 | this.inEndpoint;
    yield* this.expect(SET_HALT, [], { index });
    yield* this.expect(GET_ENDPOINT_STATUS, [1, 0], { index, length: 2 });
    require(this.device.givePacket(this.address, this.inEndpoint) === STALL, "a halt did nothing");
    yield* this.clearHalts();
    yield* this.expect(GET_ENDPOINT_STATUS, [0, 0], { index, length: 2 });
    yield* this.expect(GET_ENDPOINT_STATUS, null, { index: 0x87, length: 2 });
  }

  *selectInterface() {
    yield* this.expect(SET_INTERFACE, null, { value: 1, index: 1 });
    yield* this.expect(SET_INTERFACE, [], { index: 1 });
    this.nextIsData1 = { in: false, out: false };
  }
}

class Linux extends StrictHost {
  *enumerate() {
    yield* this.resetBus(10_000);
    yield* this.describe(DEVICE, 64);
    yield* this.resetBus(10_000);
    yield* this.takeAddress(7);
    yield* this.readDevice();
    for (let tries = 0; tries < 3; tries++) yield* this.expect(GET_DESCRIPTOR, null, { value: QUALIFIER, length: 10 });
    const configuration = yield* this.readConfiguration();
    yield* this.readStrings();
    yield* this.configure(configuration);
    yield* this.setLine(9600, false);
    this.line = null;
  }
}

class MacOs extends StrictHost {
  *enumerate() {
    yield* this.resetBus(15_000);
    yield* this.takeAddress(127);
    yield* this.describe(DEVICE, 8);
    yield* this.readDevice();
    yield* this.readStrings(true);
    const configuration = yield* this.readConfiguration();
    yield* this.expect(GET_CONFIGURATION, [0], { length: 1 });
    yield* this.configure(configuration);
    yield* this.expect(GET_CONFIGURATION, [1], { length: 1 });
    yield* this.selectInterface();
    yield* this.clearHalts();
  }
}

class Windows extends StrictHost {
  *enumerate() {
    yield* this.resetBus(50_000);
    yield* this.describe(DEVICE, 64);
    yield* this.resetBus(10_000);
    yield* this.takeAddress(34);
    yield* this.readDevice();
    yield* this.describe(CONFIGURATION, 255);
    yield* this.expect(GET_DESCRIPTOR, null, { value: STRING | 0xee, length: 18 }); // This one is Microsoft's own.
    yield* this.readStrings();
    yield* this.expect(GET_DESCRIPTOR, null, { value: QUALIFIER, length: 10 });
    yield* this.describe(CONFIGURATION, 265);
    yield* this.expect(GET_STATUS, [0, 0], { length: 2 });
    yield* this.configure(yield* this.readConfiguration());
    require((yield* this.control(GET_LINE_CODING, { length: 7 }))?.length === 7, "no line coding");
    yield* this.expect(SET_CONTROL_LINES, []);
    yield* this.setLine(57600, false);
    this.line = null;
    yield* this.expect(GET_LINE_CODING, [...littleEndian(57600, 4), 0, 0, 8], { length: 7 });
    yield* this.clearHalts();
  }
}

// Checks a configuration for all that the three systems' stock drivers look for before they bind.
function checkSerialPort(configuration) {
  const parts = descriptorsOf(configuration);
  const shape = [[2, 9], [11, 8], [4, 9], [36, 5], [36, 5], [36, 4], [36, 5], [5, 7], [4, 9], [5, 7], [5, 7]];
  const found = parts.map((part) => [part[1], part.length]);
  require(isSame(found, shape), "the descriptors are not those of one serial port");
  const [head, association, control, header, calls, abstract, union, notify, data, ...bulk] = parts;
  require(head[4] === 2 && head[5] && (head[7] & 0x9f) === 0x80 && head[8] <= 250, "bad configuration");
  require(isSame(association.slice(2, 6), [control[2], 2, 2, 2]), "the association misses its interfaces");
  require(isSame(control.slice(2, 7), [0, 0, 1, 2, 2]) && isSame(data.slice(2, 6), [1, 0, 2, 10]), "bad interfaces");
  require(isSame([header, calls, abstract, union].map((part) => part[2]), [0, 1, 2, 6]), "bad class descriptors");
  require(isSame(union.slice(3), [0, 1]) && calls[4] === 1, "the union misses the data interface");
  require(abstract[3] & 2, "drivers would not send the baud rate or DTR");
  require(notify[2] & 0x80 && notify[3] === 3 && notify[6], "bad notification endpoint");
  require(bulk.every((part) => isSame(part.slice(3, 6), [2, 64, 0])), "bad bulk endpoint");
  require(bulk[0][2] >> 7 !== bulk[1][2] >> 7 && bulk.every((part) => part[2] !== notify[2]), "bad addresses");
}
