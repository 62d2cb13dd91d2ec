"""A machine's part of a lab sheet: its pictures, and a state table to work out from the units."""

from itertools import islice, product

from nnembed.core.machine import Machine
from nnembed.core.model import Model
from nnembed.core.problem import all_rows
from nnembed.core.wording import counted
from nnembed.programs.machine.behaviour import behaviour_of
from nnembed.programs.machine.views.pictures import pictures_of
from nnembed.programs.machine.views.text import memory_text
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid, asked
from nnembed.views.lab.kind_lesson import KindLesson
from nnembed.views.model import model_text
from nnembed.views.plot.canvas import label

_MOST_LINES = 32
_CAPTIONS = {
    "states": "The state diagram. Each tick follows the arrow for the inputs that are held.",
    "timing": "A run from reset. Each rise of the clock is a tick.",
    "raster": "A run from reset. Bars are spikes, and the line under a neuron's is its potential.",
    "network": "The units. What is stored comes in on the left, and leaves on the right for the next tick.",
}


def lesson_of(model: Model, machine: Machine) -> KindLesson:
    own, memories = behaviour_of(model)
    rows, memory = all_rows(len(model.inputs)), list(model.memory)
    outputs = [at for at, source in enumerate(model.outputs.values()) if source not in memory]
    answers = [*(f"next({name})" for name in memory), *(own.outputs[at] for at in outputs)]
    lines: list[GridLine] = []
    for state, row in islice(product(range(len(memories)), range(len(rows))), _MOST_LINES):
        given = [*memories[state], *rows[row].astype(int)]
        results = [*memories[own.successors[state, row]], *own.values[state, row, outputs].astype(int)]
        cells = (
            asked(str(value), f"step-{len(lines)}-{at}", f"Line {len(lines) + 1} of the state table, {name}")
            for at, (name, value) in enumerate(zip(answers, results, strict=True))
        )
        lines.append(GridLine([*(GridCell(str(value)) for value in given), *cells]))
    part = f": its first {_MOST_LINES} lines" * (own.successors.size > _MOST_LINES)
    return KindLesson(
        lead=f"remembers {counted(len(memory), 'value')} from one tick to the next.",
        words=f"step gives 1 if its sum is not negative. {memory_text(model)}",
        formulas=model_text(model),
        pictures=[(_CAPTIONS[name], picture) for name, picture in pictures_of(model, machine).items()],
        grid_title=f"The state table of the units{part}",
        grid=NumberGrid([GridCell(label(name, 18)) for name in (*memory, *model.inputs, *answers)], lines),
    )
