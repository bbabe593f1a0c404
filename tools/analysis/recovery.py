"""Whether a protocol's data would give back the model and the parameters that made them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...config.errors import InputError
from ...config.protocol import Protocol
from ...estimators.adaptation.models import in_unit
from ...estimators.adaptation.traits import NAMES
from ...estimators.fitting.comparison import compare
from ...estimators.fitting.fit import Fit
from ...estimators.fitting.parameters import Values
from .design import Design
from .fits import MIN_TRIALS, S_PER_TRIAL, fit_series
from .population import Crowd
from .workers import ALL_CORES, Workers


class Recovered(NamedTuple):
    """One parameter, over all participants."""

    true_median: float
    fitted_median: float
    covered: float  # the share of 95% intervals that hold the truth
    pinned: float  # the share of fits in which the data pin it down


class Recovery(NamedTuple):
    """Of the participants who were simulated by one model."""

    model: str
    wins_by_aic: dict[str, int]
    wins_by_bic: dict[str, int]
    not_converged: int
    parameters: dict[str, Recovered]


def recovery(
    protocol: Protocol,
    crowds: Sequence[Crowd],
    participants: int,
    seed: int = 1,
    workers: Workers = ALL_CORES,
) -> list[Recovery]:
    if (trials := len(Design.of(protocol, seed).rows)) < MIN_TRIALS:
        raise InputError(
            f"{protocol.name}: has too few trials, {trials}; a fit needs {MIN_TRIALS}."
        )
    models = [crowd.learner for crowd in crowds]
    people = [(crowd, number) for crowd in crowds for number in range(participants)]
    about_s = S_PER_TRIAL * trials * len(people) * len(models)
    done = workers.each(
        partial(simulate_and_fit, protocol, models, seed), people, "Recovering", about_s
    )
    starts = range(0, len(done), participants)
    return [tally(m, done[at : at + participants]) for m, at in zip(models, starts, strict=True)]


def simulate_and_fit(
    protocol: Protocol, models: Sequence[str], seed: int, who: tuple[Crowd, int]
) -> tuple[Values, list[Fit]]:
    crowd, number = who
    design, rng = Design.of(protocol, seed + number), np.random.default_rng([seed, number])
    (person,), (measured,) = design.perform(crowd, 1, rng)
    series = design.with_measures(measured)
    truth = {in_unit(name, series.unit): float(person[name]) for name in NAMES}
    return truth, [fit_series(model, [series], participant=str(number)) for model in models]


def tally(model: str, people: Sequence[tuple[Values, list[Fit]]]) -> Recovery:
    (comparison,) = compare([fit for _, fits in people for fit in fits])
    own = [(true, f) for true, fits in people for f in fits if f.model == model and f.converged]
    parameters = {
        name: Recovered(
            float(np.median([true[name] for true, _ in own])),
            float(np.median([fit.parameters[name] for _, fit in own])),
            float(
                np.mean([f.intervals[name][0] <= t[name] <= f.intervals[name][1] for t, f in own])
            ),
            float(np.mean([name not in fit.unpinned for _, fit in own])),
        )
        for name in (own[0][1].intervals if own else ())
    }
    return Recovery(
        model,
        {standing.model: standing.wins_by_aic for standing in comparison.standings},
        {standing.model: standing.wins_by_bic for standing in comparison.standings},
        len(comparison.left_out),
        parameters,
    )
