"""The adaptation models, fitted to each person or to a group's mean."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

from ....estimators.adaptation import models as adaptation
from ....estimators.adaptation.models import RECALIBRATING
from ....estimators.adaptation.series import PROPRIO, REACH, VISUAL, Series
from ....estimators.adaptation.tracker import MEASURES
from ....estimators.fitting.fit import Fit, Problem
from ..method import LIKELIHOOD, MIN_TRIALS, S_PER_TRIAL, Method
from ..workers import Workers
from .series import Person, in_groups


def fit_people(
    people: Sequence[Person], models: Sequence[str], method: Method, workers: Workers
) -> list[Fit]:
    people = [Person(session, series.without(*unfitted(models))) for session, series in people]
    units = [*in_groups(people).values()] if method.group_mean else [[person] for person in people]
    _require_known(method, models, people[0].series.unit)
    jobs = [_job(model, unit, method) for unit in units for model in models]
    about_s = S_PER_TRIAL * len(models) * sum(len(unit[0].series.trials) for unit in units)
    return workers.each(call, jobs, "Fitting", about_s)


def unfitted(models: Sequence[str]) -> tuple[str, ...]:
    """All models get the same measures, or their likelihoods could not be compared."""
    return () if {*models} & {*RECALIBRATING} else (VISUAL, PROPRIO)


def _job(model: str, people: Sequence[Person], method: Method) -> Callable[[], Fit]:
    """Any fault in the data is found here, before the work starts."""
    session = people[0].session
    series = [person.series for person in people]
    if model not in RECALIBRATING and not any(REACH in each.measures for each in series):
        raise session.error(f"has no '{people[0].column_of(REACH)}', which {model} is a model of.")
    if _problem(model, series, method).space(method.fix, method.free).free:
        _require_enough(people)
    name = f"{session.group} mean of {len(people)}".strip() if method.group_mean else session.name
    return partial(fit_series, model, series, method, participant=name, group=session.group)


def fit_series(
    model: str, series: Sequence[Series], method: Method = LIKELIHOOD, **labels: Any
) -> Fit:
    problem = _problem(model, series, method)
    unit = series[0].unit
    found = method.solve(problem)
    details = found.details | {"unit": unit}
    if found.converged and not method.is_squares:
        errors = adaptation.prediction_errors(model, series[0], found.parameters)
        details["prediction_error"] = float(np.sqrt(np.nanmean(errors**2)))
    return replace(found, model=model, details=details, **labels)


def _problem(model: str, series: Sequence[Series], method: Method) -> Problem:
    if method.is_squares:
        return adaptation.squares_problem(model, series)
    return adaptation.likelihood_problem(model, series[0])


def measured_trials(people: Sequence[Person]) -> int:
    return len({n for _, s in people for n in s.numbers[np.isfinite(s.measured).any(axis=1)]})


def _require_enough(people: Sequence[Person]) -> None:
    first = people[0]
    measured = np.vstack([person.series.measured for person in people])
    if (trials := measured_trials(people)) < MIN_TRIALS:
        problem = f"has too few trials: {trials} were measured, and a fit needs {MIN_TRIALS}."
        raise first.session.error(problem)
    for measure, values in zip(MEASURES, measured.T, strict=True):
        values = values[np.isfinite(values)]
        if len(values) > 2 and np.ptp(values) == 0:
            raise first.session.error(
                f"'{first.column_of(measure)}' is constant: {values[0]:g} on every trial. If it "
                "was not measured, leave it empty."
            )


def _require_known(method: Method, models: Sequence[str], unit: str) -> None:
    """`bayesian` and `mle` share one table of constants, and each passes over the other's."""
    related = {*models, *(RECALIBRATING if {*models} & {*RECALIBRATING} else ())}
    names = [name for model in sorted(related) for name in adaptation.LEARNING[model]]
    names += [name for own in adaptation.MEASURING.values() for name in own]
    known = [adaptation.parameter(name, unit) for name in (*names, "shift_m_per_gain")]
    method.require_among(known)
