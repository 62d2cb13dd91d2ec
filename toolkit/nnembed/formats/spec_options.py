"""Applies checked options to a spec that has been read, and refuses those that do not fit it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.clock import CLOCK, plain_clock, step_hertz
from nnembed.core.errors import InputError
from nnembed.core.kind import KINDS
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.model import Signal
from nnembed.core.options import Options, TrainingOptions, flag_of
from nnembed.core.problem import DataSet, TruthTable
from nnembed.core.recordings import Recordings, window_rows
from nnembed.core.spec import Spec
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.window_model import WindowModel
from nnembed.formats.sheets.names import signal_positions, with_bits


def apply_options(spec: Spec, options: Options) -> Spec:
    """Returns the spec with the options' training settings, outputs, groups, clock, kind, board and so on.

    Raises InputError for an option that cannot apply, such as a learning rule for a finished network. The
    options for wiring and for test rows are left to `with_shared_wiring` and `with_test`.
    """
    training = {name: value for name, value in options.items() if name in TrainingOptions.__annotations__}
    changed = [name for name in training if training[name] not in ("exact", getattr(spec.training, name))]
    if spec.model and (idle := [name for name in changed if name != "seed"]):
        raise InputError(
            f"{spec.name} is a finished network, so {idle[0]} would change nothing. "
            "Leave it out, or give a table to learn."
        )
    spec = _with_window_options(spec, options)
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
        spec = _with_clock(spec, options["clock"].strip())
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
        sensor=options.get("sensor", spec.sensor),
        unit=options.get("unit", spec.unit),
        sample_rate=options.get("sample_rate", spec.sample_rate),
        observer=options.get("observer", spec.observer),
    )


def with_shared_wiring(spec: Spec, options: Options) -> Spec:
    """Returns the spec with the active level and the pull that the options give to all inputs or outputs.

    A signal's own setting takes precedence. A machine's clock counts as an input.
    """
    active, pull = options.get("inputs_active"), options.get("inputs_pull")
    shared: dict[str, Signal] = {}
    if active or pull:
        if isinstance(spec.subject, DataSet | Recordings | ClassifierModel):
            raise InputError(
                f"the inputs of {spec.name} are sensors, which have no active level or pull. "
                "Leave out --inputs-active and --inputs-pull."
            )
        buttons = [*spec.signal_names[0], *([CLOCK] if clock_of(spec) else [])]
        shared |= dict.fromkeys(buttons, Signal(active=active, pull=pull))
    if "outputs_active" in options:
        shared |= dict.fromkeys(spec.signal_names[1], Signal(active=options["outputs_active"]))
    signals = dict(spec.signals)
    for name, usual in shared.items():
        own = signals.get(name, usual)
        signals[name] = structs.replace(own, active=own.active or usual.active, pull=own.pull or usual.pull)
    return replace(spec, signals=signals)


def with_test(spec: Spec, options: Options) -> Spec:
    """Returns the spec with the rows of the file that the option `test` names, or unchanged if there is none.

    Raises InputError if the spec is neither a data set nor a classifier.
    """
    if "test" not in options:
        return spec
    subject = spec.subject
    if isinstance(subject, WindowModel | Recordings):
        from nnembed.formats.data.recordings import read_test_recordings

        return replace(spec, test=read_test_recordings(subject, Path(options["test"]), options))
    if isinstance(subject, SpikingModel):
        from nnembed.formats.data.spikes import read_takes_for

        return replace(spec, test=read_takes_for(subject, options["test"], options, spec.observer))
    if not isinstance(subject, ClassifierModel | DataSet):
        raise InputError(f"--test is for a classifier, and {spec.name} is logic. Leave it out.")
    from nnembed.formats.data.new_rows import read_test

    return replace(spec, test=read_test(Path(options["test"]), subject, options))


def clock_of(spec: Spec) -> str | None:
    """Returns the spec's clock, such as "button" or "2Hz", or None if the spec has no memory."""
    subject = spec.model or spec.problem
    return subject.clock if isinstance(subject, Machine | MachineModel) else None


