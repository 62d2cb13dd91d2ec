"""Compares one kit with what it should be running."""

from collections.abc import Callable
from dataclasses import replace

from nnembed.errors import CheckError
from nnembed.firmware.export_sketch import sketch_build_id
from nnembed.firmware.manifest import Build
from nnembed.kits.classifier_checks import ClassifierChecks
from nnembed.kits.gate_checks import Findings, GateChecks, Progress
from nnembed.kits.guided import Person
from nnembed.kits.identity import Identity, pin_differences
from nnembed.kits.link import Link
from nnembed.kits.pads import Pads
from nnembed.kits.result import KitResult
from nnembed.model import Model
from nnembed.problem import DataSet, TruthTable

Problem = TruthTable | DataSet | None

_USUAL_REPEATS = 3  # a busy computer causes a few
_PURPOSES = {"gates": "gates", "classifier": "a classifier", "tester": "the tester's firmware"}


def verify_kit(
    link: Link,
    build: Build,
    *,
    problem: Problem = None,
    pads: Pads | None = None,
    pins: bool = False,
    tester: Pads | None = None,
    person: Person | None = None,
    progress: Progress | None = None,
) -> KitResult:
    """Runs the logic check, and the others if they are asked for. A kit's fault is a result, not an error.

    `pads` gives the pins check from outside the chip, and `pins` the one that a kit can do alone. A `tester`
    or a `person` gives the wiring check. `problem` supplies a table's don't-cares or a data set's rows.
    """
    identity, model = link.identity, build.model
    same_build = identity.build_id == build.manifest.build_id

    def examine(findings: Findings) -> None:
        differences = pin_differences(identity, build.manifest)
        findings.problems += differences
        if differences:
            findings.notes.append(
                "flash the kit, or verify it against the spec and board that it was made for."
            )
        findings.notes += filter(None, [_other_build(identity, build.manifest.build_id), build.unsaved])
        if model.is_classifier:
            classifier = _check_classifier_logic(link, model, problem, findings, progress)
            if classifier and pads and not differences:
                classifier.pins_from_outside(build, pads)
            elif classifier and pins and not differences:
                classifier.own_pins(build)
            return
        # A kit that claims to be this very build has no don't-cares: it must equal the model everywhere.
        pin_names = [wire.pin for wire in build.manifest.outputs]
        checks = _check_logic(link, model, None if same_build else problem, pin_names, findings, progress)
        # On a kit with other pins, an input that the check pulls low may be an output.
        if checks is None or differences:
            return
        if pads:
            checks.pins_from_outside(build, pads)
        elif pins:
            checks.own_pins(build)
        if tester:
            checks.wiring_by_tester(build, tester)
        if person:
            checks.wiring_by_person(build, person)

    return _result(link, model, examine)


def verify_sketch(
    link: Link, model: Model, *, problem: Problem = None, progress: Progress | None = None
) -> KitResult:
    """The logic check alone: an exported sketch has no build folder, and its pins are its user's."""
    build_id = sketch_build_id(model)

    def examine(findings: Findings) -> None:
        findings.notes += filter(None, [_other_build(link.identity, build_id)])
        if not model.is_classifier:
            _check_logic(link, model, problem, [], findings, progress)
        elif classifier := _check_classifier_logic(link, model, problem, findings, progress):
            classifier.sketch_scaling(is_same_build=link.identity.build_id == build_id)

    return _result(link, model, examine)


def _other_build(identity: Identity, build_id: str) -> str | None:
    return (
        None if identity.build_id == build_id else f"the kit runs build {identity.build_id}, not {build_id}."
    )


def wrong_kind(identity: Identity, model: Model) -> str | None:
    wanted = "classifier" if model.is_classifier else "gates"
    if identity.kind == wanted:
        return None
    return f"the kit runs {_PURPOSES.get(identity.kind, identity.kind)}, not {_PURPOSES[wanted]}. Flash it."


def _result(link: Link, model: Model, examine: Callable[[Findings], None]) -> KitResult:
    findings, repeats = Findings(), link.repeats
    try:
        if problem := wrong_kind(link.identity, model):
            findings.problems.append(problem)
        else:
            examine(findings)
    except CheckError as error:  # from the link, or from `progress` after Ctrl-C
        findings.problems.append(str(error))
    if link.repeats - repeats > _USUAL_REPEATS:
        findings.notes.append(
            f"{link.repeats - repeats:,} requests had to be sent again: the line or the kit is unsteady."
        )
    return KitResult(
        port=link.url,
        board=link.identity.board,
        build_id=link.identity.build_id,
        inputs=model.inputs,
        outputs=tuple(model.outputs),
        checks=tuple(findings.checks),
        problems=tuple(findings.problems),
        diagnoses=tuple(findings.diagnoses),
        notes=tuple(findings.notes),
    )


def _check_logic(
    link: Link, model: Model, problem: Problem, pins: list[str], findings: Findings, progress: Progress | None
) -> GateChecks | None:
    """None if the kit's rows cannot be laid beside the model's."""
    kit_inputs, kit_pins = len(link.identity.inputs), [wire.pin for wire in link.identity.outputs]
    columns: list[int | None] = list(range(len(kit_pins)))
    if (kit_inputs, len(kit_pins)) != (len(model.inputs), len(model.outputs)):
        findings.problems.append(
            f"the kit runs another function: its inputs and outputs number {kit_inputs} and {len(kit_pins)}, "
            f"not {len(model.inputs)} and {len(model.outputs)}."
        )
        columns = [kit_pins.index(pin) if pin in kit_pins else None for pin in pins]
        if kit_inputs != len(model.inputs) or columns.count(None) == len(columns):
            return None
    table = model.table()
    checks = GateChecks(
        link,
        replace(table, care=problem.care) if isinstance(problem, TruthTable) else table,
        findings,
        progress,
    )
    checks.logic(columns)
    if findings.checks[-1].wrong_count:
        findings.diagnoses.append(
            "the firmware computes another function, whatever the wiring: flash the kit"
        )
    return checks


def _check_classifier_logic(
    link: Link, model: Model, problem: Problem, findings: Findings, progress: Progress | None
) -> ClassifierChecks | None:
    """None if the kit's model has another shape."""
    readings = problem.readings if isinstance(problem, DataSet) else None
    checks = ClassifierChecks(link, model, readings, findings, progress)
    return checks if checks.logic() else None
