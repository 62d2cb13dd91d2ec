"""A machine's part of a lab sheet: its pictures, and a state table to work out from the units."""

from itertools import islice, product
from random import Random

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.problem import row_bits
from nnembed.core.wording import counted
from nnembed.programs.machine.behaviour import Listing, listing_of, machine_of, with_memory
from nnembed.programs.machine.stepper import Stepper
from nnembed.programs.machine.views.pictures import pictures_of
from nnembed.programs.machine.views.task import neuron_definitions, task_of
from nnembed.programs.machine.views.text import memory_text
from nnembed.views.lab.answer_key import Derivation, Working
from nnembed.views.lab.course import Course
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid, asked
from nnembed.views.lab.kind_lesson import KindLesson
from nnembed.views.lab.method import unit_definitions
from nnembed.views.lab.working import unit_derivation
from nnembed.views.model import model_text
from nnembed.views.plot.canvas import label

_MOST_LINES = 32
_RUN_TICKS = 1024  # The lines of a table that cannot be listed come from a run of this length.
_CAPTIONS = {
    "states": "The state diagram. Each tick follows the arrow for the inputs that are held.",
    "timing": "A run from reset. Each rise of the clock is a tick.",
    "raster": "A run from reset. Bars are spikes, and the line under a neuron's is its potential.",
    "network": "The units. What is stored comes in on the left, and leaves on the right for the next tick.",
}


class MachineCourse(Course):
    """Has the student work out the state table from the units' formulas."""

    def section(self) -> KindLesson:
        """Returns the sheet's part for a machine: task, formulas, pictures and a state table to fill in."""
        return _lesson(with_memory(self.trained.model), machine_of(self.spec))


def _lesson(model: MachineModel, machine: Machine | None) -> KindLesson:
    listing, stepper = listing_of(model), Stepper(model)
    memory, names = list(model.memory), list(model.outputs)
    outputs = [at for at, source in enumerate(model.outputs.values()) if source not in memory]
    answers = [*(f"next({name})" for name in memory), *(names[at] for at in outputs)]
    sources = [stored.next for stored in model.memory.values()]
    sources += (model.outputs[names[at]] for at in outputs)
    lines: list[GridLine] = []
    derivations: dict[str, list[Derivation]] = {}
    for state, row in _first_lines(listing) if listing else _lines_of_a_run(stepper):
        stored, inputs = list(state), row_bits(row, len(model.inputs)).astype(int).tolist()
        step, number = stepper.run([row], state), str(len(lines) + 1)
        results = [*step.states[1].tolist(), *step.before[0, outputs].astype(int)]
        ids = [f"step-{len(lines)}-{at}" for at in range(len(answers))]
        blanks = (
            asked(str(value), id, f"Line {number} of the state table, {name}")
            for id, name, value in zip(ids, answers, results, strict=True)
        )
        lines.append(GridLine([*(GridCell(str(value)) for value in stored + inputs), *blanks], number=number))
        derivations |= _derivations(model, inputs + stored, dict(zip(ids, sources, strict=True)))
    task, task_table = task_of(model, machine)
    return KindLesson(
        lead=f"remembers {counted(len(memory), 'value')} from one tick to the next.",
        task=task,
        task_table=task_table,
        words="Each line below is a unit, which may read the inputs, the stored values and the units above "
        f"it. A tick is one beat of the clock. {memory_text(model)}",
        definitions=[*unit_definitions(model.units), *neuron_definitions(model)],
        formulas=model_text(model),
        pictures=[(_CAPTIONS[name], picture) for name, picture in pictures_of(model, machine).items()],
        grid_title="The state table of the units" if listing else "Some lines of the units' state table",
        grid=NumberGrid(
            [GridCell(label(name, 18)) for name in (*memory, *model.inputs, *answers)], lines, "line"
        ),
        grid_words=_instructions(model, sources[len(memory) :]),
        line_count=listing[0].successors.size if listing else 0,
        working=Working(derivations),
    )


def _first_lines(listing: Listing) -> list[tuple[bytes, int]]:
    """Returns the state and the row of inputs for each of the first lines of a state table."""
    machine, states = listing
    return list(islice(product(states, range(1 << len(machine.inputs))), _MOST_LINES))


def _lines_of_a_run(stepper: Stepper) -> list[tuple[bytes, int]]:
    """Returns the states and rows of a run's first ticks, and of later ones at which an output changes.

    A saved worksheet depends on them, so the inputs come from a generator that Python never changes.
    """
    rng, row_count = Random(0), 1 << len(stepper.model.inputs)
    run = stepper.run([int(rng.random() * row_count) for _ in range(_RUN_TICKS)])
    changes = (run.before != run.after).any(axis=1)
    ticks = sorted(range(_RUN_TICKS), key=lambda tick: tick >= _MOST_LINES // 2 and not changes[tick])
    return list(dict.fromkeys((run.states[at].tobytes(), run.rows[at]) for at in ticks))[:_MOST_LINES]


def _instructions(model: MachineModel, output_units: list[str]) -> str:
    words = (
        "Each line of the table gives the stored values and the inputs before a tick, and stands by itself. "
        "Put them into the units' formulas, from the first to the last, and write each value in its column."
    )
    for unit in model.units:
        if unit.name in output_units and unit.activation != "step":
            least = ACTIVATIONS[unit.activation].true_from
            words += f" An output from {unit.name} is 1 if that unit gives {least} or more, and otherwise 0."
    return words


def _derivations(model: MachineModel, row: list[int], sources: dict[str, str]) -> dict[str, list[Derivation]]:
    """Returns how each cell of a line follows from the others. `sources` names the unit behind each cell."""
    units = {unit.name: unit for unit in model.units}
    # An output's cell holds a bit, which is the unit's own value only if that is a step.
    exact = {
        id: name
        for at, (id, name) in enumerate(sources.items())
        if units[name].activation == "step" or at < len(model.memory)
    }
    cells = {name: id for id, name in reversed(exact.items())}
    derivations = {}
    for id, name in exact.items():
        derivations[id] = [unit_derivation(model, row, units[name], cells, holds_sums=False)]
        if cells[name] != id:  # The unit has two columns, and a student may copy the first.
            derivations[id].append(Derivation([cells[name]], sum))
    return derivations
