/* There is no C library, but a compiler may call these two to copy or clear a struct. */
#include <stddef.h>

/* The pointers are volatile so that the compiler does not turn each loop back into a call to itself. */
void *memcpy(void *destination, const void *source, size_t count)
{
    volatile char *to = destination;
    const char *from = source;
    while (count--) {
        *to++ = *from++;
    }
    return destination;
}

void *memset(void *destination, int value, size_t count)
{
    volatile char *to = destination;
    while (count--) {
        /* This label tells the build how often the loop runs. The pin loop clears only banks: at most 16 bytes. */
        __asm__ volatile("lap_16_%=:" ::);
        *to++ = (char)value;
    }
    return destination;
}
