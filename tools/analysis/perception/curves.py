"""Psychometric functions, fitted to each person's conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ....estimators.fitting.fit import Fit
from ....estimators.perception.curves import conditions, curve_problem
from ....estimators.perception.judgements import LEVEL, Judgements
from ....estimators.perception.psychometric import JND_SDS
from ..method import LIKELIHOOD, MIN_TRIALS, Method

GUESSES = np.array([0, 1 / 4, 1 / 3, 1 / 2])
CLEARLY = 2.0  # in log-likelihood, beyond the one that each function gains by chance
MAX_CONSULTED = 30  # functions
FALLING_Z = -3.0


def common_guess(everyone: Sequence[Judgements], method: Method) -> float:
    """Half for counts and 0 for responses, unless the functions together clearly say otherwise."""
    levels = [data.only(data.of(LEVEL)) for data in everyone if len(data.of(LEVEL))]
    if not levels or "guess" in (*method.fix, *method.free):
        return 0.0
    usual = 0.5 * levels[0].table["n_total"].notna().any()
    freed = replace(method, free=["guess"])
    curves = [own for data in levels for own in conditions(data).values() if not fault_in(own)]
    problems = [curve_problem(counts, usual) for counts in curves[:MAX_CONSULTED]]
    if not (problems and problems[0].space(method.fix, method.free).free):
        return float(usual)
    pairs = [(method.solve(problem), freed.solve(problem)) for problem in problems]
    gains = [
        (free.log_likelihood or -np.inf) - (held.log_likelihood or -np.inf)
        for held, free in pairs
        if free.converged
    ]
    if sum(gains) <= CLEARLY + len(gains):
        return float(usual)
    found = np.median([free.parameters["guess"] for _, free in pairs if free.converged])
    return float(GUESSES[np.abs(GUESSES - found).argmin()])


def fit_curve(
    counts: pd.DataFrame,
    method: Method = LIKELIHOOD,
    guess: float = 0.0,
    condition: str = "",
    labels: Mapping[str, str] = {},
) -> Fit:
    problem = curve_problem(counts, guess)
    details = dict[str, object](condition=condition)
    fault = fault_in(counts) if problem.space(method.fix, method.free).free else None
    if (found := Fit(failure=fault) if fault else method.solve(problem)).converged:
        details |= {
            "pse": found.parameters["threshold"],
            "jnd": JND_SDS * found.parameters["sigma"],
        }
        details["jnd_interval"] = [JND_SDS * end for end in found.intervals.get("sigma", ())]
    return replace(found, **labels, about=f"psychometric {condition}", details=details)  # type: ignore[arg-type]


def fault_in(counts: pd.DataFrame) -> str | None:
    levels, yes, asked = counts[["level", "yes", "total"]].to_numpy(float).T
    if (total := asked.sum()) < MIN_TRIALS:
        return f"has too few trials: {total:g}, and a fit needs {MIN_TRIALS}"
    if (share := yes.sum() / total) in (0, 1):
        return f"the response is constant ({share:g}), so the threshold is not among the levels"
    if len(counts) < 2:
        return "has only one level"
    away = levels - np.average(levels, weights=asked)
    if away @ yes < FALLING_Z * np.sqrt(share * (1 - share) * asked @ away**2):
        return "the responses fall as the level rises; swap 0 and 1, or negate the levels"
    return None
