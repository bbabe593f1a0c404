"""The trials of a recording, to play again."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...config.conditions import Perturbation
from ...config.protocol import Protocol
from ...config.rig import Limits
from ...config.schedule import Trial
from ...config.steps import Localisation
from ...config.struct import Rows
from ...devices.emulator.playback import Spline
from ..recording.reader import Recording
from ..servo.records import Phase
from ..stream.messages import Message
from .reaches import MIN_SAMPLES, Played, Playlist, fits

CUES = {"localise_target": "point_to_target", "localise_hand": "point_to_hand"}


def from_recording(parts: Sequence[Recording], limits: Limits) -> Playlist:
    """Each attempt whose reach turned back, from its go cue to its end, with its answers."""
    session = parts[0].session
    playlist = Playlist([], [], [])
    protocol = Protocol.model_validate(session["protocol"])
    for part in parts:
        for start, ticks, answers_m in _attempts(part):
            place = f"{part.path}: trial {start['trial']}, attempt {start['attempt']},"
            points_m = ticks["x_m"] + 1j * ticks["y_m"]
            if len(ticks) < MIN_SAMPLES or ticks["phase"][-1] != Phase.RETURN:
                playlist.left_out.append(f"{place} has no reach that went out and turned back")
            elif not fits(points_m, limits):
                playlist.left_out.append(f"{place} leaves the workspace ({limits.workspace()})")
            else:
                spline = Spline.through(ticks["asked_s"], points_m)
                playlist.reaches.append(Played(place, _trial(start, protocol), spline, answers_m))
        playlist.notes.extend([part.shortfall] if part.shortfall else [])
    return playlist


def _attempts(part: Recording) -> Iterator[tuple[Message, Rows, dict[str, complex]]]:
    """One at a time, so that only the reaches are ever in memory."""
    start: Message = {}
    pieces: list[Rows] = []
    answers_m: dict[str, complex] = {}
    wanted = np.dtype([(name, part.columns[name]) for name in ("asked_s", "x_m", "y_m", "phase")])
    for topic, message in part.batched("event"):
        if topic == "kinematics":
            ticks = message["rows"]
            is_reach = (ticks["phase"] == Phase.OUTWARD) | (ticks["phase"] == Phase.RETURN)
            pieces.append(ticks[list(wanted.names or ())][is_reach & ticks["fresh"]].astype(wanted))
        elif message["kind"] == "trial_start":
            start = message
            pieces = [np.empty(0, wanted)]
            answers_m = {}
        elif message["kind"] == "answer":
            answers_m[CUES[message["step"]]] = complex(*message["fingertip_m"])
        elif message["kind"] == "trial_end":
            yield start, np.concatenate(pieces), answers_m
            start = {}
    if start:
        yield start, np.concatenate(pieces), answers_m


def _trial(start: Message, protocol: Protocol) -> Trial:
    probes = [
        (step, tuple(start["probes_m"][step.kind]))
        for step in protocol.steps
        if isinstance(step, Localisation) and step.kind in start["probes_m"]
    ]
    return Trial(
        place=0,
        number=start["trial"],
        block=start["block"],
        perturbation=Perturbation.described(start),
        start_m=tuple(start["start_m"]),
        target_m=tuple(start["target_m"]),
        reach=protocol.reach,
        probes=tuple(probes),
        attempt=start["attempt"],
        is_catch=start["catch"],
        reference_gain_n_s_m=start["reference_gain_n_s_m"],
    )
