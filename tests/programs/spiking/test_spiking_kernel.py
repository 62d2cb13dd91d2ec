"""The kernel's C gives the model's every spike and potential, within the cycles that the build promises."""

import re
import subprocess
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import nnembed
from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.core.neurons import Neurons
from nnembed.core.spiking_model import INPUT, Layer, SpikingModel
from nnembed.firmware.elf import read_elf
from nnembed.formats.model_file import save_model
from nnembed.programs.spiking.kernel import kernel_context, plan_kernel
from support import system
from support.spiking import random_model, random_take
from support.spiking_kernels import Emulated, expected_states, kernel_sources, on_host, state_type
from support.system import need

SEEDS = range(24)
LARGE = [(300, [5]), (255, [3]), (256, [2, 2]), (250, [1]), (2, [260, 3]), (3, [255, 1]), (2, [70, 256, 2])]


def slow_but_first(values, count=1):
    return [pytest.param(each, marks=[pytest.mark.slow] * (at >= count)) for at, each in enumerate(values)]


def one_layer(neurons, **weights):
    inputs = tuple(f"x{at}" for at in range(len(weights.get(INPUT, [0]))))
    outputs = {f"c{at}": "own" for at in range(len(neurons))}
    return SpikingModel(
        inputs=inputs, outputs=outputs, layers=(Layer("own", neurons, weights),), take_steps=9
    )


def is_right(model, where, edit=str, steps=36):
    """On the host a second take follows the first, and so shows that a start forgets everything."""
    takes = [random_take(model, seed, steps) for seed in range(2 if where == "host" else 1)]
    if where == "host":
        found = list(on_host(model, takes, f"c{len(list(Path().iterdir()))}", edit))
    else:
        kernel = Emulated(model, where, edit)
        states, chosen, cycles = kernel.run(takes[0])
        assert cycles.max() <= kernel.bound
        found = [(states, chosen)]
    return found == [(expected_states(model, take), model.choose([take])[0]) for take in takes]


def test_the_seeds_use_every_field_in_every_way_and_reach_both_limits():
    seen = set()
    for model in map(random_model, SEEDS):
        kernel, given = plan_kernel(model), model.run(random_take(model, steps=36))
        seen.add((model.bits, "spiking output", kernel.output.spikes))
        for at, layer in enumerate(kernel.layers):
            neurons, names = layer.neurons, [each.name for each in kernel.layers]
            facts = [("own", name) for name in layer.own] + [
                ("shared", n) for n, v in layer.shared.items() if v
            ]
            facts += [
                ("rule", rule)
                for rule in ("subtracts", "doubles_threshold", "is_unsigned")
                if getattr(neurons, rule)
            ]
            facts += [("rule", "rests")] * layer.rests
            facts += [(each.name in names[at:], each.spikes) for each in layer.weights]
            facts += [("limit", end > 0) for end in (-neurons.one, neurons.most) if end in given[layer.title]]
            seen |= {(model.bits, *fact) for fact in facts}
    assert len(seen) == 2 * (2 + 7 + 7 + 4 + 4 + 2), sorted(map(str, seen))


@pytest.mark.parametrize("seed", slow_but_first(SEEDS, 4))
def test_the_exported_c_follows_the_model(seed):
    assert is_right(random_model(seed), "host")


@pytest.mark.parametrize("seed", slow_but_first(SEEDS, 2))
def test_an_uno_follows_the_model(seed):
    assert is_right(random_model(seed), "uno")


@pytest.mark.parametrize("seed", slow_but_first(range(24, 27)))
@pytest.mark.parametrize("board", slow_but_first(["pico", "pico2", "mega"]))
def test_other_boards_follow_the_model(board, seed):
    assert is_right(random_model(seed), board)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(LARGE)))
def test_more_inputs_or_neurons_than_a_byte_counts(seed):
    model = random_model(seed, None, *LARGE[seed])
    assert is_right(model, "host", steps=12)
    assert is_right(model, "mega", steps=12)


