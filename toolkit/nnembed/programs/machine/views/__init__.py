"""How a network with memory is shown. Pictures load matplotlib, so they are imported late."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import Bits, row_numbers
from nnembed.core.spec import Spec
from nnembed.learn.rule import Learned
from nnembed.programs.machine import machine_of
from nnembed.programs.machine.behaviour import behaviour_of
from nnembed.programs.machine.views import text
from nnembed.programs.machine.views.story import Story

if TYPE_CHECKING:
    from nnembed.views.lab.kind_lesson import KindLesson


class MachineViews:
    pictures: tuple[str, ...] = ("states", "timing", "raster", "network")
    plot_suffixes: tuple[str, ...] = (".svg", ".png", ".vcd")

    def report(self, learned: Learned, spec: Spec) -> str:
        return text.report(learned, spec, machine_of(spec))

    def explanation(self, learned: Learned, spec: Spec) -> tuple[str, dict[str, Any]]:
        return text.explanation(learned.model, machine_of(spec))

    def plot(self, learned: Learned, spec: Spec, pictures: Sequence[str], suffix: str) -> bytes:
        if suffix == ".vcd":
            from nnembed.programs.machine.views.vcd import MOST_TICKS, vcd

            return vcd(Story.of(learned.model, machine_of(spec), MOST_TICKS))
        from nnembed.programs.machine.views.pictures import pictures_of
        from nnembed.views.plot.canvas import render

        chosen = pictures_of(learned.model, machine_of(spec), pictures)
        return render([[picture] for picture in chosen.values()], suffix[1:])

    def lesson(self, learned: Learned, spec: Spec) -> "KindLesson":
        from nnembed.programs.machine.views.lesson import lesson_of

        return lesson_of(learned.model, machine_of(spec))

    def answers(self, model: Model, rows: Bits) -> Bits:
        """From a reset, with a tick after each row. The outputs are those before it."""
        machine, state, answers = behaviour_of(model)[0], 0, []
        for row in row_numbers(rows).tolist():
            answers.append(machine.values[state, row])
            state = machine.successors[state, row]
        return np.array(answers, np.bool_).reshape(len(rows), len(model.outputs))
