"""Reads the [units] of a project file, which are a network that is written by hand."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from nnembed.core.clock import BUTTON
from nnembed.core.errors import InputError, choices
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel, Stored
from nnembed.core.options import Options, Values
from nnembed.core.problem import TruthTable
from nnembed.core.spec import Spec
from nnembed.core.values import LOWS, values_of
from nnembed.formats.options import OPTION_CHECKS, Validator, validator
from nnembed.formats.project.hand_memory import TimedUnit, plain_units, remembered_units
from nnembed.formats.project.hand_network import Comparison, WrittenUnit, integer_network
from nnembed.formats.project.hand_neuron import check_neuron, leak_bits, read_neuron
from nnembed.formats.project.toml_document import TomlDocument
from nnembed.formats.sheets.names import positions, signal_name
from nnembed.formats.spec_options import clock_of


def _fraction(name: str, value: Any) -> Fraction:
    """Reads a number or a text such as "1/3" exactly, so that 0.1 is a tenth and not the nearest float."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d{1,9}(/[1-9]\d{0,8})?", value):
        return Fraction(value)
    validator(float)(name, value)
    return Fraction(str(value))


def _weights(name: str, value: Any) -> dict[str, Fraction]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must name what each one multiplies, as in {{ a = 1, b = -1 }}.")
    return {
        signal_name(source): _fraction(f"the weight of {source!r}", each) for source, each in value.items()
    }


_UNIT: dict[str, Validator] = {
    "weights": _weights,
    "previous": _weights,
    "threshold": _fraction,
    "bias": _fraction,
    "fires": validator(Comparison),
    "activation": OPTION_CHECKS["activation"],
    "start": validator(int, 0),
    "leak": _fraction,
    "refractory": validator(int, 0),
}


def with_network(document: TomlDocument, spec: Spec, options: Options) -> Spec:
    """Returns the spec with the document's [units] as its integer model.

    If the spec has a table or a machine, that gives the inputs and outputs. Otherwise the options do or, by
    default, the inputs are the names that are no unit, and the outputs are the units that none reads.
    """
    units = [_unit(document, name) for name in document.top["units"]]
    names, unread = [each.unit.name for each in units], _unread(units)
    table = spec.problem
    with document.blaming("units"):
        if spec.model or not isinstance(table, TruthTable | Machine | None):
            raise InputError("units can be checked against a truth table, but not a data set or a model.")
        has_memory = any(each.has_memory for each in units)
        if has_memory and isinstance(table, TruthTable):
            raise InputError(
                "these units have memory, and a truth table has none. Give a state machine as the spec."
            )
        values = options.get("values") or _values_of(spec)
        if values != "binary" and any(each.neuron for each in units):
            raise InputError("a spike is 1 and silence is 0. Leave out values.")
    with document.blaming("inputs"):
        if table and tuple(options.get("inputs", table.inputs)) != table.inputs:
            raise InputError(f"the table's inputs are {', '.join(table.inputs)}. Leave this line out.")
    read = dict.fromkeys(name for each in units for name in each.unit.weights if name not in names)
    inputs = table.inputs if table else options.get("inputs", list(read))

    remembered, written, memory = remembered_units(units), list[WrittenUnit](), dict[str, Stored]()
    for at, each in enumerate(units):
        _check_sources(document, each, inputs, names, at)
        plain, stored = plain_units(each, remembered, written, inputs)
        written, memory = written + plain, memory | stored
    with document.blaming("outputs" if "outputs" in document.top else "units"):
        wanted = list(table.outputs if table else unread)
        if "outputs" in options:
            known = list(table.outputs if table else names)
            wanted = [known[at] for at in positions(options["outputs"], known, "output")]
        outputs = _outputs(wanted, names, unread, table)
        clock = clock_of(spec) or (BUTTON if has_memory else None)
        model, conversion = integer_network(inputs, written, outputs, LOWS[values], memory, clock)
    for each in units:
        if each.neuron:
            assert isinstance(model, MachineModel)
            with document.blaming("units", each.unit.name):
                check_neuron(model, each.unit.name, each.weights(remembered), each.neuron)
    return replace(spec, model=model, conversion=conversion, training=spec.training.changed(values=values))


