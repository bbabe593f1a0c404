"""`fit`: models fitted to each participant, and compared. It is also the call for Python."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...config.adaptation import MODELS
from ...config.errors import InputError, suggestion
from ...estimators.adaptation import models as adaptation
from ...estimators.adaptation.models import PROPRIO, REACH, RECALIBRATING, VISUAL
from ...estimators.adaptation.tracker import MEASURES
from ...estimators.fitting.comparison import Comparison, compare
from ...estimators.fitting.fit import Fit, Problem
from ...estimators.fitting.likelihood import most_probable
from ...estimators.fitting.parameters import Parameter
from ...estimators.fitting.squares import fewest_squares
from .reading import OURS, Dialect, Files, notes_of
from .series import Person, in_groups, read_people
from .workers import ALL_CORES, Workers

if TYPE_CHECKING:
    import pandas as pd

MIN_TRIALS = 10
S_PER_TRIAL = 0.001  # of one fit, roughly


@dataclass(frozen=True)
class Method:
    least_squares: bool = False
    group_mean: bool = False  # which implies least squares
    fix: Mapping[str, float] = field(default_factory=dict)
    free: Sequence[str] = ()  # of the parameters that are held by default


@dataclass(frozen=True)
class Results:
    fits: list[Fit]
    source: str
    notes: list[str]

    @property
    def comparisons(self) -> list[Comparison]:
        return compare(self.fits)

    def as_dict(self) -> dict[str, Any]:
        comparisons = [
            each._asdict() | {"standings": [standing._asdict() for standing in each.standings]}
            for each in self.comparisons
        ]
        fits = [each.as_dict() for each in self.fits]
        return {
            "fits": fits,
            "comparisons": comparisons,
            "source": self.source,
            "notes": self.notes,
        }

    def table(self) -> "pd.DataFrame":
        """A row for each fit."""
        import pandas as pd

        rows = []
        for each in self.fits:
            row = {
                k: v for k, v in each.as_dict().items() if not isinstance(v, dict | list | tuple)
            }
            row |= {"source": self.source, "unpinned": " ".join(each.unpinned)} | each.parameters
            for name, (low, high) in each.intervals.items():
                row |= {f"{name}_low": low, f"{name}_high": high}
            rows.append(row)
        return pd.DataFrame(rows).astype(
            dict.fromkeys(("participant", "group", "source"), "string")
        )


LIKELIHOOD = Method()


def fit(
    files: Files,
    models: Sequence[str] | str = (),
    method: Method = LIKELIHOOD,
    dialect: Dialect = OURS,
    workers: Workers = ALL_CORES,
) -> Results:
    models, people = known_models(models), read_people(files, dialect)
    notes = notes_of(person.session for person in people)
    return Results(fit_people(people, models, method, workers), people[0].session.source, notes)


def known_models(models: Sequence[str] | str) -> list[str]:
    """By default the two of Haith et al."""
    names = [models] if isinstance(models, str) else [*dict.fromkeys(models or RECALIBRATING)]
    for name in (name for name in names if name not in MODELS):
        raise InputError(f"--model {name}: is no model. {suggestion(name, MODELS, 'models')}")
    return names


def fit_people(
    people: Sequence[Person], models: Sequence[str], method: Method, workers: Workers
) -> list[Fit]:
    """All models get the same measures, or their likelihoods could not be compared."""
    if not {*models} & {*RECALIBRATING}:
        people = [Person(session, series.without(VISUAL, PROPRIO)) for session, series in people]
    units = [*in_groups(people).values()] if method.group_mean else [[person] for person in people]
    _require_known(method, models, people[0].series.unit)
    jobs = [_job(model, unit, method) for unit in units for model in models]
    about_s = S_PER_TRIAL * len(models) * sum(len(unit[0].series.trials) for unit in units)
    return workers.each(_call, jobs, "Fitting", about_s)


def _call(job: Callable[[], Fit]) -> Fit:
    return job()


def _job(model: str, people: Sequence[Person], method: Method) -> Callable[[], Fit]:
    """Any fault in the data is found here, before the work starts."""
    session, series = people[0].session, [person.series for person in people]
    if model not in RECALIBRATING and not any(REACH in each.measures for each in series):
        raise session.error(f"has no '{people[0].column_of(REACH)}', which {model} is a model of.")
    if _problem(model, series, method).space(method.fix, method.free).free:
        _require_enough(people)
    name = f"{session.group} mean of {len(people)}".strip() if method.group_mean else session.name
    return partial(fit_series, model, series, method, participant=name, group=session.group)


def fit_series(
    model: str, series: Sequence[adaptation.Series], method: Method = LIKELIHOOD, **labels: Any
) -> Fit:
    problem, unit = _problem(model, series, method), series[0].unit
    is_squares = method.least_squares or method.group_mean
    search = fewest_squares if is_squares else most_probable
    found = search(problem, problem.space(method.fix, method.free))
    details = found.details | {"unit": unit}
    if found.converged and not is_squares:
        errors = adaptation.prediction_errors(model, series[0], found.parameters)
        details["prediction_error"] = float(np.sqrt(np.nanmean(errors**2)))
    return replace(found, model=model, details=details, **labels)


def _problem(model: str, series: Sequence[adaptation.Series], method: Method) -> Problem:
    if method.least_squares or method.group_mean:
        return adaptation.squares_problem(model, series)
    return adaptation.likelihood_problem(model, series[0])


def measured_trials(people: Sequence[Person]) -> int:
    return len({n for _, s in people for n in s.numbers[np.isfinite(s.measured).any(axis=1)]})


def _require_enough(people: Sequence[Person]) -> None:
    first, measured = people[0], np.vstack([person.series.measured for person in people])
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
    require_parameters(method, known)


def require_parameters(method: Method, parameters: Sequence[Parameter]) -> None:
    known = {parameter.name: parameter for parameter in parameters}
    for option, names in (("--fix", method.fix), ("--free", method.free)):
        for name in (name for name in names if name not in known):
            hint = suggestion(name, [*known], "parameters")
            raise InputError(f"{option} {name}: is no parameter of these models. {hint}")
    for name, value in method.fix.items():
        if not known[name].allows(value):
            raise InputError(
                f"--fix {name}={value:g}: is out of range. Noises are not negative, rates and "
                "retentions lie between 0 and 1, and a_v, a_p and a_y are below 1."
            )
