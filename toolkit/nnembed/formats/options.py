"""Checks the options' values, wherever they were given, and lays them over a spec."""

import math
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, cast, get_args, get_origin

import numpy as np
from msgspec import structs

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.clock import plain_clock
from nnembed.core.errors import InputError, choices
from nnembed.core.kind import KINDS
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.options import DECLARED, Option, Options, TrainingOptions
from nnembed.core.problem import DataSet, TruthTable
from nnembed.core.spec import Spec
from nnembed.formats.sheets.signal_columns import word_names

# Takes the setting's name, for the message, and its value. Returns the value in its plain form.
Validator = Callable[[str, Any], Any]


def validator(hint: Any, least: float = -math.inf) -> Validator:
    return partial(_checked, hint, Option("", limits=(least, math.inf)))


def _checked(hint: Any, option: Option, name: str, value: Any) -> Any:
    # A column may be named by its position.
    value = str(value) if name in ("label", "group") and type(value) is int else value
    word = str(value).strip().lower()
    if get_origin(hint) is Sequence:
        (item,) = get_args(hint)
        if isinstance(value, str | int | float):  # hidden = 3 can mean only one thing
            return (_checked(item, option, name, value),)
        if not isinstance(value, list | tuple | np.ndarray) or len(value) == 0:
            raise InputError(f"{name} must be a list in [brackets] with something in it, not {value!r}.")
        if name == "hidden" and len(value) > 1:  # only a lone 0 means something
            option = option._replace(limits=(1, math.inf))
        return tuple(_checked(item, option, f"each item of {name}", each) for each in value)
    if get_origin(hint) is Literal:
        if word not in get_args(hint):
            raise InputError(f"{name} cannot be {value!r}. {choices(word, get_args(hint))}")
        return word
    if option.registry:
        return option.registry[word].name
    if hint is bool and not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    if hint is str and not (isinstance(value, str | os.PathLike) and word):
        raise InputError(f"{name} must be text in quotes, not {value!r}.")
    if hint in (int, float):
        _check_number(name, value, hint is int, *option.limits)
    return hint(value)


def _check_number(name: str, value: Any, is_whole: bool, least: float, most: float) -> None:
    is_number = isinstance(value, int | np.integer if is_whole else int | float | np.number)
    # math.isfinite raises on a huge integer.
    if isinstance(value, bool) or not (
        is_number and abs(value) <= sys.float_info.max and least <= value <= most
    ):
        span = (
            f" from {least:,g} to {most:,g}"
            if most < math.inf
            else f" of {least:g} or more" * (least > -math.inf)
        )
        raise InputError(f"{name} must be a {'whole ' * is_whole}number{span}, not {value!r}.")


OPTION_CHECKS: dict[str, Validator] = {
    name: partial(_checked, *declared) for name, declared in DECLARED.items()
} | {"kind": lambda _, value: KINDS[str(value).strip().lower()].name}


def check_options(options: Mapping[str, Any]) -> Options:
    """An option given as None counts as not given."""
    for name in options.keys() - Options.__annotations__:
        raise InputError(f"unknown option {name!r}. {choices(name, OPTION_CHECKS)}")
    checked = {
        name: OPTION_CHECKS[name](name, value) if name in OPTION_CHECKS else value
        for name, value in options.items()
        if value is not None
    }
    return cast(Options, checked)


def apply_options(spec: Spec, options: Options) -> Spec:
    training = {name: value for name, value in options.items() if name in TrainingOptions.__annotations__}
    idle = [
        name
        for name, value in training.items()
        if name != "seed" and value not in ("exact", getattr(spec.training, name))
    ]
    if spec.model and idle:
        raise InputError(
            f"{spec.name} is a finished network, so {idle[0]} would change nothing. "
            "Leave it out, or give a table to learn."
        )
    if "inputs" in options:
        _check_inputs(spec, options["inputs"])
    if "outputs" in options:
        spec = _keep_outputs(spec, options["outputs"])
    if "group" in options and isinstance(spec.problem, DataSet):
        from nnembed.formats.data.groups import grouped_by

        spec = replace(spec, problem=grouped_by(spec.problem, options["group"]))
    if "adc_bits" in options:
        spec = _with_adc_bits(spec, options["adc_bits"])
    if "clock" in options:
        spec = _with_clock(spec, plain_clock(options["clock"]))
    if "kind" in options:
        _check_kind(spec, options)
    if options.get("on_chip") and spec.subject.kind not in KINDS["learner"].also_runs:
        raise InputError(
            f"a kit learns a truth table at its buttons, and {spec.name} is not one. Leave out --on-chip."
        )
    return replace(
        spec,
        training=spec.training.changed(**training),
        board=options.get("board", spec.board),
        engine=options.get("engine", spec.engine),
        kind="learner" if options.get("on_chip") else options.get("kind", spec.kind),
        observer=options.get("observer", spec.observer),
    )


