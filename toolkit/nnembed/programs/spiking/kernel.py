"""Plans the C that steps a spiking network, in which only a spike costs a row of additions."""

from dataclasses import dataclass
from typing import Any

from nnembed.core.board import Board
from nnembed.core.neurons import Neurons
from nnembed.core.spiking_model import INPUT, Layer, SpikingModel
from nnembed.firmware.timing import Timing
from nnembed.firmware.toolchain import TooBigError

KERNEL_SOURCES = ("network.h", "network.c")
# A neuron's numbers stand in its table in this order, which is that in which a step reads them.
_NUMBERS = ("current_kept", "bias", "kept", "lost", "threshold", "reset", "start")
_TEXT_BYTES = 4096  # A kit's help and handshake take at most this, besides the names of its classes.


@dataclass(frozen=True)
class KernelSource:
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
class KernelLayer(KernelSource):
    """A layer, with only those of its rules and weights that have any effect."""

    neurons: Neurons
    shared: dict[str, int]  # All its neurons have these numbers, which are constants in the code.
    own: dict[str, tuple[int, ...]]  # These differ from one neuron to the next, and stand in a table.
    weights: dict[KernelSource, tuple[tuple[int, ...], ...]]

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


@dataclass(frozen=True)
class SpikingKernel:
    """The plan of a model's C, which is the same for every chip."""

    model: SpikingModel
    input: KernelSource
    layers: list[KernelLayer]

    @property
    def output(self) -> KernelLayer:
        return self.layers[self.model.output_layer]

    @property
    def table_bytes(self) -> int:
        """The size of the weights, and of the neurons' own numbers."""
        rows = [len(layer.own) + sum(source.size for source in layer.weights) for layer in self.layers]
        return sum(layer.size * n for layer, n in zip(self.layers, rows, strict=True)) * self.model.bits // 8

    @property
    def state_bytes(self) -> int:
        """The size of the network's state, without the padding that some chips add."""
        total = self.output.size * (4 if self.output.spikes else 8)
        for layer in self.layers:
            numbers, flags = 2 if layer.spikes else 3, layer.rests + layer.neurons.doubles_threshold
            total += layer.size * (numbers * self.model.bits // 8 + flags)
        lists = [source for source in (self.input, *self.layers) if source.spikes]
        return total + sum((source.size + 1) * source.index_bytes for source in lists)

    @property
    def context(self) -> dict[str, Any]:
        """The variables of the templates."""
        return {
            "model": self.model,
            "prefix": "network",
            "input": self.input,
            "layers": self.layers,
            "output": self.output,
            "table_bytes": self.table_bytes,
            "number_t": f"int{self.model.bits}_t",
            "share_t": f"uint{self.model.bits}_t",
        }

    @property
    def remedy(self) -> str:
        """What to do if a board is too small."""
        narrower = ", or import it with --bits 16" if self.model.bits == 32 else ""
        return f"Try a larger board or a smaller network{narrower}."

    def lack_of_room(self, board: Board) -> str | None:
        """Says which memory is too small for the tables or the state alone, if any. Nothing is compiled."""
        chip, tables = board.chip, self.table_bytes
        texts = _TEXT_BYTES + sum(len(name.encode()) + 2 for name in self.model.outputs)
        for needs, needed, memory, room in (
            ("its weights take", tables, "flash", board.flash_bytes),
            (
                "its weights and texts take",
                tables + texts,
                "the flash that can hold them",
                chip.constant_bytes,
            ),
            ("it needs", self.state_bytes + tables * chip.runs_from_ram, "RAM", chip.ram_bytes),
        ):
            if needed > room:
                return f"{needs} {needed:,} bytes of {memory}, and there are {room:,}"
        return None


def plan_kernel(model: SpikingModel) -> SpikingKernel:
    """Names the layers for C, and finds the numbers that each one's neurons share."""
    sources = {INPUT: KernelSource("input", INPUT, len(model.inputs), spikes=True)}
    for number, layer in enumerate(model.layers, 1):
        spikes = layer.neurons.threshold is not None
        sources[layer.name] = KernelSource(f"layer{number}", layer.name, len(layer.neurons), spikes)
    return SpikingKernel(model, sources[INPUT], [_plan_layer(layer, sources) for layer in model.layers])


def kernel_context(model: SpikingModel, board: Board) -> dict[str, Any]:
    """Returns the variables of the kernel's templates. Raises TooBigError if the board has no room for it."""
    kernel = plan_kernel(model)
    if lack := kernel.lack_of_room(board):
        raise TooBigError(f"the network is too big for the {board.title}: {lack}. {kernel.remedy}")
    return kernel.context


def step_cycles(timing: Timing) -> int:
    """Returns the most cycles that network_step() can take, which is when everything spikes."""
    return timing.function_cycles("network")


def _plan_layer(layer: Layer, sources: dict[str, KernelSource]) -> KernelLayer:
    neurons, source = layer.neurons, sources[layer.name]
    names = [name for name in _NUMBERS if source.spikes or name not in ("threshold", "reset")]
    numbers = {name: tuple(neurons.array(getattr(neurons, name)).tolist()) for name in names}
    return KernelLayer(
        **vars(source),
        neurons=neurons,
        shared={name: each[0] for name, each in numbers.items() if len(set(each)) == 1},
        own={name: each for name, each in numbers.items() if len(set(each)) > 1},
        weights={sources[name]: rows for name, rows in layer.weights.items() if any(map(any, rows))},
    )
