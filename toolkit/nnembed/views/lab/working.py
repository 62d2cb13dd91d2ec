"""Says how each cell of a worksheet's table follows from earlier cells, for follow-through marking."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.activation import ACTIVATIONS, ON_PAPER, OnPaper
from nnembed.core.model import Model, Unit
from nnembed.core.problem import Floats
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.mlp.plain import output_activation
from nnembed.learn.one_unit.run import Run
from nnembed.views.lab.answer_key import Derivation, Working

_LARGEST_SUM = 2**31


def trace_working(
    run: Run, ids: Sequence[Sequence[str]], verdict_id: str | None, allows_zero: bool
) -> Working:
    """Returns the formulas by which each cell of a one-unit rule's table follows from earlier cells.

    `ids` names the cells of the starting line, and then of each step. `verdict_id` names any closing yes or
    no. With `allows_zero`, y may be 0 wherever the unit does not fire.
    """
    examples, steps = run.examples, run.steps(len(ids) - 1)
    size, first_change = len(run.weights) - (not examples.has_bias), 4 if run.rule == "delta" else 2
    width = (len(ids[0]) - first_change) // 2  # The width is 1 if the whole vector is in one cell.
    parts = np.array_split(np.arange(size), width)
    start = {id: run.history[0][part] for id, part in zip(ids[0][-width:], parts, strict=True)}
    derivations: dict[str, list[Derivation]] = {}
    for at, (above, line) in enumerate(pairwise(ids)):
        x, t, (total, y) = steps.inputs[at, :size], float(steps.targets[at]), line[:2]
        old, changes, new = above[-width:], line[first_change:-width], line[-width:]
        derivations[total] = [Derivation(old, x.dot)]
        if run.rule == "delta":
            earlier = above[3:4] if at % len(examples.rows) else []
            derivations[y] = [Derivation([total], np.sum)]
            derivations[line[2]] = [Derivation([y], partial(_squared_error, t))]
            derivations[line[3]] = [Derivation([*earlier, line[2]], np.sum)]
        else:
            derivations[y] = [Derivation([total], examples.response.outputs)]
            if allows_zero:
                derivations[y].append(Derivation([total], examples.response.fires))
        output = [] if run.rule == "hebb" else [y]
        for index, part in enumerate(parts):
            derivations[new[index]] = [Derivation([old[index], changes[index]], _added)]
            if run.rule in ("hebb", "perceptron", "delta"):  # A plug-in's changes must be the key's.
                derivations[changes[index]] = [Derivation(output, partial(_change, run, t, x[part]))]
                # One slip in rate × (t − y) shows in every change of its line.
                for before in np.flatnonzero(x[:index])[-1:]:
                    in_proportion = partial(np.multiply, x[index] / x[before])
                    derivations[changes[index]].append(Derivation([changes[before]], in_proportion))
    if verdict_id:
        # Firing rightly and making no mistake differ where a unit gives 0 for a target of −1.
        checks = (partial(_is_right, run, faults) for faults in (examples.wrong, run.mistakes))
        derivations[verdict_id] = [Derivation(ids[-1][-width:], check) for check in checks]
    return Working(derivations, start)


def _squared_error(target: float, y: Floats) -> Floats:
    return np.square(target - y)


def _added(numbers: Floats) -> Floats:
    return np.asarray(numbers.reshape(2, -1).sum(axis=0))


def _change(run: Run, target: float, x: Floats, y: Floats) -> Floats:
    if run.rule == "hebb":
        return run.rate * target * x
    if run.rule == "perceptron" and run.examples.response.dead_band is not None:
        return run.rate * target * x if y[0] != target else 0 * x
    return run.rate * (target - y) * x


def _is_right(run: Run, faults: Callable[[Floats], ArrayLike], weights: Floats) -> bool:
    return not np.any(faults(weights if run.examples.has_bias else np.append(weights, 0)))


def descent_working(descent: Descent, ids: Sequence[Sequence[str]]) -> Working:
    """Returns the formulas by which each cell of backpropagation's table follows from other cells.

    `ids` names each unit's sum, y, δ, E and weights, step by step.
    """
    patterns, layers = descent.patterns, descent.start.units()
    count = sum(map(len, layers))
    depths = np.array_split(np.arange(count), np.cumsum([len(layer) for layer in layers])[:-1])
    hidden, last = (
        ON_PAPER[name] for name in (descent.start.activation, output_activation(descent.start.activation))
    )
    start = {
        line[-1]: unit for line, unit in zip(ids, (unit for layer in layers for unit in layer), strict=False)
    }
    derivations: dict[str, Derivation] = {}
    for step, row in enumerate(np.flatnonzero(patterns.care.any(axis=1))[: len(ids) // count - 1]):
        old = [line[-1] for line in ids[step * count : (step + 1) * count]]
        sums, ys, deltas, errors, new = zip(*ids[(step + 1) * count : (step + 2) * count], strict=True)
        targets, care = patterns.targets[row], patterns.care[row]
        for depth, units in enumerate(depths):
            # The first layer reads the given inputs, and later layers read the student's own values of y.
            given = patterns.inputs[row, :-1] if depth == 0 else np.empty(0)
            read = [ys[source] for source in depths[depth - 1]] if depth else []
            for place, unit in enumerate(units):
                if units is depths[-1]:
                    curve = last
                    delta = Derivation([ys[unit]], partial(_output_delta, last, targets[place], care[place]))
                else:
                    curve, readers = hidden, depths[depth + 1]
                    sources = [ys[unit], *(id for reader in readers for id in (deltas[reader], old[reader]))]
                    delta = Derivation(sources, partial(_hidden_delta, hidden, place, len(readers)))
                derivations[sums[unit]] = Derivation([*read, old[unit]], partial(_weighted_sum, given))
                derivations[ys[unit]], derivations[deltas[unit]] = (
                    Derivation([sums[unit]], curve.value),
                    delta,
                )
                derivations[new[unit]] = Derivation(
                    [*read, old[unit], deltas[unit]], partial(_moved_weights, given, descent.rate)
                )
        derivations[errors[-1]] = Derivation(
            [ys[unit] for unit in depths[-1]], partial(_error, targets, care)
        )
    return Working({id: [each] for id, each in derivations.items()}, start)


def _inputs_and_weights(given: Floats, numbers: Floats) -> tuple[Floats, Floats]:
    """Splits a unit's inputs from its weights, and adds the input of 1 that its bias multiplies."""
    both = np.append(given, numbers)
    return np.append(both[: len(both) // 2], 1), both[len(both) // 2 :]


def _weighted_sum(given: Floats, numbers: Floats) -> float:
    return float(np.dot(*_inputs_and_weights(given, numbers)))


def _moved_weights(given: Floats, rate: float, numbers: Floats) -> Floats:
    inputs, weights = _inputs_and_weights(given, numbers[:-1])
    return weights + rate * float(numbers[-1]) * inputs


def _output_delta(curve: OnPaper, target: float, is_cared_for: bool, y: Floats) -> Floats:
    return (target - y) * curve.slope(y) if is_cared_for else 0 * y


def _hidden_delta(curve: OnPaper, place: int, reader_count: int, numbers: Floats) -> Floats:
    """Works out a hidden δ from the unit's y, and then the δ and weights of each unit that reads it."""
    readers = numbers[1:].reshape(reader_count, -1)
    return curve.slope(numbers[:1]) * float(readers[:, 0] @ readers[:, 1 + place])


def _error(targets: Floats, care: Floats, ys: Floats) -> float:
    return float(np.square((targets - ys) * care).sum() / 2)


def _unit_sum(unit: Unit, values: Mapping[str, int]) -> int:
    return unit.bias + sum(weight * values[name] for name, weight in unit.weights.items())


def _unit_value(unit: Unit, total: float) -> int:
    whole = np.floor(np.clip(np.nan_to_num([total]), -_LARGEST_SUM, _LARGEST_SUM)).astype(np.int64)
    return int(ACTIVATIONS[unit.activation].apply(whole >> unit.shift)[0])


def unit_derivation(
    model: Model, row: Sequence[int], unit: Unit, cells: Mapping[str, str], holds_sums: bool
) -> Derivation:
    """Returns the formula that gives one unit's cell on one row from the student's cells for earlier units.

    `row` has the values of the model's sources, and `cells` the id of each unit that has a cell. The cells
    hold the units' sums if `holds_sums` is set, and otherwise their values.
    """
    earlier = model.units[: model.units.index(unit)]
    read = set(unit.weights)
    for each in reversed(earlier):
        if each.name in read and each.name not in cells:
            read.update(each.weights)
    own = [each.name for each in earlier if each.name in read and each.name in cells]

    def formula(numbers: Floats) -> int:
        values, entries = dict(zip(model.sources, row, strict=True)), dict(zip(own, numbers, strict=True))
        for each in earlier:
            if each.name in entries and not holds_sums:
                values[each.name] = entries[each.name]
            elif each.name in read:
                total = entries[each.name] if each.name in entries else _unit_sum(each, values)
                values[each.name] = _unit_value(each, total)
        return _unit_sum(unit, values) if holds_sums else _unit_value(unit, _unit_sum(unit, values))

    return Derivation([cells[name] for name in own], formula)
