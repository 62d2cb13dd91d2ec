"""Builds what nnembed is compared with, for an Uno with nnembed's default pins."""

import shutil
import subprocess
from pathlib import Path

import numpy as np

from nnembed.core.problem import all_rows
from nnembed.firmware.manifest import Build

HERE = Path(__file__).parent


def gcc(folder: Path, *arguments: str | Path) -> Path:
    """Gives peer.hex, and leaves peer.elf beside it."""
    subprocess.run(
        ["avr-gcc", "-mmcu=atmega328p", "-I.", *arguments, "-o", "peer.elf"], cwd=folder, check=True
    )
    subprocess.run(["avr-objcopy", "-O", "ihex", "peer.elf", "peer.hex"], cwd=folder, check=True)
    return folder / "peer.hex"


def emlearn_image(build: Build, tuned: bool, folder: Path) -> Path:
    import emlearn
    from sklearn.tree import DecisionTreeRegressor

    answers, inputs = build.model.table().values, len(build.model.inputs)
    packed = answers @ (1 << np.arange(answers.shape[1]))
    tree = DecisionTreeRegressor(random_state=0).fit(2 * all_rows(inputs), packed)
    (folder / "model.h").write_text(
        emlearn.convert(tree, method="inline", dtype="uint8_t").save(name="model")
    )
    sizes = f"-DINPUTS={inputs}", f"-DOUTPUTS={answers.shape[1]}", f"-DTUNED={tuned:d}"
    return gcc(folder, "-std=gnu11", "-O2", "-flto", *sizes, HERE / "emlearn_gates.c")


def write_sketch(build: Build, folder: Path) -> Path:
    """The folder of a sketch that holds the build's own network, in floats."""
    model, manifest = build.model, build.manifest
    units = [unit.name for unit in model.units]
    constants = {
        "INPUTS": len(model.inputs),
        "OUTPUTS": len(model.outputs),
        "UNITS": len(units),
        "INPUT_PINS": [wire.pin.removeprefix("D") for wire in manifest.inputs],
        "OUTPUT_PINS": [wire.pin.removeprefix("D") for wire in manifest.outputs],
        "OUTPUT_UNITS": [units.index(name) for name in model.outputs.values()],
        "WEIGHTS": [[unit.weights.get(name, 0) for name in (*model.inputs, *units)] for unit in model.units],
        "BIASES": [unit.bias for unit in model.units],
    }
    braces = str.maketrans("[]", "{}", "'")
    sketch = shutil.copytree(HERE / "sketch", folder / "sketch")
    lines = (f"#define {name} {str(value).translate(braces)}\n" for name, value in constants.items())
    (sketch / "network.h").write_text("".join(lines))
    return sketch
