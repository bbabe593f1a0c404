"""A whole session as tables, whatever its number of parts. `load` is the call for users."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...config.struct import Rows
from ..stream.columns import JUDGEMENT_COLUMNS, SAMPLE_COLUMNS, TRIAL_COLUMNS
from ..stream.messages import Message, has_reaches
from .layout import column_of
from .parts import open_parts, study_labels, trial_rows
from .reader import Recording

BATCH_ROWS = 100_000
TEXTS = ("participant", "block", "field", "feedback", "outcome", "pauses", "speed", "source")
TEXTS_OF_TASKS = ("task", "phase", "sitting", "reliability", "staircase")
COUNTS, FLAGS = ("trial", "attempt", "planned_trial"), ("catch", "limited", "response", "same")
TRIAL_TYPES = {
    name: "string"
    if name in TEXTS + TEXTS_OF_TASKS
    else "Int64"
    if name in COUNTS + FLAGS
    else "float64"
    for name in TRIAL_COLUMNS + JUDGEMENT_COLUMNS
}
EVENT_DETAILS = ("phase", "cue", "step", "cause", "action", "fault", "outcome", "stop_reason")
SESSION_LISTS = ("trials", "beliefs", "prior_trials", "notable_events", "schedule")


class Tables(NamedTuple):
    samples: pd.DataFrame
    trials: pd.DataFrame


def load(path: Path | str) -> Tables:
    """The samples and trials of the session that this file belongs to. It warns of any damage."""
    parts = open_parts(Path(path))
    (samples,) = sample_batches(parts, batch_rows=None)
    _warn(parts)
    return Tables(samples, trial_table(parts))


def load_trials(path: Path | str) -> pd.DataFrame:
    """The trials alone, which is far quicker. It notices damage only where it reads."""
    trials = trial_table(parts := open_parts(Path(path)))
    _warn(parts)
    return trials


def trial_table(parts: Sequence[Recording]) -> pd.DataFrame:
    """Practice is left out."""
    rows = [row for row in trial_rows(parts) if row["trial"] > 0]
    unused = JUDGEMENT_COLUMNS if has_reaches(parts[-1].session) else ()
    kinds = {name: kind for name, kind in TRIAL_TYPES.items() if name not in unused}
    table = pd.DataFrame(
        {name: pd.array([r.get(name) for r in rows], kind) for name, kind in kinds.items()}  # type: ignore[call-overload]
    )
    planned = study_labels(parts[-1].session)
    return table.assign(**planned).astype(dict.fromkeys(planned, "string"))


def sample_batches(
    parts: Sequence[Recording], batch_rows: int | None = BATCH_ROWS
) -> Iterator[pd.DataFrame]:
    """At least one. Ticks and time run on from one part to the next."""
    session, filled = parts[-1].session, 0
    kinds = {name: parts[-1].columns[name] for name in SAMPLE_COLUMNS} | {"part": np.dtype("i2")}
    room = batch_rows or sum(part.path.stat().st_size for part in parts) // 20
    columns = {name: np.empty(room, kind) for name, kind in kinds.items()}
    for part in parts:
        for planes in part.planes():
            if batch_rows and filled and filled + planes.shape[1] > room:
                yield _frame(columns, filled, session)
                columns = {name: np.empty(room, kind) for name, kind in kinds.items()}
                filled = 0
            if (end := filled + planes.shape[1]) > room:
                room = 2 * end
                columns = {name: np.resize(values, room) for name, values in columns.items()}
            for name in SAMPLE_COLUMNS:
                column_of(planes, part.columns, name, columns[name][filled:end])
            columns["part"][filled:end] = part.session["part"]
            if part.session["earlier_parts"]:
                columns["tick"][filled:end] += _before(part, "ticks")
                columns["t_s"][filled:end] += _before(part, "s")
            filled = end
    yield _frame(columns, filled, session)


def fingertip_batches(parts: Sequence[Recording]) -> Iterator[pd.DataFrame]:
    """At least one."""
    for part in parts:
        columns: dict[str, list[float]] = {"t_s": [], "x_m": [], "y_m": []}
        for message in part.stream("fingertip"):
            for name, values in columns.items():
                values += message[name]
            if len(columns["t_s"]) >= BATCH_ROWS:
                yield _placed(pd.DataFrame(columns, dtype=float), part)
                columns = {name: [] for name in columns}
        yield _placed(pd.DataFrame(columns, dtype=float), part)


def event_table(parts: Sequence[Recording]) -> pd.DataFrame:
    """`detail` is the one word that says most about each."""
    kinds = {
        "t_s": "float64",
        "trial": "int64",
        "attempt": "Int64",
        "kind": "string",
        "detail": "string",
        "text": "string",
    }

    def cells(event: Message) -> tuple[object, ...]:
        detail = next((event[key] for key in EVENT_DETAILS if key in event), None)
        text = event.get("text") or event.get("explanation")
        return event["t_s"], event["trial"], event.get("attempt"), event["kind"], detail, text

    tables = (
        pd.DataFrame(map(cells, p.stream("event")), columns=[*kinds]).astype(kinds) for p in parts
    )
    return pd.concat(map(_placed, tables, parts), ignore_index=True)


def description(parts: Sequence[Recording]) -> Message:
    """The last part's `session` message, less its tables."""
    about = {key: value for key, value in parts[-1].session.items() if key not in SESSION_LISTS}
    return about | {"parts_read": {part.session["part"]: part.state for part in parts}}


def _frame(columns: dict[str, Rows], rows: int, session: Message) -> pd.DataFrame:
    words = session["words"] | {"source": [session["source"]]}
    filled = {name: values[:rows] for name, values in columns.items()}
    filled["source"] = np.zeros(rows, np.int8)
    worded = {
        name: pd.Categorical.from_codes(filled[name].view(np.int8), words[name])
        for name in words.keys() & filled.keys()
    }
    return pd.DataFrame({**filled, **worded}, copy=False)


def _placed(table: pd.DataFrame, part: Recording) -> pd.DataFrame:
    placed = table.assign(t_s=table["t_s"] + _before(part, "s"), source=part.session["source"])
    return placed.astype({"source": pd.CategoricalDtype([part.session["source"]])})


def _before(part: Recording, what: str) -> float:
    total: float = sum(earlier[what] for earlier in part.session["earlier_parts"])
    return total


def _warn(parts: Sequence[Recording]) -> None:
    for part in parts:
        if part.shortfall:
            warnings.warn(part.shortfall, stacklevel=3)
