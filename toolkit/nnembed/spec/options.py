"""Checks the options' values, wherever they were given, and lays them over a spec."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast, get_args

import msgspec
import numpy as np

from nnembed.activation import ACTIVATIONS
from nnembed.errors import InputError, choices
from nnembed.model import Model
from nnembed.problem import DataSet, TruthTable
from nnembed.settings import DecimalMark, Effort, Engine, Missing, Options, Rule, Training
from nnembed.spec.spec import Spec

# Takes the setting's name, for the message, and its value. Returns the value in its plain form.
Check = Callable[[str, Any], Any]


def one_of(known: Sequence[str]) -> Check:
    def check(name: str, value: Any) -> str:
        if (word := str(value).strip().lower()) not in known:
            raise InputError(f"{name} cannot be {value!r}. {choices(word, known)}")
        return word

    return check


def whole_number(least: int) -> Check:
    def check(name: str, value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
        return int(value)

    return check


def _is_finite(value: Any) -> bool:
    return bool(abs(value) <= sys.float_info.max)  # math.isfinite raises on a huge integer


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not _is_finite(value):
        raise InputError(f"{name} must be a number, not {value!r}.")
    return float(value)


def text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value).strip():
        raise InputError(f"{name} must be text in quotes, not {value!r}.")
    return str(value)


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return value


def list_of(item: Check) -> Check:
    def check(name: str, value: Any) -> tuple[Any, ...]:
        if isinstance(value, str | int | float):  # hidden = 3 can mean only one thing
            return (item(name, value),)
        if not isinstance(value, list | tuple | np.ndarray) or len(value) == 0:
            raise InputError(f"{name} must be a list in [brackets] with something in it, not {value!r}.")
        return tuple(item(f"each item of {name}", each) for each in value)

    return check


def _rate(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise InputError(f"{name} must be above 0, not {value!r}.")
    return float(value)


OPTION_CHECKS: dict[str, Check] = {
    "inputs": list_of(text),
    "outputs": list_of(text),
    "missing": one_of(get_args(Missing)),
    "minimised": _flag,
    "label": text,
    "ignore": list_of(text),
    "decimal": one_of(get_args(DecimalMark)),
    "adc_bits": whole_number(1),
    "board": text,
    "engine": one_of(get_args(Engine)),
    "rule": one_of(get_args(Rule)),
    "rate": _rate,
    "epochs": whole_number(1),
    "start": list_of(number),
    "seed": whole_number(0),
    "hidden": list_of(whole_number(1)),
    "activation": one_of(list(ACTIVATIONS)),
    "effort": one_of(get_args(Effort)),
    "max_weight": whole_number(1),
    "max_fan_in": whole_number(1),
    "bits": whole_number(1),
}


def check_options(options: Mapping[str, Any]) -> Options:
    """An option given as None counts as not given."""
    for name in options:
        if name not in OPTION_CHECKS:
            raise InputError(f"unknown option {name!r}. {choices(name, OPTION_CHECKS)}")
    checked = {name: OPTION_CHECKS[name](name, value) for name, value in options.items() if value is not None}
    return cast(Options, checked)


def apply_options(spec: Spec, options: Options) -> Spec:
    training = {name: value for name, value in options.items() if name in Training.__struct_fields__}
    idle = [name for name, value in training.items() if name != "seed" and value not in ("exact", "default")]
    if spec.model and idle:
        raise InputError(
            f"{spec.name} is a finished network, so {idle[0]} would change nothing. "
            "Leave it out, or give a table to learn."
        )
    if "inputs" in options:
        _check_inputs(spec, options["inputs"])
    if "outputs" in options:
        spec = _keep_outputs(spec, options["outputs"])
    if "adc_bits" in options:
        spec = _with_adc_bits(spec, options["adc_bits"])
    return replace(
        spec,
        training=msgspec.structs.replace(spec.training, **training),
        board=options.get("board", spec.board),
        engine=options.get("engine", spec.engine),
    )


def positions(wanted: Sequence[str], names: Sequence[str], kind: str) -> list[int]:
    """Where each wanted name stands. Case is ignored wherever that leaves no doubt."""
    found = []
    for name in wanted:
        alike = [at for at, other in enumerate(names) if other.casefold() == name.casefold()]
        if name not in names and len(alike) != 1:
            raise InputError(f"there is no {kind} {name!r}. {choices(name, names)}")
        found.append(names.index(name) if name in names else alike[0])
        if found[-1] in found[:-1]:
            raise InputError(f"the {kind} {name!r} is named twice. Name it once.")
    return found


def _check_inputs(spec: Spec, wanted: Sequence[str]) -> None:
    """Sheets and equations were read with these inputs. Any other spec has its own, and keeps them."""
    source = spec.model or spec.problem
    assert source
    names = source.features if isinstance(source, DataSet) else source.inputs
    if [name.casefold() for name in names] != [name.casefold() for name in wanted]:
        raise InputError(f"the inputs of {spec.name} are {', '.join(names)}. Leave out the inputs option.")


def _with_adc_bits(spec: Spec, bits: int) -> Spec:
    data = spec.problem
    if isinstance(data, DataSet) and data.adc_bits is None and spec.model is None:
        return replace(spec, problem=replace(data, adc_bits=bits))
    if getattr(spec.model or data, "adc_bits", None) != bits:
        raise InputError(
            f"--adc-bits cannot change {spec.name}. Give it when you train, with a data set of raw counts."
        )
    return spec


def _keep_outputs(spec: Spec, wanted: Sequence[str]) -> Spec:
    table, model = spec.problem, spec.model
    if isinstance(table, TruthTable):
        names = table.outputs
    elif model and not model.is_classifier:
        names = tuple(model.outputs)
    else:
        raise InputError(
            "--outputs is for truth tables. A data set takes --label, to name its classes' column."
        )
    columns = positions(wanted, names, "output")
    kept = tuple(names[at] for at in columns)
    if isinstance(table, TruthTable):
        table = TruthTable(table.inputs, kept, table.values[:, columns], table.care[:, columns])
    signals = {name: signal for name, signal in spec.signals.items() if name in kept or name not in names}
    if model:
        model = Model(model.inputs, model.live_units(kept), {name: model.outputs[name] for name in kept})
    return replace(spec, problem=table, model=model, signals=signals)
