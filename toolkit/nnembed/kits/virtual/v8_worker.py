"""The program that `v8.py` starts. It answers each line of JavaScript on stdin with one line on stdout.

Its arguments are the folder that holds mini-racer, and a script to load first. It imports nothing of nnembed,
and makes every call into V8 from its main thread.
"""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path


async def serve(library: Path) -> None:
    """Loads a script, and then evaluates each line of stdin until that ends, when it exits the process.

    It is a coroutine, because mini-racer passes each call to another thread unless it finds an event loop.
    """
    from py_mini_racer import JSEvalException, MiniRacer, init_mini_racer

    # With a protection key, only some threads may touch V8's code, and any other is killed by SIGSEGV.
    # mini-racer's usual --single-threaded is left out, so that V8 compiles while the chip runs on.
    init_mini_racer(flags=["--no-memory-protection-keys"])
    v8 = MiniRacer()
    v8.eval(library.read_text("utf-8"))
    with suppress(OSError):  # The parent has been killed.
        for line in sys.stdin.buffer:
            try:
                answer = f"={v8.eval(line.decode())}"
            except JSEvalException as error:
                answer = f"!{error!r}"
            sys.stdout.buffer.write(f"{answer}\n".encode())
            sys.stdout.buffer.flush()
    os._exit(0)  # The parent is waiting, and there is nothing to save.


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    asyncio.run(serve(Path(sys.argv[2])))
