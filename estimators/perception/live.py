"""What can be said of an observer so far, after each trial. Each is exact on a fixed grid."""

import math
from typing import NamedTuple

import numpy as np

from ...config.jit import calculation
from ...config.perception import Senses
from ...config.struct import Floats
from ..lattice import normal_points
from .causal import Belief, chance_of_same
from .psychometric import JND_SDS, chance_of_yes

TYPICAL, LAPSE = Senses(), 0.02
PSES_M, SDS_M = (
    each.ravel()
    for each in np.meshgrid(np.linspace(-0.05, 0.05, 101), np.geomspace(0.001, 0.1, 31))
)
PSE_SD_M, LOG_SD = 0.015, 1.0  # of the priors
KINDS = 256  # of observer, for the common cause
USUAL_RATE, SHARE_MEAN, SHARE_SD, BIAS_SD_M = 0.01, 0.5, 0.4, 0.03


class Estimate(NamedTuple):
    mean: float
    sd: float


class Weights:
    def __init__(self, prior: Floats) -> None:
        self._weights = prior / prior.sum()

    def take(self, chances: Floats, yes: bool) -> None:
        self._weights = self._weights * (chances if yes else 1 - chances)
        self._weights /= self._weights.sum()

    def of(self, values: Floats) -> Estimate:
        mean = float((self._weights * values).sum())
        return Estimate(mean, math.sqrt((self._weights * (values - mean) ** 2).sum()))


class Threshold(Weights):
    """One psychometric function. A level is from the standard."""

    def __init__(self) -> None:
        super().__init__(
            np.exp(
                -((PSES_M / PSE_SD_M) ** 2 + (np.log(SDS_M / TYPICAL.sigma_1) / LOG_SD) ** 2) / 2
            )
        )

    def add(self, level_m: float, is_right: bool) -> None:
        self.take(_chances_of_right((level_m - PSES_M) / SDS_M), is_right)

    @property
    def pse_m(self) -> Estimate:
        return self.of(PSES_M)

    @property
    def jnd_m(self) -> Estimate:
        return self.of(JND_SDS * SDS_M)


class CommonCause(Weights):
    """The prior for one source, among observers whose noises differ too."""

    def __init__(self) -> None:
        super().__init__(np.ones(KINDS))
        odds, self._first, self._second = np.exp(normal_points(KINDS, 3) * [1.5, 0.4, 0.4]).T
        self._priors = odds / (1 + odds)

    def add(self, felt_m: float, seen_m: float, reliability: str, is_same: bool) -> None:
        sds = TYPICAL.sigma_1 * self._first, TYPICAL.sigma_2(reliability) * self._second
        self.take(
            _chances_of_same(*sds, TYPICAL.sigma_prior, self._priors, felt_m, seen_m), is_same
        )

    @property
    def p_common(self) -> Estimate:
        return self.of(self._priors)


class Shift:
    """How far the felt hand has moved: an unknown share of what a usual learner's would.

    Until the hand is localised again after the exposure, this is only the prior.
    """

    def __init__(self) -> None:
        self._usual_m = 0.0
        self._precision = np.diag([BIAS_SD_M**-2, SHARE_SD**-2])  # of the bias, and of the share
        self._information = self._precision @ [0.0, SHARE_MEAN]

    def expose(self, discrepancy_m: float) -> None:
        self._usual_m += USUAL_RATE * (discrepancy_m - self._usual_m)

    def add(self, error_m: float) -> None:
        row = np.array([1.0, self._usual_m])
        variance = TYPICAL.sigma_1**2 + TYPICAL.sigma_motor**2
        self._precision = self._precision + np.outer(row, row) / variance
        self._information = self._information + row * error_m / variance

    @property
    def shift_m(self) -> Estimate:
        (of_bias, of_both), (_, of_share) = self._precision.tolist()
        on_bias, on_share = self._information.tolist()
        determinant = of_bias * of_share - of_both**2
        share = (of_bias * on_share - of_both * on_bias) / determinant
        return Estimate(
            self._usual_m * share, abs(self._usual_m) * math.sqrt(of_bias / determinant)
        )


@calculation
def _chances_of_right(z: Floats) -> Floats:
    return np.array([chance_of_yes(each, LAPSE, 0.0) for each in z])


@calculation
def _chances_of_same(
    sds_1: Floats, sds_2: Floats, prior_sd: float, priors: Floats, x: float, y: float
) -> Floats:
    chances = np.empty(len(priors))
    for at in range(len(priors)):
        belief = Belief(sds_1[at] ** 2, sds_2[at] ** 2, prior_sd**2, priors[at])
        chances[at] = LAPSE / 2 + (1 - LAPSE) * chance_of_same(belief, x, y)
    return chances
