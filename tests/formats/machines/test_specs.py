"""State machines as people write them, each against a plain reading of the same text."""

import random
from itertools import product
from pathlib import Path

import pytest

import nnembed
from support.machines import DigitalFsm, Kiss2, random_kiss2
from support.system import ROOT
from support.system import nnembed as command


def run(spec, rows, **options):
    """The outputs before each tick, as the spec's own table has them."""
    machine, state, seen = nnembed.read(spec, **options).problem, 0, []
    for row in rows:
        seen.append("".join(map(str, machine.values[state, row].astype(int))))
        state = machine.successors[state, row]
    return " ".join(seen)


def agrees(machine, reference, seed=0):
    chance, state, twin = random.Random(seed), 0, reference.start
    for _ in range(400):
        row = chance.randrange(2 ** len(machine.inputs))
        bits = map(int, f"{row:016b}"[16 - len(machine.inputs) :])
        twin, outputs = reference.step(twin, dict(zip(machine.inputs, bits, strict=True)))
        cared = zip(machine.outputs, machine.values[state, row], machine.care[state, row], strict=True)
        if outputs != {name: value for name, value, care in cared if care}:
            return False
        state = machine.successors[state, row]
        if (state < 0) != (twin is None):
            return False
        state, twin = (0, reference.start) if twin is None else (state, twin)
    return True


@pytest.mark.parametrize(
    ("name", "rows", "outputs"),
    [
        ("sr-latch", [2, 0, 1, 0, 0], "0 1 1 0 0"),
        ("d-flip-flop", [1, 0, 0], "0 1 0"),
        ("jk-flip-flop", [3, 3, 2, 0, 1, 0], "0 1 0 1 1 0"),
        ("counter:2", [0] * 5, "00 01 10 11 00"),
        ("shift-register:3", [1, 0, 1, 1, 0], "000 001 010 101 011"),
        ("detector:1011", [1, 0, 1, 1, 0, 1, 1, 0], "0 0 0 0 1 0 0 1"),
        ("traffic-light", [0] * 5, "100 110 001 010 100"),
        ("next(q) = x; y = x & ~q", [1, 1, 0, 1], "01 10 10 01"),
        ("next(A) = y; y = A' + x; start(A) = 1", [0, 0, 1], "10 01 11"),
    ],
)
def test_built_ins_and_equations(name, rows, outputs):
    assert run(name, rows) == outputs


# One Mealy machine, which gives 1 when its input is 1 for the second time running.
SHEETS = {
    "by transition": "state,x,next,z\nA,0,A,0\nA,1,B,0\nB,0,A,0\nB,1,B,1",
    "with a title": "Lab 7\n\nx;Present State;Next State;z\n0;*;A;0\n1;A;B;0\n\n1;B;B;true",
    "state written once": "PS\tx\tNS\tz\nA\t0\tA\t0\n\t1\tB\t0\nB\t0\tA\t0\n\t1\tB\t1",
    "with slashes": "state,x=0,x=1\nA,A/0,B/0\nB,A / 0,B/1",
    "two header rows": "Present state,Next state,,Output z,\n,x=0,x=1,x=0,x=1\nA,A,B,0,0\nB,A,B,0,1",
    "header above": ",Next state,,Output,\nstate,x = 0,x = 1,x = 0,x = 1\nA,A,B,0,0\nB,A,B,0,1",
}


@pytest.mark.parametrize("text", SHEETS.values(), ids=SHEETS)
def test_state_tables(text):
    Path("table.csv").write_text(text)
    assert run("table.csv", [1, 1, 1, 0, 1, 1]) == "0 1 1 0 0 1"


def test_moore_tables_and_tables_of_bits():
    Path("wide.csv").write_text("state,ab=00,ab=01,ab=10,ab=11,lamp\noff,off,off,on,off,0\non,on,off,on,on,1")
    Path("bits.csv").write_text("q,t,next(q)\n0,0,0\n0,1,1\n1,0,1\n1,1,0")
    assert run("wide.csv", [2, 0, 1, 0]) == run("bits.csv", [1, 0, 1, 0]) == "0 1 1 0"
    assert run(ROOT / "examples/turnstile.csv", [1, 2, 0, 1, 0]) == "0 0 1 1 0"


@pytest.mark.parametrize("seed", range(5))
def test_kiss2(seed):
    text = random_kiss2(seed).replace(".s", f".r s{seed}\n.s")
    Path("a.kiss2").write_bytes(text.replace("\n", " \r\n").encode())
    assert agrees(nnembed.read("a.kiss2").problem, Kiss2(text))
    assert not agrees(nnembed.read("a.kiss2").problem, Kiss2(random_kiss2(seed + 1)))


