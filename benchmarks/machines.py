"""State machines: their units, their speed beside a hand-written sketch, and spikes beside Brian2's.

python -m benchmarks.machines units FOLDER...   # of KISS2 and .fsm files, each also run on every board's pins
python -m benchmarks.machines speed             # needs Debian's arduino-builder and arduino-core-avr
python -m benchmarks.machines spikes            # needs brian2
"""

import os
import sys
import time
import tomllib
from contextlib import chdir
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

import nnembed
from nnembed.firmware.images import read_program
from support.machines import DigitalFsm, Kiss2, Pins, first_difference
from support.sketches import compiled
from support.system import ROOT

# With no states merged, and the states numbered as they first appear.
PLAIN_UNITS = {"lion": 3, "dk27": 5, "bbtas": 6, "beecount": 8, "dk15": 9, "mc": 9, "modulo12": 6}
PLAIN_UNITS |= {"shiftreg": 6, "train11": 6, "lion9": 6, "ex5": 8, "ex3": 9}

DETECTOR = """enum State { NOTHING, SAW_1, SAW_10, SAW_101, SAW_1011 };
State state;
bool was_pressed;
void setup() { pinMode(2, INPUT_PULLUP); pinMode(9, INPUT_PULLUP); pinMode(A0, OUTPUT); QUIET }
void loop() {
  const bool pressed = !CLOCK;
  if (pressed && !was_pressed) {
    const bool x = !X;
    switch (state) {
      case NOTHING: state = x ? SAW_1 : NOTHING; break;
      case SAW_1: state = x ? SAW_1 : SAW_10; break;
      case SAW_10: state = x ? SAW_101 : NOTHING; break;
      case SAW_101: state = x ? SAW_1011 : SAW_10; break;
      case SAW_1011: state = x ? SAW_1 : SAW_10; break;
    }
    WRITE;
  }
  was_pressed = pressed;
}"""
PLAIN = {
    "CLOCK": "digitalRead(9)",
    "X": "digitalRead(2)",
    "WRITE": "digitalWrite(A0, state == SAW_1011)",
    "QUIET": "",
}
DIRECT = {"CLOCK": "(PINB & 2)", "X": "(PIND & 4)", "WRITE": "PORTC = state == SAW_1011", "QUIET": ""}
SKETCHES = {
    "plain": PLAIN,
    "direct ports": DIRECT,
    "direct ports, interrupts off": DIRECT | {"QUIET": "cli();"},
}


def units(*folders: str) -> None:
    print("| Machine | States | Plain | Units | Seconds | Right on the pins of |\n|---|--:|--:|--:|--:|---|")
    shares = []
    for path in (path for folder in folders for path in sorted(Path(folder).iterdir())):
        reference = (DigitalFsm if path.suffix == ".fsm" else Kiss2)(path.read_text("utf-8"))
        started = time.process_time()
        trained = nnembed.train(path, clock="edge")
        seconds, count, boards = time.process_time() - started, len(trained.model.units), []
        for board in ("uno", "mega", "pico"):
            try:
                build = nnembed.build(trained.model, board=board)
            except nnembed.InputError as error:
                assert "pins" in str(error), error
            else:
                assert first_difference(Pins(build), reference) is None, (path, board)
                boards.append(board)
        shares += [count / PLAIN_UNITS[path.stem]] if path.stem in PLAIN_UNITS else []
        cells = path.stem, len(trained.spec.problem.states), PLAIN_UNITS.get(path.stem, ""), count
        print(f"| {' | '.join(map(str, cells))} | {seconds:.1f} | {', '.join(boards)} |", flush=True)
    if shares:
        print(f"\nBy geometric mean, {geometric_mean(shares):.2f} of the plain units.")


def edge_cycles(pins: Pins, ticks: int = 1500) -> int:
    """The most from the clock's edge to an output's change, with edges at random moments."""
    chance, worst = np.random.default_rng(0), 0
    pins.chip.record()
    for _ in range(ticks):
        pins.set(clock=0, **{wire.name: chance.random() < 0.65 for wire in pins.manifest.inputs})
        pins.chip.run(int(chance.integers(1500, 2500)))
        pins.chip.changes()
        edge = pins.chip.cycles
        pins.set(clock=1)
        pins.chip.run(1500)
        worst = max([worst, *(change.cycle - edge for change in pins.chip.changes())])
    return worst


