"""Says why a serial port would not open, and what to do about it, on each operating system."""

import errno
import os
import re
import sys
from pathlib import Path

from nnembed.core.chip import BootDrive
from nnembed.core.errors import CheckError

# Using a port may raise these. pyserial's own are OSErrors, but it lets those of termios through.
if sys.platform == "win32":
    DRIVER_ERRORS: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    DRIVER_ERRORS: tuple[type[Exception], ...] = (OSError, termios.error)

# pyserial keeps a Windows error only as text, in the user's language but for its number.
_WINDOWS_ERROR = re.compile(r"Error\(\d+, .*, None, (\d+)\)")
_WINDOWS_MISSING = {2, 3, 433, 1167}
_WINDOWS_BUSY = {5, 32, 170}  # Windows says 5, "Access is denied", of a port that is in use.
_WINDOWS_NOT_FUNCTIONING = 31
_HANG_UPS = (BrokenPipeError, ConnectionResetError, ConnectionAbortedError)

CH340_HINT = (
    "Version 3.8 and later of the CH340 driver for Windows fail on some clones: "
    "in Device Manager, roll it back to 3.5."
)


class PortError(CheckError):
    """The port would not open."""


class BusyPortError(PortError):
    """Another program has the port open, perhaps only for a moment."""


class MissingPortError(PortError):
    """There is no such port, or not yet."""


class ForbiddenPortError(PortError):
    """This user may not open the port or the drive."""


def port_error(url: str, error: Exception) -> PortError:
    """Turns what pyserial raised into the fitting kind of PortError, in words that a user can act on."""
    cause = error.__context__ if isinstance(error.__context__, DRIVER_ERRORS) else error
    if isinstance(cause, DRIVER_ERRORS) and not isinstance(cause, OSError):
        cause = OSError(*cause.args)  # The errors of termios have a number and a text too, but not by name.
    number = getattr(cause, "errno", None)
    windows_number = int(match[1]) if (match := _WINDOWS_ERROR.search(str(error))) else None
    reason = getattr(cause, "strerror", None) or str(cause)
    if windows_number == _WINDOWS_NOT_FUNCTIONING or str(error).startswith("Cannot configure port"):
        return PortError(f"the driver cannot configure {url}. Plug the kit in again. {CH340_HINT}")
    # A server that has a client already accepts the next, and hangs up.
    hung_up = "://" in url and isinstance(cause, _HANG_UPS)
    if hung_up or windows_number in _WINDOWS_BUSY or number in (errno.EBUSY, errno.EAGAIN):
        return busy(url)
    if windows_number in _WINDOWS_MISSING or number in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return MissingPortError(f"there is no port {url}. Check the cable; `nnembed kits` lists the ports.")
    if "://" in url:
        return PortError(
            f"cannot connect to {url}: {reason}. Check that its server is running, and that no other program "
            "is connected to it."
        )
    if number in (errno.EACCES, errno.EPERM):
        return forbidden(url)
    return PortError(f"cannot open {url}: {reason}. Check that it is a serial port, and plug it in again.")


def busy(device: str) -> BusyPortError:
    """Returns the error for a port that is in use, which names the programs that hold it if it can."""
    holder = ", ".join(holders([device]).get(device, [])) or "another program"
    return BusyPortError(f"{device} is in use by {holder}. Close any serial monitor, and try again.")


def forbidden(device: str) -> ForbiddenPortError:
    """Returns the error for a port that this user may not open, which says how to get permission."""
    return ForbiddenPortError(f"no permission to open {device}. {_permission_remedy(Path(device))}")


def forbidden_drive(drive: BootDrive, folder: str) -> ForbiddenPortError:
    """Returns the error for a boot drive at `folder` that this user may not use, with the likely causes."""
    return ForbiddenPortError(
        f"no permission to use the {drive.owner}'s drive, {folder}. On macOS, open System Settings > "
        "Privacy & Security > Files and Folders, and turn on Removable Volumes for your terminal or editor. "
        "Elsewhere, the drive is mounted for another user, or a policy forbids USB drives."
    )


def holders(devices: list[str]) -> dict[str, list[str]]:
    """Returns the programs that have each device open. Only Linux tells, and only of this user's programs."""
    if sys.platform != "linux":  # Besides, resolving a path on Windows opens the port.
        return {}
    import psutil

    wanted = {os.path.realpath(device): device for device in devices}
    found: dict[str, list[str]] = {}
    for process in psutil.process_iter(["name"]):
        # psutil lists regular files only.
        for target in _open_files(process.pid) & wanted.keys():
            found.setdefault(wanted[target], []).append(f"{process.info['name']} (process {process.pid})")
    return found


def _open_files(pid: int) -> set[str]:
    try:
        return {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir() if link.is_symlink()}
    except OSError:
        return set()


def _permission_remedy(device: Path) -> str:
    if sys.platform == "win32":
        return "Ask an administrator for access."
    import grp

    try:
        status = device.stat()
        group = grp.getgrgid(status.st_gid)
    except (OSError, KeyError):
        return "Ask an administrator for access."
    name = group.gr_name
    if status.st_gid == 0 or status.st_mode & 0o060 != 0o060:
        return "Only its owner may use it: ask an administrator to give it to a group, such as dialout."
    if status.st_gid in os.getgroups():
        return f"You are in its group, {name}, so a sandbox or a security policy is in the way."
    if os.environ.get("USER") in group.gr_mem:
        return f"You have joined its group, {name}, since you logged in: log out and in again."
    join = "dseditgroup -o edit -a $USER {}" if sys.platform == "darwin" else "usermod -aG {} $USER"
    return f"It belongs to the group {name}: run `sudo {join.format(name)}`, then log out and in again."
