"""Psychometric functions as problems to fit: one for each condition."""

import numpy as np
import pandas as pd

from ...config.struct import Floats
from ..fitting.fit import Problem
from ..fitting.parameters import Parameter, Scale
from .judgements import (
    ACROSS,
    BOTH,
    CHOICES,
    LAPSE,
    LEVEL,
    LOG_SD,
    SIDE_1,
    SIDE_2,
    Judgements,
    share,
    tallied,
)
from .psychometric import choices_log_likelihoods


def conditions(data: Judgements) -> dict[str, pd.DataFrame]:
    """Each with `level`, `yes` and `total`. Across the cues, the level is cue 2's position."""
    rows = data.of(LEVEL, *CHOICES)
    kind, first, second = rows["kind"], rows["stimulus_1"], rows["stimulus_2"]
    standard = rows["standard"].fillna(first.where(kind == ACROSS, 0.0))
    level = np.select(
        [kind == SIDE_1, kind == SIDE_2, kind == BOTH, kind == ACROSS],
        [first - standard, second - standard, first - standard, second - first + standard],
        rows["level"],
    )
    about = (second - first).where(kind == BOTH, standard.where(kind == ACROSS, 0.0))
    keyed = rows.assign(level=level, about=about.round(9) + 0.0)
    return {
        _name(data, *key): tallied(own, ["level"])  # type: ignore[arg-type]
        for key, own in keyed.groupby(["kind", "rank", "about", "condition"])
    }


def _name(data: Judgements, kind: str, rank: int, about: float, condition: str) -> str:
    first, second = data.cues
    what = {
        SIDE_1: first,
        SIDE_2: second,
        BOTH: "both" + (f", conflict {about:g}" if about else ""),
        ACROSS: f"{second} against {first} at {about:g}",
    }
    level = data.levels[rank] if kind in (SIDE_2, BOTH, ACROSS) else ""
    return ", ".join(filter(None, [what.get(kind), level, condition]))


def curve_problem(counts: pd.DataFrame, guess: float) -> Problem:
    """The priors take their size from the levels that were tested."""
    levels, yes, total = (
        counts[name].to_numpy(float, copy=True) for name in ("level", "yes", "total")
    )
    span = float(np.ptp(levels))
    parameters = [
        Parameter("threshold", float(np.average(levels, weights=total)), span, Scale.LINEAR),
        Parameter("sigma", span / 5, LOG_SD, Scale.LOG),
        LAPSE,
        share("guess", 0.25)._replace(held=guess),
    ]

    def evaluate(rows: Floats) -> Floats:
        threshold, sigma, lapse, guess = np.ascontiguousarray(rows.T)
        with np.errstate(all="ignore"):
            z = (levels - threshold[:, None]) / sigma[:, None]
        return choices_log_likelihoods(z, yes, total, lapse, guess)

    return Problem(parameters, evaluate, int(total.sum()), starts=3, start_spread=0.5)
