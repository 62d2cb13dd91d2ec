/* Made by nnembed export (c8b30ab43fe59720), which will not overwrite your changes. */
/* What the sketch and the serial protocol need from each other. */
#ifndef NNEMBED_KIT_H
#define NNEMBED_KIT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Answers all that has arrived. Call it often: a request is lost if it overflows Serial's buffer. */
void protocol_serve(void);
void follow_sensors(void);

/* The sketch supplies the rest. */
int nnembed_read(void);
bool nnembed_write(uint8_t byte);
uint8_t nnembed_ticks(void);
void write_output(int at, bool value);
bool read_output(int at);

#ifdef __cplusplus
}
#endif

#endif
