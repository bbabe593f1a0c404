"""`run` and `replay`: from options to a plan, and from its summary to an exit status."""

import json
import secrets
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...config.check import check_protocol
from ...config.errors import InputError
from ...config.loader import load_protocol, load_rig
from ...config.protocol import MAX_TRIALS, Protocol
from ...config.rig import MAX_RATE_HZ, MIN_RATE_HZ, Rig
from ...config.schedule import schedule
from .status import Status

MAX_ID_LENGTH = 100


@dataclass(frozen=True)
class Options:
    rig: str
    participant: str
    out: Path
    seed: int | None
    trials: int | None
    rate_hz: int | None
    fast: bool
    headless: bool
    stream: str
    json: bool


@dataclass(frozen=True)
class TableFormat:
    columns: list[str]
    length_unit: str
    time_unit: str


def run_protocol(source: str, learner: str, options: Options) -> Status:
    protocol, rig, seed = load_protocol(source), _rig(options), _seed(options)
    check_protocol(protocol, rig, source)
    trials = schedule(protocol, seed)[: options.trials]
    return _run(options, protocol=protocol, rig=rig, trials=trials, seed=seed, learner=learner)


def replay_file(file: Path, source: str | None, table: TableFormat, options: Options) -> Status:
    from ...rt.recording.reader import Recording, is_recording
    from ...rt.replay import reaches

    rig, protocol = _rig(options), load_protocol(source) if source else None
    if recorded := is_recording(file) or file.suffix == ".mcap":
        recording = Recording(file)
        played = reaches.from_recording(recording)[: options.trials]
        protocol = protocol or Protocol.model_validate(recording.session["protocol"])
    else:
        theirs = _their_names(table.columns, reaches.COLUMNS)
        played = reaches.from_table(file, theirs, table.length_unit, table.time_unit)
        played = played[: options.trials]
    if len(played) > MAX_TRIALS:
        raise InputError(f"{file}: has more than {MAX_TRIALS} reaches. Add --trials.")

    from ...rt.replay.trials import default_protocol, replay_trials

    protocol = protocol or default_protocol(len(played))
    check_protocol(protocol, rig, source or str(file))
    trials, paths = replay_trials(played, protocol, rig, as_recorded=recorded and not source)
    replay = {"trials": trials, "paths": paths, "replay_of": file.name}
    return _run(options, protocol=protocol, rig=rig, seed=_seed(options), **replay)


def _run(options: Options, **planned: Any) -> Status:
    if not (options.participant.strip() and options.participant.isprintable()):
        raise InputError("--participant: an ID is one line of text, and not empty.")
    if len(options.participant) > MAX_ID_LENGTH:
        raise InputError(f"--participant: an ID has at most {MAX_ID_LENGTH} characters.")
    if not options.fast and sys.platform != "linux":
        raise InputError("Real time needs Linux. Add --fast to run in virtual time.")
    from ...rt.session.plan import Plan
    from ...rt.session.run import run_session
    from .progress import Progress
    from .summary import STOP_REASONS, describe

    given = {name: getattr(options, name) for name in ("out", "participant", "stream", "fast")}
    plan = Plan(**planned, **given)
    with closing(Progress(plan, live=not options.headless)) as progress:
        summary = run_session(plan, [progress.hear])
    status, explanation = STOP_REASONS[summary["stop_reason"]]
    try:
        if explanation:
            print(f"reachloop: {explanation.format(**summary)}", file=sys.stderr)
        print(json.dumps(summary) if options.json else describe(plan, summary, progress.beliefs))
    except OSError:
        if (
            status == Status.OK
        ):  # else the stop matters more, and a closed terminal may be its cause
            raise
    return status


def _rig(options: Options) -> Rig:
    rig = load_rig(options.rig)
    if options.rate_hz is None:
        return rig
    if not MIN_RATE_HZ <= options.rate_hz <= MAX_RATE_HZ:
        raise InputError(f"--rate-hz {options.rate_hz}: give {MIN_RATE_HZ} to {MAX_RATE_HZ}.")
    return rig.model_copy(update={"rate_hz": options.rate_hz})


def _seed(options: Options) -> int:
    return secrets.randbelow(2**31) if options.seed is None else options.seed


def _their_names(pairs: list[str], ours: tuple[str, ...]) -> dict[str, str]:
    names = {}
    for pair in pairs:
        name, _, theirs = pair.partition("=")
        if name.strip().lower() not in ours or not theirs.strip():
            raise InputError(f"--column {pair}: write OURS=THEIRS; ours are {', '.join(ours)}.")
        names[name.strip().lower()] = theirs
    return names
