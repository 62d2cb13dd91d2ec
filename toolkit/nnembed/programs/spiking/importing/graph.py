"""Reads a NIR graph, nested or not, as one list of nodes in the order in which a step takes them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnembed.core.errors import InputError, choices
from nnembed.core.files import read_bytes
from nnembed.core.options import Observer
from nnembed.core.wording import listed
from nnembed.programs.spiking.importing.nodes import NEURON_TYPES, TYPES, Dense, Node, read_node, type_of
from nnembed.programs.spiking.importing.settings import Settings

Edge = tuple[str, str]


class Incoming(NamedTuple):
    """A node that another reads."""

    name: str
    is_delayed: bool  # The edge closes a loop, so it carries the value of the step before.


@dataclass(frozen=True)
class Graph:
    """The nodes that lead from a graph's input to its output. A nested node's name is as in outer.inner."""

    nodes: dict[str, Node]  # The input is the first. Only a delayed edge comes from a later node.
    sources: dict[str, list[Incoming]]  # A node gets the sum of these.
    sizes: dict[str, int]  # A node gives so many values.
    input: str
    output: str


def open_graph(path: Path) -> Any:
    """Returns the graph in a file, as the package nir holds it. Raises InputError if that cannot read it."""
    try:
        import nir
    except ImportError:
        raise InputError("can be read only with the nir package. Run: pip install nir") from None
    content = read_bytes(path)
    try:
        return nir.read(BytesIO(content), type_check=False)  # Its check refuses some exporters' sound graphs.
    except Exception as error:  # It passes on whatever h5py or an assertion raises.
        cause = (
            f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".") or type_of(error)
        )
        raise InputError(f"is no NIR graph, or a malformed one: {cause}. Export it again.") from None


def read_graph(whole: Any, settings: Settings, output: str | None, observer: Observer) -> Graph:
    """Reads a graph of the package nir as `settings` say. `output` chooses among several outputs.

    Raises InputError for a node of another type than TYPES, or one that does not fit its neighbours.
    """
    if type_of(whole) != "NIRGraph":
        raise InputError(f"a NIR graph is needed, not a {type_of(whole)}.")
    nodes, edges = _flattened(whole, "")
    _check_types(nodes)
    settings.check_names([name for name, node in nodes.items() if hasattr(node, "v_threshold")])
    first, last = _only_end(whole, "Input", None), _only_end(whole, "Output", output)
    needed = _finishing_order(last, [(end, start) for start, end in edges])
    edges = _farthest_first([(start, end) for start, end in edges if end in needed], nodes, last)
    order = _finishing_order(first, edges)[::-1]
    if unreached := sorted({*needed} - {*order}):
        raise InputError(f"no edges lead from the input to {listed(unreached)}. Export the graph again.")
    if unused := sorted(name for name in {*nodes} - {*needed} if type_of(nodes[name]) != "Output"):
        observer.note(f"No edges lead to the output from {listed(unused)}, so that is left out.")

    place = {name: at for at, name in enumerate(order)}
    sources: dict[str, list[Incoming]] = {name: [] for name in order}
    for start, end in edges:
        sources[end].append(Incoming(start, is_delayed := place[start] >= place[end]))
        if is_delayed and start in _finishing_order(first, [edge for edge in edges if edge[1] != end]):
            observer.note(
                f"The loop through {end!r} can be entered at several nodes, and the graph does not say which "
                f"of its edges waits for a step. The one from {start!r} was taken."
            )
    if sources[first]:
        raise InputError(f"an edge leads into the input {first!r}. Export the graph again.")

    stepped, sizes = dict[str, Node](), {first: _input_size(first, nodes, edges)}
    for name in order:
        size = next((sizes[each.name] for each in sources[name] if not each.is_delayed), sizes[first])
        node = stepped[name] = read_node(name, nodes[name], size, settings, observer)
        sizes[name] = len(node.bias) if isinstance(node, Dense) else size
    for name, own in sources.items():
        if len({sizes[each.name] for each in own}) > 1:
            given = ", ".join(f"{sizes[each.name]:,} from {each.name!r}" for each in own)
            raise InputError(f"the node {name!r} gets different numbers of values: {given}.")
    return Graph(stepped, sources, sizes, first, last)


def _flattened(graph: Any, prefix: str) -> tuple[dict[str, Any], list[Edge]]:
    """Returns the nodes and edges of a graph and of all that are nested in it."""

    def end_of(name: str, end: str) -> str:
        inner = graph.nodes.get(name)
        return prefix + (f"{name}.{_only_end(inner, end, None)}" if type_of(inner) == "NIRGraph" else name)

    nodes: dict[str, Any] = {}
    edges = [(end_of(start, "Output"), end_of(end, "Input")) for start, end in graph.edges]
    for name, node in graph.nodes.items():
        is_nested = type_of(node) == "NIRGraph"
        inner, own_edges = _flattened(node, f"{prefix}{name}.") if is_nested else ({prefix + name: node}, [])
        if twice := sorted(inner.keys() & nodes.keys()):
            raise InputError(f"two nodes are named {twice[0]!r}.")
        nodes |= inner
        edges += own_edges
    if missing := sorted({name for edge in edges for name in edge} - {*nodes}):
        raise InputError(f"an edge names the node {missing[0]!r}, which the graph lacks. Export it again.")
    return nodes, list(dict.fromkeys(edges))


def _check_types(nodes: Mapping[str, Any]) -> None:
    others = defaultdict(list)
    for name, node in nodes.items():
        if type_of(node) not in TYPES:
            others[type_of(node)].append(name)
    if others:
        found = "; ".join(f"{kind} ({listed(names)})" for kind, names in others.items())
        remedy = (
            " Export it without Flatten, since a row is flat already." if [*others] == ["Flatten"] else ""
        )
        raise InputError(
            f"these nodes cannot be imported: {found}. A graph may have {', '.join(TYPES)}.{remedy}"
        )


def _only_end(graph: Any, end: str, chosen: str | None) -> str:
    """Returns the name of the graph's one node of the type `end`, or of the chosen one."""
    names = [name for name, node in graph.nodes.items() if type_of(node) == end]
    if chosen is not None and chosen not in names:
        raise InputError(f"the graph has no output {chosen!r}. {choices(chosen, names)}")
    if chosen is None and len(names) != 1:
        remedy = " Choose one with --output." if names and end == "Output" else ""
        raise InputError(f"a graph needs one {end} node, and this has {listed(names) or 'none'}.{remedy}")
    return chosen or names[0]


