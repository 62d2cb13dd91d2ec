"""The faults that can be planted in a virtual kit, as `--fault` spells them."""

import re
from dataclasses import dataclass

from nnembed.core.errors import InputError, choices

_CHANCE = r"(0?\.\d{1,12}|[01](?:\.0*)?|[1-9]e-\d\d?)"
_COUNT = r"(\d{1,9})"

# Each kind of fault has a pattern for its arguments, and an example for messages.
_KINDS = {
    "stuck": (r"(.+?)\s*=\s*([01])", "stuck:b=0"),
    "swap": (r"(.+?)\s*,\s*(.+)", "swap:a,c"),
    "invert": (r"(.+)", "invert:sum"),
    "short": (r"(.+?)\s*,\s*(.+)", "short:a,b"),
    "lose": (_CHANCE, "lose:0.001, the chance of each byte"),
    "damage": (_CHANCE, "damage:0.001, the chance of each byte"),
    "reset": (_COUNT, "reset:200, after so many bytes from the kit"),
    "unplug": (
        rf"{_COUNT}(?:,{_COUNT})?",
        "unplug:600 or unplug:600,10, after 600 bytes to the kit, for 10 s",
    ),
    "mute": ("", "mute"),
}
WIRING_KINDS = ("stuck", "swap", "invert", "short")


@dataclass(frozen=True)
class Fault:
    """A fault as it was written: `stuck:b=0` has the kind "stuck", and the arguments "b" and "0"."""

    kind: str
    arguments: tuple[str, ...]


def parse_fault(text: str) -> Fault:
    """Reads a fault such as `stuck:b=0`, or raises InputError with an example of how to write it."""
    kind, _, rest = (part.strip() for part in text.partition(":"))
    if kind.lower() not in _KINDS:
        raise InputError(f"unknown fault {kind!r}. {choices(kind.lower(), _KINDS)}")
    pattern, example = _KINDS[kind.lower()]
    if not (match := re.fullmatch(pattern, rest)):
        raise InputError(f"cannot read the fault {text!r}. Write it like {example}.")
    return Fault(kind.lower(), tuple(filter(None, match.groups())))


def share_out(faults: list[str], count: int) -> list[list[str]]:
    """Returns a list of faults for each of `count` kits. One that ends in @N goes to the Nth kit alone.

    Raises InputError for a fault that cannot be read, or that is for no kit.
    """
    shares: list[list[str]] = [[] for _ in range(count)]
    for text in faults:
        match = re.fullmatch(rf"(.*)@{_COUNT}", text)
        fault, chosen = (match[1], shares[int(match[2]) - 1 : int(match[2])]) if match else (text, shares)
        parse_fault(fault)  # A typing mistake is refused before any time is spent on a build.
        if not chosen:
            raise InputError(f"the fault {text!r} is for no kit: the kits are 1 to {count}.")
        for share in chosen:
            share.append(fault)
    return shares
