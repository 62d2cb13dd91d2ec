/* What the files of the RP2040 port ask of each other. */
#ifndef RUNTIME_H
#define RUNTIME_H

#include "board.h"
#include "port.h"

/* timer.c */
void timer_start(void);
uint32_t timer_microseconds(void);
void timer_call_again_soon(void); /* makes port_has_work() true within 200 microseconds */
void timer_acknowledge(void);

/* rom.c */
void rom_read_unique_id(void);
void rom_enter_bootloader(void);

/* adc.c */
void adc_start(void);

/* uart.c */
void uart_start(void);
int uart_read(void);
bool uart_write(uint8_t byte);

/* usb_device.c */
void usb_start(void);
void usb_serve(void);

/* usb_serial.c */
bool usb_has_input(void);
uint8_t usb_read(void);
bool usb_write(uint8_t byte);
void usb_flush(void);

#endif
