"""A sign of life on standard error while Numba compiles. The commands switch it on."""

import os
import time
from contextlib import suppress

STDERR = 2
WIPE = "\r\x1b[K"
TERMINAL_S, LOG_S = 0.2, 5.0  # between reports


class Progress:
    """On a terminal it is one line, which is wiped at the end."""

    def __init__(self) -> None:
        self.is_shown = False
        self._functions = self._depth = 0
        self._due_s = 0.0

    def start(self) -> None:
        self._functions += 1
        self._depth += 1
        if self.is_shown and time.monotonic() >= self._due_s:
            text = f"Compiling for this computer, the first time only: function {self._functions}"
            is_terminal = os.isatty(STDERR)
            self._due_s = time.monotonic() + (TERMINAL_S if is_terminal else LOG_S)
            _write(WIPE + text if is_terminal else f"{text}\n")

    def end(self) -> None:
        self._depth -= 1
        if self.is_shown and not self._depth and os.isatty(STDERR):
            self._due_s = 0.0
            _write(WIPE)


progress = Progress()


def _write(text: str) -> None:
    with suppress(OSError):  # a lost terminal is for the session to notice
        os.write(STDERR, text.encode())
