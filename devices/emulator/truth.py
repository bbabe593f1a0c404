"""What the emulator knows. It goes to a log of its own, which no estimator reads."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

BELIEFS = ("r_v_m", "r_p_m", "r_y_m")


class Mind(NamedTuple):
    learner: str = "bayesian"
    belief_m: tuple[float, ...] = (0.0, 0.0, 0.0)
    sitting: str | None = None  # that an observer was in, whose state is then the belief


class TruthLog:
    def __init__(self, recording: Path | None) -> None:
        self._path = recording and _beside(recording)
        self._unwritten = ""

    def add(self, kind: str, **fields: Any) -> None:
        self._unwritten += json.dumps({"kind": kind, **fields}) + "\n"

    def save(self) -> None:
        if self._path and self._unwritten:
            # On a full disk it is the recording, beside this file, that stops the session.
            with suppress(OSError), self._path.open("a", encoding="utf-8") as file:
                file.write(self._unwritten)
        self._unwritten = ""


def last_mind(recording: Path) -> Mind:
    """The simulated participant as a session left them, or a naive one if its log is gone."""
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError), _beside(recording).open(encoding="utf-8") as file:
        for line in file:
            known |= json.loads(line)
    if "state" in known:
        return Mind(known["learner"], tuple(known["state"]), known["sitting"])
    return Mind(known["learner"], tuple(known[name] for name in BELIEFS)) if known else Mind()


def _beside(recording: Path) -> Path:
    return recording.with_suffix(".truth.jsonl")
