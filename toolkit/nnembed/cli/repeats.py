"""Settles an option that is given more than once. Click would keep the last value, and say nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import click


def settle_repeats(command: click.Command) -> click.Command:
    """Makes repeated lists add up, and other options refuse a second value, in all subcommands too."""
    for option in command.params:
        if not isinstance(option, click.Option) or option.multiple:
            continue
        if option.is_flag and not option.secondary_opts:  # A plain flag can have only one value.
            continue
        default = option.to_info_dict()["default"]
        option.multiple, option.default = True, () if default is None else (default,)
        option.callback = partial(_settled, option.callback)
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        settle_repeats(subcommand)
    return command


def _settled(
    callback: Callable[..., Any] | None, ctx: click.Context, option: click.Parameter, values: Sequence[Any]
) -> Any:
    value = values[0] if values else None
    if isinstance(value, tuple):  # `comma_list` gives a tuple.
        value = tuple(chain.from_iterable(values))
    elif any(other != value for other in values[1:]):
        raise click.UsageError(_contradiction(ctx, option, values), ctx)
    return callback(ctx, option, value) if callback else value


def _contradiction(ctx: click.Context, option: click.Parameter, values: Sequence[Any]) -> str:
    flag = max(option.opts, key=len)
    if option.secondary_opts:
        return f"{flag} and {option.secondary_opts[0]} are both given. Keep one."
    remedy = "Run the command once for each"
    if flag == "--board" and ctx.info_name in ("flash", "verify"):
        remedy += ", or leave --board out to take each kit as it comes"
    else:
        remedy += ", or keep one"
    return f"{flag} is given more than once ({', '.join(map(str, values))}). {remedy}."
