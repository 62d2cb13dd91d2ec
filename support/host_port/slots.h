/* A journal whose slots are only variables. */
#define SLOT_COUNT 4

static uint32_t slots[SLOT_COUNT][RECORD_WORDS];

#define slot_word(slot, index) (slots[slot][index])
#define slot_write(slot, words) __builtin_memcpy(slots[slot], words, sizeof slots[slot])
