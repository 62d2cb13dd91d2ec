"""Takes of spikes, as people save them."""

from pathlib import Path

import numpy as np
import pytest

from nnembed.core.errors import InputError
from nnembed.core.options import Observer
from nnembed.core.takes import totals_over
from nnembed.formats.data.spikes import read_first_takes

TAKES = [[[1, 0, 0], [0, 0, 0], [0, 1, 1]], [[0, 0, 1], [1, 1, 0]]]
PLAIN = "1,0,0\n0,0,0\n0,1,1\n\n0,0,1\n1,1,0\n"


def read(text, width=3, encoding="utf-8", **options):
    Path("rows.csv").write_bytes(text.encode(encoding))
    return read_first_takes("rows.csv", width, options, Observer())


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        f"\n\n{PLAIN}\n\n",
        PLAIN.replace("\n\n", "\n\n\n\n"),
        PLAIN.replace("\n\n", "\n,,\n"),
        PLAIN.replace("\n", "\r\r\n"),
        PLAIN.replace(",", " "),
        PLAIN.replace(",", ";").replace("1", "1,0"),
        PLAIN.replace("0", "0.000e+00").replace("1", "1.000e+00"),
        f"0,1,2\n{PLAIN}",
        f"Spikes of Monday\nx0,x1,x2\n{PLAIN}",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_same_takes_are_read_however_they_are_saved(text, encoding):
    found = read(text, encoding=encoding)
    assert ([take.tolist() for take in found.takes], found.inputs) == (TAKES, ("x0", "x1", "x2"))


def test_blank_lines_part_the_takes_of_one_input():
    assert [take.ravel().tolist() for take in read("1\n0\n\n0\n0\n1\n", 1).takes] == [[1, 0], [0, 0, 1]]


def test_each_file_of_a_folder_is_a_take():
    Path("takes").mkdir()
    for number, text in enumerate(PLAIN.split("\n\n")):
        Path(f"takes/{number}.csv").write_text(text)
    assert [take.tolist() for take in read_first_takes("takes", 3, {}, Observer()).takes] == TAKES


def test_columns_are_chosen_and_a_first_row_may_give_the_class():
    found = read("t,a,b,kind\n0,1,0,up\n1,0,0,\n\n0,0,1,down\n1,1,1,\n", 2, inputs=["b", "a"], label="kind")
    assert (found.inputs, found.labels) == (("b", "a"), ["up", "down"])
    assert found.takes[0].tolist() == [[0, 1], [0, 0]]


def test_a_column_may_part_the_takes():
    found = read("take,a,b,c\n7,1,0,0\n7,0,0,0\n7,0,1,1\n3,0,0,1\n3,1,1,0\n", group="take")
    assert [take.tolist() for take in found.takes] == TAKES


@pytest.mark.parametrize("cell, words", [("2", "has 2"), ("0.5", "has 0.5"), ("", "has no value")])
def test_what_is_no_spike_is_named_with_its_line(cell, words):
    with pytest.raises(InputError, match=f"rows.csv, line 5: 'column2' {words}"):
        read(PLAIN.replace("0,0,1\n", f"0,{cell},1\n"))


@pytest.mark.parametrize("rows", [[], [[1, 0]], [[[1, 0, 2]]], [1, 0, 0], None, np.zeros((0, 3))])
def test_arrays_that_are_no_takes_are_refused(rows):
    with pytest.raises(InputError):
        read_first_takes(rows, 3, {}, Observer())


def test_takes_of_any_lengths_keep_their_order_and_their_own_steps():
    lengths = np.random.default_rng(0).integers(1, 60, 700)
    takes = [np.ones((length, 1), bool) for length in lengths]
    assert (
        totals_over(takes, lambda rows: iter(np.ones(rows.shape, int))).ravel().tolist() == lengths.tolist()
    )
