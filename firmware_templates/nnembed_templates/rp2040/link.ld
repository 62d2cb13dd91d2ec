/* Flash holds the second-stage bootloader, the start-up code, and a copy of the program, which runs from SRAM. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 16M
    SRAM (rwx) : ORIGIN = 0x20000000, LENGTH = 264K
}

ENTRY(reset)

SECTIONS {
    .boot : {
        KEEP(*(.boot2))
        boot2_end = .;
        . = ALIGN(256);
        KEEP(*(.vectors))
        *(.start)
        . = ALIGN(4);
    } > FLASH

    .text : ALIGN(4) {
        program_start = .;
        KEEP(*(.text.network)) /* the build measures it, even if every call was inlined */
        *(.text .text.* .rodata .rodata.* .data .data.*)
        . = ALIGN(4);
        program_end = .;
    } > SRAM AT > FLASH
    program_in_flash = LOADADDR(.text);

    .bss (NOLOAD) : ALIGN(4) {
        zeros_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        zeros_end = .;
    } > SRAM AT > SRAM

    stack_top = ORIGIN(SRAM) + LENGTH(SRAM);

    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab .ARM.extab.*) }
}

ASSERT(boot2_end <= ORIGIN(FLASH) + 252, "boot2 leaves no room for its checksum")
ASSERT(zeros_end + 4K <= stack_top, "the program leaves no room in SRAM for the stack")
