"""How fast a virtual Pico runs programs that never rest, in emulated MHz, as a Markdown table.

    python -m benchmarks.emulator [IMAGE...]

Each program runs for a quarter of a second of the chip's time, and is then timed for three more. The figure
is the best of those. No program has a loop that can be skipped. Any UF2 images that are named are timed too.
"""

import sys
import time
from pathlib import Path

from nnembed.firmware.images import read_program
from support.pico_programs import PICO, flash_of

PINS = "OUT_OF_RESET(1 << 5 | 1 << 8); FUNCTION(2, 5); FUNCTION(16, 5); R(0xD0000024) = 1 << 16;"
PROGRAMS = {
    "a checksum over a table": """
        volatile uint8_t table[256]; volatile uint32_t result;
        int main(void) {
            for (uint32_t sum = 1;; result = sum) for (int at = 0; at < 256; at++) {
                sum ^= table[at]++;
                for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (0xEDB88320 & -(sum & 1));
            }
        }""",
    "calls and divisions": """
        volatile uint32_t result;
        __attribute__((noinline)) uint32_t gcd(uint32_t a, uint32_t b) { return b ? gcd(b, a % b) : a; }
        int main(void) { for (uint32_t n = 1;; n++) result += gcd(n * 2654435761u, 1000003); }""",
    "a pin loop that counts its turns": f"""
        volatile uint32_t turns;
        int main(void) {{ {PINS} for (;; turns++) R(0xD0000010) = (R(0xD0000004) >> 2 & 1) << 16; }}""",
    "a pin toggled in a loop": f"int main(void) {{ {PINS} for (;;) R(0xD000001C) = 1 << 16; }}",
    "a loop on the timer": """
        volatile uint32_t turns, now;
        int main(void) {
            OUT_OF_RESET(1 << 21); R(0x4005802C) = 0x20C;
            for (;; turns++) now = R(0x40054028);
        }""",
}


def megahertz(flash: bytes) -> float:
    chip, cycles, seconds = PICO.chip.emulator(PICO, flash), PICO.clock_hz // 4, []
    chip.mark_foreign()
    chip.set_line(0, dtr=True)
    for _ in range(4):
        start = time.perf_counter()
        chip.run(cycles)
        seconds.append(time.perf_counter() - start)
    assert not chip.halted, chip.halted
    return cycles / min(seconds[1:]) / 1e6


def main(images: list[Path]) -> None:
    print("| Program | Emulated MHz |\n|---|--:|")
    for name, program in PROGRAMS.items():
        print(f"| {name} | {megahertz(flash_of(program)):,.0f} |")
    for image in images:
        print(f"| {image.name} | {megahertz(read_program(image, PICO)):,.0f} |")


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])])
