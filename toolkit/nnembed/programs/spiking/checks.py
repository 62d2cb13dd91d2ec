"""Checks every spike, potential and weight of a kit that runs a spiking network."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from nnembed.core.errors import CheckError, InputError
from nnembed.core.problem import Integers
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import Takes
from nnembed.core.wording import counted, listed
from nnembed.kits.link.protocol import Link
from nnembed.kits.verify import Answers, Checker, Trial, require_kind
from nnembed.programs.spiking.expected import (
    Expected,
    can_spike,
    folded,
    layer_places,
    neuron_name,
    numbers_in,
    spikes_in,
    started,
    weight_rows,
)
from nnembed.programs.spiking.pin_checks import SpikePinChecks
from nnembed.programs.spiking.plan import hertz_of_model, shape_fields, timing_fields
from nnembed.programs.spiking.probes import TrialTake, given_takes, made_up_takes
from nnembed.programs.spiking.requests import AskedTake, read_status
from nnembed.programs.spiking.sampling import NO_CLOCK, take_of


class SpikingChecker(Checker[SpikingModel]):
    """Checks a kit's network bit for bit, and its pins and its clock as far as they can be seen."""

    def check(self, trial: Trial[SpikingModel]) -> None:
        """Checks the network over serial, and then the pins of a kit that has a clock."""
        link, model = trial.link, trial.model
        self.require_same_shape(link, model)
        if difference := link.identity.difference(timing_fields(model)):
            trial.problems.append(
                f"the kit has another clock or length of take, with {difference}. "
                "Flash it, or give the --clock that it was built with."
            )
        is_live = hertz_of_model(model) and trial.has_same_pins and not difference
        before = read_status(link) if is_live else None
        checks = NetworkChecks(trial)
        checks.takes()
        checks.weights()
        if before and trial.build:
            SpikePinChecks(trial, trial.build).run(before)
        elif not model.clock and trial.pins:
            trial.notes.append("a kit with no clock has no pins, so there were none to check.")

    def evaluate(self, link: Link, model: SpikingModel, values: Sequence[Any]) -> dict[str, Any]:
        """Has the kit run one take, given as each input's spikes, and returns {"class": its name}."""
        take, asked = take_of(values), AskedTake(link, model)

        def chosen() -> int:
            asked.start()
            list(asked.steps(take))
            return asked.verdict()[0]

        return {"class": list(model.outputs)[asked.persisting(chosen)]}

    def require_wires(self) -> None:
        assert isinstance(self.spec.model, SpikingModel)
        if not self.spec.model.clock:
            raise InputError(NO_CLOCK)

    def require_same_shape(self, link: Link, model: SpikingModel) -> None:
        require_kind(link.identity, self.spec.program_kind)
        if difference := link.identity.difference(shape_fields(model)):
            raise CheckError(f"the kit runs another model, with {difference}. Flash it.")


