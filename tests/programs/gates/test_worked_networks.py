"""The lecture's networks, as real images on both emulated boards."""

import pytest

from nnembed import read
from support.system import ROOT, nnembed

EXAMPLES = [path for path in sorted((ROOT / "examples").glob("*.toml")) if "fails" not in path.name]
OTHERS = [
    "and --rule hebb --activation signum",
    "or --rule perceptron",
    "or --rule delta --activation linear",
    "full-adder --rule backprop --activation tanh",
    "full-adder --rule backprop --activation relu",
]
SPECS = {path.stem: [path] for path in EXAMPLES} | {line: line.split() for line in OTHERS}


@pytest.mark.parametrize("board", ["uno", pytest.param("rp2040", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SPECS)
def test_it_passes_on_the_emulated_pins(name, board):
    engine = ["--engine", "network"] * (read(SPECS[name][0]).program_kind.name == "gates")
    result = nnembed("verify", *SPECS[name], "--board", board, "--sim", *engine)
    assert result.exit_code == 0, result.output
