"""One machine and one table, as textbooks and Markdown pages head them, must always be read alike."""

from itertools import product

import pytest

from support.readings import columns, refusal
from support.state_sheets import read

# This counts up while x is 1, and y is 1 on the tick that takes it from 3 to 0.
STEPS = [(state, x, (state + x) % 4, int(state + x == 4)) for state in range(4) for x in (0, 1)]


def sheet(header, spelled):
    lines = [f"{spelled(state)},{x},{spelled(following)},{y}" for state, x, following, y in STEPS]
    return "\n".join([header, *lines])


def in_columns(state):
    return f"{state >> 1},{state & 1}"


def as_word(state):
    return f"{state:02b}"


def as_name(state):
    return "PQRS"[state]


def markdown(text, cell="{}", heading="{}"):
    header, *rows = (line.split(",") for line in text.split("\n"))
    lines = [
        map(heading.format, header),
        [":-:"] * len(header),
        *(map(cell.format, cells) for cells in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def counts_from(start, spec):
    """Tells whether the last output is the counter's y after every six inputs."""
    machine = spec.problem
    for inputs in product((0, 1), repeat=6):
        state, count = 0, start
        for x in inputs:
            if machine.values[state, x, -1] != (count + x == 4):
                return False
            state, count = machine.successors[state, x], (count + x) % 4
    return True


@pytest.mark.parametrize(
    ("text", "outputs"),
    [
        (sheet("Present State (Q1Q0),x,Next State (Q1Q0),y", as_word), "Q1 Q0 y"),
        (sheet("Present State（Q1Q0）,x,Next State（Q1Q0）,y", as_word), "Q1 Q0 y"),
        (sheet("Present State Q1Q0,x,Next State Q1+Q0+,y", as_word), "Q1 Q0 y"),
        (sheet("Current state (A B),x,Next state (DA DB),y", as_word), "A B y"),
        (sheet("Present state U,Present state V,x,Next state U,Next state V,y", in_columns), "U V y"),
        (sheet("Present State Q(t),x,Next State Q(t+1),y", as_name), "y"),
        (sheet("P.S.,x,N.S.,y", as_name), "y"),
        (sheet("cur_state,x,nxt_state,y", as_name), "y"),
        (sheet("From state,x,To state,y", as_name), "y"),
        (markdown(sheet("state,x,next,y", as_name), "`{}`", "**{}**"), "y"),
        (markdown(sheet("Q_{1},Q_0,x,Q_{1}(t+1),Q_0(t+1),y", in_columns), "${}$", "${}$"), "Q_1 Q_0 y"),
        (markdown(sheet("Q<sub>1</sub>,Q0,x,Q<sub>1</sub>(t+1),Q0(t+1),y", in_columns)), "Q1 Q0 y"),
    ],
)
def test_the_headings_say_that_it_is_a_machine(text, outputs):
    spec = read(text)
    assert (spec.signal_names, spec.notes) == ((("x",), tuple(outputs.split())), ())
    assert counts_from(0, spec) and not counts_from(1, spec)


def test_bits_in_a_title_are_paired_by_name():
    swapped = [f"{state:02b},{x},{as_word(following)[::-1]},{y}" for state, x, following, y in STEPS]
    assert counts_from(0, read("\n".join(["Present state (Q1Q0),x,Next state (Q0Q1),y", *swapped])))


@pytest.mark.parametrize(
    "header",
    [
        "PS1,PS0,x,NS1,NS0,y",
        "cs[1],cs[0],x,ns[1],ns[0],y",
        "S1,S0,x,S'1,S'0,y",
        "state1,state0,x,next1,next0,y",
        "A (present),B (present),x,A (next),B (next),y",
    ],
)
def test_bits_that_could_be_a_truth_table_are_one_until_the_note_is_followed(header):
    text = sheet(header, in_columns)
    assert columns(table := read(text))["y"] == "00000001"
    assert table.notes[0].endswith("add --kind machine.")
    assert counts_from(0, read(text, kind="machine"))


def test_an_active_low_signal_is_no_next_state():
    assert read("sel,a,nsel\n0,0,1\n0,1,1\n1,0,0\n1,1,0").notes == ()


def test_an_arrow_marks_the_state_to_start_in():
    text = sheet("state,x,next,y", as_name).replace("\nR,", "\n→ R,", 1)
    assert counts_from(2, read(text))
    assert "line 8: both R and S have an arrow" in refusal(read, text.replace("\nS,", "\n->S,"))


def test_a_markdown_table_is_read_as_it_is_shown():
    text = markdown("in\\_a,q*,a*b**\n0,0,0\n0,1,0\n1,0,0\n1,1,**1**")
    assert read(text).signal_names == (("in_a", "q*"), ("a*b**",))
    assert columns(read(text)) == {"a*b**": "0001"}


def test_a_refusal_says_how_to_head_states_and_what_to_do_with_words():
    assert "head its states' columns state and next" in refusal(read, sheet("source,x,target,y", as_name))
    events = "state,event,next,open\nshut,coin,free,0\nshut,push,shut,0\nfree,coin,free,1\nfree,push,shut,1"
    assert "If its words are the inputs, give each of them a column" in refusal(read, events)
