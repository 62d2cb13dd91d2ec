/* These are the steps that a unit is made of. A signal stands for two arguments: its bank, and its bit there.
 *
 * An AVR can skip one instruction on one bit, so with an 8-bit sum each step takes two cycles whichever
 * way it goes. Compilers do not find this, hence the assembly. There is no "add constant" instruction,
 * so it subtracts the opposite.
 *
 * Every step is volatile, so the compiler runs them in the order written and shares no work between them.
 * It then holds only the variables that network.c names, which keeps the stack frame small. */
#ifndef SUMS_H
#define SUMS_H

#include <stdint.h>

/* Each sum is as narrow as its worst case allows. */
typedef int8_t sum8_t;
typedef int16_t sum16_t;
typedef int32_t sum32_t;
typedef uint8_t byte_t;

#define STEP __asm__ volatile
#define OPPOSITE(weight, byte) "n"(-(long long)(weight) >> 8 * (byte) & 0xFF)

/* Clang takes no 32-bit operand, so such a sum goes into a step as the halves `low` and `high`. */
#define IN_HALVES(sum, step)                                                           \
    do {                                                                               \
        uint16_t low = (uint16_t)(sum), high = (uint16_t)((uint32_t)(sum) >> 16);      \
        step;                                                                          \
        (sum) = (sum32_t)((uint32_t)high << 16 | low);                                 \
    } while (0)

/* Adds the weight if the signal is 1. */
#define ADD_IF(sum, weight, signal) ADD_IF_BIT(sum, weight, signal)
#define ADD_IF_BIT(sum, weight, bank, bit)                                             \
    if (sizeof(sum) == 1)                                                              \
        STEP("sbrc %1, %2 \n subi %0, %3"                                              \
             : "+d"(sum) : "r"(bank), "n"(bit), OPPOSITE(weight, 0));                  \
    else if (sizeof(sum) == 2)                                                         \
        STEP(".if %3 \n sbrs %1, %2 \n rjmp 1f \n subi %A0, %3 \n sbci %B0, %4 \n 1: \n" \
             ".else \n sbrc %1, %2 \n subi %B0, %4 \n .endif"                          \
             : "+d"(sum) : "r"(bank), "n"(bit), OPPOSITE(weight, 0), OPPOSITE(weight, 1)); \
    else                                                                               \
        IN_HALVES(sum, STEP("sbrs %2, %3 \n rjmp 1f \n"                                \
                            "subi %A0, %4 \n sbci %B0, %5 \n sbci %A1, %6 \n sbci %B1, %7 \n 1:" \
                            : "+d"(low), "+d"(high)                                    \
                            : "r"(bank), "n"(bit), OPPOSITE(weight, 0), OPPOSITE(weight, 1), \
                              OPPOSITE(weight, 2), OPPOSITE(weight, 3)))

/* Adds the weight if the unit whose sum this continues has fired. Bit 7 is the sign. */
#define ADD_IF_FIRED(sum, weight)                                                      \
    if (sizeof(sum) == 1)                                                              \
        STEP("sbrs %0, 7 \n subi %0, %1" : "+d"(sum) : OPPOSITE(weight, 0));           \
    else if ((sum) >= 0)                                                               \
        (sum) += (weight)

/* This macro multiplies one byte by a constant, for a sum of up to four bytes. It takes the constant's lowest
 * byte, and then calls itself for the rest, one place higher. MUL leaves its product in r1:r0. Compiled code
 * expects r1 to be zero, and clearing it leaves the carry alone. Adding once or twice is quicker than MUL. */
__asm__(".macro add_multiple add, adc, constant, byte, scratch, sum0, sum1, sum2, sum3 \n"
        "  .if ((\\constant) & 0xFF) > 2                                               \n"
        "    ldi \\scratch, (\\constant) & 0xFF                                        \n"
        "    mul \\scratch, \\byte                                                     \n"
        "    \\add \\sum0, r0                                                          \n"
        "    carry_into \\adc, \\sum1                                                  \n"
        "    clr r1                                                                    \n"
        "    carry_into \\adc, \\sum2, \\sum3                                          \n"
        "  .else                                                                       \n"
        "    .rept (\\constant) & 0xFF                                                 \n"
        "      \\add \\sum0, \\byte                                                    \n"
        "      carry_into \\adc, \\sum1, \\sum2, \\sum3                                \n"
        "    .endr                                                                     \n"
        "  .endif                                                                      \n"
        "  .ifnb \\sum1                                                                \n"
        "    add_multiple \\add, \\adc, \\constant>>8, \\byte, \\scratch, \\sum1, \\sum2, \\sum3 \n"
        "  .endif                                                                      \n"
        ".endm                                                                         \n"
        ".macro carry_into adc, first, second, third                                   \n"
        "  .ifnb \\first                                                               \n"
        "    \\adc \\first, r1                                                         \n"
        "    carry_into \\adc, \\second, \\third                                       \n"
        "  .endif                                                                      \n"
        ".endm                                                                         \n");

