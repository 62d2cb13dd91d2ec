"""Seeded classifiers, and ways to run one that share nothing with the harness."""

import ctypes
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

import nnembed
from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.model import Unit
from nnembed.core.problem import DataSet
from nnembed.core.scaling import Scaling, reading_type
from nnembed.firmware.toolchain import compile_sources
from support.images import sources_of, with_elf
from support.system import need
from support.wire import ask, booted

_RETURN_CYCLES = {"avr": 4, "rp2040": 2, "rp2350": 2}


def as_data_set(readings, labels, adc_bits=None):
    counts = {"x": readings.shape[1], "c": labels.max() + 1}
    features, classes = (tuple(f"{letter}{at}" for at in range(count)) for letter, count in counts.items())
    return DataSet(features, "kind", classes, readings, labels, adc_bits)


def clusters(features=3, classes=3, rows=150, adc_bits=None, seed=0):
    """Well-separated blobs, as counts of an ADC if it has bits."""
    chance = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    readings = chance.uniform(0.1, 0.9, (classes, features))[labels] + chance.normal(
        0, 0.02, (rows, features)
    )
    readings = np.rint(readings.clip(0, 0.99) * 2**adc_bits) if adc_bits else readings * 40 - 7
    return as_data_set(readings, labels, adc_bits)


def linear(weights, biases, adc_bits=None):
    """A row of weights for each class. Readings are their own features."""
    inputs = tuple(f"x{at}" for at in range(len(weights[0])))
    units = tuple(
        Unit(f"s{at}", dict(zip(inputs, map(int, row), strict=True)), int(bias), "linear")
        for at, (row, bias) in enumerate(zip(weights, biases, strict=True))
    )
    outputs = {f"c{at}": unit.name for at, unit in enumerate(units)}
    return ClassifierModel(inputs, units, outputs, "kind", dict.fromkeys(inputs, Scaling(0, 1)), adc_bits)


def random_classifier(seed, features, hidden, classes, largest=127):
    """Any activation and shift, and hidden units that read one another, as no training would give."""
    chance = np.random.default_rng(seed)
    sources, units = [f"x{at}" for at in range(features)], []
    for at in range(hidden + classes):
        read = sources[:features] if at < hidden and at % 4 != 3 else sources
        weights = dict(zip(read, chance.integers(-largest, largest + 1, len(read)).tolist(), strict=True))
        bias = int(chance.integers(-500, 500)) - 128 * sum(weights.values())
        if at < hidden:
            shift = int(chance.integers(0, largest.bit_length() + 4))
            units.append(Unit(f"h{at}", weights, bias, ("relu", "tanh", "sigmoid")[at % 3], shift))
            sources = [*sources, f"h{at}"]
        else:
            units.append(Unit(f"s{at}", weights, bias, "linear"))
    scaling = {
        name: Scaling(int(chance.integers(-99, 99)) / 8, int(chance.integers(1, 999)) / 16)
        for name in sources[:features]
    }
    outputs = {f"c{at}": unit.name for at, unit in enumerate(units[hidden:])}
    return ClassifierModel(tuple(scaling), tuple(units), outputs, "kind", scaling)


def layered(sizes, largest, seed=0):
    """Full layers of ReLUs, whose weights reach both ends of ±`largest`."""
    chance, sources, units = np.random.default_rng(seed), [f"x{at}" for at in range(sizes[0])], []
    scaling = dict.fromkeys(sources, Scaling(0, 1))
    for depth, size in enumerate(sizes[1:], 1):
        for at in range(size):
            weights = [largest, -largest, *chance.integers(-largest, largest + 1, len(sources) - 2).tolist()]
            named = dict(zip(sources, chance.permutation(weights).tolist(), strict=True))
            kind = ("linear",) if depth == len(sizes) - 1 else ("relu", largest.bit_length() + at % 3)
            units.append(Unit(f"u{depth}_{at}", named, -100 * sum(weights), *kind))
        sources = [unit.name for unit in units[-size:]]
    outputs = {f"c{at}": name for at, name in enumerate(sources)}
    return ClassifierModel(tuple(scaling), tuple(units), outputs, "kind", scaling)


def with_further_bytes(adc_bits=None):
    """Its first feature has a second range and a fraction, and its weights take two bytes."""
    scaling = {
        "lux": Scaling(3, 2.5),
        "heat": Scaling(100, 0.75),
        "lux#2": Scaling(105, 0.25, "lux"),
        "lux#3": Scaling(105, 0.25, "lux", is_fraction=True),
    }
    weights = dict(zip(scaling, (260, -9000, 2560, 10), strict=True))
    units = (Unit("s0", {}, 0, "linear"), Unit("s1", weights, 800_000, "linear"))
    return ClassifierModel(("lux", "heat"), units, {"c0": "s0", "c1": "s1"}, "kind", scaling, adc_bits)


