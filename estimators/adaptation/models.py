"""The adaptation models as problems to fit: their parameters and their priors."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from ...config.adaptation import Traits
from ...config.struct import Floats, Rows
from ..fitting.fit import Integral, Problem
from ..fitting.parameters import Parameter, Scale, Values
from .series import PROPRIO, REACH, VISUAL, GroupMean, Series
from .sessions import integrated, log_likelihoods, predictions
from .tracker import CONSTANTS, MEASURES
from .traits import NAMES, RATES, RECORD, RETENTIONS, people

M_PER_UNIT = {"m": 1.0, "deg": 0.15 * math.pi / 180}  # for the priors: the arc at a usual target
SIGMAS = ("sigma_v_m", "sigma_p_m", "sigma_y_m")
LEARNING = {
    "bayesian": ("a_v", "a_p", "a_y", "drift_v_m", "drift_p_m", "drift_y_m", *SIGMAS),
    "mle": ("a_y", "eta", "xi", *SIGMAS),
    "single-rate": ("retention", "rate", "sigma_motor", "sigma_state"),
    "two-rate": (
        *("retention_slow", "rate_slow", "retention_fast", "rate_fast"),
        *("sigma_motor", "sigma_state"),
    ),
}
RECALIBRATING = ("bayesian", "mle")
MEASURING = {
    VISUAL: ("pointing_v_m", "bias_v_m"),
    PROPRIO: ("pointing_p_m", "bias_p_m"),
    REACH: ("bias_reach_m",),
}
SLOWEST = ("a_v", "a_p")  # a short session cannot tell these from 1, which `mle` takes them for
ONLY_NOISE = ("pointing_v_m", "pointing_p_m", "sigma_motor", "sigma_state")
LINEAR_SDS = {"bias_v_m": 0.03, "bias_p_m": 0.03, "bias_reach_m": 0.01, "shift_m_per_gain": 0.0015}
LOG_SD, LOGIT_SD = 0.75, 1.5
STARTS = 16  # real people give `bayesian` and `mle` several peaks


def in_unit(name: str, unit: str) -> str:
    return re.sub(r"_m(?=_|$)", f"_{unit}", name)


def is_length(name: str) -> bool:
    return name not in RETENTIONS + RATES


def parameter(name: str, unit: str) -> Parameter:
    """Each prior is centred on the trait's default."""
    typical = Traits.model_fields[name].default
    if not is_length(name):
        below = 1.0 if name in ("a_v", "a_p", "a_y") else np.inf  # it has no steady state at 1
        return Parameter(
            name, typical, LOGIT_SD, Scale.LOGIT, below=below, may_idle=name in SLOWEST
        )
    own = in_unit(name, unit)
    size = 1 / M_PER_UNIT[unit]
    if name in LINEAR_SDS:
        return Parameter(own, typical * size, LINEAR_SDS[name] * size, Scale.LINEAR)
    return Parameter(own, typical * size, LOG_SD, Scale.LOG)


def likelihood_problem(model: str, series: Series) -> Problem:
    parameters, as_people = _parameters(model, [series], is_noisy=True)
    constants = [in_unit(name, series.unit) for name in CONSTANTS]
    places = [constants.index(p.name) for p in parameters if p.scale == Scale.LINEAR]

    def integrate(rows: Floats, prior_sds: Floats) -> Integral:
        (sds := np.zeros(len(CONSTANTS)))[places] = prior_sds
        scores = integrated(model, as_people(rows), series.trials, sds)
        means, variances = scores["constants"][:, places], scores["variances"][:, places]
        return Integral(scores["log_likelihood"], means, variances)

    return Problem(
        parameters,
        lambda rows: log_likelihoods(model, as_people(rows), series.trials),
        int(np.isfinite(series.measured).sum()),
        STARTS,
        _slow_first,
        integrate,
    )


def prediction_errors(model: str, series: Series, values: Values) -> Floats:
    """Of each measure, one step ahead."""
    return series.measured - predictions(model, person(values, series.unit)[0], series.trials)


def person(values: Values, unit: str) -> Rows:
    """In the data's unit. What was not fitted does not touch the data."""
    usual = {name: parameter(name, unit) for name in NAMES}
    return people({name: values.get(own.name, own.typical) for name, own in usual.items()})


def squares_problem(model: str, group: Sequence[Series]) -> Problem:
    parameters, as_people = _parameters(model, group, is_noisy=False)
    mean = GroupMean(group)
    return Problem(
        parameters,
        lambda rows: (mean.of_learners(model, as_people(rows)) - mean.means)[:, mean.has],
        int(mean.has.sum()),
        2 * STARTS if model in RECALIBRATING else STARTS,
        _slow_first,
    )


def _parameters(
    model: str, group: Sequence[Series], is_noisy: bool
) -> tuple[list[Parameter], Callable[[Floats], Rows]]:
    """Those that touch these data, and the way from rows of their values to people."""
    unit = group[0].unit
    measures = {name for series in group for name in series.measures}
    names = [*LEARNING[model], *(n for m in MEASURES if m in measures for n in MEASURING[m])]
    if any(series.trials["gain_n_s_m"].any() for series in group):
        names.append("shift_m_per_gain")
    idle = (*ONLY_NOISE, *(("sigma_y_m",) if model == "mle" else ()))
    names = [name for name in names if is_noisy or name not in idle]
    parameters = [parameter(name, unit) for name in names]
    if model not in RECALIBRATING:  # as in the literature
        parameters = [p._replace(held=0.0) if "bias_reach" in p.name else p for p in parameters]
    usual = person({}, unit).view(np.float64)[None]
    places = [NAMES.index(name) for name in names]

    def as_people(rows: Floats) -> Rows:
        traits = usual.repeat(len(rows), axis=0)
        traits[:, places] = rows
        return traits.view(RECORD)[:, 0]

    return parameters, as_people


def _slow_first(values: Values) -> Values:
    """The slow state is the one that retains more."""
    if values.get("retention_slow", 1) >= values.get("retention_fast", 0):
        return values
    pairs = [(f"{name}_slow", f"{name}_fast") for name in ("retention", "rate")]
    return values | {one: values[other] for pair in pairs for one, other in (pair, pair[::-1])}