class NetworkChecks:
    """The checks over serial of one kit. They leave its pins and its live take alone."""

    def __init__(self, trial: Trial[SpikingModel]) -> None:
        self._trial, self._model = trial, trial.model
        self._asked = AskedTake(trial.link, trial.model)
        self._fault = ""  # This names the first difference in the first wrong take.

    def takes(self) -> None:
        """Sends takes, and demands every spike, current and potential at every step, and the verdicts."""
        trial, model = self._trial, self._model
        given = given_takes(trial.spec, model)
        takes, fired = [*given, *made_up_takes(trial.spec, model)], ~can_spike(model)
        totals = np.zeros((len(takes), len(model.outputs)), np.int64)

        def blocks() -> Iterator[Answers]:
            for at, take in enumerate(takes):  # Each is worked out only now, to save memory.
                expected = Expected.of(model, take.rows, take.potentials)
                totals[at], fired[:] = expected.totals, fired | expected.spikes.any(axis=0)
                got, fault = self._asked.persisting(partial(self._compare, take, expected))
                if fault and not self._fault:
                    self._fault = f"in {take.title}, {fault}: flash the kit"
                    trial.diagnoses.append(self._fault)
                yield got[None], bool(fault)

        steps = sum(len(take.rows) for take in takes)
        method = (
            f"every spike, and a digest of every current and potential, at {steps:,} "
            f"steps of {self._given_text(given)}{len(takes) - len(given)} disturbed, dense or extreme takes, "
            "with their totals and classes, and then every weight alone; sent over serial"
        )
        counts = np.array([take.rows.sum(axis=0) for take in takes])
        trial.gather("logic", method, counts, totals, blocks(), noun="take")
        for layer, place in zip(model.layers, layer_places(model), strict=True):
            if silent := np.flatnonzero(~fired[place]).tolist():
                trial.notes.append(
                    f"these neurons of the layer {layer.name!r} could not be made to spike, so their "
                    f"thresholds and resets were not checked: {listed(silent)}."
                )

    def weights(self) -> None:
        """Has the kit add each input's and each neuron's weights alone, and demands the currents."""
        model, asked, start = self._model, self._asked, numbers_in(started(self._model))
        for source, (row, digest) in enumerate(zip(weight_rows(model), asked.weight_digests(), strict=True)):
            wanted = start + np.outer(row, [1, 0])
            if digest != folded(0, wanted.ravel().tolist()):
                got = asked.persisting(partial(asked.neurons_driven_by, source))
                at = source - len(model.inputs)
                name = f"the input {model.inputs[source]!r}" if at < 0 else neuron_name(model, at)
                fault = self._wrong_number(got, wanted)
                self._trial.problems.append(f"with only the weights of {name} added, {fault}. Flash the kit.")
                return

    def _given_text(self, given: list[TrialTake]) -> str:
        examples = self._model.example_takes
        if isinstance(self._trial.spec.test, Takes):
            return f"{counted(len(given), 'test take')} and "
        if given and len(given[0].rows) < len(examples[0]):
            return "the start of an example and "
        return f"{len(given)} of {counted(len(examples), 'example')} and " if given else ""

    def _compare(self, take: TrialTake, expected: Expected) -> tuple[Integers, str]:
        """Runs a take on the kit. Returns its totals, and words for its first difference from the model."""
        asked, digests, done, first_wrong = self._asked, expected.digests(), 0, None
        asked.start(take.potentials)
        for bits, digest in asked.steps(take.rows):
            spikes, end = spikes_in(self._model, bits), done + len(bits)
            is_wrong = digest != digests[end - 1] or (spikes != expected.spikes[done:end]).any()
            if is_wrong and first_wrong is None:
                first_wrong = done
            done = end
        chosen, totals = asked.verdict()
        if first_wrong is not None:
            return totals, self._fault or self._first_difference(take, expected, first_wrong)
        if (totals != expected.totals).any():
            return totals, "every step is right, but the totals are not"
        return totals, "" if chosen == expected.totals.argmax() else "the totals are right, but not the class"

    def _first_difference(self, take: TrialTake, expected: Expected, right_steps: int) -> str:
        """Runs a wrong take again, a step at a time from where it was last right, and names what differs."""
        asked, digests = self._asked, expected.digests()
        asked.start(take.potentials)
        list(asked.steps(take.rows[:right_steps]))
        for step, (bits, digest) in enumerate(asked.steps(take.rows[right_steps:], 1), right_steps):
            wrong = np.flatnonzero(spikes_in(self._model, bits)[0] != expected.spikes[step])
            if not wrong.size and digest == digests[step]:
                continue
            got, wanted = asked.neurons(), expected.numbers[step]
            if wrong.size and (got == wanted)[: wrong[0]].all():
                deed = (
                    "does not spike, and should"
                    if expected.spikes[step, wrong[0]]
                    else "spikes, and should not"
                )
                return f"at step {step + 1:,}, {neuron_name(self._model, int(wrong[0]))} {deed}"
            return f"at step {step + 1:,}, {self._wrong_number(got, wanted)}"
        return f"the kit went wrong after step {right_steps:,}, but not when the take was sent again"

    def _wrong_number(self, got: Integers, wanted: Integers) -> str:
        if not len(wrong := np.argwhere(got != wanted)):
            return "the kit's digest does not fit its own currents and potentials"
        neuron, column = wrong[0].tolist()
        numbers = f"{got[neuron, column]:,}, not {wanted[neuron, column]:,}"
        return f"the {('current', 'potential')[column]} of {neuron_name(self._model, neuron)} is {numbers}"
