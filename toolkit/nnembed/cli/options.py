"""The argument and options that commands share. Click's names are the keys of `settings.Options`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from nnembed.spec.spec import Spec

Command = TypeVar("Command", bound=Callable[..., Any])


def comma_list(item: Callable[[str], Any]) -> Callable[[str], tuple[Any, ...]]:
    """An option's type. It is no subclass of click's ParamType, which is generic only in newer releases."""
    return lambda value: tuple(item(part.strip()) for part in value.split(","))


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_COUNT = click.IntRange(min=1)

spec_options = together(
    click.argument("source", metavar="[SPEC]", required=False),
    click.option(
        "--inputs", type=comma_list(click.STRING), metavar="A,B", help="The inputs, or a data set's features."
    ),
    click.option("--outputs", type=comma_list(click.STRING), metavar="A,B", help="The outputs to learn."),
    click.option("--missing", type=click.Choice(["zero", "dont-care"]), help="What unlisted rows mean."),
    click.option(
        "--minimised",
        is_flag=True,
        default=None,
        help="The rows are product terms, as Logic Friday and Digital export them.",
    ),
    click.option("--label", metavar="COLUMN", help="Read SPEC as a data set, with its classes in COLUMN."),
    click.option(
        "--ignore", type=comma_list(click.STRING), metavar="A,B", help="Columns that are not features."
    ),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="A data set's decimal mark."),
    click.option("--adc-bits", type=_COUNT, metavar="N", help="The features are counts of an N-bit ADC."),
    click.option(
        "--rule",
        type=click.Choice(["exact", "hebb", "perceptron", "delta", "backprop"]),
        help="How to learn a table.  [default: exact]",
    ),
    click.option("--rate", type=float, help="The learning rate."),
    click.option("--epochs", type=_COUNT, metavar="N", help="The most passes over the rows."),
    click.option(
        "--start", type=comma_list(click.FLOAT), metavar="W,W,B", help="Starting weights, then bias."
    ),
    click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Seeds every random choice."),
    click.option("--hidden", type=comma_list(_COUNT), metavar="N,N", help="The size of each hidden layer."),
    click.option("--activation", metavar="NAME", help="step, signum, linear, relu, sigmoid or tanh."),
    click.option("--effort", type=click.Choice(["default", "high"]), help="How long to seek fewer units."),
    click.option("--max-weight", type=_COUNT, metavar="N", help="Keep every weight within ±N."),
    click.option("--max-fan-in", type=_COUNT, metavar="N", help="Let no unit read more than N signals."),
    click.option("--bits", type=_COUNT, metavar="N", help="A classifier's bits per weight.  [default: 8]"),
)

board_option = click.option("--board", metavar="B", help="A name from `nnembed boards`, or a board file.")

build_options = together(
    spec_options,
    board_option,
    click.option(
        "--engine",
        type=click.Choice(["auto", "network", "table", "pio"]),
        help="How the pin loop gets its answer.  [default: auto, the fastest that fits]",
    ),
)


def note(text: str) -> None:
    """Progress and notes go to stderr, so that stdout holds only results."""
    click.echo(text, err=True)


def read_spec(source: str | None, **options: Any) -> "Spec":
    """Reads what `spec_options` or `build_options` collected."""
    from nnembed.api.read import read

    spec = read(source, **{name: value for name, value in options.items() if value is not None})
    if spec.is_starter:
        note("No SPEC and no nnembed.toml here: using the starter kit (AND, OR, NOT and XOR of a and b).")
    return spec
