"""nnembed train."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nnembed.cli.options import read_spec, spec_options

if TYPE_CHECKING:
    from nnembed.api.train import Trained
    from nnembed.spec.spec import Spec


@click.command()
@spec_options
@click.option("--json", "as_json", is_flag=True, help="Print the model file.")
@click.option("-o", "--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the model file.")
def command(source: str | None, as_json: bool, out: Path | None, **options: Any) -> None:
    """Learn a table or a data set, and quantize the network.

    \b
    Example:
      nnembed train full-adder -o model.json
    """
    from nnembed.files import write_whole
    from nnembed.model_file import model_json

    trained = train_with_progress(read_spec(source, **options))
    click.echo(model_json(trained.model), nl=False)
    model = trained.checked_model()
    if out:
        write_whole(out, model_json(model))


def train_with_progress(spec: "Spec") -> "Trained":
    from nnembed.api.train import train

    return train(spec)
