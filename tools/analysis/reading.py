"""Recordings and anybody's tables, as one list of rows for each session."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...config.delimited import find_header
from ...config.errors import InputError, suggestion
from ...config.struct import Floats
from ...config.table import MAX_BYTES, Table, read_some_columns
from ...config.trial_table import TABLE_SUFFIXES
from ...config.units import METRES
from ...rt.recording.parts import open_parts, study_labels, trial_rows
from ...rt.recording.reader import Recording, is_recording
from ...rt.stream.columns import JUDGEMENT_COLUMNS, TRIAL_COLUMNS
from ...rt.stream.messages import Message, has_reaches

LABELS = ("participant", "group", "protocol", "source", "block", "before", "after", "tail")
SYNONYMS = {"subject": "participant", "localization_deg": "localisation_deg"}
OF_JUDGEMENTS = (
    "level",
    "stimulus_1",
    "stimulus_2",
    "delta_1",
    "stimulus_1_m",
    "response",
    "n_correct",
)
OF_REACHES = ("reach_error_m", "hand_deg", "visual_bias_m", "proprio_bias_m")
SUMMARIES = ("total", "sum", "mean", "average", "median")
TRUTH = ".truth.jsonl"
Files = Sequence[Path | str] | Path | str


class Layout(NamedTuple):
    """The columns that a kind of table may have, besides the LABELS."""

    numbers: Sequence[str]
    words: Sequence[str] = ()


class Dialect(NamedTuple):
    """How somebody else's tables differ from ours."""

    columns: Mapping[str, str] = {}  # their name for each of ours
    length_unit: str = "m"


OURS = Dialect()


@dataclass(frozen=True)
class Session:
    name: str
    group: str
    source: str  # measured, simulated, mouse, replayed; or unstated, by a table
    path: Path
    rows: Sequence[Message]  # an empty cell is None. A table's have their `line`
    labels: Mapping[str, str] = field(default_factory=dict)  # as given, and what a report compares
    about: Message = field(default_factory=dict)  # a recording's description
    notes: Sequence[str] = ()

    def column(self, name: str) -> Floats:
        return np.array([row.get(name) for row in self.rows], float)

    def has(self, name: str) -> bool:
        return any(row.get(name) is not None for row in self.rows)

    def error(self, problem: str, row: Message | None = None) -> InputError:
        who = f"participant '{self.name}': " if self.name != self.path.stem else ""
        line = f"line {row['line']}: " if row and "line" in row else ""
        return InputError(f"{self.path}: {line}{who}{problem}")


def notes_of(sessions: Iterable[Session]) -> list[str]:
    return [*dict.fromkeys(note for session in sessions for note in session.notes)]


def read_files(files: Files, layout: Layout, dialect: Dialect = OURS) -> list[Session]:
    """The parts of a resumed session are one session, however many of them are named."""
    known = (*LABELS, *layout.numbers, *layout.words)
    for ours in dialect.columns:
        if ours not in known:
            raise InputError(f"--column {ours}: is not read. {suggestion(ours, known, 'columns')}")
    sessions: list[Session] = []
    parts: dict[tuple[str, int], Path] = {}
    for path in _paths(files):
        if not is_recording(path):
            sessions += _from_table(path, layout, dialect)
            continue
        header = Recording(path).session
        if (key := (header["session"], header["part"])) in parts:
            raise InputError(f"{parts[key]} and {path} are the same session. Give it once.")
        parts[key] = path
        sessions.append(_from_recording(path))
    longest: dict[object, Session] = {}
    for session in sorted(sessions, key=lambda each: len(each.rows)):
        longest[session.about.get("session", id(session))] = session
    kept = {id(session) for session in longest.values()}
    return [session for session in sessions if id(session) in kept]


