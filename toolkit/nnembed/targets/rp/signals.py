"""What a host and a Pico tell each other outside the protocol."""

BOOTSEL_BAUD = 1200  # most firmware restarts in BOOTSEL mode when its port is set to this

# Only a virtual Pico knows these.
BUTTON_BAUD = 110  # plugs it in again with its BOOTSEL button held
BLOCK_TAKEN = b"\x06"  # its drive has written one block of a UF2