def fsm(states, arrows):
    def end(key, at):
        return f'<{key} reference="../../../states/state{f"[{at + 1}]" * (at > 0)}"/>'

    listed = (
        f"<state><values>{values}</values><number>{at}</number><name/>"
        f"<isInitial>{str(at == 1).lower()}</isInitial></state>"
        for at, values in enumerate(states)
    )
    joined = (
        f"<transition><values>{values}</values>{end('fromState', start)}{end('toState', to)}"
        f"<condition>{condition.replace('&', '&amp;')}</condition></transition>"
        for start, to, condition, values in arrows
    )
    return f"<fsm><states>{''.join(listed)}</states><transitions>{''.join(joined)}</transitions></fsm>"


def test_digitals_state_machines():
    arrows = [(0, 1, "go=1 & hold=0", "ov=1"), (0, 2, "", ""), (1, 0, "go=1", ""), (2, 1, "hold=0", "S=11")]
    Path("a.fsm").write_text(text := fsm(["S=01", "S=10, R=1", ""], arrows))
    assert agrees(nnembed.read("a.fsm").problem, DigitalFsm(text))
    Path("b.fsm").write_text(fsm(["y=0", "y=1"], [(1, 0, "!a # b!=1", ""), (0, 1, "a=b", "")]))
    assert run("b.fsm", [3, 2, 1, 0, 0]) == "1 1 0 0 1"


KISS = ".i 1\n.o 1\n0 a a 0\n1 a b 0\n- b a 1\n"
UNIT = "[units.q]\nthreshold = 1\n"
BAD = [
    ("a.kiss2", KISS + "1 b b 1", "line 6: two transitions conflict: in state b with x0=1"),
    (
        "a.kiss2",
        KISS + "1 * - 0",
        "line 6: two transitions conflict: in state b with x0=1, this line sets y0",
    ),
    ("a.kiss2", KISS.replace("1 a b", "1 a c"), "line 4: the state 'c' is never defined"),
    ("a.kiss2", KISS.replace("1 a b", "10 a b"), "line 4: the inputs must be 1 of"),
    ("a.kiss2", ".p 4\n" + KISS, "promises 4"),
    ("a.csv", SHEETS["by transition"].replace("B,1,B", "B,1,b"), "line 5: the state 'b' is never defined"),
    ("a.csv", SHEETS["by transition"] + "\nB,1,A,1", "line 6: two transitions conflict"),
    ("a.csv", SHEETS["by transition"].removesuffix("B,1,B,1"), "what state B does with x=1"),
    ("a.csv", "state,next,y\n" + "".join(f"s{n},s0,0\n" for n in range(4097)), "too many states"),
    ("a.fsm", fsm(["y=0", "y=1"], [(0, 1, "a=1", ""), (0, 0, "b=1", "")]), "conflict: in state 0"),
    ("a.fsm", fsm(["y=0", "y=1"], [(0, 5, "", "")]), "never defined"),
    ("a.txt", "q = s | q & ~r", "A loop needs a tick"),
    ("a.txt", "; ".join(f"next(q{n}) = q{n + 1}" for n in range(16)), "too many state bits"),
    (
        "a.toml",
        UNIT + "weights = { q = 1 }",
        "line 3: 'q' is no input, and no unit above this one. A loop needs",
    ),
    ("a.toml", UNIT + "previous = { z = 1 }", "'z' is no unit"),
    ("a.toml", UNIT + "previous = { q = 1 }\nstart = 2", "cannot start at 2"),
    ("a.toml", UNIT + "weights = { x = 0.5 }\nleak = 1", "must be whole"),
    ("a.toml", 'spec = "not"\n' + UNIT + "previous = { q = 1 }", "a truth table has none"),
    ("a.toml", 'spec = "xor"\nclock = "edge"', "has no memory"),
    ("a.toml", 'spec = "counter:2"\nclock = "fast"', "line 2: the clock cannot be 'fast'"),
    ("a.toml", 'spec = "counter:13"', "too many states"),
    (
        "a.toml",
        'spec = "d-flip-flop"\n'
        + "".join(f"[units.n{n}]\nweights = {{ d = 1 }}\nthreshold = {97 + n}\nleak = 0\n" for n in range(2))
        + "[units.q]\nweights = { n0 = 1, n1 = 1 }\nthreshold = 1",
        "too many states to list (the limit is 4,096), and a comparison with a state table needs them all",
    ),
]


@pytest.mark.parametrize(("name", "text", "cause"), BAD, ids=range(len(BAD)))
def test_bad_input_gets_its_cause(name, text, cause):
    Path(name).write_text(text)
    result = command("train", name)
    assert result.exit_code == 2 and cause in result.stderr, result.stderr


