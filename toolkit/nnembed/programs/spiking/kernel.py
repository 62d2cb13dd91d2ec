"""Plans the C that steps a spiking network, in which only a spike costs a row of additions."""

from dataclasses import dataclass
from typing import Any

from nnembed.core.board import Board
from nnembed.core.neurons import Neurons
from nnembed.core.spiking_model import INPUT, Layer, SpikingModel
from nnembed.firmware.timing import Timing
from nnembed.firmware.toolchain import TooBigError

KERNEL_SOURCES = ("network.h", "network.c")


@dataclass(frozen=True)
class Source:
    """The inputs or a layer, as the layers that they drive see them."""

    name: str  # The C has this name for it.
    title: str  # The model has this one.
    size: int
    spikes: bool  # If not, it is a layer of integrators, and gives their charges.

    @property
    def index_bytes(self) -> int:
        """The size of a neuron's number, and of a count of them."""
        return 1 if self.size < 256 else 2

    @property
    def index_type(self) -> str:
        return f"uint{8 * self.index_bytes}_t"


@dataclass(frozen=True)
class KernelLayer(Source):
    """A layer, with only those of its rules and weights that have any effect."""

    neurons: Neurons
    shared: dict[str, int]  # All its neurons have these numbers, which are constants in the code.
    own: dict[str, tuple[int, ...]]  # These differ from one neuron to the next, and stand in a table.
    weights: dict[Source, tuple[tuple[int, ...], ...]]

    def has(self, number: str) -> bool:
        """Tells whether the named number is other than 0 for any neuron."""
        return self.shared.get(number) != 0

    @property
    def takes_shares(self) -> bool:
        """Tells whether it ever multiplies, which keeping all or nothing does not need."""
        shares = {self.shared.get("kept"), self.shared.get("current_kept")}
        return not shares <= {0, self.neurons.one} or not all(source.spikes for source in self.weights)

    @property
    def rests(self) -> bool:
        return self.spikes and self.neurons.refractory > 0


def kernel_context(model: SpikingModel, board: Board | None = None) -> dict[str, Any]:
    """Returns the variables of the kernel's templates. Raises TooBigError if the board has no room for it."""
    sources = {INPUT: Source("input", INPUT, len(model.inputs), spikes=True)}
    for number, layer in enumerate(model.layers, 1):
        spikes = layer.neurons.threshold is not None
        sources[layer.name] = Source(f"layer{number}", layer.name, len(layer.neurons), spikes)
    layers = [_plan_layer(layer, sources) for layer in model.layers]
    if board:
        _check_room(model, layers, board)
    return {
        "model": model,
        "prefix": "network",
        "input": sources[INPUT],
        "layers": layers,
        "output": layers[model.output_layer],
        "takes_shares": any(layer.takes_shares for layer in layers),
        "number_t": f"int{model.bits}_t",
        "share_t": f"uint{model.bits}_t",
    }


def step_cycles(timing: Timing) -> int:
    """Returns the most cycles that network_step() can take, which is when everything spikes."""
    return timing.function_cycles("network")


def state_bytes(model: SpikingModel) -> int:
    """Returns the size of the network's state, without the padding that some chips add."""
    total = _list_bytes(len(model.inputs))
    for at, neurons in enumerate(layer.neurons for layer in model.layers):
        if neurons.threshold is None:
            each = 3 * model.bits // 8 + 8 * (at == model.output_layer)
        else:
            each = 2 * model.bits // 8 + 4 * (at == model.output_layer)
            each += (neurons.refractory > 0) + neurons.doubles_threshold
            total += _list_bytes(len(neurons))
        total += each * len(neurons)
    return total


def _list_bytes(size: int) -> int:
    return (size + 1) * (1 if size < 256 else 2)


def _plan_layer(layer: Layer, sources: dict[str, Source]) -> KernelLayer:
    neurons, source = layer.neurons, sources[layer.name]
    names = (
        "current_kept",
        "bias",
        "kept",
        "lost",
        *(("threshold", "reset") if source.spikes else ()),
        "start",
    )
    numbers = {name: tuple(neurons.array(getattr(neurons, name)).tolist()) for name in names}
    return KernelLayer(
        **vars(source),
        neurons=neurons,
        shared={name: each[0] for name, each in numbers.items() if len(set(each)) == 1},
        own={name: each for name, each in numbers.items() if len(set(each)) > 1},
        weights={sources[name]: rows for name, rows in layer.weights.items() if any(map(any, rows))},
    )


def _check_room(model: SpikingModel, layers: list[KernelLayer], board: Board) -> None:
    """Refuses a network whose tables or state alone are too large, so that nobody waits for the compiler."""
    chip, state = board.chip, state_bytes(model)
    numbers = sum(
        layer.size * (len(layer.own) + sum(each.size for each in layer.weights)) for layer in layers
    )
    tables = numbers * model.bits // 8
    for needs, needed, memory, room in (
        ("its weights take", tables, "flash", board.flash_bytes),
        ("its weights take", tables, "the flash that can hold tables", chip.constant_bytes),
        ("it needs", state + tables * chip.runs_from_ram, "RAM", chip.ram_bytes),
    ):
        if needed > room:
            narrower = ", or import it with --bits 16" if model.bits == 32 else ""
            raise TooBigError(
                f"the network is too big for the {board.title}: {needs} {needed:,} bytes of {memory}, and "
                f"there are {room:,}. Try a larger board or a smaller network{narrower}."
            )
