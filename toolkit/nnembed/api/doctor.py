"""Finds out why a kit cannot be reached."""

from collections.abc import Iterable

from nnembed.api.names import name_kits
from nnembed.bench.attached import sought_boards
from nnembed.kits.discovery.devices import Port
from nnembed.kits.discovery.doctor import Finding, examine


def doctor(ports: Port | Iterable[Port] = (), board: str | None = None) -> list[Finding]:
    """Checks permissions, busy ports, drivers, brltty, ModemManager and drives, and returns the findings.

    Each has a `level` and a `text`. Every USB serial device is named, whether or not it is a kit.

    Only `ports` are opened, to see whether a kit answers; on Windows and macOS, that is also the only way to
    learn that a port is busy.
    """
    findings = examine(sought_boards(board))
    for kit in name_kits(ports):
        if kit.problems:
            findings.append(Finding("problem", f"{kit.port}: {kit.problems[0]}"))
        else:
            details = f"board {kit.board_text}, build {kit.build_id}"
            who = f"{kit.name!r}, " if kit.name else ""
            findings.append(Finding("ok", f"{kit.port} answers: {who}{details}"))
    return findings
