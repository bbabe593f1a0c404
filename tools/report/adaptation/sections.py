"""Which sections a group's reaches get."""

from collections.abc import Sequence
from typing import Any

from ...analysis.adaptation.series import Person
from ...analysis.adaptation.shifts import Shifts
from ...analysis.workers import Workers
from .. import methods, quality
from ..document import Section
from . import biases, learning

TESTS = (
    "Each participant's mean in '{after}' was compared with that in '{before}' by paired t-tests."
)
FITS = (
    "The models ({}) were fitted to the trial means by least squares, and to each participant by "
    "the exact likelihood with weak priors."
)


def of_group(
    people: Sequence[Person],
    own: Shifts,
    is_tail_planned: bool,
    models: Sequence[str],
    workers: Workers,
    suffix: str,
) -> tuple[list[Section], dict[str, Any]]:
    sessions = [person.session for person in people]
    unit = people[0].series.unit
    tests = biases.tests(own)
    curves, explained = learning.curves(people, models, workers, suffix)
    comparison, fits = learning.comparison(people, models, workers)
    analysis = [TESTS.format(**dict(own.analysis))] if tests else []
    if fits:
        analysis.append(FITS.format(", ".join(models)))
    sections = [
        biases.section(own, unit, suffix, is_tail_planned),
        curves,
        comparison,
        quality.section(sessions, workers, suffix),
        methods.section(sessions, analysis),
    ]
    return sections, dict(own.analysis) | {
        "participants": own.names,
        "tests": tests,
        "excluded": own.outliers,
        "tests_after_exclusion": biases.tests(own, own.outliers),
        "explained": explained,
        "fits": [fit.as_dict() for fit in fits],
    }
