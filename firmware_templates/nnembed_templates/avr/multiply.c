/* Clang calls this for a 32-bit product, and there is no library to supply it. GCC brings its own. */
#ifdef __clang__

/* Multiplies r25..r22 by r21..r18 byte by byte, and gathers the product in r31, r30, r27, r26. */
__attribute__((naked, used)) void __mulsi3(void)
{
    __asm__(
        "mul r22, r18 \n movw r26, r0                                        \n"
        "mul r23, r19 \n movw r30, r0                                        \n"
        "mul r22, r20 \n add r30, r0 \n adc r31, r1                          \n"
        "mul r24, r18 \n add r30, r0 \n adc r31, r1                          \n"
        "mul r22, r21 \n add r31, r0                                         \n"
        "mul r23, r20 \n add r31, r0                                         \n"
        "mul r24, r19 \n add r31, r0                                         \n"
        "mul r25, r18 \n add r31, r0                                         \n"
        "clr r25                                                             \n"
        "mul r22, r19 \n add r27, r0 \n adc r30, r1 \n adc r31, r25          \n"
        "mul r23, r18 \n add r27, r0 \n adc r30, r1 \n adc r31, r25          \n"
        "movw r22, r26 \n movw r24, r30 \n clr r1 \n ret");
}

#endif