def holds_judgements(files: Files, dialect: Dialect) -> bool:
    """Rather than reaches, by the first of the files."""
    if is_recording(path := next(_paths(files))):
        return not has_reaches(Recording(path).session)
    names = {*find_header(path, [*OF_JUDGEMENTS, *OF_REACHES], MAX_BYTES).names, *dialect.columns}
    return bool(
        names & {"stimulus_1_m"} or (names & {*OF_JUDGEMENTS} and not names & {*OF_REACHES})
    )


def _paths(files: Files) -> Iterator[Path]:
    """A folder stands for the recordings and tables in it."""
    given = [Path(files)] if isinstance(files, Path | str) else [*map(Path, files)]
    if not (given := [path for path in given if not path.name.endswith(TRUTH)]):
        raise InputError("Name a recording, a table, or a folder of them.")
    for path in given:
        if not path.is_dir():
            yield path
            continue
        inside = sorted(each for each in path.iterdir() if not each.name.startswith((".", "~$")))
        found = [each for each in inside if each.suffix.lower() in (".mcap", *TABLE_SUFFIXES)]
        if (path / "session.json").exists():  # an export, whose other tables are not of trials
            found = [each for each in found if each.stem not in ("samples", "events", "fingertip")]
        if not found:
            raise InputError(f"{path}: is a folder with no recording and no table in it.")
        yield from found


def _from_recording(path: Path) -> Session:
    parts = open_parts(path)
    about = parts[-1].session
    rows = trial_rows(parts)
    labels = {"participant": about["participant"]} | study_labels(about)
    notes = [part.shortfall for part in parts if part.shortfall]
    last = max((row["planned_trial"] for row in rows), default=0)
    if last < max(about.get("schedule", {}).get("planned_trial", ()), default=0) or not rows:
        notes.append(f"{path}: ended early, at trial {rows[-1]['trial'] if rows else 0}.")
    name, group = labels["participant"], labels["protocol"]
    return Session(name, group, about["source"], path, rows, labels, about, notes)


def _from_table(path: Path, layout: Layout, dialect: Dialect) -> Iterator[Session]:
    table = read_some_columns(
        path, (*layout.numbers, *layout.words, *LABELS), dialect.columns, SYNONYMS
    )
    columns = {name: _cells(table, name, layout, dialect) for name in table.cells}
    people: dict[tuple[str, ...], list[Message]] = {}
    keys = [key for key in ("participant", "group", "protocol", "source") if key in columns]
    for key in keys:
        if any(columns[key]):
            table.text(key)  # which refuses an empty cell
    for line, *cells in zip(table.lines, *columns.values(), strict=True):
        row = dict(zip(columns, cells, strict=True), line=line)
        people.setdefault(tuple(row[key] for key in keys), []).append(row)
    ignored = [name for name in table.ignored if name not in TRIAL_COLUMNS + JUDGEMENT_COLUMNS]
    notes = [f"{path}: these columns are not read: {', '.join(ignored)}."] if ignored else []
    for rows in people.values():
        labels = {key: rows[0][key] for key in LABELS if rows[0].get(key)}
        if labels.get("participant", "").lower() in SUMMARIES:
            raise InputError(
                f"{path}: line {rows[0]['line']}: '{labels['participant']}' would count as a "
                "participant. Remove its rows, or give them a file and a name of their own."
            )
        name = labels.get("participant") or labels.get("group") or path.stem
        group = labels.get("group") or labels.get("protocol", "")
        source = labels.get("source", "unstated").lower()
        yield Session(name, group, source, path, rows, labels, notes=notes)


def _cells(table: Table, name: str, layout: Layout, dialect: Dialect) -> list[object]:
    if name not in layout.numbers:
        texts = map(str.strip, table.cells[name])
        return [(text.lower() if name in layout.words else text) or None for text in texts]
    is_length = name.endswith("_m") and not name.endswith("_n_s_m")
    size = METRES[dialect.length_unit] if is_length else 1.0
    values = size * table.numbers(name, missing=True)
    return [None if math.isnan(value) else value for value in values.tolist()]
