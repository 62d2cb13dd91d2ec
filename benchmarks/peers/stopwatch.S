; Calls the machine code in kernel.bin with every 16-bit argument, and holds D13 high during each call.
#include <avr/io.h>

    .global main
main:
    sbi _SFR_IO_ADDR(DDRB), 5
    clr r28
    clr r29
1:  movw r24, r28
    sbi _SFR_IO_ADDR(PORTB), 5
    call kernel
    cbi _SFR_IO_ADDR(PORTB), 5
    adiw r28, 1
    brne 1b
    cbi _SFR_IO_ADDR(DDRB), 5
2:  rjmp 2b

kernel:
    .incbin "kernel.bin"
