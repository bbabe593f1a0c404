"""Sessions that may be analysed together: of one source, each once, and each with its own name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...config.errors import InputError
from ...config.struct import Floats
from .reading import Session

REAL = ("measured", "unstated")
LEAST_VALUES, MARKED = 5, 12
ROUNDED = 0.01  # of the range of the values


def as_sample(
    sessions: Sequence[Session], responses: Sequence[str], choices: Sequence[str] = ()
) -> list[Session]:
    """`responses` are the columns in which no two sessions can be the same by chance.

    Their `choices` can, so those count only between two files of one participant.
    """
    _require_one_source(sessions)
    _require_each_once(sessions, responses, choices)
    counts = Counter(session.name for session in sessions)
    for tell_apart in (_by_group, _by_file, _by_path):
        names = [tell_apart(s) if counts[s.name] > 1 else s.name for s in sessions]
        if len({*names}) == len(names):
            break
    return [replace(session, name=name) for session, name in zip(sessions, names, strict=True)]


def require_each_person_once(sessions: Sequence[Session]) -> None:
    """Simulated people have one ID by default, and are told apart by their data."""
    seen: dict[tuple[str, str], Session] = {}
    for session in sessions:
        if "participant" in session.labels and session.source != "simulated":
            person = session.labels["participant"]
            if (first := seen.setdefault((session.group, person), session)) is not session:
                raise InputError(
                    f"{first.path} and {session.path} are both participant '{person}', who would "
                    "count twice in the group. Give one of them."
                )


def _by_group(session: Session) -> str:
    return f"{session.name} ({session.group})"


def _by_file(session: Session) -> str:
    return f"{session.name} ({session.path.name})"


def _by_path(session: Session) -> str:
    return f"{session.name} ({', '.join(filter(None, [session.group, str(session.path)]))})"


def _require_one_source(sessions: Sequence[Session]) -> None:
    kinds = {"measured" if s.source in REAL else s.source: s for s in sessions}
    if len(kinds) > 1:
        first, second, *_ = (
            f"{s.path} "
            + (
                "has no source column, so counts as real"
                if s.source == "unstated"
                else f"is {s.source}"
            )
            for s in kinds.values()
        )
        raise InputError(f"{first}, and {second}. Analyse them apart.")


def _require_each_once(
    sessions: Sequence[Session], responses: Sequence[str], choices: Sequence[str]
) -> None:
    """A copy may be rounded, or cut at one end. It still rises and falls as the original does."""
    seen: dict[object, list[tuple[Session, Floats]]] = {}
    for session in sessions:
        for key, values in _marks(session, responses, choices):
            for other, theirs in seen.get(key, []):
                ours, theirs = values[: len(theirs)], theirs[: len(values)]
                if other is not session and np.all(abs(ours - theirs) <= ROUNDED * np.ptp(ours)):
                    raise InputError(
                        f"{other.path} ('{other.name}') and {session.path} ('{session.name}') "
                        "hold the same session. Give it once."
                    )
            seen.setdefault(key, []).append((session, values))


def _marks(
    session: Session, responses: Sequence[str], choices: Sequence[str]
) -> Iterator[tuple[object, Floats]]:
    yield (session.path.resolve(), session.rows[0].get("line") if session.rows else 0), np.zeros(1)
    if replayed := session.about.get("replay_of"):
        yield replayed, np.zeros(1)
    if any(map(session.has, choices)):
        who = (session.labels.get(label) for label in ("participant", "group"))
        yield (*who, *(session.column(name).tobytes() for name in choices)), np.zeros(1)
    real = np.array([not (row.get("trial") or 0) < 0 for row in session.rows], bool)
    for name in responses:
        values = session.column(name)[real]
        values = values[np.isfinite(values)]
        if len(values) >= LEAST_VALUES and len(np.unique(values)) > min(len(values), 40) / 2:
            for way in (1, -1):
                yield (name, way, (np.diff(values[::way][:MARKED]) > 0).tobytes()), values[::way]
