"""The samples of each reach in somebody's table."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...config.errors import InputError
from ...config.protocol import MAX_TRIALS
from ...config.sense import MIN_REACH_M
from ...config.struct import Floats
from ...config.table import Table, read_table
from ...config.units import METRES, SECONDS
from ...estimators import sensor
from ...estimators.sensor import Points
from .reaches import MAX_REACH_S, MIN_SAMPLES

COLUMNS = ("trial", "t_s", "x_m", "y_m")
MAX_STEP_S, MAX_LENGTH_M = 0.2, 1.0  # of a typical reach, or else the unit is wrong
SAME_TIME_SHARE = 0.2  # of the usual step


class Form(NamedTuple):
    """What the user has said of the table."""

    theirs: Mapping[str, str] = {}
    length_unit: str = "m"
    time_unit: str = "s"
    direction_deg: float | None = None


class Track(NamedTuple):
    place: str
    t_s: Floats
    points_m: Points

    @property
    def reach_m(self) -> complex:
        """From its start to the point furthest from there."""
        offsets_m = self.points_m - self.points_m[:1]
        return complex(offsets_m[np.abs(offsets_m).argmax()]) if len(offsets_m) else 0j

    @property
    def setting_off_m(self) -> complex:
        """Its first centimetres, before a field can have bent it much."""
        offsets_m = self.points_m - self.points_m[0]
        return complex(offsets_m[(np.abs(offsets_m) >= MIN_REACH_M).argmax()])


def read_tracks(path: Path, form: Form, notes: list[str]) -> list[Track]:
    """In the order of the file. Whatever had to be mended goes into `notes`."""
    table = read_table(path, COLUMNS, form.theirs)
    if table.is_cut:
        notes.append(f"{path}: its last line is cut off, and was left out.")
    tracks = list(_tracks(table, form, notes))
    if len(tracks) > MAX_TRIALS:
        raise InputError(f"{path}: has more than the {MAX_TRIALS} reaches that a session may hold.")
    _require_likely_units(path, tracks, form)
    return tracks


def usual_step_s(tracks: list[Track]) -> float:
    return float(np.median([np.median(np.diff(track.t_s)) for track in tracks]))


def _tracks(table: Table, form: Form, notes: list[str]) -> Iterator[Track]:
    t_s = table.numbers("t_s") * SECONDS[form.time_unit]
    x_m, y_m = (
        table.numbers(name, missing=True) * METRES[form.length_unit] for name in COLUMNS[2:]
    )
    points_m: Points = (x_m + 1j * y_m).astype(np.complex128)
    if lost := int(np.isnan(points_m).sum()):
        notes.append(f"{table.path}: {lost} samples have no position, and were passed over.")
    for label, rows in _rows_of_reaches(table, t_s):
        place = f"{table.path}: line {table.lines[rows[0]]}: trial {label}"
        seen = rows[~np.isnan(points_m[rows])]
        track = Track(place, *_merged(t_s[seen], points_m[seen]))
        if table.ends_abruptly and rows[-1] == len(t_s) - 1 and _ends_oddly(track):
            notes.append(f"{table.path}: its last line seems cut off, and was left out.")
            track = Track(place, track.t_s[:-1], track.points_m[:-1])
        yield track


def _rows_of_reaches(table: Table, t_s: Floats) -> list[tuple[str, np.ndarray]]:
    """A label that comes up again later, as in a second block, is another reach."""
    labels = table.text("trial")
    rows_of: dict[str, list[int]] = {}
    for row, label in enumerate(labels):
        rows_of.setdefault(label.casefold(), []).append(row)
    reaches = []
    for rows in map(np.array, rows_of.values()):
        steps_s = np.diff(t_s[rows])
        is_apart = np.diff(rows) > 1
        if (is_backwards := (steps_s < 0) & ~is_apart).any():
            raise table.error(
                rows[is_backwards.argmax() + 1],
                f"time runs backwards within trial {labels[rows[0]]}. Sort the rows, and give each "
                "reach a trial number of its own.",
            )
        is_new = is_apart & ((steps_s < 0) | (np.diff(rows) > MIN_SAMPLES) & (steps_s > MAX_STEP_S))
        reaches += np.split(rows, np.flatnonzero(is_new) + 1)
    return [(labels[rows[0]], rows) for rows in sorted(reaches, key=lambda rows: rows[0])]


def _merged(t_s: Floats, points_m: Points) -> tuple[Floats, Points]:
    """Samples with the same time stamp, or all but the same, become their mean."""
    if len(t_s) < 2:
        return t_s, points_m
    usual_s = (t_s[-1] - t_s[0]) / max(len(np.unique(t_s)) - 1, 1)
    usual_s = min(usual_s, float(np.quantile(np.diff(t_s), 0.95)) or usual_s)
    firsts = np.flatnonzero(np.diff(t_s, prepend=-math.inf) > SAME_TIME_SHARE * usual_s)
    counts = np.diff(firsts, append=len(t_s))
    means_m: Points = np.asarray(np.add.reduceat(points_m, firsts) / counts)
    return np.add.reduceat(t_s, firsts) / counts, means_m


def _ends_oddly(track: Track) -> bool:
    """A number that lost its last digits is still a number, but a rougher one than any before."""
    if len(track.t_s) <= MIN_SAMPLES:
        return False
    roughness_m = sensor.roughness_m(track.t_s, track.points_m)[0]
    return bool(roughness_m[-1] > 3 * roughness_m[:-1].max() + 1e-7)


def _require_likely_units(path: Path, tracks: list[Track], form: Form) -> None:
    whole = [track for track in tracks if len(track.t_s) >= MIN_SAMPLES]
    if not whole:
        raise InputError(
            f"{path}: no trial has {MIN_SAMPLES} samples at different times. It needs a row for "
            "each sample, and not one for each trial."
        )
    step_s = usual_step_s(whole)
    lasts_s = np.median([np.ptp(track.t_s) for track in whole])
    if step_s > MAX_STEP_S or lasts_s > MAX_REACH_S:
        raise InputError(
            f"{path}: a typical trial lasts {lasts_s:g} s, with {step_s:g} s between samples. If "
            "the times are in milliseconds, add --time-unit ms."
        )
    length_m = np.median([abs(track.reach_m) for track in whole])
    if not MIN_REACH_M <= length_m <= MAX_LENGTH_M:
        raise InputError(
            f"{path}: a typical reach is {length_m / METRES[form.length_unit]:.3g} long, which "
            f"cannot be in {form.length_unit}. Give its unit with --length-unit m, cm or mm."
        )
