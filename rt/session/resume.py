"""Going on with an interrupted session, in a new file."""

import os
from pathlib import Path
from typing import Any

from ...config.errors import InputError
from ...config.protocol import Protocol
from ...config.schedule import schedule
from ...devices.emulator.truth import last_mind
from ..live.fold import Fold, Results
from ..recording.reader import Recording
from ..stream.messages import is_notable
from .agenda import Agenda
from .plan import Earlier


def resumption(last: Recording, out: Path) -> dict[str, Any]:
    """The fields of a Plan that goes on from a session's last part.

    A trial that the stop cut short is run again, as its next attempt.
    """
    session = last.session
    if session["source"] == "replayed":
        raise InputError(f"{last.path}: is a replay, which cannot be resumed. Replay it again.")
    earlier = _earlier(last, out)
    protocol = Protocol.model_validate(session["protocol"])
    trials = schedule(protocol, session["seed"])
    if not (agenda := Agenda(trials, protocol.retries, earlier.trials)).trial:
        raise InputError(
            f"{last.path}: has all of its {agenda.done} trials; there is no more to run."
        )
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
    fold = Fold(last.session)
    results = Results()
    ticks = 0
    lasted_s = 0.0
    t_ns = 0
    is_asked_again = False
    notable = list(last.session.get("notable_events", ()))
    for topic, message in last.batched("event"):
        results += fold.feed(topic, message)
        t_ns = message["t_ns"]
        if topic == "event" and is_notable(message) and message.get("stop_reason") != "completed":
            notable.append(message)
        if message.get("kind") == "trial_start" or message.get("action") == "repeat":
            is_asked_again = message.get("accepted", False)
        if topic == "kinematics":
            ticks += len(message["rows"])
            lasted_s = float(message["rows"]["t_s"][-1]) + 1 / last.session["rig"]["rate_hz"]
    if last.state == "damaged":
        raise InputError(f"{last.shortfall} What came after is not known, so it cannot be resumed.")
    results += fold.abandon(t_ns)
    rows = last.session["trials"] + [row for topic, row in results if topic == "trial"]
    if is_asked_again:  # by the operator, who then stopped before it was
        rows[-1] = rows[-1] | {"repeat_asked": True}
    parts: list[Any] = [
        *last.session["earlier_parts"],
        {"path": last.path.name, "ticks": ticks, "s": lasted_s},
    ]
    return Earlier(
        parts=[p | {"path": os.path.relpath(last.path.parent / p["path"], out)} for p in parts],
        trials=rows,
        notable_events=notable,
        beliefs=last.session["beliefs"] + [row for topic, row in results if topic == "belief"],
    )
