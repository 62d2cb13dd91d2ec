#include "port.h"

__asm__(".pushsection .start, \"ax\" \n .global reset \n reset: li sp, 0xC000 \n j main \n .popsection");

void port_start(void) {}
void port_flush(void) {}
int port_read(void) { return (int)IO->serial; }
bool port_write(uint8_t byte) { IO->serial = byte; return true; }
uint8_t port_ticks(void) { return (uint8_t)IO->ticks; }
uint8_t port_label_byte(uint8_t index) { return index; }
bool port_store_label(const uint8_t label[PORT_LABEL_BYTES]) { return label; }
uint8_t port_unique_id_byte(uint8_t index) { return index; }
