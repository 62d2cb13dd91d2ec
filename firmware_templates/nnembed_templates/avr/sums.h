/* The steps that a unit is made of. A signal stands for two arguments: its bank, and its bit there.
 *
 * An AVR can skip one instruction on one bit, so with an 8-bit sum each step takes two cycles whichever
 * way it goes. Compilers do not find this, hence the assembly. There is no "add constant" instruction,
 * so it subtracts the opposite. */
#ifndef SUMS_H
#define SUMS_H

#include <stdint.h>

/* Each sum is as narrow as its worst case allows. */
typedef int8_t sum8_t;
typedef int16_t sum16_t;
typedef int32_t sum32_t;

#define OPPOSITE(weight, byte) "n"(-(long)(weight) >> 8 * (byte) & 0xFF)

/* Adds the weight if the signal is 1. */
#define ADD_IF(sum, weight, signal) ADD_IF_BIT(sum, weight, signal)
#define ADD_IF_BIT(sum, weight, bank, bit)                                                    \
    if (sizeof(sum) == 1)                                                                     \
        __asm__("sbrc %1, %2 \n subi %0, %3"                                                  \
                : "+d"(sum) : "r"(bank), "n"(bit), OPPOSITE(weight, 0));                      \
    else if (sizeof(sum) == 2)                                                                \
        __asm__("sbrs %1, %2 \n rjmp 1f \n subi %A0, %3 \n sbci %B0, %4 \n 1:"                \
                : "+d"(sum) : "r"(bank), "n"(bit), OPPOSITE(weight, 0), OPPOSITE(weight, 1)); \
    else if ((bank) >> (bit) & 1)                                                             \
        (sum) += (weight)

/* Adds the weight if the unit whose sum this continues has fired. Bit 7 is the sign. */
#define ADD_IF_FIRED(sum, weight)                                              \
    if (sizeof(sum) == 1)                                                      \
        __asm__("sbrs %0, 7 \n subi %0, %1" : "+d"(sum) : OPPOSITE(weight, 0)); \
    else if ((sum) >= 0)                                                       \
        (sum) += (weight)

/* Sets the signal, which starts at 0, if the sum is not negative. */
#define FIRE(sum, signal) SET_UNLESS("sbrs", (uint8_t)((sum) >> 8 * (sizeof(sum) - 1)), 7, signal)
#define FIRE_ON_BIT(sum, bit, signal) SET_UNLESS("sbrc", sum, bit, signal)
#define SET_UNLESS(skip, tested, tested_bit, bank, bit) \
    __asm__(skip " %1, %2 \n ori %0, %3" : "+d"(bank) : "r"(tested), "n"(tested_bit), "n"(1 << (bit)))

#define SET_IF(condition, signal) if (condition) SET_BIT(signal)
#define SET_BIT(bank, bit) ((bank) |= 1 << (bit))

#endif
