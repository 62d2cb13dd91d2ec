"""Notices each kit as it is plugged in."""

import time
from collections.abc import Iterable, Sequence

from nnembed.core.board import Board
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.devices import SWITCHING, Device, attached_kits

_SCAN_SECONDS = 0.25  # Nobody can change a cable so quickly.


class Watcher:
    """Reports each kit once as it is plugged in, as the `arrivals` of `run_pool`.

    It stops at `limit` kits in all. A kit that is there at first does not count until it is plugged in again.
    """

    def __init__(self, boards: Iterable[Board], limit: int | None) -> None:
        self._boards, self._limit = list(boards), limit
        self._there_at_first = {kit.key for kit in attached_kits(self._boards)}
        self._seen: set[str] = set()
        self._pulled: set[Job] = set()
        self._next_scan = 0.0

    def __call__(self, jobs: Sequence[Job]) -> list[Device] | None:
        room = None if self._limit is None else self._limit - len(jobs)
        if room is not None and room <= 0:
            return None
        if time.monotonic() < self._next_scan or not SWITCHING.acquire(blocking=False):
            return []
        try:
            return self._scan(jobs)[:room]
        finally:
            SWITCHING.release()
            self._next_scan = time.monotonic() + _SCAN_SECONDS

    def _scan(self, jobs: Sequence[Job]) -> list[Device]:
        # These are noted before the scan, during which a rebooting kit may come back.
        settled = [job for job in jobs if not job.rebooting]
        kits = attached_kits(self._boards)
        present = {kit.key for kit in kits}
        self._there_at_first &= present
        self._pulled |= {job for job in settled if not job.rebooting and job.device.key not in present}
        taken = {job.device.key for job in jobs if not (job.finished and job in self._pulled)}
        # A port is taken at its second sighting, when the system has had time to set its permissions.
        ready, self._seen = self._seen - taken - self._there_at_first, present
        return [kit for kit in kits if kit.key in ready]
