"""Applies the options that give all inputs, or all outputs, a polarity or a pull."""

from dataclasses import replace

from msgspec import structs

from nnembed.core.clock import CLOCK
from nnembed.core.errors import InputError
from nnembed.core.model import Signal
from nnembed.core.options import Options
from nnembed.core.spec import Spec
from nnembed.formats.options import clock_of, is_of_measurements


def with_shared_wiring(spec: Spec, options: Options) -> Spec:
    """Gives every signal the wiring of its side, unless the spec has its own setting for that signal."""
    active, pull = options.get("inputs_active"), options.get("inputs_pull")
    shared: dict[str, Signal] = {}
    if active or pull:
        if is_of_measurements(spec):
            raise InputError(
                f"the inputs of {spec.name} are sensors, which have no active level or pull. "
                "Leave out --inputs-active and --inputs-pull."
            )
        buttons = [*spec.signal_names[0], *([CLOCK] if clock_of(spec) else [])]
        shared |= dict.fromkeys(buttons, Signal(active=active, pull=pull))
    if "outputs_active" in options:
        shared |= dict.fromkeys(spec.signal_names[1], Signal(active=options["outputs_active"]))
    signals = dict(spec.signals)
    for name, default in shared.items():
        own = signals.get(name, default)
        signals[name] = structs.replace(
            own, active=own.active or default.active, pull=own.pull or default.pull
        )
    return replace(spec, signals=signals)
