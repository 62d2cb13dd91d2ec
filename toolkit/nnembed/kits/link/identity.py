"""Reads what a kit says of itself in the handshake, and compares its pins with a build's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec

from nnembed.core.errors import CheckError
from nnembed.firmware.manifest import Manifest, Wire

PROTOCOL = 1


@dataclass(frozen=True)
class Identity:
    """What a kit says of itself in the handshake: its program, board, build and pins."""

    kind: str  # This is a kind of program, such as "gates", or a tool, such as "tester".
    board: str
    chip: str
    build_id: str
    holds: int  # The longest request that the kit can take has this many characters.
    inputs: tuple[Wire, ...]  # A kit does not send its signals' names, so each is named after its pin.
    outputs: tuple[Wire, ...]
    # This has every key=value, for the sake of the keys that only one kind of kit has.
    fields: Mapping[str, str]
    controls: tuple[Wire, ...] = ()

    def difference(self, wanted: Mapping[str, str]) -> str:
        """Names the first of these fields that the handshake gives otherwise, or returns ""."""
        wrong = (
            f"{key}={self.fields.get(key, 'none')}, not {value}"
            for key, value in wanted.items()
            if self.fields.get(key) != value
        )
        return next(wrong, "")


def parse_identity(body: str) -> Identity:
    """Parses the reply to the handshake.

    Raises CheckError if it is malformed or of another protocol version.
    """
    greeting = re.fullmatch(r"nnembed (\d+) ([ -~]*)", body)
    if greeting and int(greeting[1]) != PROTOCOL:
        raise CheckError(
            f"the kit speaks protocol {greeting[1]}, and this nnembed speaks {PROTOCOL}. "
            "Upgrade nnembed, or flash the kit again."
        )
    fields = dict(re.findall(r"(\w+)=(\S*)", greeting[2])) if greeting else {}
    try:
        return Identity(
            kind=fields["kind"],
            board=fields["board"],
            chip=fields.get("chip", ""),
            build_id=fields["build"],
            holds=int(fields["holds"]),
            inputs=_wires(fields.get("in", "")),
            outputs=_wires(fields.get("out", "")),
            fields=fields,
            controls=_wires(fields.get("controls", "")),
        )
    except (KeyError, ValueError):
        raise CheckError(f"the kit's identity makes no sense: {body[:80]!r}. Flash it again.") from None


def pin_differences(identity: Identity, manifest: Manifest) -> list[str]:
    """Returns a sentence for each way in which the kit's pins are not set up as the build's are."""
    return [
        *_differences("input", identity.inputs, manifest.inputs),
        *_differences("output", identity.outputs, manifest.outputs),
        *_differences("control", identity.controls, manifest.controls),
    ]


def _wires(field: str) -> tuple[Wire, ...]:
    wires = []
    for text in filter(None, field.split(",")):
        parts = dict(zip(("pin", "active", "pull", "debounce_ms"), text.split("/"), strict=False))
        wires.append(msgspec.convert({"name": parts["pin"], "active": "high", **parts}, Wire, strict=False))
    return tuple(wires)


def _differences(kind: str, found: tuple[Wire, ...], wanted: tuple[Wire, ...]) -> Iterator[str]:
    if len(found) != len(wanted):
        has_pins, wants_pins = (", ".join(wire.pin for wire in side) or "no pin" for side in (found, wanted))
        instead = f"not on {wants_pins}" if wanted else "and should have none"
        yield f"the kit has its {kind}s on {has_pins}, {instead}."
        return
    for has, wants in zip(found, wanted, strict=True):
        signal = f"{kind} {wants.name}"
        if has.pin != wants.pin:
            yield f"the kit has {signal} on {has.pin}, not on {wants.pin}."
        if has.active != wants.active:
            yield f"the kit has {signal} active {has.active}, not active {wants.active}."
        if has.pull != wants.pull:
            yield f"the kit has {signal} with pull {has.pull}, not {wants.pull}."
        if has.debounce_ms != wants.debounce_ms:
            yield f"the kit debounces {signal} for {has.debounce_ms} ms, not {wants.debounce_ms}."
