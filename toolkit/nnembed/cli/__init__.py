"""The command line: the only package that imports click or prints."""

import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from nnembed.errors import NnembedError

# In the order of use. Each is `command` in the module of its name, which imports heavy things only when run.
COMMANDS = (
    *("init", "train", "explain", "build", "flash", "verify", "sim", "monitor"),
    *("record", "predict", "export", "lab", "kits", "boards", "doctor"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"nnembed.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # Windows encodes redirected output in a code page that has neither Δ nor most users' names.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115 (a service may start us with none)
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
