"""The command `nnembed import`."""

from pathlib import Path
from typing import Any

import click

import nnembed
from nnembed.cli.observer import Terminal, note
from nnembed.cli.options import FILE, comma_list, declared, together

_ONLY_FOR_NIR = ("dt", "reset", "bits")


@click.command()
@click.argument("network", metavar="FILE.onnx|FILE.nir", type=click.Path())
@click.argument("rows", metavar="ROWS", type=click.Path())
@click.option("-o", "--out", type=FILE, help="Save the model file.")
@click.option("--classes", type=comma_list(str), metavar="A,B", help="The class of each output, in order.")
@click.option("--output", metavar="NAME", help="The file's output that gives the class, if it has several.")
@click.option(
    "--min-agreement", type=float, help="Refuse a model that agrees less.  [default: 0.99; NIR: 0.98]"
)
@click.option("--dt", type=float, metavar="SECONDS", help="The step with which a NIR graph was exported.")
@click.option("--reset", metavar="RULE", help="A NIR graph's reset rule, such as zero or subtract.")
@click.option(
    "--bits", type=int, metavar="[16|32]", help="A spiking model's width.  [default: 16, if it agrees]"
)
@together(*map(declared, ("label", "inputs", "ignore", "group", "decimal", "adc_bits", "takes")))
def command(network: str, rows: str, out: Path | None, **options: Any) -> None:
    """Make a model of an ONNX file or a spiking network.

    For an ONNX file of dense layers, ROWS is a sheet or a folder of typical readings, as the network takes
    them. For a NIR graph, it has takes of input spikes, with blank lines between them. They set the ranges
    of the integers, and show how well the integer model agrees with the network. With --label they also
    show its accuracy, and that the classes are in the right order.

    \b
    Examples:
      nnembed import network.onnx rows.csv --label kind -o model.json
      nnembed import net.nir spikes.csv --dt 1e-4 --reset zero -o model.json
    """
    from nnembed.formats.model_file import check_model_path

    if out:
        check_model_path(out)
    given, suffix = (
        {name: value for name, value in options.items() if value is not None},
        Path(network).suffix,
    )
    for_nir = [name for name in _ONLY_FOR_NIR if name in given]
    if for_nir and suffix.lower() == ".onnx":
        raise click.UsageError(f"--{for_nir[0]} is for a NIR graph, and not for an ONNX file. Leave it out.")
    convert = nnembed.from_nir if for_nir or suffix.lower() == ".nir" else nnembed.from_onnx
    result = convert(network, rows, observer=Terminal(), **given)
    click.echo(result.text())
    if "label" in given or getattr(result, "evaluation", None):
        note("If the network was trained on these rows, expect a lower accuracy on new ones.")
    if out:
        result.save(out)
    note(f"Saved {out}." if out else "Add -o model.json to save it.")