def own_network(document: TomlDocument, wanted: Spec) -> Spec:
    """Returns a spec of just a student's [units], as an answer to `wanted`.

    The outputs are the units that have the names of the task's outputs, and any that no unit reads.
    """
    units = [_unit(document, name) for name in document.top["units"]]
    asked = {name.casefold() for name in wanted.signal_names[1]}
    named = [each.unit.name for each in units if each.unit.name.casefold() in asked]
    outputs = list(dict.fromkeys([*(named or document.top.get("outputs", ())), *_unread(units)]))
    options: Options = {"outputs": outputs, "values": document.top.get("values") or _values_of(wanted)}
    return with_network(document, Spec(str(document.path)), options)


def _values_of(spec: Spec) -> Values:
    return (isinstance(spec.problem, TruthTable) and values_of(spec.problem.written)) or "binary"


def _unread(units: Sequence[TimedUnit]) -> list[str]:
    """Returns the names of the units that no unit reads within the same tick."""
    read = {name for each in units for name in each.unit.weights}
    return [each.unit.name for each in units if each.unit.name not in read]


def _check_sources(
    document: TomlDocument, timed: TimedUnit, inputs: Sequence[str], names: list[str], at: int
) -> None:
    known = [*inputs, *names[:at]]
    with document.blaming("units", timed.unit.name, "weights"):
        if unknown := [source for source in timed.unit.weights if source not in known]:
            source = unknown[0]
            loop = f"A loop needs a tick in it: to read its last value, write previous = {{ {source} = … }}."
            remedy = loop if source in names else choices(source, known)
            raise InputError(f"{source!r} is no input, and no unit above this one. {remedy}")
    with document.blaming("units", timed.unit.name, "previous"):
        if unknown := [source for source in timed.previous if source not in names]:
            remedy = choices(unknown[0], names)
            raise InputError(f"{unknown[0]!r} is no unit, and only a unit's value is kept. {remedy}")


def _outputs(
    wanted: list[str], names: list[str], unread: list[str], table: TruthTable | Machine | None
) -> dict[str, str]:
    """Maps each wanted output to its unit. A table's only output may go to a last unit of any name."""
    is_single = len(wanted) == len(unread) == 1
    if table and is_single and wanted[0] not in names and unread[0] not in table.outputs:
        return {wanted[0]: unread[0]}
    for name in wanted:
        if name not in names:
            raise InputError(f"no unit gives the output {name!r}. Name one of them [units.{name}].")
    return {name: name for name in wanted}


def _unit(document: TomlDocument, name: str) -> TimedUnit:
    settings = document.settings(("units", name), _UNIT)
    with document.blaming("units", name):
        given = settings.keys()
        if is_neuron := bool(given & {"leak", "refractory"}):
            if "threshold" not in settings or "fires" in settings or "activation" in settings:
                raise InputError(f"the neuron {name!r} needs a threshold, and takes no fires or activation.")
            settings = {"bias": Fraction()} | settings
        elif not given & {"weights", "previous"} or len(given & {"threshold", "bias"}) != 1:
            raise InputError(f"unit {name!r} needs weights, and either a threshold or a bias.")
        fires, activation = settings.get("fires", "at-or-above"), settings.get("activation", "step")
        if fires in ("above", "below") and activation != "step":
            raise InputError(
                f'fires = "{fires}" is for a hard limit, not {activation}. Leave one of them out.'
            )
        bias = settings["bias"] if "bias" in settings else -settings["threshold"]
        unit = WrittenUnit(signal_name(name), settings.get("weights", {}), bias, activation, fires)
        previous, start = settings.get("previous", {}), settings.get("start")
        if not is_neuron:
            return TimedUnit(unit, previous, start)
        leak, refractory = settings.get("leak", Fraction()), settings.get("refractory", 0)
        neuron = read_neuron(unit, previous, settings["threshold"], leak, refractory, start or 0)
        return TimedUnit(unit, previous, start, neuron, leak_bits(leak))
