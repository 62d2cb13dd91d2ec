"""The step and the reset rules, which a NIR graph does not store and its user must give."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, cast

from nnembed.core.errors import InputError, choices

Reset = Literal["zero", "subtract", "zero-late", "subtract-late", "subtract-plain", "none"]

RESETS: dict[Reset, str] = {
    "zero": "a spike sets the potential to v_reset",
    "subtract": "a spike subtracts the threshold, as in snnTorch with reset_delay=False",
    "zero-late": 'the next step sets it to v_reset, as snnTorch\'s "zero" does by default, except in Leaky',
    "subtract-late": "the next step subtracts the threshold, as in snnTorch by default",
    "subtract-plain": "a spike subtracts the threshold, as in Sinabs",
    "none": "a spike leaves the potential alone",
}
USUAL_STEPS = "That is 1e-4 for snnTorch and SpikingJelly, and 1e-6 for Norse 1.1, but 1 for its IAF."


@dataclass(frozen=True)
class Settings:
    """Says how a graph is to be run."""

    dt: float  # A step takes so many seconds.
    reset: Reset
    own_resets: dict[str, Reset]  # The nodes of these names follow another rule.

    @staticmethod
    def read(dt: float | None, reset: str | None) -> "Settings":
        """Reads a step, and a text such as "zero" or "zero,out=none". Raises InputError if one is missing."""
        rules = {name.strip(): rule.strip().lower() for name, _, rule in _parts(reset or "")}
        wrong, asked = [rule for rule in rules.values() if rule and rule not in RESETS], []
        if dt is None:
            asked.append(f"Give --dt, the seconds of one step as its exporter counts them. {USUAL_STEPS}")
        if wrong or not all(rules.values()) or "" not in rules:
            table = "".join(f"\n  {name:<16}{meaning}" for name, meaning in RESETS.items())
            unknown = f", not {wrong[0]!r}" if wrong else ""
            asked.append(f"Give --reset, the rule that it was trained with{unknown}:{table}")
        if dt is None or asked:
            raise InputError("\n".join(["a NIR graph stores neither its step nor its reset rule.", *asked]))
        if not 0 < dt < math.inf:
            raise InputError(f"the step must be a time above 0, such as --dt 1e-4, not {dt!r}.")
        known = cast(dict[str, Reset], rules)
        return Settings(dt, known.pop(""), known)

    def check_names(self, spiking_nodes: Collection[str]) -> None:
        """Raises InputError if a rule is given for a node that is not one of these."""
        for name in self.own_resets:
            if name not in spiking_nodes:
                raise InputError(
                    f"--reset names {name!r}, which is no spiking node. {choices(name, spiking_nodes)}"
                )


def _parts(reset: str) -> list[tuple[str, str, str]]:
    """Splits each part of the text at its =. Raises InputError if two give a rule for the same nodes."""
    parts = [part.rpartition("=") for part in str(reset).split(",")]
    if len({name.strip() for name, *_ in parts}) < len(parts):
        raise InputError("--reset takes one rule, and then any others by node, as in zero,out=none.")
    return parts
