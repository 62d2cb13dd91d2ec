/* A recurrent spiking network in floats, in the shape that the stopwatch calls. model.h has its sizes and numbers.
 * The first byte of a row asks for a step, a new take, or the class, and the rest has a bit for each input. */
#include <stdint.h>

#ifdef __AVR__
#define FLASH __flash
#else
#define FLASH
#endif
#include "model.h"

#ifdef EXPORTED /* model.h is then all that `nnembed export` wrote. */
static model_state_t state;
#define START() model_start(&state)
#define STEP(row) model_step(&state, row)
#define CLASS() model_class(&state)
#elif defined(SKIPS_ZEROS)
typedef struct {
    float current, potential;
} neuron_t;

static neuron_t hidden[HIDDEN], outputs[CLASSES];
static uint16_t totals[CLASSES];
uint8_t spikes[HIDDEN + CLASSES] __attribute__((aligned(2))); /* The benchmark checks these at every step. */

static inline void add_rows(neuron_t *neurons, int count, const FLASH float *weights, const uint8_t *given, int rows)
{
    for (int row = 0; row < rows; row++, weights += count) {
        const float spike = SKIPS_ZEROS ? 1 : given[row];
        for (int at = 0; at < count && (!SKIPS_ZEROS || given[row]); at++) {
            neurons[at].current += spike * weights[at];
        }
    }
}

static inline void leak_currents(neuron_t *neurons, int count, float kept, const FLASH float *biases)
{
    for (int at = 0; at < count; at++) {
        neurons[at].current = HAS_BIASES ? kept * neurons[at].current + biases[at] : kept * neurons[at].current;
    }
}

/* The threshold is 1. A subtraction is snnTorch's, which tests a potential that stayed high as if it were reset again. */
static inline void fire(neuron_t *neurons, int count, float kept, uint8_t *fired)
{
    for (int at = 0; at < count; at++) {
        const float before = neurons[at].potential, potential = kept * before + neurons[at].current;
        fired[at] = potential > 1 && (!SUBTRACTS || before <= 1 || potential > 2);
        neurons[at].potential = !fired[at] ? potential : SUBTRACTS ? potential - 1 : 0;
    }
}

static void STEP(const uint8_t *row)
{
    uint8_t inputs[INPUTS];
    for (int at = 0; at < INPUTS; at++) {
        inputs[at] = row[at / 8] >> at % 8 & 1;
    }
    leak_currents(hidden, HIDDEN, HIDDEN_CURRENT_KEPT, HIDDEN_BIASES);
    add_rows(hidden, HIDDEN, INPUT_WEIGHTS, inputs, INPUTS);
    add_rows(hidden, HIDDEN, RECURRENT_WEIGHTS, spikes, HIDDEN);
    fire(hidden, HIDDEN, HIDDEN_KEPT, spikes);
    leak_currents(outputs, CLASSES, OUTPUT_CURRENT_KEPT, OUTPUT_BIASES);
    add_rows(outputs, CLASSES, OUTPUT_WEIGHTS, spikes, HIDDEN);
    fire(outputs, CLASSES, OUTPUT_KEPT, spikes + HIDDEN);
    for (int at = 0; at < CLASSES; at++) {
        totals[at] += spikes[HIDDEN + at];
    }
}

static uint8_t CLASS(void)
{
    uint8_t chosen = 0;
    for (uint8_t at = 1; at < CLASSES; at++) {
        chosen = totals[at] > totals[chosen] ? at : chosen;
    }
    return chosen;
}

#define START() /* It runs only one take, and starts from zeros. */
#else           /* This has no model. The others' sizes are measured from it. */
#define START()
#define STEP(row)
#define CLASS() 0
#endif

uint8_t network(const uint8_t *row, int32_t *unused)
{
    if (row[0] == 0) {
        STEP(row + 1);
    } else if (row[0] == 1) {
        START();
    } else {
        return CLASS();
    }
    return 0;
}
