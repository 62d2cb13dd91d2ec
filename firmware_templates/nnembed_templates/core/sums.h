/* The steps that a unit is made of. A signal stands for two arguments: its bank, and its bit there. */
#ifndef SUMS_H
#define SUMS_H

#include <stdint.h>

/* Each sum's type says how many bits its worst case needs, and has at least that many. */
typedef int sum8_t;
typedef int32_t sum16_t;
typedef int32_t sum32_t;

#define BIT_IS_SET(bank, bit) (((bank) >> (bit)) & 1)
#define SET_BIT(bank, bit) ((bank) = (bank_t)((bank) | (bank_t)1 << (bit)))

/* Adds the weight if the signal is 1. */
#define ADD_IF(sum, weight, signal) ADD_IF_BIT(sum, weight, signal)
#define ADD_IF_BIT(sum, weight, bank, bit) if (BIT_IS_SET(bank, bit)) (sum) += (weight)

/* Adds the weight if the unit whose sum this continues has fired. */
#define ADD_IF_FIRED(sum, weight) if ((sum) >= 0) (sum) += (weight)

/* Sets the signal, which starts at 0, if the sum is not negative. */
#define FIRE(sum, signal) if ((sum) >= 0) SET_BIT(signal)
#define FIRE_ON_BIT(sum, bit, signal) if (BIT_IS_SET(sum, bit)) SET_BIT(signal)

#define SET_IF(condition, signal) if (condition) SET_BIT(signal)

#endif
