"""Whether a protocol's data would give back the model and the parameters that made them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...config.errors import InputError
from ...config.protocol import Protocol
from ...config.schedule import schedule
from ...estimators.fitting.comparison import compare
from ...estimators.fitting.fit import Fit
from ...estimators.fitting.parameters import Values
from .cohorts import People
from .method import MIN_TRIALS, S_PER_TRIAL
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
    crowds: Sequence[People],
    participants: int,
    seed: int = 1,
    workers: Workers = ALL_CORES,
) -> list[Recovery]:
    if (trials := sum(trial.number > 0 for trial in schedule(protocol, seed))) < MIN_TRIALS:
        raise InputError(
            f"{protocol.name}: has too few trials, {trials}; a fit needs {MIN_TRIALS}."
        )
    models = [crowd.learner for crowd in crowds]
    people = [(crowd, seed + number) for crowd in crowds for number in range(participants)]
    about_s = S_PER_TRIAL * trials * len(people) * len(models)
    done = workers.each(partial(_recover, protocol, models), people, "Recovering", about_s)
    starts = range(0, len(done), participants)
    return [tally(m, done[at : at + participants]) for m, at in zip(models, starts, strict=True)]


def _recover(
    protocol: Protocol, models: Sequence[str], who: tuple[People, int]
) -> tuple[Values, list[Fit]]:
    crowd, seed = who
    return crowd.recover(protocol, models, seed)


def tally(model: str, people: Sequence[tuple[Values, list[Fit]]]) -> Recovery:
    comparison, *others = compare([fit for _, fits in people for fit in fits])
    if others:
        raise InputError("--recovery compares models of the same data. Name fewer with --model.")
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
        if all(name in true and name in fit.intervals for true, fit in own)
    }
    return Recovery(
        model,
        {standing.model: standing.wins_by_aic for standing in comparison.standings},
        {standing.model: standing.wins_by_bic for standing in comparison.standings},
        len(comparison.left_out),
        parameters,
    )