def asks_for_machine(options: Options, state_columns: Sequence[str]) -> bool | None:
    """Tells whether the options ask for a machine, or returns None if they do not say.

    An option that names a state's column makes it a plain signal, and so asks for a truth table.
    """
    if "kind" in options:
        return options["kind"] == Machine.kind
    named = {name.casefold() for name in (*options.get("inputs", ()), *options.get("outputs", ()))}
    if options.get("on_chip") or any(name.casefold() in named for name in state_columns):
        return False
    return True if "clock" in options else None


def option_text(name: str, values: Sequence[str]) -> str:
    """Spells a list option as a user would type it at a shell."""
    text = ",".join(values)
    return f"--{name} {text}" if re.fullmatch(r"[\w,+./:=-]+", text) else f'--{name} "{text}"'


def with_bits(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """Replaces the heading of a column of several bits with their names, as lamp with lamp1 and lamp0."""
    folded, found = [name.casefold() for name in names], []
    for name in wanted:
        spellings = (word_names(name, width) for width in range(len(names), 1, -1))
        words = (bits for bits in spellings if all(bit.casefold() in folded for bit in bits))
        found += [name] if name.casefold() in folded else next(words, [name])
    return found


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
    names = spec.subject.inputs
    folded = [name.casefold() for name in names]
    if [f"{name}@1".casefold() for name in wanted] == [name for name in folded if name.endswith("@1")]:
        return  # They are the columns of which takes were made.
    if folded != [name.casefold() for name in with_bits(wanted, names)]:
        raise InputError(f"the inputs of {spec.name} are {', '.join(names)}. Leave out the inputs option.")


def _check_kind(spec: Spec, options: Options) -> None:
    """Refuses a spec that the chosen kind cannot run."""
    chosen, usual = KINDS[options["kind"]], spec.subject.kind
    if options.get("on_chip") and chosen.name != "learner":
        raise InputError(f"--on-chip means --kind learner, not --kind {chosen.name}. Leave one of them out.")
    if usual not in (chosen.name, *chosen.also_runs):
        raise InputError(
            f"--kind {chosen.name} does not fit {spec.name}, whose kind is {usual}. "
            f"Leave it out. {chosen.advice}".strip()
        )


def _with_clock(spec: Spec, clock: str) -> Spec:
    if not clock_of(spec):
        raise InputError(f"{spec.name} has no memory, so a clock would change nothing. Leave it out.")
    problem = replace(spec.problem, clock=clock) if isinstance(spec.problem, Machine) else spec.problem
    return replace(spec, problem=problem, model=spec.model and structs.replace(spec.model, clock=clock))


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
    if isinstance(table, TruthTable | Machine):
        names = table.outputs
    elif model and not isinstance(model, ClassifierModel):
        names = tuple(model.outputs)
    else:
        raise InputError(
            "--outputs is for truth tables. A data set takes --label, for its classes' column, or --targets."
        )
    columns = positions(with_bits(wanted, names), names, "output")
    kept = tuple(names[at] for at in columns)
    if isinstance(table, TruthTable | Machine):
        table = table.only(columns)
    signals = {name: signal for name, signal in spec.signals.items() if name in kept or name not in names}
    if model:
        model = model.only(kept)
    live = {unit.name for unit in model.units} if model else ()
    conversion = tuple(step for step in spec.conversion if step.unit in live)
    return replace(spec, problem=table, model=model, signals=signals, conversion=conversion)


def clock_of(spec: Spec) -> str | None:
    """Returns what makes the spec tick, or None if it has no memory."""
    subject = spec.model or spec.problem
    return subject.clock if isinstance(subject, Machine | MachineModel) else None


def is_of_measurements(spec: Spec) -> bool:
    """Tells whether the spec is a data set or a classifier, whose inputs are not bits."""
    return isinstance(spec.subject, DataSet | ClassifierModel)
