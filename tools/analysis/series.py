"""A session's rows as the trials that a learner met."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...config.conditions import DEFAULT_DISTANCE_M, Perturbation
from ...config.errors import suggestion
from ...config.fields import FIELDS, ramp
from ...config.protocol import MAX_TRIALS
from ...estimators.adaptation.models import PROPRIO, REACH, VISUAL, Series
from ...estimators.adaptation.tracker import MEASURES, Observation
from ...estimators.reach import MIN_SPEED_M_S
from ...rt.live.trial_row import observation, planned_columns
from ...rt.stream.messages import Message
from .reading import OURS, Dialect, Files, Layout, Session, read_files
from .sample import as_sample, require_each_person_once

AHEAD = {VISUAL: "visual_bias_y_m", PROPRIO: "proprio_bias_y_m"}
IN_DEGREES = {REACH: "hand_deg", PROPRIO: "localisation_deg"}
SIZES = ("gain_n_s_m", "cursor_shift_m", "rotation_deg")
USUAL: Message = {
    **planned_columns(Perturbation(), (0.0, 0.0), (0.0, DEFAULT_DISTANCE_M)),
    **dict.fromkeys((*MEASURES, *IN_DEGREES.values(), "reach_extent_m", "outcome")),
    **{"attempt": 1, "peak_speed_m_s": math.inf},
}
WORDS = {
    "feedback": ("cursor", "clamp", "none"),
    "field": tuple(kind.model_fields["kind"].default for kind in FIELDS),
}
LAYOUT = Layout(
    (
        *("trial", "delivered_gain_n_s_m", "adaptation_index", *AHEAD.values()),
        *(name for name in USUAL if name not in (*WORDS, "outcome")),
    ),
    (*WORDS, "outcome"),
)
MAX_GAP = 20  # trials in a row that a table may lack
MAX_LENGTH_M, MAX_ANGLE_DEG = 0.5, 360.0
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
    for other in (person for person in people if person.series.unit != people[0].series.unit):
        raise other.session.error(
            f"is in {other.series.unit}, and {people[0].session.path} in {people[0].series.unit}. "
            "Analyse them apart."
        )
    ways: dict[str, set[str]] = {}
    for session, series in people:
        ways.setdefault(session.group, set()).add(_direction(series))
    return [
        Person(replace(s, group=", ".join(filter(None, [s.group, _direction(series)]))), series)
        if len(ways[s.group]) > 1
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
    if not (metres or degrees):
        names = ", ".join((*MEASURES[::-1], *IN_DEGREES.values()))
        raise session.error(
            f"has no value in any of the columns {names}. For other names, use "
            "--column OURS=THEIRS."
        )
    if not session.about:
        session = _checked(session)
    unit = "m" if not degrees else unit_of(session.rows) if metres else "deg"
    return Person(session, series_of(session.rows, unit))


def _checked(session: Session) -> Session:
    """A table's rows, in order and without gaps."""
    if not any(name in session.rows[0] for name in (*SIZES, "clamp_deg")):
        raise session.error(
            f"has none of the columns {', '.join(SIZES)}, so the perturbation is unknown. Add one "
            "(0 where there was none), or name yours with --column OURS=THEIRS."
        )
    is_numbered, sizes = "trial" in session.rows[0], [*filter(session.has, SIZES)]
    rows = [row if is_numbered else row | {"trial": n} for n, row in enumerate(session.rows, 1)]
    for row in rows:
        if problem := next(_problems(row, sizes), None):
            raise session.error(problem, row)
    rows.sort(key=lambda row: (row["trial"] >= 0, abs(row["trial"]), row.get("attempt") or 1))
    if rows[0]["trial"] == 0:
        rows = [row | {"trial": row["trial"] + 1} for row in rows]
    whole = [rows[0], *(row for pair in itertools.pairwise(rows) for row in _up_to(session, *pair))]
    lacking = f"{session.path}: '{session.name}' lacks {len(whole) - len(rows)} trials. They count "
    lacking += "as unmeasured reaches, perturbed as their neighbours were."
    return replace(session, rows=whole, notes=[*session.notes, *[lacking] * (whole != rows)])


def _problems(row: Message, sizes: Sequence[str]) -> Iterator[str]:
    if row["trial"] is None or row["trial"] % 1 or abs(row["trial"]) > 10 * MAX_TRIALS:
        yield "'trial' must be a whole number, of at most a million."
    for name, words in WORDS.items():
        if row.get(name) not in (None, *words):
            yield f"'{name}' is {row[name]!r}. {suggestion(row[name], words, 'words')}"
    is_plain = row.get("feedback") in (None, "cursor") and row.get("field") != "channel"
    for name in (name for name in sizes if row[name] is None and is_plain):
        yield (
            f"'{name}' is empty. Write 0 for none. A clamp or a trial without a cursor needs "
            "'clamp' or 'none' in a column named feedback."
        )
    for name in (*MEASURES, *AHEAD.values(), "cursor_shift_m"):
        if abs(row.get(name) or 0) > MAX_LENGTH_M:
            yield f"'{name}' is {row[name]:g} m. For cm or mm, use --length-unit."
    for name in (*IN_DEGREES.values(), "rotation_deg", "clamp_deg"):
        if abs(row.get(name) or 0) > MAX_ANGLE_DEG:
            yield f"'{name}' is {row[name]:g}, which is no angle. Leave a missing value empty."
    start, target = ([row.get(f"{at}_{axis}_m") for axis in "xy"] for at in ("start", "target"))
    if start == target and None not in start:
        yield "the target is at the start."


def _up_to(session: Session, last: Message, row: Message) -> Iterator[Message]:
    """The row, after any that were left out before it: the person still made those reaches."""
    gap = int(row["trial"] - last["trial"]) if last["trial"] > 0 else 1
    if (row["trial"], row.get("attempt")) == (last["trial"], last.get("attempt")):
        raise session.error(
            f"trial {row['trial']:g} is on line {last['line']} too. Number a session's trials "
            "throughout, and tell people apart in a column named participant.",
            row,
        )
    if gap > MAX_GAP + 1:
        raise session.error(
            f"trial {row['trial']:g} follows trial {last['trial']:g}. Add the rows between, with "
            "their perturbations, or number the trials without gaps.",
            row,
        )
    for step in range(1, gap):
        ends = {size: (last.get(size) or 0.0, row.get(size) or 0.0) for size in SIZES}
        sizes = {size: ramp(*ends[size], step, gap) for size in SIZES}
        kept = ("block", "feedback", "field", "clamp_deg")
        shared = {key: row.get(key) for key in kept if row.get(key) == last.get(key)}
        yield shared | sizes | {"trial": last["trial"] + step, "outcome": "absent"}
    yield row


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
