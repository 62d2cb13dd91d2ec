"""Asks a running kit for a checksum of its own flash, which is far quicker than reading that back."""

from binascii import crc_hqx

from nnembed.kits.link.protocol import Link, RefusedError

# The checksum covers these addresses. A bootloader may change what comes before, and the kit counts in 16
# bits.
CHECKED = range(256, 1 << 16)


def holds_image(link: Link, flash: bytes) -> bool | None:
    """Tells whether the kit's flash matches this image within `CHECKED`. Returns None if it cannot tell."""
    last = (min(len(flash), CHECKED.stop) - 1).to_bytes(2)
    try:
        checksum = int(link.request("K", last, digits=4), 16)
    except RefusedError:
        return None
    return checksum == crc_hqx(flash[CHECKED.start : CHECKED.stop][::-1], 0)
