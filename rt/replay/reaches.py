"""Reaches to play, from somebody's table or from a recording."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...config.errors import InputError
from ...config.struct import Floats
from ...config.table import Table, read_table
from ..recording.reader import Recording

COLUMNS = ("trial", "t_s", "x_m", "y_m")
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
SECONDS = {"s": 1.0, "ms": 0.001}
MIN_SAMPLES = 4
MAX_STEP_S = 0.5  # between the samples of one reach
MAX_REACH_S = 600.0


class Samples(NamedTuple):
    place: str  # where in its file, for messages
    t_s: Floats
    points_m: NDArray[np.complex128]  # x + iy
    recorded: dict[str, Any] | None = None  # its `trial_start`, if it is from a recording


def from_table(
    path: Path, theirs: Mapping[str, str] = {}, length_unit: str = "m", time_unit: str = "s"
) -> list[Samples]:
    """The reaches in the order of the file, moved by whole centimetres to start near (0, 0)."""
    table = read_table(path, COLUMNS, theirs)
    t_s = table.numbers("t_s") * SECONDS[time_unit]
    points_m = (table.numbers("x_m") + 1j * table.numbers("y_m")).astype(np.complex128)
    points_m *= METRES[length_unit]
    rows_of: dict[str, list[int]] = {}
    for row, trial in enumerate(table.text("trial")):
        rows_of.setdefault(trial.casefold(), []).append(row)
    starts_m = points_m[[rows[0] for rows in rows_of.values()]]
    points_m -= np.round(complex(np.median(starts_m.real), np.median(starts_m.imag)), 2)
    for trial, rows in rows_of.items():
        _check_times(table, trial, rows, t_s[rows])
    return [
        Samples(f"{path}: line {table.lines[rows[0]]}: trial {trial}", t_s[rows], points_m[rows])
        for trial, rows in rows_of.items()
    ]


def _check_times(table: Table, trial: str, rows: list[int], t_s: Floats) -> None:
    if len(rows) < MIN_SAMPLES:
        raise table.error(
            rows[0], f"trial {trial} has {len(rows)} of the {MIN_SAMPLES} samples that it needs."
        )
    steps_s = np.diff(t_s)
    for step in np.flatnonzero(steps_s <= 0)[:1]:
        raise table.error(
            rows[step + 1],
            f"time does not rise within trial {trial}. Sort the rows, remove repeated ones, and "
            "give each reach a trial number of its own.",
        )
    if steps_s.max() > MAX_STEP_S or t_s[-1] - t_s[0] > MAX_REACH_S:
        raise table.error(
            rows[steps_s.argmax() + 1],
            f"trial {trial} lasts {t_s[-1] - t_s[0]:g} s with up to {steps_s.max():g} s between "
            f"samples; the limits are {MAX_REACH_S:g} s and {MAX_STEP_S} s. If the times are in "
            "milliseconds, add --time-unit ms.",
        )


def from_recording(parts: Sequence[Recording]) -> list[Samples]:
    """Each reach that turned back, from its go cue to its end."""
    reaches = []
    for part in parts:
        ticks, phases = part.ticks(), part.session["words"]["phase"]
        outward, back = phases.index("outward"), phases.index("return")
        ticks = ticks[
            np.isin(ticks["phase"], (outward, back)) & ticks["fresh"] & (ticks["trial"] > 0)
        ]
        commands = np.unique(ticks["command"][ticks["phase"] == back])
        starts = {e["trial"]: e for e in part.topic("event") if e["kind"] == "trial_start"}
        for command in commands:
            own = ticks[slice(*ticks["command"].searchsorted([command, command + 1]))]
            trial, points_m = int(own["trial"][0]), own["x_m"] + 1j * own["y_m"]
            reaches.append(
                Samples(f"{part.path}: trial {trial}", own["asked_s"], points_m, starts[trial])
            )
    if not reaches:
        raise InputError(f"{parts[0].path}: holds no finished reach to play.")
    return reaches
