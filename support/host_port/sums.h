/* The tuned network's steps in portable C. The sums are as narrow as on an AVR, and any overflow is a fault. */
#ifndef SUMS_H
#define SUMS_H

#include <stdint.h>
#include <stdlib.h>

typedef int8_t sum8_t;
typedef int16_t sum16_t;
typedef int32_t sum32_t;
typedef uint8_t byte_t;

#define ADD_PRODUCT(sum, weight, value) if (__builtin_add_overflow(sum, (int64_t)(weight) * (value), &(sum))) abort()
#define ADD_WIDE_PRODUCT ADD_PRODUCT
#define ADD_IF(sum, weight, signal) ADD_IF_BIT(sum, weight, signal)
#define ADD_IF_BIT(sum, weight, bank, bit) ADD_PRODUCT(sum, weight, (bank) >> (bit) & 1)
#define ADD_IF_FIRED(sum, weight) ADD_PRODUCT(sum, weight, (sum) >= 0)

#define FIRE(sum, signal) SET_BIT_TO((sum) >= 0, signal)
#define FIRE_ON_BIT(sum, bit, signal) SET_BIT_TO((sum) >> (bit) & 1, signal)
#define SET_IF(condition, signal) SET_BIT_TO(condition, signal)
#define SET_BIT_TO(value, bank, bit) ((bank) |= (uint32_t)(value) << (bit))

#endif
