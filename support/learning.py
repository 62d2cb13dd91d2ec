"""A student at an emulated learning kit, and the three rules as a textbook states them."""

from fractions import Fraction
from random import Random

from nnembed.kits.pads import FLOATING, LOW
from support.wire import booted, typed


class Student:
    """Knows only the manifest, and has no computer unless asked to type."""

    def __init__(self, build):
        self.build, self.chip = build, booted(build)
        *self.targets, self.teach_button, self.forget_button = build.manifest.controls

    def wait(self, milliseconds):
        self.chip.run(round(milliseconds * self.build.board.clock_hz / 1000))

    def hold(self, wires, values):
        for wire, value in zip(wires, values, strict=True):
            self.chip.drive(self.build.board.pin(wire.pin), LOW if value else FLOATING)

    def press(self, button, bounces=0):
        for value in (1, 0):
            for level in (value, not value) * bounces:
                self.hold([button], [level])
                self.wait(1.5)
            self.hold([button], [value])
            self.wait(24)

    def teach(self, row, *targets, bounces=0):
        self.hold([*self.build.manifest.inputs, *self.targets], [*row, *targets])
        self.press(self.teach_button, bounces)

    def lit(self, row):
        self.hold(self.build.manifest.inputs, row)
        self.wait(1)
        return [self.chip.pad(self.build.board.pin(wire.pin)).drive for wire in self.build.manifest.outputs]

    def cut_power(self):
        self.chip.cut_power()
        self.wait(100)
        self.chip.receive()

    def types(self, line):
        heard = typed(self.chip, f"{line}\n", 0.004)
        lines = len(self.targets)
        for _ in range(500):
            if heard.count("\n") == (1 if heard.startswith("Type") else lines):
                return heard.splitlines()
            heard += typed(self.chip, "", 0.01)
        raise AssertionError(f"no reply; heard {heard!r}")

    def weights(self):
        """Of every output, one after another."""
        return [Fraction(word) for line in self.types("w") for word in line.split()[1:]]


def lessons(seed, count, inputs=2):
    chance = Random(seed)
    return [(chance.choices((0, 1), k=inputs), chance.randrange(2)) for _ in range(count)]


def by_the_book(rule, weights, row, target, rate):
    """In exact fractions, with each rule's usual values. Delta's steps are rounded to six decimals."""
    low = 0 if rule == "perceptron" else -1
    x, t = [bit or low for bit in (*row, 1)], target or low
    total = sum(weight * value for weight, value in zip(weights, x, strict=True))
    step = rate * {"hebb": t, "perceptron": t - (total >= 0), "delta": t - total}[rule]
    step = Fraction(int(abs(step) * 10**6 + Fraction(1, 2)), 10**6) * (1 if step > 0 else -1)
    return [weight + step * value for weight, value in zip(weights, x, strict=True)]
