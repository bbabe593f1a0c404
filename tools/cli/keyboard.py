"""The operator's keys, read as they are pressed."""

import codecs
import os
import select
import sys
import threading
from collections import deque
from contextlib import suppress

from ...rt.session.operator import KEYS, Request

NOTE_KEY, ESCAPE, ENTER, RUB_OUT = "n", "\x1b", "\r\n", "\x7f\b"
MAX_NOTE_LENGTH = 1000
LOOK_S = 0.1


def is_at_hand() -> bool:
    """A job in the background may not touch its terminal."""
    with suppress(OSError, AttributeError):
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return False


class Typing:
    """Keys in, requests out."""

    def __init__(self) -> None:
        self.requests: deque[Request] = deque()
        self.note: str | None = None  # the one being typed

    def take(self, burst: str) -> None:
        """Arrow keys and pasted text come as bursts, and must not be taken for commands."""
        if burst.startswith(ESCAPE):
            self.note = None if burst == ESCAPE else self.note
        elif self.note is not None or burst.lower().startswith(NOTE_KEY):
            self._type(burst)
        elif len(set(burst)) == 1 and (action := KEYS.get(burst[0].lower())):
            self.requests.append(Request(action))

    def finish_note(self) -> None:
        if self.note and self.note.strip():
            self.requests.append(Request("note", self.note.strip()[:MAX_NOTE_LENGTH]))
        self.note = None

    def _type(self, burst: str) -> None:
        note, keys = ("", burst[1:]) if self.note is None else (self.note, burst)
        for key in keys:
            note = note[:-1] if key in RUB_OUT else note + (key if key.isprintable() else " ")
        self.note = note
        if keys.endswith(tuple(ENTER)):
            self.finish_note()


class Keyboard(Typing):
    """It has a thread of its own, so the keys work even while the terminal's output is stuck."""

    def __init__(self) -> None:
        import termios
        import tty

        super().__init__()
        self._fd = sys.stdin.fileno()
        self._closing = threading.Event()
        self._before = termios.tcgetattr(self._fd)
        tty.setcbreak(self._fd, termios.TCSANOW)
        termios.tcflush(self._fd, termios.TCIFLUSH)
        self._thread = threading.Thread(target=self._run, name="keyboard", daemon=True)
        self._thread.start()

    def close(self) -> None:
        import termios

        self._closing.set()
        self._thread.join()
        with suppress(termios.error):  # the terminal has gone
            termios.tcsetattr(self._fd, termios.TCSANOW, self._before)

    def _run(self) -> None:
        decoder = codecs.getincrementaldecoder(sys.stdin.encoding)("replace")
        with suppress(OSError):
            while not self._closing.is_set():
                if select.select([self._fd], [], [], LOOK_S)[0]:
                    if not (burst := os.read(self._fd, 4096)):
                        return
                    self.take(decoder.decode(burst))
