// What each waveform generation mode makes a timer do. The modes are listed by their numbers, the WGM bits.
export const NOT_PWM = 0, FAST = 1, PHASE_CORRECT = 2, FREQUENCY_CORRECT = 3;
export const OCRA = -1, ICR = -2; // These stand for a top that is read from a register.

// In a PWM mode, only channel A can toggle its pad, and only if the mode `toggles`.
const mode = (shape, top, toggles = false) => ({ shape, top, toggles, isReserved: false });
const reserved = (top) => ({ ...mode(NOT_PWM, top), isReserved: true });

export const MODES_OF_8_BITS = [
  mode(NOT_PWM, 0xff), mode(PHASE_CORRECT, 0xff), mode(NOT_PWM, OCRA), mode(FAST, 0xff),
  reserved(0xff), mode(PHASE_CORRECT, OCRA, true), reserved(0xff), mode(FAST, OCRA, true),
];

export const MODES_OF_16_BITS = [
  mode(NOT_PWM, 0xffff), mode(PHASE_CORRECT, 0xff), mode(PHASE_CORRECT, 0x1ff), mode(PHASE_CORRECT, 0x3ff),
  mode(NOT_PWM, OCRA), mode(FAST, 0xff), mode(FAST, 0x1ff), mode(FAST, 0x3ff),
  mode(FREQUENCY_CORRECT, ICR), mode(FREQUENCY_CORRECT, OCRA, true),
  mode(PHASE_CORRECT, ICR), mode(PHASE_CORRECT, OCRA, true),
  mode(NOT_PWM, ICR), reserved(0xffff), mode(FAST, ICR, true), mode(FAST, OCRA, true),
];
