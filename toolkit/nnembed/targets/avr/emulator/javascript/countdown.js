// Recognises the loops that only count down to zero, which avr-libc's _delay_ms() compiles to.
const BRNE = 0xf401, SBIW_1 = 0x9701, SUBI_1 = 0x5001, SBCI_0 = 0x4000;

// If the processor is at the branch that ends such a loop, this returns the counter's registers, lowest first, and
// the cycles of one turn. Otherwise it returns null.
export function countdownAt({ progMem, pc }) {
  const length = 127 - ((progMem[pc] >> 3) & 0x7f); // The branch goes back over so many instructions.
  if ((progMem[pc] & 0xfc07) !== BRNE || length < 1 || length > 4) return null;
  const body = Array.from(progMem.subarray(pc - length, pc));
  if (length === 1 && (body[0] & 0xffcf) === SBIW_1) {
    const low = 24 + ((body[0] >> 3) & 6);
    return { registers: [low, low + 1], cycles: 4 };
  }
  if (!body.every((opcode, at) => (opcode & 0xff0f) === (at ? SBCI_0 : SUBI_1))) return null;
  return { registers: body.map((opcode) => 16 + ((opcode >> 4) & 15)), cycles: length + 2 };
}

export function counterOf({ data }, { registers }) {
  return registers.reduceRight((count, register) => 256 * count + data[register], 0);
}

export function setCounter({ data }, { registers }, count) {
  registers.forEach((register, at) => (data[register] = count >>> (8 * at)));
}