def vectors(model, count, seed=0):
    """The corners where each unit's sum is least and most, other corners, and random rows."""
    chance, size = np.random.default_rng(seed), len(model.sources)
    signs = np.array([[unit.weights.get(name, 0) for name in model.sources] for unit in model.units])
    signs = signs[: count // 6 + 1]
    corners = 255 * np.vstack(
        [signs > 0, signs < 0, np.ones(size, int), chance.integers(2, size=(count // 6, size))]
    )
    return np.vstack([corners, chance.integers(256, size=(max(0, count - len(corners)), size))])


def plain_verdicts(model, rows):
    """Each row's class, then its scores, by the host."""
    scores = model.scores(rows)
    return np.column_stack([scores.argmax(axis=1), scores])


def chip_verdicts(chip, rows, letter="C"):
    """The same from an emulated chip, for rows of features (C) or of counts (R)."""
    holds = int(re.search(r"holds=(\d+)", ask(chip, "I"))[1])
    packed = rows.astype(">u2" if letter == "R" else "u1")
    at_once, verdicts = (holds - 10) // (2 * packed[0].nbytes), []
    for first in range(0, len(rows), at_once):
        block = packed[first : first + at_once]
        for reply in np.frombuffer(bytes.fromhex(ask(chip, letter, block.tobytes())), "u1").reshape(
            len(block), -1
        ):
            verdicts.append([reply[0], *np.frombuffer(reply[1:].tobytes(), ">i4")])
    return np.array(verdicts, np.int64)


class Exported:
    """`export --format c`, compiled for this computer with every undefined behaviour trapped."""

    def __init__(self, model, folder):
        self.model, library = model, Path(folder).resolve() / "model.so"
        nnembed.export(model, folder=folder)
        flags = "-std=c99 -O1 -shared -fPIC -fsanitize=undefined,float-cast-overflow"
        flags += " -fsanitize-undefined-trap-on-error"
        subprocess.run(
            [need("gcc", "gcc"), *flags.split(), library.with_suffix(".c"), "-o", library], check=True
        )
        self._library = ctypes.CDLL(str(library))

    def call(self, function, rows, result_type, result_size):
        """Each row's return value, then what the function wrote."""
        rows, results = np.ascontiguousarray(rows), np.zeros((len(rows), result_size), result_type)
        call = self._library[f"model_{function}"]
        call.restype = ctypes.c_uint8
        returned = [call(row.ctypes, result.ctypes) for row, result in zip(rows, results, strict=True)]
        return np.column_stack([returned, results])

    def verdicts(self, rows):
        return self.call("classify", rows.astype(np.uint8), np.int32, len(self.model.outputs))

    def features(self, readings):
        rows = readings.astype(
            np.uint16 if self.model.adc_bits else reading_type(self.model.scaling.values())
        )
        return self.call("scale", rows, np.uint8, len(self.model.sources))[:, 1:]


def compiled_sketch(folder):
    """The HEX file that Debian's arduino-builder makes for an Uno, with all warnings on."""
    builder, out = need("arduino-builder", "arduino-builder"), Path(folder).resolve().with_name("compiled")
    out.mkdir(exist_ok=True)
    sketch = next(Path(folder).resolve().glob("*.ino"))
    options = "-hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder -tools /usr/bin"
    options += (
        " -fqbn arduino:avr:uno -warnings all -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"
    )
    done = subprocess.run(
        [builder, "-compile", *options.split(), "-build-path", out, sketch], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert not re.search(rf"({sketch.stem}\.ino|model\.[ch]|nnembed_kit\.[ch]):.*warning", done.stderr), (
        done.stderr
    )
    return Path(shutil.copy(out / f"{sketch.name}.hex", out.with_name(f"{sketch.stem}.hex")))


def stopwatch_sources(build, row_bytes):
    """The build's runtime under stopwatch.c. Whoever links it supplies `network`."""
    sources = sources_of(build)
    runtime = sources["firmware.c"].partition('#include "protocol.c"')[0]
    main = Path(__file__).with_name("stopwatch.c").read_text("utf-8")
    return sources | {"firmware.c": f"{runtime}#define ROW_BYTES {row_bytes}\n{main}"}


def timed_rows(chip, rows):
    """Yields each row's class and cycles, from the function's first instruction through its return."""
    family = chip.board.chip.port[0].name
    pin = chip.board.pin({"mega": "D53"}.get(chip.board.name, "D8" if family == "avr" else "GP16"))
    chip.record()
    for row in rows:
        chip.send(row.tobytes())
        for _ in range(10_000):
            chip.run(20_000)
            if reply := chip.receive():
                break
        start, bare, again, end = (change.cycle for change in chip.changes() if change.pin == pin)
        yield reply[0], end - again - (bare - start) + _RETURN_CYCLES[family]


def time_image(build, elf, rows):
    """All the rows' classes, and their cycles."""
    chip = booted(with_elf(build, elf))
    classes, cycles = np.array(list(timed_rows(chip, rows))).T
    chip.close()
    return classes, cycles


def time_kernel(build, rows):
    sources = stopwatch_sources(build, rows.shape[1])
    sources["firmware.c"] += '#include "network.c"\n'
    return time_image(build, compile_sources(sources, build.board.chip), rows.astype(np.uint8))
