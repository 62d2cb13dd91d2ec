// Where the two chips differ, beyond what chip.py passes in: their vectors' numbers, addresses, pads and ADC inputs.
// A timer's `vector` is the first of its own. A `powerBit` counts on from PRR0 into PRR1.
import { BANDGAP_VOLTS } from "./adc.js";

const DIDR2 = 0x7d, DIDR0 = 0x7e, DIDR1 = 0x7f;
const SENSOR_VOLTS = 0.314; // The temperature sensor gives this at 25 °C.

const upTo = (count) => [...Array(count).keys()];
const padsOf = (letter, count = 8) => upTo(count).map((bit) => letter + bit);
const singleEnded = (first) => upTo(8).map((at) => ({ channel: first + at }));

// The ATmega2560 offers the same differences and gains for each eight of its channels.
function inputsOfBank(first) {
  const difference = (plus, minus, gain) => ({ channel: first + plus, minus: first + minus, gain });
  const amplified = (low) => [10, 200].flatMap((gain) => [difference(low, low, gain), difference(low + 1, low, gain)]);
  return [
    ...singleEnded(first), ...amplified(0), ...amplified(2),
    ...upTo(8).map((plus) => difference(plus, 1, 1)), ...upTo(6).map((plus) => difference(plus, 2, 1)),
  ];
}

export const MODELS = {
  atmega328p: {
    signature: [0x1e, 0x95, 0x0f],
    powerMasks: [0xef],
    watchdogVector: 6,
    flashVector: 25,
    eeprom: { vector: 22, bytes: 1024 },
    externalPads: ["D2", "D3"],
    changeGroups: [padsOf("B"), padsOf("C", 7), padsOf("D")],
    inputDisablers: [[DIDR0, padsOf("C", 6)], [DIDR1, ["D6", "D7"]]],
    timers: [
      { address: 0x44, vector: 14, powerBit: 5, outputs: ["D6", "D5"], clockPad: "D4" },
      { address: 0x80, vector: 10, powerBit: 3, outputs: ["B1", "B2"], clockPad: "D5", capturePad: "B0" },
      { address: 0xb0, vector: 7, powerBit: 6, outputs: ["B3", "D3"] },
    ],
    uarts: [{ address: 0xc0, vector: 18, powerBit: 1, receivePad: "D0", transmitPad: "D1" }],
    spi: { vector: 17, pads: ["B2", "B5", "B3", "B4"] }, // The pads are SS, SCK, MOSI and MISO.
    twi: { vector: 24, pads: ["C4", "C5"] }, // The pads are SDA and SCL.
    comparator: { vector: 23, inputs: ["D6", "D7"] },
    adc: {
      vector: 21,
      channelPads: padsOf("C", 6), // Channels 6 and 7 have pins that belong to no port.
      muxMask: 0x0f,
      inputs: { ...singleEnded(0), 8: { volts: SENSOR_VOLTS }, 14: { volts: BANDGAP_VOLTS }, 15: { volts: 0 } },
      internalReferences: [null, BANDGAP_VOLTS],
    },
  },
  atmega2560: {
    signature: [0x1e, 0x98, 0x01],
    powerMasks: [0xef, 0x3f],
    watchdogVector: 12,
    flashVector: 40,
    eeprom: { vector: 30, bytes: 4096 },
    externalPads: [...padsOf("D", 4), ...padsOf("E").slice(4)],
    changeGroups: [padsOf("B"), ["E0", ...padsOf("J", 7)], padsOf("K")],
    inputDisablers: [[DIDR0, padsOf("F")], [DIDR1, ["E2", "E3"]], [DIDR2, padsOf("K")]],
    timers: [
      { address: 0x44, vector: 21, powerBit: 5, outputs: ["B7", "G5"], clockPad: "D7" },
      { address: 0x80, vector: 16, powerBit: 3, outputs: ["B5", "B6", "B7"], clockPad: "D6", capturePad: "D4" },
      { address: 0xb0, vector: 13, powerBit: 6, outputs: ["B4", "H6"] },
      { address: 0x90, vector: 31, powerBit: 11, outputs: ["E3", "E4", "E5"], clockPad: "E6", capturePad: "E7" },
      { address: 0xa0, vector: 41, powerBit: 12, outputs: ["H3", "H4", "H5"], clockPad: "H7", capturePad: "L0" },
      { address: 0x120, vector: 46, powerBit: 13, outputs: ["L3", "L4", "L5"], clockPad: "L2", capturePad: "L1" },
    ],
    uarts: [
      { address: 0xc0, vector: 25, powerBit: 1, receivePad: "E0", transmitPad: "E1" },
      { address: 0xc8, vector: 36, powerBit: 8, receivePad: "D2", transmitPad: "D3" },
      { address: 0xd0, vector: 51, powerBit: 9, receivePad: "H0", transmitPad: "H1" },
      { address: 0x130, vector: 54, powerBit: 10, receivePad: "J0", transmitPad: "J1" },
    ],
    spi: { vector: 24, pads: ["B0", "B1", "B2", "B3"] },
    twi: { vector: 39, pads: ["D1", "D0"] },
    comparator: { vector: 28, inputs: ["E2", "E3"] },
    adc: {
      vector: 29,
      channelPads: [...padsOf("F"), ...padsOf("K")],
      muxMask: 0x3f,
      inputs: [...inputsOfBank(0), { volts: BANDGAP_VOLTS }, { volts: 0 }, ...inputsOfBank(8)],
      internalReferences: [BANDGAP_VOLTS, 2.56],
    },
  },
};
