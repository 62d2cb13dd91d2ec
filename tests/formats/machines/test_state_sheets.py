"""Sheets that are state tables, or look like them. Each machine's outputs were worked out on paper."""

import re
import shlex
from pathlib import Path

import pytest

import nnembed
from nnembed.core.machine import Machine
from support.readings import columns, refusal
from support.state_sheets import CODED, EITHER, read
from support.system import nnembed as command


def run(spec, rows):
    """The outputs before each tick."""
    machine, state, seen = spec.problem, 0, []
    for row in rows:
        digits = zip(machine.values[state, row], machine.care[state, row], strict=True)
        seen.append("".join(f"{value:d}" if care else "x" for value, care in digits))
        state = machine.successors[state, row]
    return " ".join(seen)


MACHINES = {
    "an output of three bits": (
        "state,key,next,leds\nrest,0,rest,001\nrest,1,work,001\nwork,x,rest,1x0",
        "key: leds2 leds1 leds0",
        [0, 1, 0, 0],
        "001 001 1x0 001",
    ),
    "a heading that names its bits": ("state,next,red green\nA,B,10\nB,A,01", ": red green", [0, 0], "10 01"),
    "an input of two bits": (
        "state,ab,next,y\nP,0x,P,0\nP,10,Q,0\nP,11,P,1\nQ,xx,P,1",
        "a b: y",
        [3, 1, 2, 0],
        "1 0 0 1",
    ),
    "bits in another order": (
        "Present state,,Next state,\nu,v,v+,u+\n0,0,1,0\n0,1,1,1\n1,1,0,1\n1,0,0,0",
        ": u v",
        [0] * 4,
        "00 01 11 10",
    ),
    "flip-flops' inputs in another order": (
        "Present state,,Next state,\nQ1,Q0,D0,D1\n0,0,1,0\n0,1,1,1\n1,1,0,1\n1,0,0,0",
        ": Q1 Q0",
        [0] * 4,
        "00 01 11 10",
    ),
    "a word in another order": ("AB,B+A+\n00,10\n01,11\n11,01\n10,00", ": A B", [0] * 4, "00 01 11 10"),
    "words parted by a bar": ("PQ | P+Q+\n10 | 01\n01 | 11\n11 | 10", ": P Q", [0] * 4, "10 01 11 10"),
    "words without their zeros": ("AB,A+B+\n0,10\n10,1\n1,0", ": A B", [0] * 4, "00 10 01 00"),
    "codes and no outputs": ("state,next\n01,10\n10,01", ": q1 q0", [0] * 3, "01 10 01"),
    "long names above conditions": (
        "state,next,,heater,,blower,\n,t=0,t=1,t=0,t=1,t=0,t=1\nP,P,Q,0,1,0,0\nQ,P,Q,1,1,0,1",
        "t: heater blower",
        [1, 1, 0, 0],
        "10 11 10 00",
    ),
    "time in the headings": (
        "S(t),R(t),Q(t),Q(t+1)\n0,0,0,0\n0,0,1,1\n0,1,x,0\n1,x,x,1",
        "S R: Q",
        [2, 0, 1, 0],
        "0 1 1 0",
    ),
    "states called off and on": (
        "state,tap,next,fan\non,0,on,1\non,1,off,1\noff,0,off,0\noff,1,on,0",
        "tap: fan",
        [0, 1, 0],
        "1 1 0",
    ),
    "bits under each condition": (
        "Present state,,Next state,,,,Output,\n,,e=0,,e=1,,e=0,e=1\nU,V,U,V,U,V,c,c\n"
        "0,0,0,0,1,0,0,0\n1,0,1,0,0,1,0,0\n0,1,0,1,0,0,0,1",
        "e: U V c",
        [1, 0, 1, 1, 0],
        "000 100 100 011 000",
    ),
    "as a book prints it": (
        "PS | NS, z\n   | w = 0   w = 1\n---+--------------\nP  | P, 0    Q, 0\nQ  | P, 1    Q, 0",
        "w: z",
        [1, 1, 0, 0],
        "0 0 1 0",
    ),
    "outputs beside the next state": ("PS | NS, z\nP | Q, 1\nQ | P, 0", ": z", [0] * 3, "1 0 1"),
    "spaces within the headings": (
        "Present state  k  Next state  z\nP 0 P 0\nP 1 Q 0\nQ x P 1",
        "k: z",
        [1, 0, 0],
        "0 1 0",
    ),
    "a setting in an output's name": ("state,next,LED (on=1)\nP,Q,1\nQ,P,0", ": LED (on=1)", [0, 0], "1 0"),
    "signals called current and to": (
        "current,state,next,to\n0,P,P,0\n1,P,Q,0\nx,Q,P,1",
        "current: to",
        [1, 0, 0],
        "0 1 0",
    ),
}


