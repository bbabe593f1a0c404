"""The section that compares the models, whichever they are."""

from collections.abc import Sequence

from ...estimators.fitting.comparison import compare
from ...estimators.fitting.fit import Fit
from ..analysis import tables
from .document import Part, Section


def section(fits: Sequence[Fit], method: str, has_winner: bool = True) -> Section:
    comparisons = [each for each in compare(fits) if len(each.standings) > 1]
    parts: list[Part] = [
        method,
        *map(tables.standing_table, comparisons),
        tables.score_table(fits, comparisons),
        *(tables.estimate_table(model, fits) for model in dict.fromkeys(fit.model for fit in fits)),
    ]
    findings = [
        f"Best by AIC: {best.model}, by {second.aic - best.aic:.1f} over {second.model}, and for "
        f"{best.wins_by_aic} of {len(each.best)} singly."
        for each in comparisons * has_winner
        for best, second in [each.standings[:2]]
    ]
    failures = [f"{fit.label}: {fit.model} {tables.FAILED}." for fit in fits if not fit.converged]
    return Section("Models", parts, findings + failures)
