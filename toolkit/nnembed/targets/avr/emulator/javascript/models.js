// Where the two chips differ, beyond what chip.py passes in: interrupt vectors (word addresses), the pads
// that peripherals use, and the ADC.
import {
  ADCMuxInputType, adcConfig, eepromConfig, spiConfig, timer0Config, timer1Config, timer2Config, twiConfig,
} from "avr8js";

const PINB = 0x23, PINC = 0x26, PIND = 0x29, PINE = 0x2c, PING = 0x32, PINH = 0x100, PINJ = 0x103, PINK = 0x106;

const singleEnded = (mux, channel) => [mux, { type: ADCMuxInputType.SingleEnded, channel }];
const vectors = (compAInterrupt, ovfInterrupt) => ({
  compAInterrupt,
  compBInterrupt: compAInterrupt + 2,
  ovfInterrupt,
});
const wavePads = ([portA, compPinA], [portB, compPinB]) =>
  ({ compPortA: portA + 2, compPinA, compPortB: portB + 2, compPinB }); // avr8js goes by the PORT register
const wholePort = (address) => (levels) => levels(address);

export const MODELS = {
  atmega328p: {
    interruptCycles: 4,
    eepromBytes: 1024,
    watchdogVector: 0x0c,
    uartVector: 0x24,
    receivePort: PIND, // its bit 0 is RXD
    otherUarts: [],
    externalPads: [[PIND, 2], [PIND, 3]],
    changeGroups: [PINB, PINC, PIND].map(wholePort),
    timers: [timer0Config, timer1Config, timer2Config],
    eeprom: eepromConfig,
    spi: spiConfig,
    twi: twiConfig,
    adc: adcConfig,
  },
  atmega2560: {
    interruptCycles: 5,
    eepromBytes: 4096,
    watchdogVector: 0x18,
    uartVector: 0x32,
    receivePort: PINE,
    otherUarts: [0xc8, 0xd0, 0x130], // their status registers
    externalPads: [0, 1, 2, 3, 4, 5, 6, 7].map((bit) => [bit < 4 ? PIND : PINE, bit]),
    changeGroups: [wholePort(PINB), (levels) => (levels(PINJ) << 1) | (levels(PINE) & 1), wholePort(PINK)],
    timers: [
      { ...timer0Config, ...vectors(0x2a, 0x2e), ...wavePads([PINB, 7], [PING, 5]) },
      { ...timer1Config, ...vectors(0x22, 0x28), ...wavePads([PINB, 5], [PINB, 6]) },
      { ...timer2Config, ...vectors(0x1a, 0x1e), ...wavePads([PINB, 4], [PINH, 6]) },
    ],
    eeprom: { ...eepromConfig, eepromReadyInterrupt: 0x3c },
    spi: { ...spiConfig, spiInterrupt: 0x30 },
    twi: { ...twiConfig, twiInterrupt: 0x4e },
    adc: {
      ...adcConfig,
      adcInterrupt: 0x3a,
      muxInputMask: 0x3f,
      muxChannels: Object.fromEntries(
        [0, 1, 2, 3, 4, 5, 6, 7].flatMap((low) => [singleEnded(low, low), singleEnded(0x20 | low, 8 + low)]),
      ),
    },
  },
};
