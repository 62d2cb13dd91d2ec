"""nnembed.toml. See docs/project-file.md."""

import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import msgspec

from nnembed.core.errors import InputError, choices
from nnembed.core.model import Level, Pull, Signal
from nnembed.core.options import Options
from nnembed.core.problem import DataSet, TruthTable
from nnembed.core.registry import RULES
from nnembed.core.spec import Spec
from nnembed.core.values import LOWS, values_of
from nnembed.formats.cells import signal_name
from nnembed.formats.hand_network import Comparison, WrittenUnit, integer_network
from nnembed.formats.options import OPTION_CHECKS, Validator, apply_options, positions, validator
from nnembed.formats.sheet import text_sheet
from nnembed.formats.source import names_a_data_set, read_source, read_table_text, with_test
from nnembed.formats.toml_document import TomlDocument

FILE_NAME = "nnembed.toml"
FORMAT = 1


def _section(name: str, value: Any) -> Any:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be made of sections, such as [{name}.a].")
    return value


def _pin(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(
            f'{name} must be a name as the board prints it, such as "D2" or "GP2", not {value!r}.'
        )
    return value.strip()


def _fraction(name: str, value: Any) -> Fraction:
    """0.1 is taken as a tenth, and not as the float nearest to it."""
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


_TOP: dict[str, Validator] = {
    "format": validator(int, 1),
    "spec": validator(str),
    "table": validator(str),
    **OPTION_CHECKS,
    "signals": _section,
    "units": _section,
}
_SIGNAL: dict[str, Validator] = {
    "pin": _pin,
    "active": validator(Level),
    "pull": validator(Pull),
    "debounce_ms": validator(int, 0),
}
_UNIT: dict[str, Validator] = {
    "weights": _weights,
    "threshold": _fraction,
    "bias": _fraction,
    "fires": validator(Comparison),
    "activation": OPTION_CHECKS["activation"],
}


def read_project(path: Path, overrides: Options) -> Spec:
    """The spec with the file's options and then the overrides applied."""
    document = TomlDocument(path)
    with document.blaming("format"):  # first, since a later format may have keys that are unknown here
        if (found := _TOP["format"]("format", document.content.get("format", FORMAT))) != FORMAT:
            raise InputError(f"this nnembed reads format = {FORMAT}, not {found!r}. Upgrade nnembed.")
    top = document.settings((), _TOP, {})
    own: Any = {key: value for key, value in top.items() if key in OPTION_CHECKS}
    if "board" in own and (own["board"].lower().endswith(".toml") or re.search(r"[/\\]", own["board"])):
        own["board"] = str(path.parent / own["board"])
    if "test" in own:
        own["test"] = str(path.parent / own["test"])
    if "rule" in overrides:  # what the file sets for its own rule must not bar the way to another
        for key in {*RULES[own.get("rule", "exact")].settings} - {*RULES[overrides["rule"]].settings}:
            own.pop(key, None)
    for given, replaced in (("seed", "start"), ("start", "seed")):  # both give the starting weights
        if given in overrides:
            own.pop(replaced, None)
    options: Options = own | overrides

    spec = replace(_problem(document, top, options), name=str(path))
    if "units" in top:
        spec = _with_network(document, top, spec, options)
    spec = replace(spec, signals=_signals(document, spec))
    for key in [key for key in own if key not in overrides]:
        with document.blaming(key):
            spec = apply_options(spec, cast(Options, {key: own[key]}))
    return with_test(apply_options(spec, overrides), options)


def read_own_work(path: Path, wanted: Spec, options: Options) -> Spec:
    """What a student's file itself holds: units, or else a table or equations. It opens no other file."""
    document = TomlDocument(path)
    top = document.settings((), _TOP, {})
    if "units" in top:
        asked = {name.casefold() for name in wanted.signal_names[1]}
        units = [_unit(document, name) for name in top["units"]]
        read = {name for unit in units for name in unit.weights}
        outputs = [unit.name for unit in units if unit.name.casefold() in asked]
        outputs += top.get("outputs", ()) if not outputs else ()
        outputs += [unit.name for unit in units if unit.name not in read and unit.name not in outputs]
        table = wanted.problem if isinstance(wanted.problem, TruthTable) else None
        values = top.get("values") or (table and values_of(table.written)) or "binary"
        return _with_network(document, top, Spec(str(path)), {"outputs": outputs, "values": values})
    key = "table" if "table" in top else "spec"
    if key == "spec" and "=" not in top.get(key, ""):
        named = f"only names {top['spec']!r}" if "spec" in top else "holds no network"
        raise InputError(f"{named}, which is no answer. Write your own [units], equations or table in it.")
    reading: Any = {name: top[name] for name in ("inputs", "outputs", "missing", "minimised") if name in top}
    with document.blaming(key):
        return Spec(str(path), read_table_text(document.in_place(key), options | reading)[0])


def _problem(document: TomlDocument, top: dict[str, Any], options: Options) -> Spec:
    if "table" in top:
        with document.blaming("table"):
            if "spec" in top:
                raise InputError("spec and table both say what to learn. Keep one.")
            if names_a_data_set(options):
                from nnembed.formats.data_set import read_data_set

                return Spec("", read_data_set(text_sheet(document.in_place("table")), options))
            table, signals = read_table_text(document.in_place("table"), options)
        return Spec("", table, signals=signals)
    with document.blaming("spec"):
        if top.get("spec", "").lower().endswith(".toml"):
            raise InputError("spec cannot be another project file. Name a table, a built-in or equations.")
        if "spec" in top:
            return read_source(document.in_place("spec"), options, document.path.parent)
    if "units" not in top:
        raise InputError('does not say what to learn. Add a line such as spec = "xor".', document.path)
    return Spec("")


def _signals(document: TomlDocument, spec: Spec) -> dict[str, Signal]:
    known = [name for side in spec.signal_names for name in side]
    signals = dict(spec.signals)
    for name in document.section("signals"):
        with document.blaming("signals", name):
            if name not in known:
                raise InputError(f"there is no input or output {name!r}. {choices(name, known)}")
        settings = document.settings(("signals", name), _SIGNAL, _TOP)
        signals[name] = msgspec.structs.replace(signals.get(name, Signal()), **settings)
    return signals


def _with_network(document: TomlDocument, top: dict[str, Any], spec: Spec, options: Options) -> Spec:
    units = [_unit(document, name) for name in top["units"]]
    names = [unit.name for unit in units]
    read = list(dict.fromkeys(name for unit in units for name in unit.weights))
    unread = [name for name in names if name not in read]
    table = spec.problem
    with document.blaming("units"):
        if spec.model or isinstance(table, DataSet):
            raise InputError("units can be checked against a truth table, but not a data set or a model.")
        values = options.get("values") or (table and values_of(table.written)) or "binary"
    with document.blaming("inputs"):
        if table and options.get("inputs", table.inputs) != table.inputs:
            raise InputError(f"the table's inputs are {', '.join(table.inputs)}. Leave this line out.")
    inputs = table.inputs if table else options.get("inputs", [name for name in read if name not in names])

    for at, unit in enumerate(units):
        known = [*inputs, *names[:at]]
        with document.blaming("units", unit.name, "weights"):
            for source in (source for source in unit.weights if source not in known):
                raise InputError(
                    f"{source!r} is no input, and no unit above this one. {choices(source, known)}"
                )
    with document.blaming("outputs" if "outputs" in top else "units"):
        wanted = list(table.outputs if table else unread)
        if "outputs" in options:
            known = list(table.outputs if table else names)
            wanted = [known[at] for at in positions(options["outputs"], known, "output")]
        outputs = _outputs(wanted, names, unread, table)
        model, conversion = integer_network(inputs, units, outputs, LOWS[values])
    return replace(spec, model=model, conversion=conversion, training=spec.training.changed(values=values))


def _outputs(
    wanted: list[str], names: list[str], unread: list[str], table: TruthTable | None
) -> dict[str, str]:
    if (
        table
        and len(wanted) == len(unread) == 1
        and wanted[0] not in names
        and unread[0] not in table.outputs
    ):
        return {wanted[0]: unread[0]}
    for name in wanted:
        if name not in names:
            raise InputError(f"no unit gives the output {name!r}. Name one of them [units.{name}].")
    return {name: name for name in wanted}


def _unit(document: TomlDocument, name: str) -> WrittenUnit:
    settings = document.settings(("units", name), _UNIT, _TOP)
    with document.blaming("units", name):
        if "weights" not in settings or ("threshold" in settings) == ("bias" in settings):
            raise InputError(f"unit {name!r} needs weights, and either a threshold or a bias.")
        fires, activation = settings.get("fires", "at-or-above"), settings.get("activation", "step")
        if fires in ("above", "below") and activation != "step":
            raise InputError(
                f'fires = "{fires}" is for a hard limit, not {activation}. Leave one of them out.'
            )
        bias = settings["bias"] if "bias" in settings else -settings["threshold"]
        return WrittenUnit(signal_name(name), settings["weights"], bias, activation, fires)
