"""Ctrl-C, a kill and a closed terminal: the first is acted on, and later ones spoil nothing."""

import signal
from collections.abc import Callable

SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]

received: int | None = None
_halt: Callable[[], None] | None = None


def install() -> None:
    """From now on each raises KeyboardInterrupt, until a session diverts them."""
    for number in SIGNALS:
        signal.signal(number, _handle)


def check() -> None:
    """An exception raised inside the compiler's callbacks is lost, so it is raised again here."""
    if received:
        raise KeyboardInterrupt


def reason() -> str:
    """For a halt that no fault explains."""
    return "terminal_lost" if received == getattr(signal, "SIGHUP", -1) else "interrupted"


def divert(halt: Callable[[], None]) -> None:
    """From now on they stop the servo, and the session ends in good order."""
    global _halt
    _halt = halt
    check()


def _handle(number: int, _: object) -> None:
    global received
    received = number
    for other in SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    (_halt or check)()
