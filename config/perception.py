"""The perception models' names, and a simulated observer. Its defaults are illustrative."""

from typing import Annotated, Literal

from pydantic import Field

from .adaptation import Acuity
from .schema import NonNegative, Number, Positive, Section, Share

Reliability = Literal["high", "medium", "low"]
M_PER_DEGREE = 0.0026  # on our rig, for priors that were published in degrees: the arc at 15 cm
STRATEGIES = {
    "causal-inference": "averaging",
    "causal-inference-selection": "selection",
    "causal-inference-matching": "matching",
}
PRIORS = ("common-cause-prior", "common-cause-prior-free")
RECALIBRATIONS = (
    "recalibration-reliability",
    "recalibration-fixed-ratio",
    "recalibration-causal",
    "recalibration-causal-single-rate",
)
OBSERVERS = ("psychometric", "fusion", *STRATEGIES, *PRIORS, *RECALIBRATIONS, "oddity")


class Senses(Section):
    """Cue 1 is the felt hand, and cue 2 the cloud. The names are `fit`'s; lengths are in metres."""

    sigma_1: Acuity = 0.010
    sigma_2_high: Acuity = 0.004
    sigma_2_medium: Acuity = 0.010
    sigma_2_low: Acuity = 0.020
    sigma_motor: Acuity = 0.005
    slope: Annotated[Number, Field(ge=0.5, le=2)] = 1.0
    bias: Annotated[Number, Field(ge=-0.05, le=0.05)] = 0.005
    mean_prior: Annotated[Number, Field(ge=-1, le=1)] = 0.0
    sigma_prior: Annotated[Positive, Field(le=10)] = 0.26
    p_common: Share = 0.5
    lapse: Share = 0.01
    alpha: Share = 0.01
    alpha_1: Share = 0.01
    alpha_2: Share = 0.001
    alpha_p: Share = 0.01

    def sigma_2(self, reliability: str) -> float:
        return float(getattr(self, f"sigma_2_{reliability}"))


class Observers(Senses):
    """Simulated people: their typical senses, and how they differ."""

    scatter: Annotated[NonNegative, Field(le=1)] = 0.25  # of the logs of noises and of odds
    bias_sd: Annotated[NonNegative, Field(le=0.02)] = 0.005
