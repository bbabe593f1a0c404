"""The constants of the adaptation models. The defaults are illustrative, not fitted to people."""

from typing import Annotated

from pydantic import Field

from .schema import NonNegative, Number, Positive, Section, Share

Acuity = Annotated[Number, Field(ge=1e-5, le=1)]
Retention = Annotated[Number, Field(ge=0, lt=1)]
MODELS = ("bayesian", "mle", "single-rate", "two-rate")
LEARNERS = (*MODELS, "none")


class Learning(Section):
    """How a participant senses, moves, learns and points. v: vision, p: proprioception, y: hand."""

    a_v: Retention = 0.999
    a_p: Retention = 0.999
    a_y: Retention = 0.99
    drift_v_m: NonNegative = 0.0006
    drift_p_m: NonNegative = 0.001
    drift_y_m: NonNegative = 0.002
    sigma_v_m: Acuity = 0.005
    sigma_p_m: Acuity = 0.010
    sigma_y_m: Positive = 0.005
    pointing_v_m: Positive = 0.010
    pointing_p_m: Positive = 0.012
    eta: Share = 0.1
    xi: Share = 0.25


class Rates(Section):
    """The state-space models, x ← retention · x + rate · error. The sigmas are lengths."""

    retention: Share = 0.98
    rate: Share = 0.15
    retention_slow: Share = 0.992
    rate_slow: Share = 0.02
    retention_fast: Share = 0.59
    rate_fast: Share = 0.21
    sigma_motor: Positive = 0.005
    sigma_state: NonNegative = 0.001


class Constants(Section):
    """What a person adds to each measure, and how far a unit of gain moves their arm."""

    bias_v_m: Number = 0.0
    bias_p_m: Number = 0.0
    bias_reach_m: Number = 0.0
    shift_m_per_gain: Number = 0.001


class Traits(Constants, Rates, Learning):
    """All that any of the models says of one person."""


class Assumptions(Constants, Learning):
    """The live estimators' priors: their centres, and their spreads."""

    bias_v_sd_m: NonNegative = 0.03
    bias_p_sd_m: NonNegative = 0.03
    bias_reach_sd_m: NonNegative = 0.01
    shift_sd_m_per_gain: NonNegative = 0.001
    scatter: Annotated[NonNegative, Field(le=2)] = 0.5  # of the logs of all noises and rates


class Population(Traits):
    """Simulated people: their typical traits, and how they differ."""

    scatter: Annotated[NonNegative, Field(le=2)] = 0.25  # of the logs of noises, rates and shifts
    pointing_bias_sd_m: NonNegative = 0.02
    reach_bias_sd_m: NonNegative = 0.003
    pointing_walk_m: NonNegative = 0.0  # each pointing bias takes a random step of this SD a trial
    pointing_trend_m: Number = 0.0  # and everybody's moves this far to the right
