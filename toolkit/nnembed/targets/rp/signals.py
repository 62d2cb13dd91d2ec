"""Names the signals that a host and a Pico exchange outside the protocol."""

BOOTSEL_BAUD = 1200  # Most firmware restarts in BOOTSEL mode when its port is set to this speed.

# Only a virtual Pico knows these.
BUTTON_BAUD = 110  # This speed plugs it in again with its BOOTSEL button held.
BLOCK_TAKEN = b"\x06"  # It sends this when its drive has written one block of a UF2.
