"""The constants of the adaptation models. The defaults are illustrative, not fitted to people."""

from typing import Annotated

from pydantic import Field

from .schema import NonNegative, Number, Positive, Section, Share

Acuity = Annotated[Number, Field(ge=1e-5, le=1)]
Retention = Annotated[Number, Field(ge=0, lt=1)]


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


class Assumptions(Learning):
    """What the live tracker assumes: the learning above, and priors on a person's constants."""

    bias_v_m: Number = 0.0
    bias_p_m: Number = 0.0
    bias_reach_m: Number = 0.0
    shift_m_per_gain: Number = 0.001
    bias_v_sd_m: NonNegative = 0.03
    bias_p_sd_m: NonNegative = 0.03
    bias_reach_sd_m: NonNegative = 0.01
    shift_sd_m_per_gain: NonNegative = 0.001
