"""`report`: which sections a set of sessions gets. It is also the call for Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...config.protocol import Analysis
from ..analysis.fits import known_models
from ..analysis.reading import OURS, Dialect, Files
from ..analysis.series import in_groups, read_people
from ..analysis.shifts import shifts
from ..analysis.workers import ALL_CORES, Workers
from . import biases, document, learning, methods, quality

AS_PLANNED = Analysis()
ANALYSIS = (
    "Each participant's mean in '{before}' was compared with that in '{after}' by paired t-tests. "
    "The models ({models}) were fitted to the trial means by least squares, and to each "
    "participant by the exact likelihood with weak priors, and were compared by AIC."
)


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
    models, everyone = known_models(models), read_people(files, dialect)
    groups, (first, series) = in_groups(everyone), everyone[0]
    shifted = {name: shifts(people, asked) for name, people in groups.items()}
    sections: list[document.Section] = []
    summaries = []
    with document.styled():
        for number, (name, people) in enumerate(groups.items(), 1):
            own, sessions = shifted[name], [person.session for person in people]
            suffix, prefix = (f"-{number}", f"{name}: ") if len(groups) > 1 else ("", "")
            curves, explained = learning.curves(people, models, workers, suffix)
            comparison, fits = learning.comparison(people, models, workers)
            analysis = ANALYSIS.format(models=", ".join(models), **dict(own.analysis))
            sections += [
                document.Section(prefix + title, parts, [prefix + line for line in findings])
                for title, parts, findings in (
                    biases.section(own, series.unit, suffix, is_tail_planned=not asked.tail),
                    curves,
                    comparison,
                    quality.section(sessions, workers, suffix),
                    methods.section(sessions, analysis),
                )
            ]
            summaries.append(
                {"group": name, "participants": own.names, **dict(own.analysis)}
                | {"tests": biases.tests(own), "excluded": own.outliers}
                | {"tests_after_exclusion": biases.tests(own, own.outliers)}
                | {"explained": explained, "fits": [fit.as_dict() for fit in fits]}
            )
        sections += [biases.between(shifted, series.unit)] if len(groups) > 1 else []
        who = f"{len(everyone)} participants" if len(everyone) > 1 else f"participant {first.name}"
        title = f"{', '.join(filter(None, groups)) or 'Report'}: {who}"
        notes = [note for person in everyone for note in person.session.notes]
        figures = document.write(out, title, first.source, sections, notes)
    findings = [line for section in sections for line in section.findings]
    written = {"report": str(out), "figures": [*map(str, figures)], "source": first.source}
    return written | {
        "unit": series.unit,
        "groups": summaries,
        "findings": findings,
        "notes": notes,
    }
