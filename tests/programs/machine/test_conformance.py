"""Compares the test suites for machines with a plain check of equivalence. No program runs here."""

import random
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest

import nnembed
from nnembed.core.errors import InputError
from nnembed.kits.capabilities import Judge
from nnembed.programs.machine.judge.conformance import Conformance
from nnembed.programs.machine.judge.planner import StagePlanner, assurance
from support.mutants import Tables, conforms, filled, mutants, passes, random_tables


def complete_tests(spec, state_count):
    return StagePlanner(spec.as_machine()).minimal.complete_tests(state_count, 10**6)


@pytest.mark.parametrize("open_share", [0, 0.25])
@pytest.mark.parametrize("extra_states", [0, 1])
def test_a_mutant_passes_just_if_it_conforms(open_share, extra_states):
    verdicts = []
    for seed in range(40):
        rng = random.Random(seed)
        spec = random_tables(seed, 2 + seed % 4, 1 + (seed % 8 < 2), open_share, is_moore=seed % 3 == 0)
        tests = complete_tests(spec, len(spec.successors) + extra_states)
        for mutant in mutants(filled(spec, rng, extra_states)):
            for program in (mutant, rng.choice(list(mutants(mutant)))):
                verdicts.append(conforms(program, spec))
                assert passes(program, spec, tests) == verdicts[-1], (spec, program)
    assert min(verdicts.count(True), verdicts.count(False)) > 20


@pytest.mark.parametrize("seed", range(6))
def test_every_machine_of_three_states_is_told_from_the_spec(seed):
    spec = random_tables(seed, 2 + seed % 2, open_share=0.1 * (seed % 3))
    tests = complete_tests(spec, 3)
    for arrows, values in product(product(range(3), repeat=6), product(range(2), repeat=6)):
        program = Tables(*([cells[:2], cells[2:4], cells[4:]] for cells in (arrows, values)))
        assert not passes(program, spec, tests) or conforms(program, spec)


def tables_of(name):
    machine = nnembed.read(name).problem
    return Tables(machine.successors.tolist(), machine.values[..., 0].astype(int).tolist())


def test_no_wrong_arrow_of_a_long_detector_escapes_though_some_escape_without_identifiers():
    spec = tables_of("detector:11010010")
    conformance = Conformance(spec.as_machine())
    bare = [(*path, row, 0) for path in conformance.access.values() for row in (0, 1)]
    tests = conformance.transition_tests(10**4)
    wrong = [mutant for mutant in mutants(spec) if not conforms(mutant, spec)]
    assert len(wrong) > 144 and not any(passes(mutant, spec, tests) for mutant in wrong)
    assert any(passes(mutant, spec, bare) for mutant in wrong)


@pytest.mark.parametrize("seed", range(12))
def test_the_number_of_states_that_a_result_claims_is_true(seed):
    rng, spec = random.Random(seed), random_tables(seed, 4, 1 + seed % 2, 0.1 * (seed % 3))
    suite = StagePlanner(spec.as_machine()).suite(0.075, 0)
    assert f"up to {suite.state_count} states" in assurance(spec.as_machine(), suite)
    assert suite.state_count >= 4 or seed % 3
    for program in mutants(filled(spec, rng, suite.state_count - 4)) if suite.state_count >= 4 else ():
        assert passes(program, spec, suite.tests + suite.further) == conforms(program, spec)


def test_a_machine_that_is_too_large_gets_a_tour_and_says_so():
    machine = nnembed.read("shift-register:12").problem
    suite = StagePlanner(machine).suite(0.075, 0)
    assert 1000 < suite.tried.sum() < 8192
    assert f"took {suite.tried.sum():,} of the 8,192 transitions" in assurance(machine, suite)


@pytest.mark.parametrize("clock", ["button", "1Hz"])
def test_a_tester_refuses_a_machine_that_it_cannot_lead_home_and_says_what_to_do(clock):
    Path("trap.csv").write_text("state,x=0,x=1,y\nA,A,B,0\nB,B,B,1\n")
    tester = SimpleNamespace(virtual=None)
    with pytest.raises(InputError, match="Judge the program's file with --sim --firmware"):
        Judge.of(nnembed.read("trap.csv", clock=clock)).at_pins(tester)


def mark(spec, answer, suffix=".csv"):
    Path(f"answer{suffix}").write_text(answer)
    return nnembed.grade(spec, f"answer{suffix}", jobs=1).submissions[0]


def test_a_written_mealy_answer_to_a_moore_task_is_told_so_and_the_other_way_round():
    mealy = "state,x=0,x=1\nA,A/0,B/0\nB,A/0,B/1\n"
    assert "one tick early. This is a Mealy machine" in mark("detector:11", mealy).reason
    Path("mealy.csv").write_text(mealy)
    moore = "state,x=0,x=1,y\nA,A,B,0\nB,A,C,0\nC,A,C,1\n"
    assert "one tick late. This is a Moore machine" in mark("mealy.csv", moore).reason


def test_a_written_machine_is_counted_by_all_its_transitions():
    one_wrong_arrow = mark("detector:110", "state,x=0,x=1,y\nA,A,B,0\nB,A,C,0\nC,D,C,0\nD,A,A,1\n")
    assert (one_wrong_arrow.rows_right, one_wrong_arrow.rows) == (7, 8)
    assert "7 of 8 transitions" in one_wrong_arrow.reason
    assert mark("detector:110", "state,x=0,x=1,y\nA,A,B,0\nB,A,A,0\n").rows_right <= 3


def test_dont_cares_earn_nothing_and_other_digits_are_named():
    def decoder(digits):
        lines = (
            f"{','.join(f'{n:04b}')},{','.join(str(int(s in lit)) for s in 'abcdefg')}"
            for n, lit in enumerate(digits)
        )
        return "\n".join(["d3,d2,d1,d0,a,b,c,d,e,f,g", *lines])

    dark = mark("seven-segment", decoder([""] * 16))
    assert (dark.rows_right, dark.rows) == (0, 10)
    other = mark(
        "seven-segment",
        decoder(["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "cdefg", "abc", "abcdefg", "abcfg"]),
    )
    assert (other.result, other.rows_right) == ("fail", 8)
    assert "leaves out the top bar of 6 and leaves out the bottom bar of 9, as the 7447 does" in other.reason
