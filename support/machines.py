"""Machines read and run by the plainest means, with nothing of nnembed's, and kits worked at their pins."""

import random
import re
from itertools import product
from xml.etree import ElementTree

from nnembed.kits.pads import FLOATING, HIGH, LOW


class Kiss2:
    def __init__(self, text):
        lines = [line.split() for line in text.splitlines() if line.strip()]
        header = {words[0]: words[1:] for words in lines if words[0].startswith(".")}
        self.lines = [words for words in lines if not words[0].startswith(".")]
        self.inputs = [f"x{at}" for at in range(int(header[".i"][0]))]
        self.start = header.get(".r", [words[1] for words in self.lines if words[1] != "*"])[0]

    def step(self, state, inputs):
        """The next state or None, and the outputs that are cared about."""
        following, outputs, row = None, {}, "".join(str(inputs[name]) for name in self.inputs)
        for cube, present, to, digits in self.lines:
            if present in (state, "*") and re.fullmatch(cube.replace("-", "."), row):
                following = following if to == "*" else to
                outputs |= {f"y{at}": int(digit) for at, digit in enumerate(digits) if digit != "-"}
        return following, outputs


class DigitalFsm:
    def __init__(self, text):
        root = ElementTree.fromstring(text)
        self.states, self.arrows = root.findall("states/state"), root.findall("transitions/transition")
        self.inputs = sorted({name for each in self.arrows for name in self._tests(each)})
        self.outputs = {name for each in self.states + self.arrows for name in self._values(each)}
        self.start = [state.findtext("isInitial") for state in self.states].index("true")

    def step(self, state, inputs):
        own = [arrow for arrow in self.arrows if self._end(arrow, "fromState") == state]
        taken = [arrow for arrow in own if self._tests(arrow).items() <= inputs.items()]
        taken.sort(key=lambda arrow: not self._tests(arrow))
        outputs = dict.fromkeys(self.outputs, 0) | self._values(self.states[state])
        return (
            (self._end(taken[0], "toState"), outputs | self._values(taken[0])) if taken else (state, outputs)
        )

    @staticmethod
    def _tests(arrow):
        """Only conditions such as A=1 & B=0."""
        terms = filter(str.strip, arrow.findtext("condition", "").split("&"))
        return {name.strip(): int(value) for name, value in (term.split("=") for term in terms)}

    @staticmethod
    def _values(element):
        pairs = re.findall(r"(\w+)=([01]+)", element.findtext("values", ""))
        return {
            name + (str(at) if len(bits) > 1 else ""): int(bit)
            for name, bits in pairs
            for at, bit in enumerate(bits[::-1])
        }

    @staticmethod
    def _end(arrow, key):
        return int("".join(re.findall(r"\[(\d+)\]", arrow.find(key).get("reference"))) or 1) - 1


def random_kiss2(seed, states=5, inputs=2, outputs=2, open_share=0.2):
    chance, lines = random.Random(seed), []
    for state, row in product(range(states), product("01", repeat=inputs)):
        to = "*" if chance.random() < open_share else f"s{chance.randrange(states)}"
        digits = "".join("-" if chance.random() < open_share else chance.choice("01") for _ in range(outputs))
        lines.append(f"{''.join(row)} s{state} {to} {digits}")
    return "\n".join([f".i {inputs}", f".o {outputs}", f".s {states}", *lines, ".e", ""])


class Pins:
    """A build in an emulator, worked by what its manifest says alone."""

    def __init__(self, build):
        self.board, self.manifest = build.board, build.manifest
        self.chip = build.board.chip.emulator(build.board, build.flash)
        self.reset()

    def reset(self):
        self.set(**{wire.name: 0 for wire in self._wires()})
        self.chip.reset()
        self.wait(0.1)

    def set(self, **values):
        for wire in self._wires():
            if wire.name in values:
                level = HIGH if bool(values[wire.name]) == (wire.active == "high") else LOW
                self.chip.drive(
                    self.board.pin(wire.pin), FLOATING if (level, wire.pull) == (HIGH, "up") else level
                )

    def wait(self, seconds=None):
        self.chip.run(round(seconds * self.board.clock_hz) if seconds else self.manifest.latency_cycles)

    def outputs(self):
        levels = {wire: self.chip.pad(self.board.pin(wire.pin)).drive for wire in self.manifest.outputs}
        assert FLOATING not in levels.values()
        return {wire.name: int((level == HIGH) == (wire.active == "high")) for wire, level in levels.items()}

    def tick(self):
        for value in (1, 0):
            self.set(clock=value)
            self.wait()

    def _wires(self):
        return [*self.manifest.inputs, *filter(None, [self.manifest.clock])]


def first_difference(pins, reference):
    """Takes every transition that the reference can reach, each by its shortest way or on from the last."""
    rows = [
        dict(zip(reference.inputs, bits, strict=True))
        for bits in product((0, 1), repeat=len(reference.inputs))
    ]
    steps, state = {}, reference.start  # by state, what each row does
    for known in (states := [state]):
        steps[known] = [reference.step(known, row) for row in rows]
        states += [to for to in dict.fromkeys(to for to, _ in steps[known]) if to not in (*states, None)]
    waiting = {known: list(range(len(rows))) for known in states}
    while any(waiting.values()):
        ways = {state: []}
        for here in (reached := [state]):
            if waiting[here]:
                break
            for row, (to, _) in enumerate(steps[here]):
                if to is not None and to not in ways:
                    ways[to] = [*ways[here], row]
                    reached.append(to)
        way = [*ways[here], waiting[here].pop()] if waiting[here] else []
        for row in way:
            pins.set(**rows[row])
            pins.wait()
            following, outputs = steps[state][row]
            if not outputs.items() <= pins.outputs().items():
                return state, rows[row]
            pins.tick()
            state = following
        if state is None or not way:
            pins.reset()
            state = reference.start
    return None
