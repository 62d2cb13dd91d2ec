"""Converts a NIR graph of a trained spiking network to an integer model."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from numpy.typing import ArrayLike

from nnembed.core.errors import blaming
from nnembed.core.neurons import Width
from nnembed.core.options import Observer, ReadingOptions
from nnembed.formats.data.spikes import read_first_takes
from nnembed.formats.options import check_options
from nnembed.programs.spiking.importing.conversion import MIN_AGREEMENT, SpikingConversion, convert
from nnembed.programs.spiking.importing.graph import open_graph, read_graph
from nnembed.programs.spiking.importing.settings import Settings


def from_nir(
    graph: str | PathLike[str] | Any,
    rows: str | PathLike[str] | ArrayLike | Sequence[ArrayLike],
    *,
    dt: float | None = None,
    reset: str | None = None,
    classes: Sequence[str] = (),
    output: str | None = None,
    bits: Width | None = None,
    min_agreement: float = MIN_AGREEMENT,
    observer: Observer | None = None,
    **options: Unpack[ReadingOptions],
) -> SpikingConversion:
    """Converts dense and recurrent layers of IF, LIF, CubaLIF, LI and CubaLI neurons. Needs `nir`.

    `graph` is a file or a NIRGraph. It stores neither its step `dt`, in seconds, nor its `reset` rule, such
    as "zero" or "subtract", so both must be given. "zero,out=none" gives the node out a rule of its own.
    `rows` are typical takes of input spikes: a sheet with blank lines between them, a folder,
    one array of steps × inputs, or a list of such arrays.
    The outputs are named by `classes`, or else by number. `output` chooses among a graph's Output nodes.
    The model has 16 bits if that is enough, and otherwise 32, unless `bits` says which.
    Raises CheckError if it cannot agree with the graph in floats on `min_agreement` of the takes and of
    disturbed copies of them.
    """
    checked, observer = check_options(options), observer or Observer()
    settings = Settings.read(dt, reset)
    path = Path(graph) if isinstance(graph, str | PathLike) else None
    with blaming(path):
        read = read_graph(open_graph(path) if path else graph, settings, output, observer)
    takes = read_first_takes(rows, read.sizes[read.input], checked, observer)
    with blaming(path):
        return convert(read, takes, settings, classes, bits, min_agreement)
