import pytest

from support.fuzz import compiled, fuzz, host_sources


@pytest.mark.parametrize("kind", ["gates", "classifier", "tester", "learner"])
def test_the_parser_survives_abuse_under_sanitizers(kind, tmp_path):
    assert fuzz(compiled(host_sources(kind, tmp_path / kind)), seed=0, count=5000) > 1000


def test_the_fuzzer_finds_a_buffer_that_is_one_byte_short(tmp_path):
    sources = host_sources("gates", tmp_path / "gates")
    parser = sources / "protocol.c"
    parser.write_text(parser.read_text().replace("< LINE_BYTES", "<= LINE_BYTES"))
    with pytest.raises(AssertionError, match=r"out of bounds|overflow"):
        fuzz(compiled(sources), seed=0, count=500)
