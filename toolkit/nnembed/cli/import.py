"""The command `nnembed import`."""

from pathlib import Path
from typing import Any

import click

import nnembed
from nnembed.cli.observer import Terminal, note
from nnembed.cli.options import FILE, comma_list, declared, together


@click.command()
@click.argument("network", metavar="FILE.onnx", type=click.Path())
@click.argument("rows", metavar="ROWS", type=click.Path())
@click.option("-o", "--out", type=FILE, help="Save the model file.")
@click.option("--classes", type=comma_list(str), metavar="A,B", help="The class of each output, in order.")
@click.option("--output", metavar="NAME", help="The file's output that gives the class, if it has several.")
@click.option(
    "--min-agreement", type=float, default=0.99, show_default=True, help="Refuse a model that agrees less."
)
@together(*map(declared, ("label", "inputs", "ignore", "group", "decimal", "adc_bits", "takes")))
def command(network: str, rows: str, out: Path | None, classes: list[str] | None, **options: Any) -> None:
    """Make a classifier of an ONNX file of dense layers.

    ROWS is a sheet or a folder of typical readings, as the network takes them. They set each feature's
    range, and show how well the integer model agrees with the network. With --label they also show
    its accuracy, and that the classes are in the right order.

    \b
    Example:
      nnembed import network.onnx rows.csv --label kind -o model.json
    """
    from nnembed.formats.model_file import check_model_path

    if out:
        check_model_path(out)
    result = nnembed.from_onnx(network, rows, classes=classes or (), observer=Terminal(), **options)
    click.echo(result.text())
    if result.evaluation:
        note("If the network was trained on these rows, expect a lower accuracy on new ones.")
    if out:
        result.save(out)
    note(f"Saved {out}." if out else "Add -o model.json to save it.")
