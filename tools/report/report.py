"""`report`: each group's sections, on one page. It is also the call for Python."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...config.protocol import Analysis
from ..analysis.fits import USUAL_LEARNERS, is_perception, known_models
from ..analysis.reading import OURS, Dialect, Files, Session, notes_of
from ..analysis.workers import ALL_CORES, Workers
from . import document
from .document import Section

AS_PLANNED = Analysis()


class Contents(NamedTuple):
    sessions: list[Session]
    # Given the ending for its figures' names, each group makes its sections and its statistics.
    groups: dict[str, Callable[[str], tuple[list[Section], dict[str, Any]]]]
    last_sections: Sequence[Section] = ()
    statistics: dict[str, Any] = {}  # noqa: RUF012


def report(
    files: Files,
    out: Path | str,
    models: Sequence[str] = (),
    asked: Analysis = AS_PLANNED,
    dialect: Dialect = OURS,
    workers: Workers = ALL_CORES,
) -> dict[str, Any]:
    """Returns the page's statistics."""
    document.require_place(out := Path(out))
    if is_perception(files, models := known_models(models), dialect):
        sessions, groups, last, statistics = _on_perception(files, models, dialect, workers)
    else:
        sessions, groups, last, statistics = _on_adaptation(
            files, models or USUAL_LEARNERS, asked, dialect, workers
        )
    sections = []
    summaries = []
    names = {session.name for session in sessions}
    with document.styled():
        for number, (group, make) in enumerate(groups.items(), 1):
            suffix, prefix = (
                (f"-{number}", f"{group or 'unnamed'}: ") if len(groups) > 1 else ("", "")
            )
            own, summary = make(suffix)
            sections += [
                Section(prefix + s.title, s.parts, [prefix + f for f in s.findings]) for s in own
            ]
            summaries.append({"group": group} | summary)
        who = f"{len(names)} participants" if len(names) > 1 else f"participant {sessions[0].name}"
        title = f"{', '.join(filter(None, groups)) or 'Report'}: {who}"
        source = sessions[0].source
        figures = document.write(
            out, title, source, [*sections, *last], notes := notes_of(sessions)
        )
    return statistics | {
        "report": str(out),
        "figures": [*map(str, figures)],
        "source": source,
        "groups": summaries,
        "findings": [line for section in (*sections, *last) for line in section.findings],
        "notes": notes,
    }


def _on_adaptation(
    files: Files, models: Sequence[str], asked: Analysis, dialect: Dialect, workers: Workers
) -> Contents:
    from ..analysis.adaptation.series import in_groups, read_people
    from ..analysis.adaptation.shifts import shifts
    from .adaptation import biases, sections

    groups = in_groups(everyone := read_people(files, dialect))
    shifted = {name: shifts(people, asked) for name, people in groups.items()}
    unit = everyone[0].series.unit
    return Contents(
        [person.session for person in everyone],
        {
            name: partial(sections.of_group, people, shifted[name], not asked.tail, models, workers)
            for name, people in groups.items()
        },
        [biases.between(shifted, unit)] if len(groups) > 1 else [],
        {"unit": unit, "between_groups": biases.differences(shifted)},
    )


def _on_perception(
    files: Files, models: Sequence[str], dialect: Dialect, workers: Workers
) -> Contents:
    from ..analysis.perception.judgements import Judge, read_judges
    from .perception import sections

    groups: dict[str, list[Judge]] = {}
    for judge in (everyone := read_judges(files, dialect)):
        groups.setdefault(judge.session.group, []).append(judge)
    return Contents(
        [session for judge in everyone for session in judge.sessions],
        {
            name: partial(sections.of_group, judges, models, workers)
            for name, judges in groups.items()
        },
    )
