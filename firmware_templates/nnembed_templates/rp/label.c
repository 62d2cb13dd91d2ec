/* The label has a sector of flash to itself, as near to the end as possible.
 *
 * Other programs keep data there too, such as MicroPython's files. So a sector is taken only if it is blank,
 * and written again only if it holds a sealed label and nothing else. */
#include "runtime.h"

_Static_assert(BOARD_FLASH_BYTES % FLASH_SECTOR_BYTES == 0, "flash_bytes must be a multiple of 4096");
#define LAST_SECTOR (FLASH_START + BOARD_FLASH_BYTES)

typedef struct {
    uint8_t bytes[PORT_LABEL_BYTES];
    uint32_t seal;
} Label;

extern const uint8_t image_end[];

static uintptr_t label_sector;

bool flash_is_blank(uintptr_t from, uintptr_t to)
{
    while (from < to && REGISTER(from) == UINT32_MAX) {
        from += 4;
    }
    return from == to;
}

/* Returns the label's FNV-1a hash. */
static uint32_t seal_of(const volatile Label *label)
{
    uint32_t hash = 2166136261u;
    for (int index = 0; index < PORT_LABEL_BYTES; index++) {
        hash = (hash ^ label->bytes[index]) * 16777619u;
    }
    return hash;
}

static bool is_blank(uintptr_t sector)
{
    return flash_is_blank(sector, sector + FLASH_SECTOR_BYTES);
}

static bool holds_only_a_label(uintptr_t sector)
{
    const volatile Label *const label = (const volatile Label *)sector;
    return label->seal != UINT32_MAX && label->seal == seal_of(label) &&
           flash_is_blank(sector + sizeof(Label), sector + FLASH_SECTOR_BYTES);
}

/* Returns the address of the last sector after the image that fits, or 0 if there is none. */
static uintptr_t last_sector_that(bool (*fits)(uintptr_t sector))
{
    for (uintptr_t sector = LAST_SECTOR; sector >= (uintptr_t)image_end; sector -= FLASH_SECTOR_BYTES) {
        if (fits(sector)) {
            return sector;
        }
    }
    return 0;
}

void label_start(void)
{
    const uintptr_t sealed = last_sector_that(holds_only_a_label);
    /* A label with no seal may be there, and the host can tell. */
    label_sector = sealed ? sealed : LAST_SECTOR;
}

uint8_t port_label_byte(uint8_t index)
{
    return ((const volatile Label *)label_sector)->bytes[index];
}

bool port_store_label(const uint8_t bytes[PORT_LABEL_BYTES])
{
    union {
        Label label;
        uint8_t bytes[FLASH_PAGE_BYTES];
    } page;
    bool changed = false; /* A repeated request erases nothing. */
    for (uint32_t index = 0; index < FLASH_PAGE_BYTES; index++) {
        page.bytes[index] = index < PORT_LABEL_BYTES ? bytes[index] : 0xFF;
        changed |= index < PORT_LABEL_BYTES && bytes[index] != port_label_byte((uint8_t)index);
    }
    const uintptr_t sector = holds_only_a_label(label_sector) ? label_sector : last_sector_that(is_blank);
    if (changed && sector) {
        page.label.seal = seal_of(&page.label);
        rom_write_sector(sector, &page);
        label_sector = sector;
    }
    return true;
}
