"""A session's rows as the trials that a learner met."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....config.conditions import DEFAULT_DISTANCE_M, SIZES, Perturbation
from ....estimators.adaptation.series import PROPRIO, VISUAL, Series
from ....estimators.adaptation.tracker import MEASURES, Observation
from ....estimators.reach import MIN_SPEED_M_S
from ....rt.live.observation import observation
from ....rt.live.trial_row import planned_columns
from ....rt.stream.messages import Message
from ..reading import OURS, Dialect, Files, Layout, Session, read_files
from ..sample import as_sample, require_each_person_once
from .tidying import AHEAD, IN_DEGREES, WORDS, tidied

USUAL: Message = {
    **planned_columns(Perturbation(), (0.0, 0.0), (0.0, DEFAULT_DISTANCE_M)),
    **dict.fromkeys((*MEASURES, *IN_DEGREES.values(), "reach_extent_m", "outcome")),
    **{"attempt": 1, "peak_speed_m_s": math.inf},
}
LAYOUT = Layout(
    (
        *("trial", "delivered_gain_n_s_m", "adaptation_index", *AHEAD.values()),
        *(name for name in USUAL if name not in (*WORDS, "outcome")),
    ),
    (*WORDS, "outcome"),
)
FIRST_PERTURBED = 10


class Person(NamedTuple):
    session: Session
    series: Series

    def column_of(self, measure: str) -> str:
        return IN_DEGREES.get(measure, measure) if self.series.unit == "deg" else measure


def read_people(files: Files, dialect: Dialect = OURS) -> list[Person]:
    return people_in(read_files(files, LAYOUT, dialect))


def people_in(sessions: Sequence[Session]) -> list[Person]:
    """A group whose perturbations differ in direction is split, since their mean would cancel."""
    people = [_person(s) for s in as_sample(sessions, (*MEASURES, *IN_DEGREES.values()))]
    for session, series in people:
        if series.unit != (unit := people[0].series.unit):
            raise session.error(
                f"is in {series.unit}, and {people[0].session.path} in {unit}. Analyse them apart."
            )
    ways = _directions(people)
    return [
        Person(replace(s, group=", ".join(filter(None, [s.group, way]))), series)
        if len({*ways[s.group].values()} - {None}) > 1 and (way := ways[s.group][s.name])
        else Person(s, series)
        for s, series in people
    ]


def in_groups(people: Sequence[Person]) -> dict[str, list[Person]]:
    require_each_person_once([person.session for person in people])
    groups: dict[str, list[Person]] = {}
    for person in people:
        groups.setdefault(person.session.group, []).append(person)
    return groups


def unit_of(rows: Sequence[Message]) -> str:
    """Degrees, if the cursor was turned and nothing else is a length."""
    in_metres = ("gain_n_s_m", "cursor_shift_m", VISUAL, PROPRIO)
    is_turned = any(row.get("rotation_deg") or row.get("clamp_deg") for row in rows)
    return "deg" if is_turned and not any(row.get(n) for n in in_metres for row in rows) else "m"


def series_of(rows: Sequence[Message], unit: str) -> Series:
    """A reach that never began was no exposure. Practice is exposure, but is not fitted."""
    trials, numbers = [], []
    for given in rows:
        row = USUAL | {name: value for name, value in given.items() if value is not None}
        row.setdefault("delivered_gain_n_s_m", row["gain_n_s_m"])
        is_idle = row["trial"] < 0 and not any(row[size] for size in (*SIZES, "clamp_deg"))
        if row["peak_speed_m_s"] >= MIN_SPEED_M_S and not is_idle:
            row |= dict.fromkeys((*MEASURES, *IN_DEGREES.values())) if row["trial"] < 0 else {}
            trials.append(_in_degrees(row) if unit == "deg" else observation(row))
            numbers.append(row["trial"])
    return Series(np.array(trials, Observation.dtype), np.array(numbers, int), unit)


def _in_degrees(row: Message) -> Observation:
    """The models are the same in a mirror, so anticlockwise can stand for rightward."""
    angles = {name: row[IN_DEGREES[name]] if name in IN_DEGREES else None for name in MEASURES}
    trial = observation(row | angles)
    trial.cursor_shift_m = row["clamp_deg" if trial.clamped else "rotation_deg"]
    return trial


def _person(session: Session) -> Person:
    metres, degrees = (any(map(session.has, names)) for names in (MEASURES, IN_DEGREES.values()))
    if any(row.get("task") for row in session.rows[:1]):
        raise session.error("holds perception tasks, not reaches. Analyse the two apart.")
    if not (metres or degrees):
        names = ", ".join((*MEASURES[::-1], *IN_DEGREES.values()))
        raise session.error(
            f"has no value in any of the columns {names}. For other names, use "
            "--column OURS=THEIRS."
        )
    if not session.about:
        session = tidied(session)
    unit = "m" if not degrees else unit_of(session.rows) if metres else "deg"
    return Person(session, series_of(session.rows, unit))


def _directions(people: Sequence[Person]) -> dict[str, dict[str, str | None]]:
    """By group and name. One who stopped before the others were perturbed has none."""
    onsets: dict[str, int] = {}
    for session, series in people:
        if series.sizes.any():
            onset = np.flatnonzero(series.sizes)[0]
            onsets[session.group] = max(onsets.get(session.group, 0), onset)
    ways: dict[str, dict[str, str | None]] = {}
    for session, series in people:
        is_early = not series.sizes.any() and len(series.trials) <= onsets.get(session.group, 0)
        ways.setdefault(session.group, {})[session.name] = None if is_early else _direction(series)
    return ways


def _direction(series: Series) -> str:
    turned = ("anticlockwise", "clockwise") if series.unit == "deg" else ("right", "left")
    for size, verb, words in (
        ("gain_n_s_m", "pushed", ("left", "right")),
        ("cursor_shift_m", "cursor", turned),
    ):
        first = series.trials[size][series.trials[size] != 0][:FIRST_PERTURBED]
        if len(signs := {*np.sign(first)}) == 1:
            return f"{verb} {words[int(first[0] < 0)]}"
        if signs:
            return "perturbed both ways"
    return "unperturbed"
