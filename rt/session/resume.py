"""Going on with an interrupted session, in a new file."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...config.errors import InputError
from ...config.protocol import Protocol
from ...config.schedule import schedule
from ...devices.emulator.truth import last_mind
from ..live.fold import Fold, Results
from ..recording.reader import Recording
from .plan import Earlier


def resumption(last: Recording, out: Path) -> dict[str, Any]:
    """The fields of a Plan that goes on from a session's last part.

    A trial that the stop cut short is run again, as its next attempt.
    """
    session = last.session
    if session["source"] == "replayed":
        raise InputError(f"{last.path}: is a replay, which cannot be resumed. Replay it again.")
    earlier, protocol = _earlier(last, out), Protocol.model_validate(session["protocol"])
    finished = sum(row["outcome"] != "stopped" for row in earlier.trials)
    trials = schedule(protocol, session["seed"])[finished:]
    if not trials:
        raise InputError(f"{last.path}: has all of its {finished} trials; there is no more to run.")
    attempts = sum(row["trial"] == trials[0].number for row in earlier.trials)
    trials[0] = replace(trials[0], attempt=attempts + 1)
    same = {"seed": session["seed"], "participant": session["participant"]}
    return same | {
        "session_id": session["session"],
        "protocol": protocol,
        "trials": trials,
        "earlier": earlier,
        "mind": last_mind(last.path),
    }


def _earlier(last: Recording, out: Path) -> Earlier:
    """The results are computed again, since a killed session may not have stored its last."""
    fold, results, ticks, lasted_s, t_ns = Fold(last.session), Results(), 0, 0.0, 0
    for topic, message in last.messages():
        results += fold.feed(topic, message)
        t_ns = message["t_ns"]
        if topic == "kinematics":
            ticks += len(message["rows"])
            lasted_s = float(message["rows"]["t_s"][-1]) + 1 / last.session["rig"]["rate_hz"]
    results += fold.abandon(t_ns)
    parts: list[Any] = [
        *last.session["earlier_parts"],
        {"path": last.path.name, "ticks": ticks, "s": lasted_s},
    ]
    return Earlier(
        parts=[p | {"path": os.path.relpath(last.path.parent / p["path"], out)} for p in parts],
        trials=last.session["trials"] + [row for topic, row in results if topic == "trial"],
        beliefs=last.session["beliefs"] + [row for topic, row in results if topic == "belief"],
    )