@pytest.mark.parametrize(("text", "signals", "rows", "outputs"), MACHINES.values(), ids=MACHINES)
def test_a_machine_needs_no_option(text, signals, rows, outputs):
    spec = read(text)
    assert (": ".join(map(" ".join, spec.signal_names)), run(spec, rows), spec.notes) == (
        signals,
        outputs,
        (),
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("current,heat,stop,remark\n0,0,0,stop=0 is usual\n0,1,1,\n1,0,1,\n1,1,1,x=1", {"stop": "0111"}),
        ('Set "x=1 first\nstate,p,u\n0,0,0\n0,1,1\n1,0,1\n1,1,1', {"u": "0111"}),
        ("state,key,horn (loud=1)\n0,0,1\n0,1,0\n1,0,0\n1,1,1", {"horn (loud=1)": "1001"}),
        ("from,to,same\n0,0,1\n0,1,0\n1,0,0\n1,1,1", {"same": "1001"}),
        ("From,Ann,To,Bob\np,q,u\n0,0,1\n0,1,0\n1,0,0\n1,1,0", {"u": "1000"}),
        ("p,q,level\n0,0,00\n0,1,01\n1,0,01\n1,1,10", {"level1": "0001", "level0": "0110"}),
        ("D,Q(t+1)\n0,0\n1,1", {"Q(t+1)": "01"}),
        ("in,in+1\n0,1\n1,0", {"in+1": "10"}),
        ("g1 = p1 & q1\nh2 = p1 | q1", {"g1": "0001", "h2": "0111"}),
        ("next = state & go\nto = state | go", {"next": "0001", "to": "0111"}),
    ],
)
def test_a_truth_table_stays_one(text, expected):
    assert columns(read(text)) == expected


def test_a_sheet_with_two_readings_gets_a_question():
    message = refusal(read, EITHER)
    assert (
        "line 1" in message
        and "--kind machine" in message
        and "--kind gates, or --outputs to,full" in message
    )
    for options in ({"kind": "gates"}, {"outputs": ["to", "full"]}, {"inputs": ["from", "load"]}):
        assert columns(read(EITHER, **options)) == {"to": "0110", "full": "0011"}
    for options in ({"kind": "machine"}, {"clock": "edge"}):
        assert run(read(EITHER, **options), [1, 0, 1, 0]) == "0 1 1 0"
    assert isinstance(
        read(EITHER.replace("from", "Present state").replace("to", "Next state")).problem, Machine
    )


def test_a_plus_makes_a_machine_only_if_the_user_says_so():
    text = "q,t,q+\n0,0,0\n0,1,1\n1,0,1\n1,1,0"
    assert columns(read(text)) == {"q+": "0110"} and "--kind machine" in read(text).notes[0]
    assert run(read(text, kind="machine"), [1, 0, 1, 0]) == "0 1 1 0"
    assert columns(read(text.replace("q+", "next(q)"), kind="gates")) == {"next(q)": "0110"}


def test_where_a_table_of_bits_starts():
    ring = "a,b,c,next(a),next(b),next(c)\n1,1,0,0,1,1\n0,1,1,1,0,1\n1,0,1,1,1,0"
    for missing in ("zero", "dont-care"):
        assert run(read(ring, missing=missing), [0] * 4) == "110 011 101 110"
    assert run(read(ring + "\n0,0,0,x,x,x", missing="dont-care"), [0]) == "110"
    with_zero = read(ring + "\n0,0,0,1,1,0", missing="dont-care")
    assert run(with_zero, [0, 0]) == "000 110" and "start(a)" in with_zero.notes[0]
    assert run(read("q,next(q),start(q)\n0,1,1\n1,0,1"), [0, 0]) == "1 0"


@pytest.mark.parametrize(
    "text", ["state,k,next,y\nP,L,P,L\nP,H,Q,L\nQ,x,P,H", "state,k=L,k=H\nP,P/L,Q/L\nQ,P/H,P/H"]
)
def test_levels_are_voltages_as_in_a_truth_table(text):
    spec = read(text)
    assert run(spec, [0, 1, 0]) == "0 0 1"
    assert spec.signals == read("k,y\nL,H\nH,L").signals and spec.signals["k"].active == "high"


