"""Works a one-unit rule as a learning kit does: one lesson at a time, in decimal fixed point.

A weight of 0.1 is held as 100 thousandths, so what is exact on paper is exact on the chip. `verify` checks a
kit against this arithmetic, which rounds and saturates where the rules in rules/ do not.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import chain

from nnembed.core.errors import InputError
from nnembed.core.model import Unit
from nnembed.core.options import Training
from nnembed.core.problem import TruthTable
from nnembed.core.values import Lows
from nnembed.learn.one_unit.layer import OneUnitRule
from nnembed.learn.table_patterns import table_patterns

LIMIT = 99_999_999  # With eight digits, the sum of 16 weights, a bias and a threshold fits 32 bits.
_PLACES = (3, 4, 5, 6)
_LARGEST_DENOMINATOR = 10**9  # Three times the rate's denominator must fit 32 bits.

FixedWeights = tuple[int, ...]  # These are one unit's weights, with the bias last.


@dataclass(frozen=True)
class FixedRule:
    """A learning rule with its settings, in the integers of a kit.

    Its rows are bits, as they are at the buttons. In every number but the rate, `one` stands for 1.
    """

    name: str
    places: int  # Every number but the rate has this many decimals.
    rate: Fraction
    lows: Lows
    learns_bias: bool
    threshold: int
    dead_band: int | None
    is_strict: bool
    is_signum: bool
    start: tuple[FixedWeights, ...]  # Each output has its own starting weights.

    @property
    def one(self) -> int:
        """The integer that stands for 1, such as 1000 with three decimals."""
        return int(10**self.places)

    @property
    def firing_sum(self) -> int:
        """The sum from which the unit fires: the threshold plus any dead band."""
        return self.threshold + (self.dead_band or 0)

    def total(self, weights: FixedWeights, row: Sequence[int]) -> int:
        """Returns the unit's weighted sum for a row of bits, with the bias included."""
        return sum(weight * x for weight, x in zip(weights, (*self._values(row), 1), strict=True))

    def fires(self, total: int) -> bool:
        """Tells whether the unit's output pin is on at this sum."""
        return total >= self.firing_sum + self.is_strict

    def taught(self, weights: FixedWeights, row: Sequence[int], is_true: bool) -> FixedWeights:
        """Returns the weights after one lesson, which shows a row and whether its output should be true.

        The correction is rounded, with halves away from 0, and a weight stops at ±LIMIT.
        """
        exact = self.rate * self._error(self.total(weights, row), 1 if is_true else self.lows.target)
        correction = math.floor(abs(exact) + Fraction(1, 2)) * (1 if exact > 0 else -1)
        inputs = (*self._values(row), self.learns_bias)
        moved = (weight + correction * x for weight, x in zip(weights, inputs, strict=True))
        return tuple(max(-LIMIT, min(weight, LIMIT)) for weight in moved)

    def unit(self, name: str, inputs: Sequence[str], weights: FixedWeights) -> Unit:
        """Returns a hard-limit unit that reads 0 and 1, and fires on the same rows as these weights."""
        gain, bias = 1 - self.lows.input, self.total(weights, [0] * len(inputs)) - self.firing_sum
        step = math.gcd(self.one, bias, *weights[:-1])  # Whole weights stay as they are on paper.
        scaled = {source: gain * weight // step for source, weight in zip(inputs, weights[:-1], strict=True)}
        return Unit(name, scaled, bias // step - self.is_strict)

    def on_paper(self, numbers: Iterable[int]) -> tuple[float, ...]:
        """Converts fixed-point integers to the numbers that they stand for. Whole ones become ints."""
        return tuple(number / self.one if number % self.one else number // self.one for number in numbers)

    def text(self, numbers: Iterable[int]) -> str:
        """Writes fixed-point integers as a list of decimals, such as "0.5, -1"."""
        return ", ".join(f"{Decimal(number).scaleb(-self.places).normalize():f}" for number in numbers)

    def _values(self, row: Sequence[int]) -> Iterable[int]:
        return (1 if bit else self.lows.input for bit in row)

    def _error(self, total: int, target: int) -> int:
        """Returns the error that the rate multiplies, in fixed point."""
        if self.name == "delta":
            return target * self.one - total
        if self.name == "hebb":
            return target * self.one
        output = 1 if self.fires(total) else self.lows.target
        if self.is_signum and abs(total - self.threshold) <= (self.dead_band or 0):
            output = 0
        if output == target:
            return 0
        return (target - output if self.dead_band is None else target) * self.one


def fixed_rule(rule: OneUnitRule, table: TruthTable, training: Training) -> FixedRule:
    """Converts a rule and its options to fixed point, for a kit that is to learn this table.

    Raises InputError if the outputs would need different rates, or if a setting has too many digits.
    """
    units = rule.examples(partial(table_patterns, table), training)
    rate, *other_rates = {rule.rate(examples, training) for examples in units}
    if other_rates:
        raise InputError("a kit has one rate, and these outputs would each get their own. Give --rate.")
    response, starts = units[0].response, [examples.starting_weights(training).tolist() for examples in units]
    settings = [response.threshold, response.dead_band or 0, *chain(*starts)]
    # The delta rule's steps grow ever finer, so it gets the most places. The others get the widest range.
    places = _places(settings, _PLACES[::-1]) if rule.name == "delta" else _places([rate, *settings], _PLACES)

    def fixed(number: float) -> int:
        return round(float(number * 10**places))

    return FixedRule(
        name=rule.name,
        places=places,
        rate=Fraction(rate).limit_denominator(_LARGEST_DENOMINATOR),
        lows=units[0].patterns.lows,
        learns_bias=units[0].has_bias,
        threshold=fixed(response.threshold),
        dead_band=None if response.dead_band is None else fixed(response.dead_band),
        is_strict=response.is_strict,
        is_signum=response.activation == "signum",
        start=tuple(tuple(map(fixed, start)) for start in starts),
    )


def holds_exactly(number: float, places: int) -> bool:
    """Tells whether a number has at most this many decimals, and lies within ±LIMIT in fixed point."""
    return round(number, places) == number and abs(number) * 10**places < LIMIT + 0.5


def _places(numbers: Sequence[float], candidates: Sequence[int]) -> int:
    for places in candidates:
        if all(holds_exactly(number, places) for number in numbers):
            return places
    raise InputError(
        f"a kit's numbers have 8 digits, of which {min(_PLACES)} to {max(_PLACES)} are decimals. That is "
        "too few for these settings. Round --rate, --start, --threshold or --dead-band."
    )
