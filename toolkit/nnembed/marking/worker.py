"""The program that `pool.py` starts. It reads pickles from stdin, and answers each with a mark."""

import pickle
import sys
from contextlib import suppress

from nnembed.marking.judging import mark_files


def serve() -> None:
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    spec, scratch = pickle.load(requests)
    with suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(mark_files(pickle.load(requests), spec, scratch), answers)
            answers.flush()


if __name__ == "__main__":
    serve()
