"""The command line: the only package that imports click or prints."""

import errno
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from nnembed.cli.repeats import settle_repeats
from nnembed.cli.streams import drop_unwritable_output, prepare_streams
from nnembed.core.errors import InputError, NnembedError

# The commands are in the order of use. Each is `command` in the module of its name, and imports heavy
# libraries only when it runs.
COMMANDS = (
    *("init", "train", "explain", "build", "flash", "verify", "sim", "monitor"),
    *("record", "predict", "import", "export", "lab", "grade", "kits", "boards", "doctor"),
)

_SHORTAGES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Make room on the disk."),
    errno.EFBIG: "Raise the limit on file size (ulimit -f).",
    errno.EMFILE: "Raise the limit on open files (ulimit -n).",
}


class _Commands(click.Group):
    """Loads each command's module on demand, and turns expected errors into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return settle_repeats(import_module(f"nnembed.cli.{cmd_name}").command)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            # On Windows click would expand ~, %NAME% and patterns, and so read table1.csv for table[1].csv.
            return super().main(*args, windows_expand_args=False, **kwargs)
        except OSError as error:
            if error.errno not in _SHORTAGES:
                raise
            with suppress(OSError):  # The error stream may go to the same full disk.
                click.echo(f"Error: {error.strerror}. {_SHORTAGES[error.errno]}", err=True)
            drop_unwritable_output()
            sys.exit(InputError.exit_status)

    def invoke(self, ctx: click.Context) -> Any:
        prepare_streams()
        try:
            return super().invoke(ctx)
        except NnembedError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nnembed")
def main() -> None:
    """Train a small neural network, put it on a board, and prove that the board agrees.

    \b
    Example:
      nnembed verify full-adder --board uno --sim
    """
