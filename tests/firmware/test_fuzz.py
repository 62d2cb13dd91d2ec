import pytest

from nnembed.core.kind import KINDS
from support.fuzz import PROGRAMS, compiled, fuzz, host_sources


def test_every_kind_of_program_is_fuzzed():
    assert {name.partition("-")[0] for name in PROGRAMS} >= {kind.name for kind in KINDS.built_in()}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_parser_survives_abuse_under_sanitizers(name, tmp_path):
    assert fuzz(compiled(host_sources(name, tmp_path / name)), seed=0, count=5000) > 1000


def test_the_fuzzer_finds_a_state_that_lies_outside_a_machines_table(tmp_path):
    sources = host_sources("machine-table", tmp_path / "machine")
    machine = sources / "machine.c"
    machine.write_text(machine.read_text().replace("engine_make_valid(&asked);", ""))
    with pytest.raises(AssertionError, match=r"out of bounds|overflow"):
        fuzz(compiled(sources), seed=0, count=5000)


def test_the_fuzzer_finds_a_buffer_that_is_one_byte_short(tmp_path):
    sources = host_sources("gates", tmp_path / "gates")
    parser = sources / "protocol.c"
    parser.write_text(parser.read_text().replace("< LINE_BYTES", "<= LINE_BYTES"))
    with pytest.raises(AssertionError, match=r"out of bounds|overflow"):
        fuzz(compiled(sources), seed=0, count=500)