#define MULTIPLY(weight, value, at, sum_bytes, ...)                                    \
    STEP(".if %[is_negative] \n"                                                       \
         "add_multiple sub, sbc, %[size], %[byte], %[scratch], " sum_bytes "\n .else \n" \
         "add_multiple add, adc, %[size], %[byte], %[scratch], " sum_bytes "\n .endif" \
         : __VA_ARGS__, [scratch] "=&d"(scratch)                                       \
         : [byte] "r"(BYTE_OF(value, at)), [is_negative] "n"((weight) < 0),            \
           [size] "n"((long)((unsigned long)((weight) < 0 ? -(weight) : (weight)) << 8 * (at))))
#define BYTE_OF(value, at) ((uint8_t)((int32_t)(value) >> 8 * (at)))
#define ADD_BYTE_PRODUCT(sum, weight, value, at)                                       \
    if (sizeof(sum) == 1)                                                              \
        MULTIPLY(weight, value, at, "%0", "+&d"(sum));                                  \
    else if (sizeof(sum) == 2)                                                         \
        MULTIPLY(weight, value, at, "%A0, %B0", "+&d"(sum));                            \
    else                                                                               \
        IN_HALVES(sum, MULTIPLY(weight, value, at, "%A0, %B0, %A1, %B1", "+&d"(low), "+&d"(high)))

/* Adds the weight times a value of one byte. In a signed value, the top bit counts as a negative power of two. */
#define ADD_PRODUCT(sum, weight, value)                                                \
    do {                                                                               \
        uint8_t scratch;                                                               \
        ADD_BYTE_PRODUCT(sum, weight, value, 0);                                       \
        if ((__typeof__(value))-1 < 1 && sizeof(value) < sizeof(sum)) {                \
            ADD_IF_BIT(sum, -(weight) * (1LL << 8 * sizeof(value)), BYTE_OF(value, sizeof(value) - 1), 7); \
        }                                                                              \
    } while (0)

/* Does the same for a value of two or four bytes. It has its own name since it takes longer to compile. */
#define ADD_WIDE_PRODUCT(sum, weight, value)                                           \
    do {                                                                               \
        uint8_t scratch;                                                               \
        ADD_PRODUCT(sum, weight, value);                                               \
        ADD_BYTE_PRODUCT(sum, weight, value, 1);                                       \
        if (sizeof(value) == 4) {                                                      \
            ADD_BYTE_PRODUCT(sum, weight, value, 2);                                   \
            ADD_BYTE_PRODUCT(sum, weight, value, 3);                                   \
        }                                                                              \
    } while (0)

/* Sets the signal, which starts at 0, if the sum is not negative. */
#define FIRE(sum, signal) SET_UNLESS("sbrs", BYTE_OF(sum, sizeof(sum) - 1), 7, signal)
#define FIRE_ON_BIT(sum, bit, signal) SET_UNLESS("sbrc", sum, bit, signal)
#define SET_UNLESS(skip, tested, tested_bit, bank, bit) \
    STEP(skip " %1, %2 \n ori %0, %3" : "+d"(bank) : "r"(tested), "n"(tested_bit), "n"(1 << (bit)))

#define SET_IF(condition, signal) SET_BIT_IF(condition, signal)
#define SET_BIT_IF(condition, bank, bit)     \
    if (condition) (bank) |= 1 << (bit);     \
    STEP("" : "+r"(bank))

/* A variable for which the stack frame has no room waits in RAM, and is fetched for each unit that reads it. */
#define PUT_AWAY(variable)                                  \
    static volatile __typeof__(variable) variable##_in_ram; \
    variable##_in_ram = (variable);                         \
    STEP("" ::: "memory")
#define FETCH(variable)      \
    STEP("" ::: "memory");   \
    (variable) = variable##_in_ram

#endif
