"""The entry point of the `nnembed` program and of `python -m nnembed`."""

import gc
import signal

# Loading the modules makes many objects and no garbage. Python would search for some after every 700.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def run() -> None:
    """Loads the command line, and runs the command in `sys.argv`. It ends by exiting the process."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Until the command line has loaded there is nothing to clean up, so Ctrl-C need not print a traceback.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from nnembed.cli import main

    signal.signal(signal.SIGINT, handler)
    try:
        main(prog_name="nnembed")
    finally:
        gc.freeze()  # Otherwise Python would spend a tenth of a second collecting garbage as it exits.


if __name__ == "__main__":
    run()
