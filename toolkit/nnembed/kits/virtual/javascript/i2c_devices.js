// The wire side of the I²C devices that a test has attached. Their registers are in Python.
// A device sees only the two wires, so it answers a program that moves them by hand as well as a controller.

// One pair of wires, with its pull-up resistors and the devices on it.
class Bus {
  constructor(devices, sda, scl) {
    Object.assign(this, { devices, sda, scl });
    this.numbers = new Map(); // Python knows the device at each address by this number.
    this.sdaLevel = this.sclLevel = 1;
    this.pullsSdaLow = false;
    this.transfer = null;
  }

  follow(sda, scl) {
    const sclMoved = scl !== this.sclLevel, sdaMoved = sda !== this.sdaLevel;
    this.sdaLevel = sda;
    this.sclLevel = scl;
    if (sclMoved) {
      if (scl) this.bit = sda;
      else this.transfer?.next(this.bit);
    } else if (scl && sdaMoved) {
      // While SCL is high, a falling SDA starts a transfer and a rising one stops it.
      this.pullsSdaLow = false;
      this.transfer = sda ? null : this.serve();
    }
  }

  // Serves one transfer. It goes on each time that SCL falls, and is given the bit that has just been clocked.
  *serve() {
    const head = yield* this.takeByte();
    const number = this.numbers.get(head >> 1), isRead = head & 1;
    if (number === undefined) return;
    this.devices.events.push([number, isRead ? "start_read" : "start_write", 0]);
    yield* this.acknowledge();
    while (!isRead) {
      const byte = yield* this.takeByte();
      this.devices.events.push([number, "write", byte]);
      yield* this.acknowledge();
    }
    do {
      const byte = yield this.devices.ask(this, number);
      for (let place = 7; place >= 0; place--) {
        this.pullsSdaLow = !((byte >> place) & 1);
        yield;
      }
      this.pullsSdaLow = false;
    } while ((yield) === 0); // The controller acknowledges a byte if it wants another.
  }

  *takeByte() {
    let byte = 0;
    for (let count = 0; count < 8; count++) byte = (byte << 1) | (yield);
    return byte;
  }

  *acknowledge() {
    this.pullsSdaLow = true;
    yield;
    this.pullsSdaLow = false;
  }
}

// A chip's pads must pull each bus's `sda` and `scl` up, and hold `sda` low while the bus `pullsSdaLow`.
// They must call the bus's `follow` whenever either wire moves, and then look at `pullsSdaLow` again.
export class I2cDevices {
  constructor() {
    this.buses = [];
    this.events = []; // Each is a device's number, the name of its method in Python, and a byte.
    this.asker = null; // This bus is waiting for Python to give the next byte.
    this.onChange = () => {}; // The chip sets this, to settle its pads when Python has changed a bus.
  }

  get isWaiting() {
    return this.asker !== null;
  }

  attach(number, address, sda, scl) {
    const isSame = (bus) => bus.sda === sda && bus.scl === scl;
    if (!this.buses.some(isSame)) this.buses.push(new Bus(this, sda, scl));
    this.buses.find(isSame).numbers.set(address, number);
    this.onChange();
  }

  detachAll() {
    this.buses = [];
    this.asker = null;
    this.onChange();
  }

  ask(bus, number) {
    this.asker = bus;
    this.events.push([number, "read", 0]);
  }

  answer(byte) {
    const bus = this.asker;
    this.asker = null;
    bus?.transfer?.next(byte);
    this.onChange();
  }
}
