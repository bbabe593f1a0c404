"""The process around the commands: its signals, its standard streams and its exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from ...config.compiling import progress
from ...config.errors import DeviceError, InputError
from ...rt.session import interrupts
from .status import Status


def main() -> None:
    interrupts.install()
    _open_closed_streams()
    progress.is_shown = True
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny; idle threads spin
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="replace", line_buffering=True)
    try:
        run_command(sys.argv[1:])
    finally:  # every line has been flushed, and one that failed must not change the status at exit
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        gc.freeze()  # or Python would spend a third of a second on taking Numba's objects apart


def _open_closed_streams() -> None:
    """Or the next file opened would take the descriptor, and with it what any library prints."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):  # lowest first
        if getattr(sys, name) is None:
            setattr(sys, name, stream := open(os.devnull, mode))  # noqa: PTH123, SIM115
            os.set_inheritable(stream.fileno(), True)


def run_command(arguments: Sequence[str]) -> None:
    """It ends by raising SystemExit."""
    try:
        from .commands import app

        app(arguments)
    except KeyboardInterrupt:
        sys.exit(Status.INTERRUPTED)
    except Exception as error:
        if interrupts.received:  # raised inside a library, which turned it into something else
            sys.exit(Status.INTERRUPTED)
        if not isinstance(error, InputError | DeviceError | OSError):
            sys.excepthook(type(error), error, error.__traceback__)
            sys.exit(1)
        with suppress(OSError):
            print(f"reachloop: {error}", file=sys.stderr)
        sys.exit(Status.STOPPED if isinstance(error, DeviceError) else Status.BAD_INPUT)