def _farthest_first(edges: list[Edge], nodes: Mapping[str, Any], last: str) -> list[Edge]:
    """Sorts edges by how many layers lie between them and the output, and then by name, with fc2 before fc10.

    A search in that order enters a loop at its earliest layer, whatever order the exporter wrote.
    """
    layers, pending = {last: 0}, [last]
    for end in pending:
        for start in (start for start, own_end in edges if own_end == end):
            count = layers[end] + (type_of(nodes[start]) in NEURON_TYPES)
            if count < layers.get(start, len(nodes)):
                layers[start] = count
                pending.append(start)
    return sorted(
        edges, key=lambda edge: (-layers[edge[1]], re.sub(r"\d+", lambda n: n[0].zfill(9), edge[1]))
    )


def _finishing_order(first: str, edges: Collection[Edge]) -> list[str]:
    """Lists the nodes that `first` leads to, in the order in which a depth-first search is done with them."""
    following = defaultdict(list)
    for start, end in edges:
        following[start].append(end)
    path: list[tuple[str, Iterator[str]]] = [(first, iter(following[first]))]
    seen, finished = {first}, []
    while path:
        if (name := next((each for each in path[-1][1] if each not in seen), None)) is None:
            finished.append(path.pop()[0])
        else:
            seen.add(name)
            path.append((name, iter(following[name])))
    return finished


def _input_size(first: str, nodes: Mapping[str, Any], edges: Collection[Edge]) -> int:
    """Returns the number of inputs. The Input node's own shape may start with a batch's size."""
    shapes = [np.shape(getattr(nodes[end], "weight", 0)) for start, end in edges if start == first]
    shape = max(shapes, key=len) or np.ravel(nodes[first].input_type["input"]).tolist()
    return int(shape[-1]) if shape else 1
