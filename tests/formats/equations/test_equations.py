"""Equations as textbooks write them."""

import pytest

import nnembed
from support.readings import columns, read_saved, refusal

XOR, MAJORITY = "0110", "00010111"
MACRON, OVERLINE = "\u0304", "\u0305"


@pytest.mark.parametrize(
    ("text", "inputs", "expected"),
    [
        ("G(P,Q,R) = PQ + QR + RP", "P Q R", MAJORITY),
        ("G (R, Q) = Q'R", "R Q", "0010"),
        ("G(P,Q,R) = PQ", "P Q R", "00000011"),
        ("G(P,Q) = PQ'", "P Q", "0010"),
        ("G(P,Q) = ¬PQ", "P Q", "0100"),
        ("G(P,Q) = (PQ)'", "P Q", "1110"),
        ("G(P,Q,PQ) = PQ", "P Q PQ", "01010101"),
        ("Co(X,Y,Ci) = XY + Ci(X ⊕ Y)", "X Y Ci", MAJORITY),
        ("S(X,Y,Ci) = X ^ Y ^ Ci; Co = XY + YCi + XCi", "X Y Ci", MAJORITY),
        ("g(u1,u2,u12) = u1u2 + u2u12 + u12u1", "u1 u2 u12", MAJORITY),
        ("g(u₁,u₂) = u₁u₂' + u₁'u₂", "u₁ u₂", XOR),
        ("T(P,Q) = PQ; G(T,R) = TR", "P Q R", "00000001"),
        ("G(en,EN) = en & ~EN", "en EN", "0010"),
        ("G = P'Q + PQ'", "P Q", XOR),
        ("G = (P + Q)(P' + Q')", "P Q", XOR),
        ("G = P.Q + Q.Rin + P . Rin", "P Q Rin", MAJORITY),
        ("G = u1 u2 + u2 u3 + u1 u3", "u1 u2 u3", MAJORITY),
        ("G = Ē·Q + E·Q'", "E Q", XOR),
        (f"G = P{OVERLINE}Q + PQ{OVERLINE}", "P Q", XOR),
        (f"G(P,Q) = P{MACRON}Q{MACRON}", "P Q", "1000"),
        (f"G(P,Q) = P{OVERLINE} Q{OVERLINE}", "P Q", "1000"),
        (f"G(CS,Q) = C{OVERLINE}S{OVERLINE}Q", "CS Q", "0100"),
        (f"G = u{MACRON}1 + u2{OVERLINE}", "u1 u2", "1110"),
        ("G(māja,b) = māja & b", "māja b", "0001"),
        ("G = در\u200cباز & खिड़की", "در\u200cباز खिड़की", "0001"),
        ("a = A + B; b = A.B", "A B", "0001"),
        ("G = rain + wind + SW1", "rain wind SW1", "01111111"),
        ("G = CE & WR | RST", "CE WR RST", "01010111"),
        ("G = p & q  # carry", "p q", "0001"),
        ("G = p ^ q  # p + q\n# G = p & q", "p q", XOR),
        ("G = p & q  ## p & !q", "p q", "0001"),
        ("G(P,Q,R) = Σm(3,5,6,7)", "P Q R", MAJORITY),
        ("G(P,Q,R) = ∑ (3, 5-7)", "P Q R", MAJORITY),
        ("G(P,Q,R) = sum m(3,5) + d(0,7)", "P Q R", "x001010x"),
        ("G(P,Q,R) = m(3,5) + Σd(7)", "P Q R", "0001010x"),
        ("G(P,Q,R) = ΠM(0,1,2,4)", "P Q R", MAJORITY),
        ("G(P,Q,R) = prod M(0,1) * D(2)", "P Q R", "00x11111"),
        ("H(P,Q) = Σm(); G(Q,P) = Σm(1)", "P Q", "0010"),
    ],
)
def test_the_last_output(tmp_path, text, inputs, expected):
    for spec in (nnembed.read(text), read_saved(tmp_path, "week 3.txt", text)):
        assert (" ".join(spec.problem.inputs), [*columns(spec).values()][-1]) == (inputs, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S = X ^ Y ^ Ci; Co = XY + YCi + XCi", "S(X,Y,Ci) = … or S(X,Y,Ci,XY,YCi,XCi) = …"),
        ("G = DE + F", "DE could be one input, or the product D & E"),
        ("G = wy | xz", "the product w & y"),
        ("G = A·B + CD", "the product C & D"),
        ("G = de ^ cin", "the product d & e"),
        ("G = KT + L", "the product K & T"),
        ("G = u1u2 | u3", "the product u1 & u2"),
        ("G = S0A + S1B", "the product S0 & A"),
        ("G = XCin + Y", "the product X & Cin"),
        ("G = en & go | engo", "the product en & go"),
        ("G = p adn q", "adn could be one input"),
        ("G = inv(p)", "inv could be one input"),
        ("G = p v q", "v could be an operator"),
        ("G = p(1) & p(0)", "expected an operator"),
        ("G = P1.0", "'.' has no meaning"),
        ("G = p\nq", "line 2: syntax error at column 1"),
        ("half = p ^ q; G = Half & r", "Half could be half"),
        ("G = p & q | P", "P could be p"),
        ("t = p & q; G = T | r", "T could be t"),
        ("G = P & Q # !P & R", "could be OR"),
        ("G = P & Q\n  # P & R;", "line 2: syntax error at column 3: this # could be OR"),
        ("G = P & Q # R", "could be OR"),
        ("G = door # window", "could be OR"),
        ("G = door & night # panic;", "could be OR"),
        ("G(P,Q) = PR", "PR is not one of P, Q"),
        ("G(P,Q) = Pq", "Pq is not one of P, Q"),
        ("G(P,Q) = P; H(P) = Q", "Q is not one of P"),
        ("G(P,Q,PQ,QR,R) = PQR", "PQR could be"),
        ("G(P,P) = P", "list each input once"),
        (f"G(P,Q) = P{OVERLINE}Q{OVERLINE}", "could be (P Q)' or P' Q'"),
        (f"G = P{OVERLINE}+{OVERLINE}Q{OVERLINE}", "write (A + B)'"),
        ("; ".join(f"G{at} = p" for at in range(99)), "99 outputs are more than the limit"),
        ("G = Σm(1,2)", "Declare them"),
        ("G(P,Q) = Σm(1,4)", "there is no row 4"),
        ("G(P,Q) = Σm(01,10)", "'01' is no row's number"),
        ("G(P,Q) = Σm(1,2) + d(2)", "row 2 is among the minterms and the don't-cares"),
        ("G(P,Q) = ΣM(1)", "write Σm"),
        ("G(P,Q) = Σm(1) + ΠM(2)", "either minterms or maxterms"),
        ("G(P,Q) = Σm(1)\nd(P,Q) = Σm(2)", "d could be an output, or the don't-cares of G"),
        ("G(P,Q) = Σm(1) + d(2); H = G'", "has don't-cares"),
    ],
)
def test_doubts_and_slips_are_refused(text, message):
    assert message in refusal(nnembed.read, text)


def test_the_inputs_option_declares_them_too(tmp_path):
    assert columns(nnembed.read("G = DE + F", inputs=["D", "E", "F"])) == {"G": "01010111"}
    assert columns(nnembed.read("G = DE + F", inputs=["F", "DE"])) == {"G": "0111"}
    project = read_saved(tmp_path, "nnembed.toml", 'spec = "G = Σm(1)"\ninputs = ["P", "Q"]')
    assert columns(project) == {"G": "0100"}
    assert "the inputs of xor are a, b" in refusal(nnembed.read, "xor", inputs=["p", "q"])