def _with_window_options(spec: Spec, options: Options) -> Spec:
    """Gives recordings the user's unit, and refuses the options for windows where they do not fit."""
    subject = spec.subject
    if isinstance(subject, Recordings):
        rows, hertz = subject.window_rows, subject.hertz
    elif isinstance(subject, WindowModel):
        rows, hertz = subject.window.rows, subject.window.hertz
    elif given := [
        name for name in ("window", "sample_rate", "unit", "sensor", "unknown") if options.get(name)
    ]:
        remedy = "Give the recordings' files" if "window" in given else "If it is one, add --window"
        raise InputError(
            f"{flag_of(given[0])} is for windows of a recording, and {spec.name} is not read as one. "
            f"{remedy}, or leave it out."
        )
    else:
        return spec
    if "window" in options and window_rows(options["window"], hertz or options.get("sample_rate")) != rows:
        raise InputError(f"{spec.name} has windows of {rows:,} rows. For others, train on its files again.")
    if isinstance(subject, WindowModel) and not hertz and "sample_rate" in options:
        window = structs.replace(subject.window, hertz=options["sample_rate"])
        return replace(spec, model=structs.replace(subject, window=window))
    if "unit" in options and isinstance(subject, Recordings):
        return replace(spec, problem=subject.with_unit(options["unit"]))
    return spec


def _check_inputs(spec: Spec, wanted: Sequence[str]) -> None:
    """Raises InputError unless the spec has these inputs. Only sheets and equations can take others."""
    names = spec.subject.inputs
    folded = [name.casefold() for name in names]
    if [f"{name}@1".casefold() for name in wanted] == [name for name in folded if name.endswith("@1")]:
        return  # The wanted names are the columns that the takes were made of.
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
    if isinstance(spec.model, SpikingModel):
        step_hertz(clock)
        return replace(spec, model=structs.replace(spec.model, clock=clock))
    clock = plain_clock(clock)
    if not clock_of(spec):
        raise InputError(f"{spec.name} has no memory, so a clock would change nothing. Leave it out.")
    problem = replace(spec.problem, clock=clock) if isinstance(spec.problem, Machine) else spec.problem
    return replace(spec, problem=problem, model=spec.model and structs.replace(spec.model, clock=clock))


def _with_adc_bits(spec: Spec, bits: int) -> Spec:
    data = spec.problem
    if isinstance(data, DataSet) and data.adc_bits is None and spec.model is None:
        return replace(spec, problem=replace(data, adc_bits=bits))
    owner = spec.model.window if isinstance(spec.model, WindowModel) else spec.model or data
    if getattr(owner, "adc_bits", None) != bits:
        raise InputError(
            f"--adc-bits cannot change {spec.name}. Give it when you train, with a data set of raw counts."
        )
    return spec


def _keep_outputs(spec: Spec, wanted: Sequence[str]) -> Spec:
    table, model = spec.problem, spec.model
    if isinstance(model, SpikingModel):
        raise InputError("a spiking network chooses among all its classes. Leave out --outputs.")
    if isinstance(table, TruthTable | Machine):
        names = table.outputs
    elif model and not isinstance(model, ClassifierModel):
        names = tuple(model.outputs)
    else:
        raise InputError(
            "--outputs is for truth tables. A data set takes --label, for its classes' column, or --targets."
        )
    columns = signal_positions(wanted, names, "output")
    kept = tuple(names[at] for at in columns)
    if isinstance(table, TruthTable | Machine):
        table = table.only(columns)
    signals = {name: signal for name, signal in spec.signals.items() if name in kept or name not in names}
    if model:
        model = model.only(kept)
    live = {unit.name for unit in model.units} if model else ()
    conversion = tuple(step for step in spec.conversion if step.unit in live)
    return replace(spec, problem=table, model=model, signals=signals, conversion=conversion)
