"""After a pause, what only prepares a measurement is done again. A measurement is left missing."""

import math
from collections.abc import Callable

from .session import Session, StopError, TroubleError


def attempt(session: Session, action: Callable[[], str]) -> str:
    try:
        return action()
    except TroubleError as trouble:
        session.pause(str(trouble))
        return "paused"


def insist(session: Session, action: Callable[[], object], tries: float = math.inf) -> None:
    while attempt(session, lambda: str(action())) == "paused":
        if (tries := tries - 1) == 0:
            raise StopError("move_failed")
