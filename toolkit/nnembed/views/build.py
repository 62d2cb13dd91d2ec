"""A finished build, as `nnembed build` shows it."""

from nnembed.firmware.manifest import Build, Wire
from nnembed.views.text import text_table


def build_text(build: Build) -> str:
    manifest, board = build.manifest, build.board
    supply = f"{board.volts:g} V"
    describe = sensor_wiring if build.model.is_classifier else input_wiring
    wiring = text_table(
        ("Signal", "Is", "Pin", "Wire it to"),
        [
            *((wire.name, "input", wire.pin, describe(wire, supply)) for wire in manifest.inputs),
            *((wire.name, "output", wire.pin, output_wiring(wire, supply)) for wire in manifest.outputs),
        ],
    )
    return "\n".join(
        [
            f"Built {build.image} for the {board.title} (build {manifest.build_id}).\n",
            *([f"{wiring}\n"] if manifest.inputs or manifest.outputs else []),
            *_speed_lines(build),
            f"Flash    {_share(manifest.flash_bytes, board.flash_bytes)}",
            f"RAM      {_share(manifest.ram_bytes, board.chip.ram_bytes)}",
        ]
    )


def _speed_lines(build: Build) -> list[str]:
    manifest = build.manifest

    def at_most(cycles: int) -> str:
        return f"at most {cycles:,} cycles ({_duration(cycles / build.board.clock_hz)})"

    latency = f"Latency  {at_most(build.pin_to_pin_cycles)} from pin to pin"
    if not build.model.is_classifier:
        return [f"Engine   {manifest.engine}", latency]
    kernel = f"Model    {manifest.model_bytes:,} bytes; {at_most(manifest.inference_cycles)} for an inference"
    return [kernel, latency] if manifest.inputs and manifest.outputs else [kernel]


def sensor_wiring(_: Wire, supply: str) -> str:
    return f"a sensor that gives 0 to {supply}"


def input_wiring(wire: Wire, supply: str) -> str:
    if wire.pull == "external":
        text = f"a signal that is always driven or pulled; {wire.active} is 1"
    else:
        rail, level = ("GND", "low") if wire.pull == "up" else (supply, "high")
        text = f"a button to {rail}; pressed is {int(level == wire.active)}"
    return text + (f"; debounced for {wire.debounce_ms} ms" if wire.debounce_ms else "")


def output_wiring(wire: Wire, supply: str) -> str:
    return f"an LED and resistor to {'GND' if wire.active == 'high' else supply}; lit is 1"


def _share(used: int, available: int) -> str:
    return f"{used:,} of {available:,} bytes ({used / available:.0%})"


def _duration(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in ((1e3, "ms"), (1e6, "µs")) if seconds * s >= 1), (1e9, "ns"))
    return f"{seconds * scale:.3g} {unit}"