@pytest.mark.slow
@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("where", ["host", "uno"])
def test_extreme_values_and_shares_in_a_layer_with_no_weights(where, bits):
    one = 2 ** (bits - 1)
    starts, shares = (
        [-one, 1 - one, -257, -1, 1, 255, one // 2 + 1, one - 1],
        [1, 255, one // 2, one - 1, one],
    )
    kept, start = zip(*((share, start) for share in shares for start in starts), strict=True)
    assert is_right(one_layer(Neurons(bits=bits, kept=kept, start=start)), where, steps=6)
    shared = Neurons(bits=bits, kept=(one * 3 // 4,) * 8, current_kept=(one,) * 8, start=tuple(starts))
    assert is_right(one_layer(shared), where, steps=6)


@pytest.mark.parametrize("bits", slow_but_first([32, 16]))
@pytest.mark.parametrize("board", slow_but_first(["uno", "pico"]))
def test_the_bound_is_close_when_everything_spikes(board, bits):
    neurons = Neurons(bits=bits, kept=(999,) * 21, current_kept=(999,) * 21, threshold=tuple(range(21)))
    model = one_layer(neurons, input=((50,) * 21,) * 12, own=((50,) * 21,) * 21)
    kernel = Emulated(model, board)
    states, _, cycles = kernel.run(np.arange(4)[:, None].repeat(12, axis=1) > 0)
    assert states[-1]["own"][1] == list(range(21))
    assert 0.9 * kernel.bound < cycles[-1] <= kernel.bound
    assert cycles[0] < cycles[-1] / 2, "silence must cost less"


@pytest.mark.parametrize(
    "fault",
    slow_but_first(
        [
            ("uno", 16, "lsl r14", "clc"),
            ("uno", 32, "brvc 1f", "rjmp 1f"),
            ("uno", 32, "adc r5, r0", "add r5, r0"),
            ("uno", 16, "brts 3f", "nop"),
            ("pico", 32, "0x4000u", "0u"),
            ("host", 16, "neuron->is_doubled = spikes = true", "spikes = true"),
            ("host", 16, "neuron->rest = 0;", ""),
        ]
    ),
)
def test_a_seeded_fault_is_caught(fault):
    where, bits, old, new = fault
    models = (random_model(seed, bits, 8, [9, 4]) for seed in range(12))
    assert not all(is_right(model, where, lambda text: text.replace(old, new)) for model in models)


def test_a_number_that_a_layer_shares_is_no_table_and_unused_rules_are_no_code():
    model = one_layer(Neurons(bits=16, kept=(32768,) * 2, threshold=(77,) * 2, bias=(0, 0)), input=((1, 2),))
    header, source = (path.read_text("utf-8") for path in nnembed.export(model).files)
    assert "threshold = 77;" in source
    assert not re.search(r"_NUMBERS|network_share|is_doubled|\brest;|int64_t", header + source)
    assert plan_kernel(model).table_bytes == 4


@pytest.mark.parametrize("seed", slow_but_first(range(3)))
def test_an_export_is_clean_for_clang_and_as_cpp_whatever_its_names(seed):
    model = random_model(seed)
    layer = replace(model.layers[0], name="*/ ??/ #", weights={INPUT: model.layers[0].weights[INPUT]})
    named = replace(
        model, layers=(layer,), outputs={f'"{at}*/': layer.name for at in range(len(layer.neurons))}
    )
    sources = [nnembed.export(each, name=name).files[1] for each, name in ((model, "network"), (named, "b"))]
    zig = files("ziglang")
    clang = [zig / "zig", "clang", "-std=c99", "-ffreestanding", "-isystem", zig / "lib" / "include"]
    avr_gcc = [need("avr-gcc", "gcc-avr"), "-mmcu=atmega328p", "-std=c99"]
    for compiler in (clang, [need("g++", "g++"), "-xc++"], avr_gcc):
        flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
        subprocess.run([*compiler, *flags, *sources], check=True)
    assert max(len(line) for line in sources[0].read_text("utf-8").splitlines()) <= 120


def test_export_says_what_it_costs_and_refuses_other_formats():
    model = random_model(1)
    cost = nnembed.export(model).cost
    assert cost.state_bytes == state_type(model, is_aligned=False).itemsize
    assert cost.flash_bytes > plan_kernel(model).table_bytes
    for other in ("arduino", "micropython"):
        with pytest.raises(InputError, match="Use --format c"):
            nnembed.export(model, format=other)


@pytest.mark.parametrize(
    ("board", "inputs", "sizes", "lack"),
    [
        ("uno", 100, [100], r"its weights take 4\d,\d+ bytes of flash.*--bits 16"),
        ("uno", 1, [250], "bytes of RAM, and there are 2,048"),
        ("mega", 160, [100], "bytes of the flash that can hold them, and there are 64,512"),
        ("pico", 700, [100], "bytes of RAM, and there are 270,336"),
    ],
)
def test_a_network_that_cannot_fit_is_refused_before_any_compiling(board, inputs, sizes, lack):
    with pytest.raises(InputError, match=lack):
        kernel_context(random_model(0, 32, inputs, sizes), find_board(board))


def test_an_export_that_an_avr_cannot_read_says_so():
    save_model(Path("big.json"), random_model(0, 32, 200, [100]))
    said = system.nnembed("export", "big.json", "-o", "big")
    assert said.exit_code == 0
    assert "more flash than it has (32,256 bytes). Try a larger board or a smaller network" in said.stderr
    command = [need("avr-gcc", "gcc-avr"), "-mmcu=atmega2560", "-std=c99", "-fsyntax-only", "big/model.c"]
    assert "only from its first 64 KB" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("is_exported", [False, True])
def test_gcc_makes_the_same_of_an_unos_assembly_and_of_the_export(is_exported, seed):
    model = random_model(seed)
    sources, take = kernel_sources(model, "uno"), random_take(model, steps=18)
    if is_exported:
        header, source = nnembed.export(model, name="network").files
        sources["network.h"] = "#define network_step network\n" + header.read_text("utf-8")
        sources["network.c"] = source.read_text("utf-8")
    for name, text in sources.items():
        Path(name).write_text(text, "utf-8")
    flags = "-mmcu=atmega328p -std=gnu11 -Os -ffreestanding -nostartfiles -Tlink.ld firmware.c"
    subprocess.run([need("avr-gcc", "gcc-avr"), *flags.split()], check=True)
    kernel = Emulated(model, "uno")
    kernel.linked = read_elf(Path("a.out").read_bytes(), kernel.linked.chip)
    assert kernel.run(take)[0] == expected_states(model, take)
