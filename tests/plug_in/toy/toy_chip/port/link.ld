ENTRY(reset)

SECTIONS
{
    .text 0 : { KEEP(*(.start)) *(.text*) *(.rodata*) *(.srodata*) }
    .bss 0x8000 (NOLOAD) : { *(.bss*) *(.sbss*) }
}
