"""Gives a learning kit 1,000 seeded lessons at its emulated buttons, for each rule on each chip.

After every lesson its weights are read over serial, and compared with the rule in exact fractions.

    python -m benchmarks.lessons
"""

from fractions import Fraction
from tempfile import TemporaryDirectory

import numpy as np

import nnembed
from support.learning import Student, by_the_book, lessons

COUNT = 1000
RATES = {"hebb": 1, "perceptron": 1, "delta": Fraction(1, 100)}


def unrounded_delta(weights, row, target):
    x = np.array([*row, 1]) * 2 - 1
    return weights + float(RATES["delta"]) * (2 * target - 1 - weights @ x) * x


def measure(board, rule, folder):
    build = nnembed.build("and", board=board, rule=rule, on_chip=True, folder=folder)
    student, weights, floats = Student(build), [0, 0, 0], np.zeros(3)
    equal, drift = 0, 0.0
    for row, target in lessons(20, COUNT):
        student.teach(row, target)
        weights, floats = (
            by_the_book(rule, weights, row, target, RATES[rule]),
            unrounded_delta(floats, row, target),
        )
        equal += student.weights() == weights
        drift = max(drift, np.abs(floats - np.array(weights, float)).max() * (rule == "delta"))
    student.cut_power()
    kept = "yes" if student.weights() == weights else "NO"
    manifest = build.manifest
    return equal, f"{drift:.2g}", kept, student.chip.wear(), manifest.flash_bytes, manifest.latency_cycles


def main():
    print("| Board | Rule | Lessons equal | From floats | Kept | Most erasures | Flash | Latency |")
    print("|---" * 8 + "|")
    with TemporaryDirectory() as folder:
        for board in ("uno", "pico"):
            for rule in RATES:
                print(
                    "|", " | ".join(map(str, [board, rule, *measure(board, rule, folder)])), "|", flush=True
                )


if __name__ == "__main__":
    main()