@pytest.mark.parametrize(
    ("text", "zero", "open_"),
    [
        ("state,k=0,k=1\nP,P/1,Q/1\nQ,P/1", "1 0 0", "1 x"),
        ("state,k=0,k=1,y\nP,P,Q,0\nQ,P,,1", "0 1 1", "0 1"),
        ("state,k,next,y\nP,x,Q,1\nQ,0,P,1\nQ,1", "1 0 0", "1 x"),
        ("state,k,next,y\nP,x,Q,1\nQ,x,P", "1 0 1", "1 x"),
        ("state,k=0,k=1,y k=0\nP,P,Q,1\nQ,Q,P,1", "0 0 0", "x x"),
    ],
)
def test_a_missing_cell_asks_for_missing(text, zero, open_):
    assert re.search(r"line \d: .*--missing zero.*--missing dont-care", refusal(read, text))
    assert run(read(text, missing="zero"), [1, 1, 1]) == zero
    assert run(read(text, missing="dont-care"), [1, 1]) == open_


@pytest.mark.parametrize(
    "text",
    [
        CODED,
        "state,encoding,k=0,k=1,y\nP,4,P,Q,0\nQ,2,R,R,0\nR,1,P,P,1",
        "state,k,next,y,code\nP,0,P,0,100\nP,1,Q,0,\nQ,x,R,0,10\nR,x,P,1,1",
        "state,Q2Q1Q0,k,next,next code,y\nP,100,0,P,100,0\nP,100,1,Q,010,0\nQ,010,x,R,001,0\nR,001,x,P,100,1",
    ],
)
def test_the_network_keeps_the_states_codes(text):
    """Two bits would do, and the search would choose them."""
    model = nnembed.train(spec := read(text)).checked_model()
    assert spec.signal_names == (("k",), ("y",))
    memory, seen = [stored.start for stored in model.memory.values()], []
    for _ in range(4):
        seen.append("".join(map(str, memory)))
        values = {"k": 1, **dict(zip(model.memory, memory, strict=True))}
        for unit in model.units:
            values[unit.name] = int(
                unit.bias + sum(w * values[name] for name, w in unit.weights.items()) >= 0
            )
        memory = [values[stored.next] for stored in model.memory.values()]
    assert seen == ["100", "010", "001", "100"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CODED.replace("010", "100"), "line 4: the states P and Q have the same code"),
        (CODED.replace("010", ""), "line 4: the state Q has no code"),
        ("state,code,next,next code,y\nP,01,Q,10,0\nQ,10,P,10,1", "line 3: '10' is not the code of the next"),
        ("state,next,y\nP,Q,0,1\nQ,P,1,0", "column 4 has values, but no name"),
        ("state,next,y,z\nP,Q,0,2'b01\nQ,P,1,2'b10", "line 2: column 'z' holds"),
        ("state,next,y\nP,Q,1\nQ,P,10", "leading zeros"),
        ("p,u,note\n0,1,1\n1,0,", "line 3: column 'note' is empty"),
        ("Present state,,Next state,\na,b,b,c\n0,0,0,1\n0,1,0,0", "Give them the same names"),
        ("state,k=0,k=1,k=0,k=1,k=0,k=1\nP,P,P,0,0,1,1", "two outputs are named 'y'"),
        ("AB,A+B+\n00,01\n01,00\n1O,00", "line 4: the state '1O' is not 2 digits"),
    ],
)
def test_bits_are_refused_rather_than_lost(text, cause):
    assert cause in refusal(read, text)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("p,q,lamp one\n0,0,0\n0,1,1\n1,0,1", ["--missing", "zero"], (("p", "q"), ("lamp one",))),
        ("from,to\n00,00\n01,01\n10,11\n11,10", [], None),
        ("From,,To,\na,b,c,d\n0,0,1,0\n0,1,0,1\n1,0,1,1\n1,1,0,0", [], None),
        ("current,k,to\n0,x,1\n1,0,0\n1,1,1", [], None),
        ("Present state,,Next state,\nu,v,u,v\n0,0,0,1\n0,1,1,0\n1,0,0,0", [], ((), ("u", "v"))),
        ("u,v,,next(u),next(v)\n0,1,,1,0\n1,0,,0,1", [], ((), ("u", "v"))),
        ("q,k,next(q)\n0,0,1\n1,1,0", ["--missing", "zero"], (("k",), ("q",))),
        ("p,q,q+\n0,0,1\n0,1,0\n1,x,1", [], None),
        ("f(p),p\n1,0\n0,1", [], None),
        ("p,q,,u\n1,x,,1\nx,1,,1", [], (("p", "q"), ("u",))),
    ],
)
def test_each_option_that_an_error_offers_works_as_it_is_typed(text, options, expected):
    Path("sheet.csv").write_text(text)
    refused = command("train", "sheet.csv", *options)
    offered = re.findall(r'--minimised|--[a-z]+ (?:"[^"]+"|[^\s"]*[^\s".,])', refused.stderr)
    assert refused.exit_code == 2 and offered
    if "--kind gates and" in refused.stderr:
        offered = [offered[0], " ".join(offered[1:])]
    for remedy in offered:
        result = command("train", "sheet.csv", *options, *shlex.split(remedy), "-o", "model.json")
        assert result.exit_code == 0, f"{remedy}: {result.stderr}"
        assert expected in (None, nnembed.read("model.json").signal_names)


