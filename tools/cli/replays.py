"""`replay`: from a file and options to a plan."""

import math
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ...config.errors import InputError
from ...config.loader import load_protocol, load_rig
from ...config.protocol import Protocol
from ...config.rig import Rig
from ...rt.recording.parts import open_parts, trial_rows
from ...rt.recording.reader import Recording, is_recording
from ...rt.replay.from_recording import from_recording
from ...rt.replay.from_table import from_table
from ...rt.replay.reaches import Played, Playlist
from ...rt.replay.tracks import COLUMNS, Form
from ...rt.stream.messages import has_reaches
from .options import chosen_seed, pairs
from .sessions import Options, checked_rig, participant_id, run_plan
from .status import Status


class Choice(NamedTuple):
    protocol: str | None
    from_trial: int | None
    speed: float
    form: Form


def replay_file(file: Path, choice: Choice, options: Options) -> Status:
    if math.isnan(choice.speed + (choice.form.direction_deg or 0)):
        raise InputError("--speed and --direction-deg take a number.")
    if options.fast and choice.speed != 1:
        raise InputError("--fast is as fast as can be. Give either that or --speed.")
    other = load_protocol(choice.protocol) if choice.protocol else None
    parts = open_parts(file) if is_recording(file) or file.suffix == ".mcap" else []
    if (other and other.tasks) or (parts and not has_reaches(parts[0].session)):
        raise InputError(f"{file}: perception tasks have no reaches to play. Only --verify works.")
    rig, playlist = _read(file, parts, choice, options)
    reaches = _chosen(file, playlist, choice.from_trial, options.trials)
    from ...rt.replay.trials import staged, table_protocol, under

    own = Protocol.model_validate(parts[0].session["protocol"]) if parts else None
    seed = parts[0].session["seed"] if parts and options.seed is None else chosen_seed(options.seed)
    protocol = other or own or table_protocol(max(reaches[-1].trial.number, 1))
    options = replace(options, fast=options.fast or choice.speed != 1, trials=None)
    rig = checked_rig(rig, protocol, choice.protocol or str(file), options)
    trials, scripts = staged(under(other, seed, reaches) if other else reaches)
    return run_plan(
        options,
        protocol=protocol.model_copy(update={"steps": own.steps if own else protocol.steps[:1]}),
        rig=rig,
        participant=participant_id(options, "replay"),
        seed=seed,
        trials=trials,
        scripts=scripts,
        speed=math.inf if choice.speed == 1 else choice.speed,
        replay_of=file.name,
        prior_trials=_rows_before(parts, choice.from_trial) if parts else [],
        left_out=playlist.left_out,
        notes=playlist.notes,
    )


def _read(
    file: Path, parts: list[Recording], choice: Choice, options: Options
) -> tuple[Rig, Playlist]:
    """A recording is played on an emulation of its own rig, unless another is named."""
    if parts and not options.rig:
        rig = Rig.model_validate(parts[0].session["rig"]).emulated()
    else:
        rig = load_rig(options.rig or "emulator").emulated()
    if not parts:
        return rig, from_table(file, choice.form, rig.limits)
    if choice.form != Form():
        raise InputError(
            f"{file}: is a recording, and columns, units and directions are for tables."
        )
    return rig, from_recording(parts, rig.limits)


def _chosen(file: Path, playlist: Playlist, first: int | None, count: int | None) -> list[Played]:
    if not playlist.reaches:
        cause = f" {playlist.left_out[0]}." if playlist.left_out else ""
        raise InputError(f"{file}: has no reach that can be played.{cause}")
    numbers = [played.trial.number for played in playlist.reaches]
    wanted = sorted({number for number in numbers if number >= (first or 1)})[:count]
    if first and not wanted:
        raise InputError(f"--from-trial {first}: the last reach of {file} is trial {max(numbers)}.")
    end = len(numbers) - numbers[::-1].index(wanted[-1]) if count and wanted else None
    return playlist.reaches[numbers.index(wanted[0]) if first else 0 : end]


def _rows_before(parts: list[Recording], first: int | None) -> list[dict[str, object]]:
    """So that the beliefs start from where they stood."""
    before = takewhile(lambda row: row["trial"] < first, trial_rows(parts)) if first else ()
    return [*parts[-1].session.get("prior_trials", []), *before]


def their_names(texts: list[str]) -> dict[str, str]:
    form = f"OURS=THEIRS; ours are {', '.join(COLUMNS)}"
    names = pairs("--column", texts, form)
    for name in names:
        if name not in COLUMNS:
            raise InputError(f"--column {name}={names[name]}: write {form}.")
    return names
