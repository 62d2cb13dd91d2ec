"""Makes random machines and their mutants as plain lists, and compares them without using nnembed."""

import random
from itertools import product
from typing import NamedTuple

import numpy as np

from nnembed.core.machine import Machine


class Tables(NamedTuple):
    """Each table has a line for each state, with an item for each row of inputs. None is a don't-care."""

    successors: list
    outputs: list  # The lowest bit of each number is the first output.

    def changed(self, table, state, row, value):
        copy = Tables(*([list(line) for line in each] for each in self))
        copy[table][state][row] = value
        return copy

    def as_machine(self, output_count=1):
        """Returns the machine, with only the states that can be reached."""
        input_count = len(self.successors[0]).bit_length() - 1
        successors = np.array([[-1 if to is None else to for to in line] for line in self.successors])
        numbers = np.array([[-1 if value is None else value for value in line] for line in self.outputs])
        care = (numbers >= 0)[..., None].repeat(output_count, axis=2)
        values = (numbers[..., None] >> np.arange(output_count) & 1).astype(bool) & care
        inputs, outputs, states = (
            tuple(f"{letter}{at}" for at in range(count))
            for letter, count in zip("xys", (input_count, output_count, len(successors)), strict=True)
        )
        return Machine(inputs, outputs, states, successors, values, care).reachable()


def random_tables(seed, states, inputs=1, open_share=0.0, is_moore=False):
    """Returns a machine with one output, all of whose states can be reached. It need not be minimal."""
    rng, rows = random.Random(seed), range(2**inputs)

    def draw(count):
        return None if rng.random() < open_share else rng.randrange(count)

    while True:
        successors = [[draw(states) for _ in rows] for _ in range(states)]
        outputs = [[draw(2)] * len(rows) if is_moore else [draw(2) for _ in rows] for _ in range(states)]
        tables = Tables(successors, outputs)
        if len(tables.as_machine().states) == states and {0, 1} <= {
            each for line in outputs for each in line
        }:
            return tables


def filled(tables, rng, extra_states=0):
    """Returns a right program for the tables, with the don't-cares chosen and some states copied."""
    count = len(tables.successors)
    origins = [*range(count), *(rng.randrange(count) for _ in range(extra_states))]

    def some_copy(state):
        return rng.choice([at for at, origin in enumerate(origins) if state in (origin, None)])

    return Tables(
        [[some_copy(to) for to in tables.successors[origin]] for origin in origins],
        [
            [rng.randrange(2) if value is None else value for value in tables.outputs[origin]]
            for origin in origins
        ],
    )


def mutants(tables):
    """Yields all that differ in one arrow or one output from the tables, which have no don't-cares."""
    count = len(tables.successors)
    for state, row in product(range(count), range(len(tables.successors[0]))):
        yield tables.changed(1, state, row, tables.outputs[state][row] ^ 1)
        for to in range(count):
            if to != tables.successors[state][row]:
                yield tables.changed(0, state, row, to)


def conforms(program, spec):
    """Tells whether the program gives every output that the spec asks for, after any allowed inputs."""
    for wanted, state in (pairs := [(0, 0)]):
        for row, (to, value) in enumerate(zip(spec.successors[wanted], spec.outputs[wanted], strict=True)):
            if value not in (None, program.outputs[state][row]):
                return False
            if to is not None and (pair := (to, program.successors[state][row])) not in pairs:
                pairs.append(pair)
    return True


def passes(program, spec, tests):
    for test in tests:
        wanted = state = 0
        for row in test:
            if spec.outputs[wanted][row] not in (None, program.outputs[state][row]):
                return False
            wanted, state = spec.successors[wanted][row], program.successors[state][row]
    return True
