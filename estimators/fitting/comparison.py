"""Which model does best, for each participant and for their group."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .fit import Fit


class Standing(NamedTuple):
    """One model's totals over a group."""

    model: str
    log_likelihood: float
    aic: float
    bic: float
    prediction_error: float | None
    wins_by_aic: int
    wins_by_bic: int


class Comparison(NamedTuple):
    group: str
    about: str
    standings: list[Standing]  # the best by AIC first
    best: dict[str, str]  # by AIC, for each participant
    left_out: list[str]  # those for whom some fit did not converge


def compare(fits: Sequence[Fit]) -> list[Comparison]:
    groups: dict[tuple[str, str], dict[str, list[Fit]]] = {}
    for fit in fits:
        groups.setdefault((fit.group, fit.about), {}).setdefault(fit.participant, []).append(fit)
    return [_within(*key, people) for key, people in groups.items()]


def _within(group: str, about: str, people: dict[str, list[Fit]]) -> Comparison:
    whole = {name: own for name, own in people.items() if all(fit.converged for fit in own)}
    best = {name: min(own, key=lambda fit: fit.aic or 0).model for name, own in whole.items()}
    by_aic = Counter(best.values())
    by_bic = Counter(min(own, key=lambda fit: fit.bic or 0).model for own in whole.values())
    standings = [
        Standing(
            model := fits[0].model,
            sum(fit.log_likelihood or 0 for fit in fits),
            sum(fit.aic or 0 for fit in fits),
            sum(fit.bic or 0 for fit in fits),
            _pooled_error(fits),
            by_aic[model],
            by_bic[model],
        )
        for fits in zip(*whole.values(), strict=True)
    ]
    left_out = [name for name in people if name not in whole]
    return Comparison(group, about, sorted(standings, key=lambda each: each.aic), best, left_out)


def _pooled_error(fits: Sequence[Fit]) -> float | None:
    if any("prediction_error" not in fit.details for fit in fits):
        return None
    squares = sum(fit.measurements * fit.details["prediction_error"] ** 2 for fit in fits)
    return math.sqrt(squares / sum(fit.measurements for fit in fits))
