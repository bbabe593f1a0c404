"""`report`: which sections a set of sessions gets. It is also the call for Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...config.protocol import Analysis
from ..analysis.fits import known_models
from ..analysis.reading import OURS, Dialect, Files, notes_of
from ..analysis.series import in_groups, read_people
from ..analysis.shifts import shifts
from ..analysis.workers import ALL_CORES, Workers
from . import biases, document, learning, methods, quality

AS_PLANNED = Analysis()
TESTS = (
    "Each participant's mean in '{after}' was compared with that in '{before}' by paired t-tests."
)
FITS = (
    "The models ({}) were fitted to the trial means by least squares, and to each participant by "
    "the exact likelihood with weak priors."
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
            suffix, prefix = (
                (f"-{number}", f"{name or 'unnamed'}: ") if len(groups) > 1 else ("", "")
            )
            curves, explained = learning.curves(people, models, workers, suffix)
            comparison, fits = learning.comparison(people, models, workers)
            analysis = [TESTS.format(**dict(own.analysis))] * bool(biases.tests(own))
            analysis += [FITS.format(", ".join(models))] * bool(fits)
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
        notes = notes_of(person.session for person in everyone)
        figures = document.write(out, title, first.source, sections, notes)
    findings = [line for section in sections for line in section.findings]
    written = {"report": str(out), "figures": [*map(str, figures)], "source": first.source}
    return written | {
        "unit": series.unit,
        "groups": summaries,
        "between_groups": biases.differences(shifted),
        "findings": findings,
        "notes": notes,
    }
