"""`power`: what a protocol can show, before anyone is tested."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ....config.errors import InputError
from ....config.protocol import Analysis, Protocol
from ....config.struct import Floats
from ....estimators.adaptation.models import M_PER_UNIT
from ....estimators.adaptation.series import REACH
from ....estimators.adaptation.tracker import MEASURES
from ....estimators.statistics import paired
from ..workers import ALL_CORES, Workers
from .design import Design
from .population import Crowd
from .shifts import LATERAL, SIGNS, guessed, trials_in

TRIALS_A_BATCH = 250_000  # of all its people together
MAX_TRIALS = 2_000_000_000
S_PER_TRIAL = 2e-7


class Effect(NamedTuple):
    """A stated shift of each measure, in place of what a learner would do."""

    mean_m: float
    sd_m: float = 0.0  # between people


class Power(NamedTuple):
    analysis: Analysis
    unit: str
    mean_shifts: dict[str, float]
    shift_sds: dict[str, float]
    shares: dict[int, dict[str, float]]  # by the cohort's size, then by measure


def power(
    protocol: Protocol,
    sizes: Sequence[int],
    crowd: Crowd,
    cohorts: int = 1000,
    seed: int = 1,
    alpha: float = 0.05,
    effect: Effect | None = None,
    workers: Workers = ALL_CORES,
) -> Power:
    """How often a paired t-test of after against before is significant, on the protocol's tail."""
    design = Design.of(protocol, seed)
    people = cohorts * max(sizes)
    analysis = guessed(design.series).under(protocol.planned_analysis)
    trials = len(design.series.trials)
    if people * trials > MAX_TRIALS:
        raise InputError(
            f"{cohorts} cohorts of {max(sizes)} would take more than {MAX_TRIALS:,} trials. "
            "Lower --cohorts or --participants."
        )
    size = max(TRIALS_A_BATCH // trials, 1)
    batches = [(first, min(size, people - first)) for first in range(0, people, size)]
    work = partial(_shifts, protocol, analysis, crowd, effect, seed)
    shifts = np.vstack(workers.each(work, batches, "Simulating", S_PER_TRIAL * people * trials))
    by_measure = {
        name: values.reshape(max(sizes), cohorts).T
        for name, values in zip(MEASURES, shifts.T, strict=True)
        if np.isfinite(values).all()
    }
    if not by_measure:
        raise InputError(
            f"{protocol.name}: '{analysis.before}' or '{analysis.after}' measures nothing, as "
            "channel trials have no reach error. Name other blocks in [analysis]."
        )
    return Power(
        analysis,
        design.series.unit,
        {name: float(values.mean()) for name, values in by_measure.items()},
        {name: float(values.std()) for name, values in by_measure.items()},
        {size: _shares(by_measure, size, SIGNS[analysis.tail], alpha) for size in sorted(sizes)},
    )


def _shifts(
    protocol: Protocol,
    analysis: Analysis,
    crowd: Crowd,
    effect: Effect | None,
    seed: int,
    batch: tuple[int, int],
) -> Floats:
    first, count = batch
    unmoved = crowd.population.model_copy(update={"shift_m_per_gain": 0.0})
    design = Design.of(protocol, seed + first)
    rng = np.random.default_rng([seed, first])
    _, measured = (Crowd("none", unmoved) if effect else crowd).perform(design, count, rng)
    weights = np.isfinite(measured[0]).astype(float)
    np.nan_to_num(measured, copy=False)
    shifts: Floats = np.zeros((count, len(MEASURES)))
    for sign, period in ((-1, analysis.before), (1, analysis.after)):
        inside = np.isin(design.series.numbers, trials_in(period or "", design.rows))
        with np.errstate(invalid="ignore"):
            shifts += sign * measured[:, inside].sum(axis=1) / weights[inside].sum(axis=0)
    if effect:
        shifts += rng.normal(*effect, shifts.shape) / M_PER_UNIT[design.series.unit]
    return shifts


def _shares(shifts: dict[str, Floats], size: int, sign: int, alpha: float) -> dict[str, float]:
    """The tail is of the biases. The reach error is tested on both sides."""
    shown = {
        name: paired(values[:, :size]).p(0 if name == REACH else sign) < alpha
        for name, values in shifts.items()
    }
    if all(name in shown for name in LATERAL):
        shown["both"] = np.all([shown[name] for name in LATERAL], axis=0)
    return {name.removesuffix("_m"): float(each.mean()) for name, each in shown.items()}
