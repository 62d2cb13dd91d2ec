"""Writes a trace as a value change dump (IEEE 1364), which GTKWave and other viewers read."""

from collections.abc import Iterator

from nnembed.core.clock import hertz_of
from nnembed.core.stamps import blank_stamp, stamped
from nnembed.firmware.c_text import identifiers
from nnembed.programs.machine.views.trace import MachineTrace

MOST_TICKS = 10_000
_PERIOD_MICROSECONDS = 1000  # A clock on a pin has no rate of its own, so it is given this period.


def vcd(trace: MachineTrace) -> bytes:
    """Returns a VCD file of the trace, with logical values rather than the levels of pins.

    The inputs change as the clock falls, and a tick is its rise.
    """
    model, hertz = trace.model, hertz_of(trace.model.clock or "button")
    hidden = [name for name in model.memory if model.outputs.get(name) != name]
    widths = [1] * (1 + len(model.inputs) + len(model.outputs))
    widths += (1 if trace.stored(name).max() < 2 else 8 for name in hidden)
    names = identifiers(
        ["\0clock", *model.inputs, *model.outputs, *(f"\0{name}" for name in hidden)]
    ).values()
    lines = [f"$version {blank_stamp('plot')} $end", "$timescale 1 us $end", "$scope module network $end"]
    lines += (
        f"$var wire {width} s{at} {name} $end"
        for at, (name, width) in enumerate(zip(names, widths, strict=True))
    )
    lines += ["$upscope $end", "$enddefinitions $end"]

    half, shown = round(5e5 / hertz) if hertz else _PERIOD_MICROSECONDS // 2, dict[int, int]()
    for moment, values in enumerate(_moments(trace, hidden)):
        lines.append(f"#{moment * half}")
        for at, value in enumerate(values):
            if shown.get(at) != value:
                lines.append(f"{value:d}s{at}" if widths[at] == 1 else f"b{value:b} s{at}")
                shown[at] = value
    return stamped("\n".join([*lines, f"#{2 * len(trace.inputs) * half}", ""]).encode())


def _moments(trace: MachineTrace, hidden: list[str]) -> Iterator[list[int]]:
    stored = [trace.stored(name).tolist() for name in hidden]
    for step, inputs in enumerate(trace.inputs.tolist()):
        for clock, outputs in enumerate((trace.before, trace.after)):
            yield [clock, *inputs, *outputs[step].tolist(), *(values[step + clock] for values in stored)]
