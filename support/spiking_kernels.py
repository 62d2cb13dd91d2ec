"""Runs a spiking model's C by itself, here or on an emulated board, and reads its state at each step."""

import ctypes
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np

import nnembed
from nnembed.core.chip import TEMPLATES
from nnembed.core.neurons import NeuronState
from nnembed.core.spiking_model import INPUT
from nnembed.firmware.builder import build_in_memory
from nnembed.firmware.elf import read_elf, stack_meter_of
from nnembed.firmware.render import render_files
from nnembed.firmware.timing import Timing
from nnembed.firmware.toolchain import compile_sources
from nnembed.formats.reading import read_spec
from nnembed.programs.spiking.kernel import KERNEL_SOURCES, kernel_context
from support.classifiers import stopwatch_sources, timed_rows
from support.images import with_elf
from support.system import need
from support.wire import booted

STEP, START, CLASS = range(3)  # The first byte of a row for the stopwatch asks for one of these.
_ADAPTER = """
#define network kernel
#include "network.c"
#undef network
network_state_t kernel_state __attribute__((aligned(8)));
uint8_t network(const uint8_t *row, int32_t *unused)
{
    (void)unused;
    if (row[0] == 0) {
        kernel(&kernel_state, row + 1);
    } else if (row[0] == 1) {
        network_start(&kernel_state);
    } else {
        return network_class(&kernel_state);
    }
    return 0;
}
"""


def packed(take):
    """Returns the rows as the C takes them. The bits beyond the last input are set, and must be ignored."""
    return ~np.packbits(~np.asarray(take, bool), axis=1, bitorder="little")


def expected_states(model, take):
    """Returns what the model says of each step: the totals, and each layer's potentials and what it gave."""
    made = []

    def noted(*arguments):
        made.append(NeuronState(*arguments))
        return made[-1]

    states, totals = [], 0
    with mock.patch("nnembed.core.spiking_model.NeuronState", noted):
        for step in model.steps(take[:, None]):
            totals = totals + step[model.layers[model.output_layer].name][0]
            states.append({"totals": totals.tolist(), INPUT: np.flatnonzero(step[INPUT]).tolist()})
            for layer, state in zip(model.layers, made, strict=True):
                given = step[layer.name][0]
                given = given if layer.neurons.threshold is None else np.flatnonzero(given)
                states[-1][layer.name] = (state.potential[0].tolist(), given.tolist())
    return states


def state_type(model, is_aligned):
    """Returns the layout of the C's state. An AVR has no padding, and other chips align every number."""
    number, layers, lists = f"<i{model.bits // 8}", [], {INPUT: len(model.inputs)}
    for layer in model.layers:
        neurons, fields = layer.neurons, [("current", number), ("potential", number)]
        if neurons.threshold is None:
            fields.append(("charge", number))
        else:
            fields += [("rest", "u1")] * (neurons.refractory > 0) + [("is", "u1")] * neurons.doubles_threshold
            lists[layer.name] = len(neurons)
        layers.append((layer.name, np.dtype(fields, align=is_aligned), (len(neurons),)))
    total = "<u4" if model.layers[model.output_layer].name in lists else "<i8"
    spikes = [(f"{name} spikes", "u1" if size < 256 else "<u2", (size + 1,)) for name, size in lists.items()]
    return np.dtype([("totals", total, (len(model.outputs),)), *layers, *spikes], align=is_aligned)


def _read_state(model, content, is_aligned):
    state = np.frombuffer(content, state_type(model, is_aligned), 1)[0]

    def spikes(name):
        count, *which = state[f"{name} spikes"].tolist()
        return which[:count]

    found = {"totals": state["totals"].tolist(), INPUT: spikes(INPUT)}
    for layer in model.layers:
        neurons = state[layer.name]
        given = neurons["charge"].tolist() if layer.neurons.threshold is None else spikes(layer.name)
        found[layer.name] = (neurons["potential"].tolist(), given)
    return found


def on_host(model, takes, folder, edit=str):
    """Yields each take's states and class by the exported C, with every undefined behaviour trapped."""
    source = nnembed.export(model, folder=folder).files[1].resolve()
    source.write_text(edit(source.read_text("utf-8")), "utf-8")
    flags = "-std=c99 -O1 -shared -fPIC -Wall -Wextra -pedantic -Wconversion -Werror -fsanitize=undefined"
    flags += " -fsanitize-undefined-trap-on-error"
    subprocess.run([need("gcc", "gcc"), *flags.split(), source, "-o", source.with_suffix(".so")], check=True)
    library, size = ctypes.CDLL(str(source.with_suffix(".so"))), state_type(model, True).itemsize
    state = ctypes.create_string_buffer(b"\xa5" * size, size)
    for take in takes:
        library.model_start(state)
        states = []
        for row in packed(take):
            library.model_step(state, row.tobytes())
            states.append(_read_state(model, state.raw, True))
        yield states, library.model_class(state) & 0xFF


@cache
def runtime_build(board):
    """Any build will do, to lend its start-up and its serial port to the stopwatch."""
    return build_in_memory(read_spec("xor", board=board), Path("unused"))


def kernel_sources(model, board):
    """Returns the board's own kernel under the stopwatch."""
    build = runtime_build(board)
    context = kernel_context(model, build.board) | {"board": build.board}
    folders = (*build.board.chip.port, TEMPLATES / "spiking", TEMPLATES / "core")
    sources = stopwatch_sources(build, 1 + (len(model.inputs) + 7) // 8)
    sources["firmware.c"] += _ADAPTER
    return sources | render_files(KERNEL_SOURCES, folders, context)


def requests(take):
    """Returns the rows that have the stopwatch start a take, step through it, and name its class."""
    rows = np.pad(packed(take), [(1, 1), (1, 0)])
    rows[0, 0], rows[-1, 0] = START, CLASS
    return rows


def _is_avr(chip):
    return chip.board.chip.port[0].name == "avr"


def read_variable(chip, symbol):
    """Returns its bytes from an emulated chip's RAM. It must lie at an even address."""
    start = symbol.address
    byte = f"chip.cpu.data[{start & 0xFFFF} + at]" if _is_avr(chip) else f"chip.bus.readUint8({start} + at)"
    return bytes(chip.evaluate(f"Array.from({{length: {symbol.size}}}, (_, at) => {byte})"))


class Emulated:
    """A model's kernel on an emulated board. `bound` has the most cycles of a step, with its call."""

    def __init__(self, model, board, edit=str):
        sources, self.model, self._build = kernel_sources(model, board), model, runtime_build(board)
        sources["network.c"] = edit(sources["network.c"])
        chip = self._build.board.chip
        self.linked = read_elf(compile_sources(sources, chip), chip)
        if measure := stack_meter_of(chip):  # It proves each frame, but cannot follow the stopwatch's call.
            symbols = {name: each for name, each in self.linked.symbols.items() if name != "timed"}
            measure(replace(self.linked, symbols=symbols))
        self.bound = Timing(self.linked).function_cycles("network")

    def run(self, take):
        """Returns the state after each step, the take's class, and the cycles of each step."""
        chip, symbol = booted(with_elf(self._build, self.linked.elf)), self.linked.symbols["kernel_state"]
        states, cycles = [], []
        for chosen, took in timed_rows(chip, requests(take)):  # noqa: B007
            states.append(_read_state(self.model, read_variable(chip, symbol), not _is_avr(chip)))
            cycles.append(took)
        chip.close()
        return states[1:-1], chosen, np.array(cycles[1:-1])
