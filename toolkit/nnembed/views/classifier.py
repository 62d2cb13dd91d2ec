"""A trained classifier, in plain text."""

from typing import TYPE_CHECKING

from nnembed.core.model import Model
from nnembed.views.text import counted, printable, text_table

if TYPE_CHECKING:
    from nnembed.learn.classifier.training import ClassifierResult, HeldOut

_MOST_NAMES = 12


def classifier_text(result: "ClassifierResult", held_out: "HeldOut | None") -> str:
    rows, weights = len(result.data.labels), "Ternary" if result.bits == 2 else f"{result.bits}-bit"
    parts = [f"{shape_text(result.model)}\n{weights} weights, trained on all {counted(rows, 'row')}."]
    if held_out:
        parts += [_accuracy_text(held_out), _confusion_text(result.model, held_out)]
    else:
        parts.append("No class has a second row to hold out, so the accuracy is unknown.")
    return "\n\n".join(parts)


def shape_text(model: Model) -> str:
    hidden = [unit for unit in model.units if unit.name not in model.outputs.values()]
    kind = (
        f"A network of {counted(len(hidden), f'hidden {hidden[0].activation} unit')}"
        if hidden
        else "A linear model"
    )
    counts = f" (counts of a {model.adc_bits}-bit ADC)" if model.adc_bits else ""
    return (
        f"{kind} for {printable(model.label)}, with {counted(model.connections, 'connection')}.\n"
        f"{counted(len(model.inputs), 'feature')}{counts}: {_listed(list(model.inputs))}\n"
        f"{len(model.outputs)} classes: {_listed(list(model.outputs))}"
    )


def _listed(names: list[str]) -> str:
    shown = names if len(names) <= _MOST_NAMES else [*names[: _MOST_NAMES - 2], "...", names[-1]]
    return printable(", ".join(shown))


def _accuracy_text(held_out: "HeldOut") -> str:
    return (
        f"Held-out accuracy, from a trial run without {counted(held_out.rows, 'row')}:\n"
        f"  float model    {held_out.float_accuracy:6.1%}\n"
        f"  integer model  {held_out.integer_accuracy:6.1%}"
    )


def _confusion_text(model: Model, held_out: "HeldOut") -> str:
    classes = list(model.outputs)
    rows = [[name, *counts] for name, counts in zip(classes, held_out.confusion.tolist(), strict=True)]
    table = text_table(["true \\ chosen", *classes], rows, right=range(1, len(classes) + 1))
    return f"Confusion matrix of the integer model on those rows:\n{table}"
