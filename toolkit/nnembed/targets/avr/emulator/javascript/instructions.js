// avr8js executes most instructions. This file adds those that it leaves out, and mends those that it gets wrong.
import { avrInstruction } from "avr8js";

export const SREG = 0x5f, INTERRUPTS_ON = 0x80;
const CARRY = 0x01, ZERO = 0x02, NEGATIVE = 0x04, OVERFLOW = 0x08, SIGN = 0x10, HALF_CARRY = 0x20;

// The kinds of instruction come in groups, which `execute` tells apart by their order.
const PLAIN = 0;
const ADD = 1, ADC = 2, SUB = 3, SBC = 4, CP = 5, CPC = 6, SUBI = 7, SBCI = 8, CPI = 9;
const MOV = 10, MOVW = 11, LDI = 12, RJMP = 13, PUSH = 14, POP = 15;
const NEG = 16, SBIW = 17, FMULSU = 18, CBI = 19, SEI_OR_RETI = 20, OUT_SREG = 21, SLEEP = 22, SPM = 23;
const FAR = 24, UNUSED = 25, ILLEGAL = 26;

// Each line has a kind, the mask of the bits that identify it, and their values. A later line overrules an earlier one.
const PATTERNS = [
  [ADD, 0xfc00, 0x0c00],
  [ADC, 0xfc00, 0x1c00],
  [SUB, 0xfc00, 0x1800],
  [SBC, 0xfc00, 0x0800],
  [CP, 0xfc00, 0x1400],
  [CPC, 0xfc00, 0x0400],
  [SUBI, 0xf000, 0x5000],
  [SBCI, 0xf000, 0x4000],
  [CPI, 0xf000, 0x3000],
  [MOV, 0xfc00, 0x2c00],
  [MOVW, 0xff00, 0x0100],
  [LDI, 0xf000, 0xe000],
  [RJMP, 0xf000, 0xc000],
  [PUSH, 0xfe0f, 0x920f],
  [POP, 0xfe0f, 0x900f],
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
  if (kind >= NEG) return executeRare(cpu, opcode, kind);
  if (kind === PLAIN) {
    avrInstruction(cpu);
    return true;
  }
  if (kind < MOV) addOrSubtract(cpu.data, opcode, kind);
  else move(cpu, opcode, kind);
  if (++cpu.pc >= cpu.progMem.length) cpu.pc -= cpu.progMem.length;
  cpu.cycles++;
  return true;
}

// avr8js takes the half carry from the wrong bit, and misses a result of zero that comes with a borrow.
function addOrSubtract(data, opcode, kind) {
  const before = data[SREG], isImmediate = kind >= SUBI, isSum = kind <= ADC;
  const takesCarry = kind === ADC || kind === SBC || kind === CPC || kind === SBCI;
  const target = ((opcode >> 4) & 31) | (isImmediate ? 16 : 0), left = data[target];
  const right = isImmediate ? constantOf(opcode) : data[sourceOf(opcode)], carry = takesCarry ? before & CARRY : 0;
  const result = isSum ? left + right + carry : left - right - carry;
  if (kind !== CP && kind !== CPC && kind !== CPI) data[target] = result;
  const carries = left ^ right ^ result; // Each bit of this is the carry into that place.
  const negative = (result >> 7) & 1, overflow = ((carries >> 7) ^ (carries >> 8)) & 1;
  const zero = result & 0xff ? 0 : takesCarry && !isSum ? before & ZERO : ZERO;
  const flags = ((carries >> 8) & CARRY) | zero | (negative * NEGATIVE) | (overflow * OVERFLOW);
  data[SREG] = (before & 0xc0) | flags | ((negative ^ overflow) * SIGN) | ((carries << 1) & HALF_CARRY);
}

// These are here for speed alone. They are common, and avr8js tries its opcodes one by one in alphabetical order.
function move(cpu, opcode, kind) {
  const { data, dataView } = cpu, target = (opcode >> 4) & 31;
  switch (kind) {
    case MOV:
      data[target] = data[sourceOf(opcode)];
      return;
    case MOVW:
      dataView.setUint16(2 * (target & 15), dataView.getUint16(2 * (opcode & 15)));
      return;
    case LDI:
      data[target | 16] = constantOf(opcode);
      return;
    case RJMP:
      cpu.pc += (opcode << 20) >> 20;
      break;
    case PUSH:
      data[cpu.stackPointer--] = data[target];
      break;
    case POP:
      data[target] = data[++cpu.stackPointer];
  }
  cpu.cycles++;
}

const sourceOf = (opcode) => (opcode & 15) | ((opcode >> 5) & 16);
const constantOf = (opcode) => (opcode & 15) | ((opcode >> 4) & 0xf0);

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
