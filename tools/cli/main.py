"""The process around the commands: its signals, its standard streams and its exit status."""

import io
import os
import sys
from contextlib import suppress
from typing import cast

from ...config.errors import DeviceError, InputError
from ...rt.session import interrupts
from .status import Status


def main() -> None:
    interrupts.install()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny; idle threads spin
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # closed by the shell
            setattr(sys, stream, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="replace", line_buffering=True)
    try:
        from .commands import app

        app()
    except KeyboardInterrupt:
        sys.exit(Status.INTERRUPTED)
    except (InputError, DeviceError, OSError) as error:
        with suppress(OSError):
            print(f"reachloop: {error}", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # output that failed must not be tried again
        sys.exit(Status.STOPPED if isinstance(error, DeviceError) else Status.BAD_INPUT)
