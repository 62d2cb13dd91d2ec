// Where the two chips differ, beyond what chip.py passes in: interrupt vectors (word addresses) and the ADC.
import { ADCMuxInputType, adcConfig, eepromConfig, timer0Config, timer1Config, timer2Config } from "avr8js";

const singleEnded = (mux, channel) => [mux, { type: ADCMuxInputType.SingleEnded, channel }];
const vectors = (compAInterrupt, ovfInterrupt) => ({
  compAInterrupt,
  compBInterrupt: compAInterrupt + 2,
  ovfInterrupt,
});

export const MODELS = {
  atmega328p: {
    interruptCycles: 4,
    eepromBytes: 1024,
    watchdogVector: 0x0c,
    uartVector: 0x24,
    receivePort: 0x29, // PIND, whose bit 0 is RXD
    timers: [timer0Config, timer1Config, timer2Config],
    eeprom: eepromConfig,
    adc: adcConfig,
  },
  atmega2560: {
    interruptCycles: 5,
    eepromBytes: 4096,
    watchdogVector: 0x18,
    uartVector: 0x32,
    receivePort: 0x2c, // PINE
    timers: [
      { ...timer0Config, ...vectors(0x2a, 0x2e) },
      { ...timer1Config, ...vectors(0x22, 0x28) },
      { ...timer2Config, ...vectors(0x1a, 0x1e) },
    ],
    eeprom: { ...eepromConfig, eepromReadyInterrupt: 0x3c },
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