def speed() -> None:
    print("| Cycles from edge to outputs | Uno | Pico |\n|---|--:|--:|")
    mealy = "next(p) = x ^ q; next(q) = p & w; y = x & p | w & ~q"
    for spec in ("detector:1011", "counter:4", "shift-register:6", mealy):
        builds = [nnembed.build(spec, board=board, clock="edge") for board in ("uno", "pico")]
        print(f"| `{spec}` | {' | '.join(str(edge_cycles(Pins(build))) for build in builds)} |")
    build = nnembed.build("detector:1011", board="uno", clock="edge")
    for title, macros in SKETCHES.items():
        source = "".join(f"#define {name} {text}\n" for name, text in macros.items()) + DETECTOR
        flash = read_program(compiled(source, Path.cwd()), build.board)
        pins = Pins(SimpleNamespace(board=build.board, manifest=build.manifest, flash=flash))
        print(f"| a `switch` sketch for the detector, {title} | {edge_cycles(pins)} | |")


def spikes(ticks: int = 5000) -> None:
    import brian2 as b2

    b2.prefs.codegen.target = "numpy"
    print("| Network | Spikes | Ticks that differ from Brian2's |\n|---|--:|--:|")
    for path in sorted((ROOT / "examples").glob("spiking-*.toml")):
        model, rows = nnembed.read(path).model, np.random.default_rng(0).random((ticks, 8)) < 0.4
        rows = rows[:, : len(model.inputs)]
        ours = np.array([line.split() for line in nnembed.predict(path, rows)], int)[1:]
        theirs = brian_spikes(b2, path, model, rows)[:-1]
        print(f"| {path.stem} | {ours.sum():,} | {(ours != theirs).any(axis=1).sum()} |")


def brian_spikes(b2, path, model, rows):
    """Brian2 integrates, detects, resets and keeps the refractory time itself. One step is one tick."""
    neurons, step = tomllib.loads(path.read_text("utf-8"))["units"], b2.defaultclock.dt
    names = list(neurons)

    def column(key):
        return np.array([neuron.get(key, 0) for neuron in neurons.values()], float)

    weights = np.array(
        [[each.get("weights", {}).get(name, 0) for each in neurons.values()] for name in model.inputs]
    )
    fed_in = rows @ weights.reshape(len(model.inputs), len(names)) + column("bias")
    group = b2.NeuronGroup(
        len(names),
        "v : 1\nfed : 1\ntheta : 1\nloss : 1\nkept : 1\nrest : second",
        threshold="v >= theta",
        reset="v = 0",
        refractory="rest",
        namespace={"drive": b2.TimedArray(fed_in, dt=step)},
    )
    leak = column("leak")
    group.v, group.theta, group.rest = column("start"), column("threshold"), (column("refractory") + 1) * step
    group.loss, group.kept = np.where(leak < 1, 0, leak), np.where(leak < 1, 1 - leak, 1)
    group.run_regularly(
        "v = int(not_refractory) * clip(v + drive(t, i) + fed, 0, inf)\nfed = 0", when="before_thresholds"
    )
    group.run_regularly("v = clip(floor(v * kept) - loss, 0, inf)", when="end")
    links = [
        (names.index(source), at, w)
        for at, each in enumerate(neurons.values())
        for source, w in each.get("previous", {}).items()
    ]
    network = b2.Network(group, monitor := b2.SpikeMonitor(group))
    if links:
        network.add(synapses := b2.Synapses(group, group, "w : 1", on_pre="fed_post += w"))
        sources, targets, strengths = zip(*links, strict=True)
        synapses.connect(i=list(sources), j=list(targets))
        synapses.w = strengths
    network.run(len(rows) * step)
    fired = np.zeros((len(rows), len(names)), int)
    fired[np.round(monitor.t / step).astype(int), monitor.i[:]] = 1
    return fired[:, [names.index(name) for name in model.outputs]]


if __name__ == "__main__":
    arguments = [str(Path(each).resolve()) for each in sys.argv[2:]]
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["NNEMBED_HOME"] = folder
        {"units": units, "speed": speed, "spikes": spikes}[sys.argv[1]](*arguments)
