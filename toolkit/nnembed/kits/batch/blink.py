"""Makes a kit stand out on the bench, without touching a pin that may be wired."""

import time
from collections.abc import Callable
from contextlib import suppress

from nnembed.core.chip import CHIPS
from nnembed.core.errors import CheckError
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.usb_ids import identify
from nnembed.kits.link.protocol import RefusedError

_BEAT_SECONDS = 0.25  # Two blinks a second catch the eye.
_BURST = b"\n" * 16  # A kit ignores empty lines.


def blink_kit(job: Job, seconds: float) -> str:
    """Blinks a kit's LED, or else its serial chip's, for `seconds`, and returns a phrase that says which.

    Raises CheckError if the board has neither.
    """
    with job.open_port() as port, job.reporting_a_lost_port():
        if link := job.greet(port):
            with suppress(RefusedError):
                _beat(job, seconds, lambda lit: link.request("L", bytes([lit])))
                link.request("L", b"\0")
                return "blinked its LED"
        if (device := identify(job.device.usb_id)).is_unsupported:
            raise CheckError(f"nnembed cannot blink the {device.title}. Unplug it to see which it is.")
        if (CHIPS[own.chip] if (own := job.own_identity) else job.device.likely_chip()).usb_vendor:
            raise CheckError("this board has no LED to blink. Unplug kits until `nnembed kits` misses it.")
        # An Arduino's serial chip lights an LED for traffic, even if the processor behind it is dead.
        _beat(job, seconds, lambda lit: port.write(_BURST if lit else b""))
        return "flickered its RX or TX LED"


def _beat(job: Job, seconds: float, light: Callable[[bool], object]) -> None:
    started = time.monotonic()
    while (elapsed := time.monotonic() - started) < seconds and not job.stopping.is_set():
        job.stage, job.fraction = "blinking", elapsed / seconds
        light(elapsed % (2 * _BEAT_SECONDS) < _BEAT_SECONDS)
        time.sleep(_BEAT_SECONDS / 8)
