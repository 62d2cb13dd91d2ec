"""Plans the firmware of a learning kit: that of gates, with an engine whose weights are in RAM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from zlib import crc32

from msgspec import structs

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.problem import TruthTable
from nnembed.core.spec import Spec
from nnembed.firmware.banks import plan_banks
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import Program
from nnembed.firmware.timing import Timing
from nnembed.firmware.wiring import Wiring, plan_wiring
from nnembed.learn.one_unit.layer import OneUnitRule
from nnembed.learn.rule import RULES, refuse_unused
from nnembed.programs.gates.plan import GatePlanner
from nnembed.programs.learner.fixed_point import LIMIT, FixedRule, FixedWeights, fixed_rule
from nnembed.programs.logic.plan import HEADERS, allow_for_debouncing, base_program

_MAX_OUTPUTS = 8  # Their targets are the bits of one byte.
_RULES = ("hebb", "perceptron", "delta")
_REQUEST_CHARS = 250  # This holds 17 weights as a person types them, and fits the AVR's receive ring.
_HEADERS = (*HEADERS, "gates.h", "learner.h", "debounce.h", "slots.h", "journal.h")


def table_of(spec: Spec) -> TruthTable:
    """Returns the spec's truth table, or raises InputError if it has none that a kit can learn."""
    if not isinstance(table := spec.problem, TruthTable):
        raise InputError(
            f"a kit learns a truth table at its buttons, and {spec.name} is not one. Leave out --on-chip."
        )
    if len(table.outputs) > _MAX_OUTPUTS:
        raise InputError(
            f"a kit can learn {_MAX_OUTPUTS} outputs, and {spec.name} has {len(table.outputs)}. "
            "Pick some with --outputs."
        )
    return table


def rule_of(spec: Spec) -> FixedRule:
    """Returns the spec's learning rule in fixed point, or raises InputError if a kit cannot run it."""
    table = table_of(spec)
    if spec.training.rule not in _RULES:
        raise InputError("--on-chip needs the rule to learn by: --rule hebb, perceptron or delta.")
    rule = RULES[spec.training.rule]
    assert isinstance(rule, OneUnitRule)
    refuse_unused(spec.training, f"the rule {rule.name}", ("rule", *rule.settings))
    return fixed_rule(rule, table, spec.training)


def model_of(table: TruthTable, rule: FixedRule, weights: Sequence[FixedWeights]) -> Model:
    """Returns the network that a kit runs while it holds these weights: one unit for each output."""
    units = (rule.unit(name, table.inputs, each) for name, each in zip(table.outputs, weights, strict=True))
    return Model(table.inputs, tuple(units), {name: name for name in table.outputs})


def rule_fields(rule: FixedRule) -> dict[str, str]:
    """Returns the handshake's fields that describe the rule: its name, its decimals and when a unit fires."""
    fields = {"low": rule.lows.input, "fires": rule.firing_sum, "strict": int(rule.is_strict)}
    return {key: str(value) for key, value in {"rule": rule.name, "places": rule.places, **fields}.items()}


class LearnerPlanner(GatePlanner):
    """Plans a learning kit. Other people's firmware is wired as for gates, with no buttons to teach it."""

    def plan(self, model: Model, board: Board) -> Iterator[Program]:
        """Yields the one program that learns on the chip, with buttons for the targets, teach and forget.

        Raises InputError if the engine, the board or the rule does not allow learning on the chip.
        """
        if (engine := self.spec.engine) not in ("auto", "network"):
            raise InputError(f"the {engine} engine holds fixed answers. Leave out --engine, or --on-chip.")
        if not board.chip.has_template("slots.h.j2"):
            raise InputError(f"the {board.title} has nowhere to keep what it learns. Leave out --on-chip.")
        table, rule = table_of(self.spec), rule_of(self.spec)
        wiring = _plan_wiring(board, table, self.spec)
        # With the table in the key, a kit that is flashed for another exercise starts afresh.
        key = crc32(repr((rule, table.inputs, table.outputs)).encode() + table.values.tobytes())
        journal = {"words": len(table.outputs) * (len(table.inputs) + 1), "key": key}
        context = {"rule": rule, "title": RULES[rule.name].title, "LIMIT": LIMIT, "journal": journal}
        yield replace(
            base_program("learner", board, wiring, _help(table), **rule_fields(rule)),
            builds_on=(TEMPLATES / "gates", TEMPLATES / "logic"),
            sources=(*_HEADERS, "learner.c", "network.c", "requests.c", "rows.c", "gates.c", "main.c"),
            context=vars(plan_banks(board, wiring)) | context,
            request_chars=_REQUEST_CHARS,
            stack_bytes=384,
            latency=partial(_latency, wiring),
        )

    def instructions(self, build: Build) -> list[str]:
        has_one = len(build.model.outputs) == 1
        target = "target if the output" if has_one else "the target of each output that"
        paragraphs = [
            f"This kit learns by itself. To give it a lesson, hold the inputs of a row, hold {target} should "
            "be 1, and press teach. The chip makes one update, and the output follows the new weights. "
            "They survive a power cut. Press forget to start again."
        ]
        if rule_of(self.spec).name == "delta":
            paragraphs.append(
                "The chip rounds each change, so its sixth decimal may differ from a trace on paper."
            )
        return paragraphs

    def figures(self, build: Build) -> dict[str, str]:
        """Returns the lines that `build` prints, by heading: the rule with its rate, and the latency."""
        rule = rule_of(self.spec)
        title, rate, limit = RULES[rule.name].title, float(rule.rate), rule.text([LIMIT])
        text = f"{title} at rate {rate:g}, with weights within ±{limit}"
        return {"Rule": text, "Latency": build.latency_text}


def _plan_wiring(board: Board, table: TruthTable, spec: Spec) -> Wiring:
    """Gives a pin to every signal, and to the target, teach and forget buttons."""
    names = [f"target_{name}" for name in table.outputs] if len(table.outputs) > 1 else ["target"]
    wiring = plan_wiring(board, table.inputs, table.outputs, spec.signals, [*names, "teach", "forget"])
    *targets, teach, forget = wiring.controls
    # A target settles in half the time that teach does, so that one pressed together with teach counts.
    quicker = (structs.replace(wire, debounce_ms=max(teach.debounce_ms // 2, 1)) for wire in targets)
    return replace(wiring, controls=(*quicker, teach, forget))


def _help(table: TruthTable) -> tuple[str, ...]:
    """Returns the lines that tell a person what to type at the kit."""
    row, targets = "1" * len(table.inputs), "0" * len(table.outputs)
    weights = " ".join([*["0.5"] * len(table.inputs), "-1"])
    command = "w1" if len(table.outputs) > 1 else "w"
    return (
        f"Type a row ({row}), t for the table or p for the pins.",
        f"w shows the weights, with the bias last, and {command} {weights} sets them.",
        f"teach {row} {targets} gives a lesson: the row, then the target. forget starts again.",
    )


def _latency(wiring: Wiring, timing: Timing) -> int:
    """Returns the most cycles from pin to pin while no control is moving and nothing is being saved."""
    timing.assume("save_weights", 0)
    timing.assume("watch_buttons", 0)
    if any(wire.debounce_ms for wire in wiring.inputs):
        allow_for_debouncing(wiring, timing)
    return timing.pin_to_pin_cycles()
