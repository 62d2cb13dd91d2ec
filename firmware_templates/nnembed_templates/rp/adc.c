/* The ADC has 12 bits, and its channels 0 to 3 are GP26 to GP29. A conversion takes 2 microseconds. */
#include "runtime.h"

typedef struct {
    Register control, result;
} Adc;

#define ADC ((Adc *)ADC_ADDRESS)
#define ADC_ENABLE (1u << 0)
#define ADC_START_ONCE (1u << 2)
#define ADC_READY (1u << 8)
#define ADC_CHANNEL_SHIFT 12
#define ADC_FIRST_PIN 26
#define ADC_CHANNELS 4

static void adc_wait(void)
{
    while (!(ADC->control & ADC_READY)) {
    }
}

void adc_start(void)
{
    /* A digital input draws current when it sits between the rails, as these pins may. */
    for (int channel = 0; channel < ADC_CHANNELS; channel++) {
        CLEAR_BITS(PADS_BANK0[ADC_FIRST_PIN + channel], PAD_INPUT_ENABLE);
    }
    restart_blocks(BLOCK_ADC);
    ADC->control = ADC_ENABLE;
    adc_wait();
}

uint16_t port_read_adc(uint8_t channel)
{
    PADS_BANK0[ADC_FIRST_PIN + channel] = PAD_OUTPUT_DISABLE; /* The default pull-down would load a sensor. */
    ADC->control = ADC_ENABLE | (uint32_t)channel << ADC_CHANNEL_SHIFT;
    SET_BITS(ADC->control, ADC_START_ONCE);
    adc_wait();
    return (uint16_t)ADC->result;
}