def test_the_sides_of_a_state_table_can_be_named():
    text = "state,next,b,a,level,y\nP,Q,x,1,01,0\nP,P,x,0,01,0\nQ,P,1,x,10,1\nQ,Q,0,x,10,1"
    assert "--inputs" in refusal(read, text)
    spec = read(text, inputs=["a", "b"], outputs=["level"])
    assert (spec.signal_names[0], run(spec, [1, 2, 2, 1, 0])) == (("a", "b"), "01 01 10 10 01")
    assert spec.notes == ("Passed over the column 'y', which --outputs does not name.",)


def test_a_lock_may_have_an_input_called_code():
    text = "state,code,next,open\nP,01,Q,0\nQ,10,R,0\nR,11,P,1"
    assert "--inputs" in refusal(read, text, missing="zero")
    assert run(read(text, missing="zero", inputs=["code"]), [2, 1, 2, 3]) == "0 0 0 1"


def test_an_excitation_table_is_a_truth_table():
    text = "Q(t),Q(t+1),S,R\n0,0,0,x\n0,1,1,0\n1,0,0,1\n1,1,x,0"
    assert columns(read(text)) == {"S": "010x", "R": "x010"}
    toggle = "Q(t),Q(t+1),T\n0,0,0\n0,1,1\n1,0,1\n1,1,0"
    assert "add --kind machine, and name its inputs with --inputs" in read(toggle).notes[0]
    assert run(read(toggle, kind="machine", inputs=["T"]), [1, 0, 1, 0]) == "0 1 1 0"


@pytest.mark.parametrize(
    ("heading", "inputs"),
    [("Next state (x0x1)", ("x0", "x1")), ("x1 x2", ("x1", "x2")), ("Next state", ("x1", "x0"))],
)
def test_the_heading_above_bare_conditions_names_their_bits(heading, inputs):
    spec = read(f"State,{heading},,,,z\n,00,01,11,10,\nP,P,Q,P,P,0\nQ,P,P,P,P,1")
    assert (spec.problem.inputs, run(spec, [2, 1, 0])) == (inputs, "0 0 1")


@pytest.mark.parametrize(
    "text",
    [
        "Present State (PS),k,Next State (NS),z\nP,0,P,0\nP,1,Q,0\nQ,x,P,1",
        "Current state S,k,Next state S',z\nP,0,P,0\nP,1,Q,0\nQ,x,P,1",
        "state,k=0,k=1,z\n00,00,01,0\n01,00,00,1\n11,dd,dd,d",
    ],
)
def test_more_of_the_books_spellings(text):
    assert run(read(text), [0, 1, 0, 0]) == "0 0 1 0"


def test_outputs_to_the_left_of_the_next_state_get_a_remedy():
    text = "state,NS,EW,next state\nP,1,0,Q\nQ,0,1,P"
    assert "if some of NS, EW are outputs, name those with --outputs" in refusal(read, text)
    assert run(read(text, outputs=["NS", "EW"]), [0, 0, 0]) == "10 01 10"


def test_a_refusal_names_the_column_that_was_passed_over():
    text = "state,event,next,y\nP,coin,Q,0\nP,push,P,0\nQ,push,P,1"
    assert "Passed over the column 'event'" in refusal(read, text)