def test_too_many_pins():
    Path("a.kiss2").write_text(f".i 2\n.o 16\n-- a b {'0' * 16}\n-- b a {'1' * 16}")
    result = command("build", "a.kiss2", "--board", "uno")
    assert result.exit_code == 2 and "need 19 pins" in result.stderr


def test_hand_written_units_are_held_to_the_spec():
    right = (ROOT / "examples/latch-by-hand.toml").read_text("utf-8")
    Path("right.toml").write_text(right)
    Path("wrong.toml").write_text(right.replace("q = 1", "q = 0"))
    assert command("train", "right.toml").exit_code == 0
    result = command("train", "wrong.toml", "-o", "model.json")
    assert result.exit_code == 1 and not Path("model.json").exists()
    assert (
        "tick with s=1 r=0, then with s=0 r=0. That should lead to the state '1'. "
        "There, with s=0 r=0, q should be 1" in result.stderr
    )


@pytest.mark.parametrize(("leak", "refractory"), [*product((0, 2, 0.25, 0.5), (0, 3))])
def test_a_neuron_is_leaky_integrate_and_fire(leak, refractory):
    Path("n.toml").write_text(
        f"[units.n]\nweights = {{ up = 9, down = -4 }}\nbias = 1\nthreshold = 18\nleak = {leak}\n"
        f"refractory = {refractory}\nstart = 5"
    )
    chance = random.Random(0)
    rows = [(chance.random() < 0.8, chance.random() < 0.3) for _ in range(500)]
    potential, rest, spikes = 5, 0, [0]
    for up, down in rows:
        potential, rest = (0, rest - 1) if rest else (max(0, potential + 9 * up - 4 * down + 1), 0)
        spikes.append(int(potential >= 18))
        potential, rest = (0, refractory) if spikes[-1] else (potential, rest)
        potential = int(potential * (1 - leak)) if leak < 1 else max(0, potential - leak)
    assert list(map(int, nnembed.predict("n.toml", rows))) == spikes[:-1] and sum(spikes) > 10


def test_the_spiking_examples_do_what_they_say():
    def spikes(name, rows):
        answers = nnembed.predict(ROOT / f"examples/spiking-{name}.toml", rows)
        return ["".join(column) for column in zip(*map(str.split, answers), strict=True)]

    assert spikes("coincidence", [[1, 0]] * 9 + [[0, 1], [1, 1], [0, 0]]) == ["000000000001"]
    left, right = spikes("oscillator", [[]] * 80)
    turns = "".join("L" * (a == "1") + "R" * (b == "1") for a, b in zip(left, right, strict=True))
    assert len(turns) > 10 and "LL" not in turns and "RR" not in turns
    a, b, c = spikes("winner", [[0, 1, 0]] + [[1, 1, 1]] * 40)
    assert b.count("1") > 10 and "1" not in a + c


def test_a_column_of_remarks_is_passed_over_and_another_order_is_asked_about():
    Path("a.csv").write_text("state,x,next,y,why\nA,0,A,0,idle\nA,1,B,0,\nB,x,A,1,go back")
    assert nnembed.read("a.csv").signal_names == (("x",), ("y",))
    Path("a.csv").write_text("state,next,x,y\nA,A,0,0\nA,B,1,0\nB,A,x,1")
    with pytest.raises(nnembed.InputError, match="--inputs"):
        nnembed.read("a.csv")
    assert nnembed.read("a.csv", inputs=["x"]).signal_names == (("x",), ("y",))


@pytest.mark.parametrize(
    "text",
    [
        'PS,x=0,x=1\nA,"A,0","B,0"\nB,"A,1","B,0"',
        "state,0,1\nA,A/0,B/0\nB,A/1,B/0",
        "Present state,Next state,,Output y,\n,x=0,1,x=0,1\nA,A,B,0,0\nB,A,B,1,0",
        "Present State,Input,Next State,Output\nq,x,q,y\n0,0,0,0\n0,1,1,0\n1,0,0,1\n1,1,1,0",
        "Ann Other\nLab 2\n\nq+ = x\ny = q & ~x",
        "q(t+1) = x(t)\ny(t) = q(t) x(t)'",
    ],
)
def test_a_falling_edge_as_textbooks_write_it(text):
    Path("a.txt").write_text(text)
    answers = nnembed.predict("a.txt", [[1], [0], [0], [1], [1], [0]])
    assert nnembed.read("a.txt").signal_names[0] == ("x",)
    assert "".join(answer[-1] for answer in answers) == "010001"


def test_the_advice_on_a_doubtful_product_works():
    with pytest.raises(nnembed.InputError, match="--inputs J,K or"):
        nnembed.read("next(Q) = JQ' + K'Q")
    assert nnembed.read("next(Q) = JQ' + K'Q", inputs=["J", "K"]).signal_names == (("J", "K"), ("Q",))
