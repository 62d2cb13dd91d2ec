// avr8js executes the instructions. This file adds those that it leaves out, and mends those that it gets wrong.
import { avrInstruction } from "avr8js";

export const SREG = 0x5f, INTERRUPTS_ON = 0x80;
const CARRY = 0x01, ZERO = 0x02, OVERFLOW = 0x08, SIGN = 0x10, HALF_CARRY = 0x20;

const PLAIN = 0, ADD = 1, ADC = 2, SUB = 3, SBC = 4, SUBI = 5, SBCI = 6, NEG = 7, SBIW = 8, FMULSU = 9, CBI = 10;
const SEI_OR_RETI = 11, OUT_SREG = 12, SLEEP = 13, SPM = 14, FAR = 15, UNUSED = 16, ILLEGAL = 17;

// Each line has a kind, the mask of the bits that identify it, and their values. A later line overrules an earlier one.
const PATTERNS = [
  [ADD, 0xfc00, 0x0c00],
  [ADC, 0xfc00, 0x1c00],
  [SUB, 0xfc00, 0x1800, 0x1400], // A comparison sets the flags as its subtraction does.
  [SBC, 0xfc00, 0x0800, 0x0400],
  [SUBI, 0xf000, 0x5000, 0x3000],
  [SBCI, 0xf000, 0x4000],
  [NEG, 0xfe0f, 0x9401],
  [SBIW, 0xff00, 0x9700],
  [FMULSU, 0xff88, 0x0388],
  [CBI, 0xff00, 0x9800],
  [OUT_SREG, 0xfe0f, 0xbe0f],
  // A real chip runs on through small numbers and erased flash, though the manual gives them no meaning.
  [UNUSED, 0xff00, 0x0000],
  [UNUSED, 0xf808, 0xf808],
  [PLAIN, 0xffff, 0x0000],
  // These are reserved, or belong to the XMEGA family.
  [ILLEGAL, 0xfe0f, 0x9003, 0x9008, 0x900b, 0x9203, 0x9204, 0x9205, 0x9206, 0x9207, 0x9208, 0x920b],
  [ILLEGAL, 0xfe0f, 0x9404, 0x9409, 0x940b],
  [ILLEGAL, 0xff0f, 0x9508],
  [PLAIN, 0xffff, 0x9409, 0x9509, 0x9508, 0x9598, 0x95a8, 0x95c8], // These are IJMP, ICALL, RET, BREAK, WDR and LPM.
  // Only a chip with much flash has ELPM, EIJMP and EICALL.
  [FAR, 0xfe0e, 0x9006],
  [FAR, 0xffff, 0x95d8, 0x9419, 0x9519],
  [SEI_OR_RETI, 0xffff, 0x9478, 0x9518],
  [SLEEP, 0xffff, 0x9588],
  [SPM, 0xffff, 0x95e8],
];

const KINDS = new Uint8Array(0x10000);
for (const [kind, mask, ...values] of PATTERNS) {
  for (const value of values) {
    let operands = 0;
    do KINDS[value | operands] = kind;
    while ((operands = ((operands | mask) + 1) & ~mask & 0xffff));
  }
}

// Executes one instruction, and returns whether an interrupt may follow it at once.
export function execute(cpu) {
  const opcode = cpu.progMem[cpu.pc], kind = KINDS[opcode];
  if (kind === PLAIN) avrInstruction(cpu);
  else if (kind <= SBCI) addOrSubtract(cpu, opcode, kind);
  else return executeRare(cpu, opcode, kind);
  return true;
}

// avr8js takes the half carry from the wrong bit, and misses a result of zero that comes with a borrow.
function addOrSubtract(cpu, opcode, kind) {
  const { data } = cpu, before = data[SREG], isImmediate = kind >= SUBI;
  const left = data[((opcode >> 4) & 31) | (isImmediate ? 16 : 0)];
  const right = isImmediate ? (opcode & 15) | ((opcode >> 4) & 0xf0) : data[(opcode & 15) | ((opcode >> 5) & 16)];
  const carry = kind === ADC || kind === SBC || kind === SBCI ? before & CARRY : 0;
  const result = kind <= ADC ? left + right + carry : left - right - carry;
  avrInstruction(cpu);
  const zero = result === -256 ? before & ZERO : 0;
  data[SREG] = (data[SREG] & ~HALF_CARRY) | (((left ^ right ^ result) & 0x10) << 1) | zero;
}

function executeRare(cpu, opcode, kind) {
  const { data } = cpu, before = data[SREG], operand = data[(opcode >> 4) & 31];
  if (kind === ILLEGAL || (kind === FAR && !cpu.pc22Bits)) {
    const [code, address] = [opcode, 2 * cpu.pc].map((number) => `0x${number.toString(16)}`);
    cpu.chip.halt(`it reached the opcode ${code} at address ${address}, which this chip does not have`);
    return false;
  }
  if (kind === SPM) cpu.chip.flash.store();
  avrInstruction(cpu);
  switch (kind) {
    case NEG:
      data[SREG] = (data[SREG] & ~HALF_CARRY) | (operand & 15 ? HALF_CARRY : 0);
      if (operand === 0x80) data[SREG] ^= OVERFLOW | SIGN;
      break;
    case SBIW:
      data[SREG] = (data[SREG] & ~HALF_CARRY) | (before & HALF_CARRY);
      break;
    case FMULSU:
      data[SREG] ^= ZERO;
      break;
    case CBI:
      cpu.cycles++; // avr8js counts one cycle, and the datasheet two.
      break;
    case UNUSED:
      cpu.noteStray();
      break;
    case SLEEP:
      return !cpu.chip.power.sleep();
    case OUT_SREG:
      return (before & INTERRUPTS_ON) !== 0; // Compilers count on this delay when they move the stack pointer.
  }
  return kind !== SEI_OR_RETI;
}
