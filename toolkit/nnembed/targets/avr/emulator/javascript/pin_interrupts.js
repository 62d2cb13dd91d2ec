// INT0 and its like, each on an edge or a low level of one pad, and the interrupts on any change of eight.
const PCIFR = 0x3b, EIFR = 0x3c, EIMSK = 0x3d, PCICR = 0x68, EICRA = 0x69, EICRB = 0x6a, PCMSK0 = 0x6b;
const ON_LOW = 0, ON_CHANGE = 1;

export class PinInterrupts {
  // `levels` gives what the port at an address reads.
  constructor({ externalPads, changeGroups }, levels) {
    const interrupt = (vector, flagRegister, enableRegister, bit) =>
      ({ address: 2 * vector, flagRegister, flagMask: 1 << bit, enableRegister, enableMask: 1 << bit });
    this.external = externalPads.map(([port, bit], at) =>
      ({ ...interrupt(1 + at, EIFR, EIMSK, at), read: () => (levels(port) >> bit) & 1 }));
    this.groups = changeGroups.map((read, at) =>
      ({ ...interrupt(1 + externalPads.length + at, PCIFR, PCICR, at), read: () => read(levels) }));
    this.all = [...this.external, ...this.groups];
  }

  attach(cpu) {
    this.cpu = cpu;
    this.inUse = false; // until then, no time is spent on them
    for (const register of [EIMSK, PCICR, EICRA, EICRB, PCMSK0, PCMSK0 + 1, PCMSK0 + 2]) {
      cpu.writeHooks[register] = (value) => {
        for (const source of this.all) source.last = source.read();
        cpu.data[register] = value;
        this.inUse = true;
        this.look();
        return true;
      };
    }
    for (const [register, sources] of [[EIFR, this.external], [PCIFR, this.groups]]) {
      cpu.writeHooks[register] = (value, _old, _register, mask) => {
        for (const source of sources) cpu.clearInterruptByFlag(source, value & mask);
        return true;
      };
    }
  }

  // Called whenever a pad may have changed.
  look() {
    if (!this.inUse) return;
    const { cpu } = this;
    const senses = cpu.dataView.getUint16(EICRA, true);
    this.external.forEach((source, at) => {
      const level = source.read(), sense = (senses >> (2 * at)) & 3;
      const isEdge = level !== source.last && (sense === ON_CHANGE || level === (sense & 1));
      if (source.constant) cpu.clearInterrupt(source); // a level leaves no flag behind
      source.constant = sense === ON_LOW;
      if (source.constant && !level && cpu.data[EIMSK] & source.enableMask) cpu.queueInterrupt(source);
      if (!source.constant && isEdge) cpu.setInterruptFlag(source);
      source.last = level;
    });
    this.groups.forEach((source, at) => {
      const levels = source.read();
      if ((levels ^ source.last) & cpu.data[PCMSK0 + at]) cpu.setInterruptFlag(source);
      source.last = levels;
    });
    for (const source of this.all) cpu.updateInterruptEnable(source, cpu.data[source.enableRegister]);
  }
}
