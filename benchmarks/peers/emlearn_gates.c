/* emlearn's best route for a truth table on an Uno: one regression tree that predicts the packed outputs,
 * inlined into a direct-port loop. The pins are nnembed's defaults. INPUTS, OUTPUTS and TUNED come by -D. */
#include <avr/io.h>

#define float uint8_t /* its leaves are whole numbers, so no float need ever be converted */
#include "model.h"
#undef float

/* Pressed is low. The tree is trained on 0 and 2, because emlearn truncates a threshold of 0.5 to 0.
 * It then takes anything but 0 as pressed, so a tuned loop can hand it the port's bits where they lie. */
#if TUNED
#define FEATURE(port, bit) ((uint8_t)~(port) & _BV(bit))
#else
#define FEATURE(port, bit) ((port) & _BV(bit) ? 0 : 2)
#endif

__attribute__((always_inline)) static inline uint8_t predict(uint8_t d, uint8_t b)
{
    const uint8_t features[] = {
        FEATURE(d, 2), FEATURE(d, 3), FEATURE(d, 4), FEATURE(d, 5),
        FEATURE(d, 6), FEATURE(d, 7), FEATURE(b, 0), FEATURE(b, 1),
    };
    return model_tree_0(features, INPUTS);
}

/* Only for measuring the kernel alone. */
__attribute__((used)) uint8_t kernel(uint16_t ports)
{
    return predict((uint8_t)ports, (uint8_t)(ports >> 8));
}

__attribute__((flatten)) int main(void)
{
    const uint16_t inputs = ((1 << INPUTS) - 1) << 2, outputs = (1 << OUTPUTS) - 1;
    const uint8_t pull_ups = inputs >> 8;
    PORTD = (uint8_t)inputs;
    PORTB = pull_ups;
    DDRC = outputs & 0x3F;
    DDRB = outputs >> 6 << 2;
    UCSR0A = _BV(U2X0);
    UBRR0 = 16;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    for (;;) {
        const uint8_t answer = predict(PIND, INPUTS > 6 ? PINB : 0);
        PORTC = answer;
        if (OUTPUTS > 6) {
            PORTB = pull_ups | answer >> 6 << 2;
        }
        if (UCSR0A & _BV(RXC0)) {
            UDR0 = UDR0;
        }
    }
}
