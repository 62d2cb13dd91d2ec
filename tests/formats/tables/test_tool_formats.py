import base64

import pytest

from support.readings import columns, read_saved, refusal


def digital(values, variables='<variable name="A"/><variable name="B"/>'):
    result = f"<result><name>Y</name><values>{values}</values></result>"
    return f"<truthTable><variables>{variables}</variables><results>{result}</results></truthTable>"


OLD_DIGITAL = digital(
    f"<table>{base64.b64encode(bytes([0, 1, 2, 0])).decode()}</table>",
    "<variable><identifier>A</identifier></variable><variable><identifier>B</identifier></variable>",
)
CUBES = ".i 2\n.o 1\n{}\n1- 1\n00 0\n"


@pytest.mark.parametrize(
    ("name", "text", "inputs", "expected"),
    [
        (
            "t.txt",
            "# a | b\nLost its mark, too\n a b | y\n~~~~~\n0 - | 0 # why\n1 x | 1 ; note",
            "a b",
            {"y": "0011"},
        ),
        ("t.txt", "a|y\n-+-\n0|1\n1|0", "a", {"y": "10"}),
        ("t.txt", "A[1..0] | y\n-- | -", "A[1] A[0]", {"y": "xxxx"}),
        (
            "t.txt",
            "A[1..0] | B[4..0]\n0- | 1x\n2 | 0a\n11 | 0011-",
            "A[1] A[0]",
            {"B[4]": "1100", "B[3]": "xx10", "B[2]": "xx01", "B[1]": "xx11", "B[0]": "xx0x"},
        ),
        ("t.txt", "# Week 2\ny = a | ~b\n", "a b", {"y": "1011"}),
        ("t.tru", digital("01X0"), "A B", {"Y": "01x0"}),
        ("t.tru", OLD_DIGITAL, "A B", {"Y": "01x0"}),
        ("t.truth", "0010\r\n1100\r\n", "x0 x1", {"y0": "0010", "y1": "0101"}),
        ("t.pla", CUBES.format("11 -"), "x0 x1", {"y0": "001x"}),
        ("t.pla", CUBES.format(".type f\n01 -"), "x0 x1", {"y0": "0011"}),
        ("t.pla", CUBES.format(".type fr\n11 -"), "x0 x1", {"y0": "0x11"}),
        ("t.txt", CUBES.format(".type fdr\n01 0\n11 2"), "x0 x1", {"y0": "001x"}),
        (
            "t.pla",
            "title\n.i 2\n.o 2\n.ilb p<0>\n.ob q\n2\n1|4 ~# c\n.e\n00 11",
            "p<0> x1",
            {"q": "0101", "y1": "0000"},
        ),
    ],
)
def test_formats(tmp_path, name, text, inputs, expected):
    spec = read_saved(tmp_path, name, text)
    assert (" ".join(spec.problem.inputs), columns(spec)) == (inputs, expected)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.txt", "A[2..0] | y\n01 | 1", "line 2: '01' does not fit a bus of 3 bits"),
        ("t.txt", "A[2..0] | y\n9 | 1", "'9' does not fit"),
        ("t.txt", "a b | y\n0 | 1 1", "line 2: the header calls for 2 | 1 values"),
        ("t.txt", "a | y\n0 | 1", "--missing"),
        ("t.txt", "A[999999999..0] | y\n0 | 1", "wider than the limit"),
        ("t.tru", digital("011"), "has 3 values, where 2 inputs need 4"),
        ("t.tru", digital("0120"), "other than 0, 1 and X"),
        ("t.tru", digital("0110")[:-5], "not well-formed"),
        ("t.tru", '<!DOCTYPE t [<!ENTITY a "0110">]>' + digital("&a;"), "DOCTYPE"),
        ("t.truth", "0110\n011", "line 2: has 3 values"),
        ("t.truth", "0" * 2**17, "17 inputs"),
        ("t.pla", ".i 24\n.o 1", "line 1: 24 inputs are more than the limit of 16"),
        ("t.pla", ".i 2\n.o 65", "65 outputs"),
        ("t.pla", CUBES.format(".type fr\n11 0"), "line 4 makes y0 0 and line 5 makes it 1"),
        ("t.pla", CUBES.format("1 1"), "line 3: a cube is cut short"),
        ("t.pla", CUBES.format("1? 1"), "line 3: '?' cannot stand for an input"),
        ("t.pla", CUBES.format(".p 3"), "promises 3 cubes, but 2 follow"),
        ("t.pla", CUBES.format(".mv 3 2 4"), "'.mv' is not supported"),
        ("t.pla", CUBES.format(".ilb a b c"), "3 names"),
        ("t.pla", ".i 2\n11 1", "no .o line"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(tmp_path, name, text, message):
    assert message in refusal(read_saved, tmp_path, name, text)
