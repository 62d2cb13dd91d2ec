/* These are the steps that a unit is made of. A signal stands for two arguments: its bank, and its bit
 * there. */
#ifndef SUMS_H
#define SUMS_H

#include <stdint.h>

/* Each sum's type says how many bits its worst case needs. Here a whole register costs no more. */
typedef int32_t sum8_t, sum16_t, sum32_t, byte_t;

/* Adds the weight if the signal is 1: shifts its bit into the sign, and branches on that, in three cycles
 * either way. From plain C, compilers make code that is twice as long, and take minutes on large networks. */
#define ADD_IF(sum, weight, signal) ADD_IF_BIT(sum, weight, signal)
#define ADD_IF_BIT(sum, weight, bank, bit)                               \
    if ((weight) < -255 || (weight) > 255)                               \
        DO_IF_BIT("adds", sum, "l", weight, bank, bit);                  \
    else if ((weight) < 0)                                               \
        DO_IF_BIT("subs", sum, "n", -(weight), bank, bit);               \
    else                                                                 \
        DO_IF_BIT("adds", sum, "n", weight, bank, bit)
#define DO_IF_BIT(instruction, sum, kind, amount, bank, bit)                                    \
    __asm__(".syntax unified \n lsls r3, %1, %2 \n bpl 1f \n" instruction " %0, %3 \n 1:"       \
            : "+l"(sum) : "l"(bank), "n"(31 - (bit)), kind((int32_t)(amount)) : "r3", "cc")

/* Adds the weight if the unit whose sum this continues has fired. */
#define ADD_IF_FIRED(sum, weight) if ((sum) >= 0) (sum) += (weight)

#define ADD_PRODUCT(sum, weight, value) ((sum) += (weight) * (value))
#define ADD_WIDE_PRODUCT ADD_PRODUCT

/* Sets the signal, which starts at 0, if the sum is not negative. */
#define FIRE(sum, signal) SET_BIT_TO(~(uint32_t)(sum) >> 31, signal)
#define FIRE_ON_BIT(sum, bit, signal) SET_BIT_TO((sum) >> (bit) & 1, signal)

#define SET_IF(condition, signal) SET_BIT_TO(condition, signal)
#define SET_BIT_TO(value, bank, bit) ((bank) |= (uint32_t)(value) << (bit))

#endif
