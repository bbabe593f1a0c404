"""How pairs of discrepant cues shift each sense (Hong, Badde & Landy 2021).

All positions are from the mean of the prior. The shifts are random, since each update rests on
noisy measurements, and all answers after the exposure share the one pair of shifts.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...config.jit import calculation
from ...config.struct import Floats
from .causal import Belief, averaged
from .numerics import REACH_SDS

BY_RELIABILITY, FIXED_RATIO, CAUSAL = range(3)
RULES = {
    "recalibration-reliability": BY_RELIABILITY,
    "recalibration-fixed-ratio": FIXED_RATIO,
    "recalibration-causal": CAUSAL,
    "recalibration-causal-single-rate": CAUSAL,
}
TWO_RATES = ("recalibration-fixed-ratio", "recalibration-causal")


def _grid(nodes: Floats, weights: Floats) -> Floats:
    """These nodes across, by three of Gauss and Hermite along: both places, and the weights."""
    along, shares = np.polynomial.hermite_e.hermegauss(3)
    both = np.outer(weights, shares).ravel()
    return np.array([np.repeat(nodes, 3), np.tile(along, len(nodes)), both / both.sum()])


_EVEN = np.linspace(-REACH_SDS, REACH_SDS, 41)
FINE, COARSE = _grid(_EVEN, np.exp(-(_EVEN**2) / 2)), _grid(*np.polynomial.hermite_e.hermegauss(3))


class Learning(NamedTuple):
    rule: int
    rate_1: float
    rate_2: float
    belief: Belief


class Shifts(NamedTuple):
    mean_1: float
    mean_2: float
    variance_1: float
    variance_2: float
    covariance: float


class Evidence(NamedTuple):
    """Answers gain score·shift − precision·shift²/2 in log-likelihood from each sense's shift."""

    score_1: float
    score_2: float
    precision_1: float
    precision_2: float


def learning_of(model: str, values: Mapping[str, float], belief: Belief) -> Learning:
    rates = ("alpha_1", "alpha_2") if model in TWO_RATES else ("alpha", "alpha")
    return Learning(RULES[model], float(values[rates[0]]), float(values[rates[1]]), belief)


@calculation
def steps(learning: Learning, x: float, y: float) -> tuple[float, float]:
    """What one pair of measurements adds to each shift."""
    rule, rate_1, rate_2, belief = learning
    if rule == CAUSAL:
        first, second = averaged(belief, x, y)
        return rate_1 * (first - x), rate_2 * (second - y)
    if rule == BY_RELIABILITY:
        total = belief.variance_1 + belief.variance_2
        rate_1, rate_2 = rate_1 * belief.variance_1 / total, rate_2 * belief.variance_2 / total
    return rate_1 * (y - x), rate_2 * (x - y)


@calculation
def moments(learning: Learning, stimuli_1: Floats, stimuli_2: Floats) -> Shifts:
    """The shifts after these pairs, taken as normal after each. For a linear rule that is exact."""
    across, along, shares = FINE if learning.rule == CAUSAL else COARSE
    shifts = Shifts(0.0, 0.0, 0.0, 0.0, 0.0)
    for at in range(len(stimuli_1)):
        shifts = _after_pair(shifts, learning, stimuli_1[at], stimuli_2[at], across, along, shares)
    return shifts


@calculation
def _after_pair(
    shifts: Shifts,
    learning: Learning,
    stimulus_1: float,
    stimulus_2: float,
    across: Floats,
    along: Floats,
    shares: Floats,
) -> Shifts:
    """The nodes lie closely across the discrepancy, on which the update bends."""
    mean_1, mean_2, c11, c22, c12 = shifts
    s11, s22 = c11 + learning.belief.variance_1, c22 + learning.belief.variance_2
    determinant = s11 * s22 - c12 * c12
    apart = math.sqrt(s11 + s22 - 2 * c12)
    x_across = (c12 - s11) / apart
    y_across = (s22 - c12) / apart
    both = math.sqrt(determinant) / apart
    xs, ys = x_across * across + both * along, y_across * across + both * along
    ones, twos = np.empty_like(xs), np.empty_like(xs)
    for at in range(len(xs)):
        ones[at], twos[at] = steps(
            learning, stimulus_1 + mean_1 + xs[at], stimulus_2 + mean_2 + ys[at]
        )
    f1 = f2 = f11 = f22 = f12 = x1 = x2 = y1 = y2 = 0.0  # means of the steps, and of their products
    for at in range(len(xs)):
        first, second = shares[at] * ones[at], shares[at] * twos[at]
        f1 = f1 + first
        f11 = f11 + first * ones[at]
        f12 = f12 + first * twos[at]
        f2 = f2 + second
        f22 = f22 + second * twos[at]
        x1, x2 = x1 + xs[at] * first, x2 + xs[at] * second
        y1, y2 = y1 + ys[at] * first, y2 + ys[at] * second
    # How each shift goes with each measurement:
    one_x = (c11 * s22 - c12 * c12) / determinant
    one_y = c12 * (s11 - c11) / determinant
    two_x = c12 * (s22 - c22) / determinant
    two_y = (c22 * s11 - c12 * c12) / determinant
    return Shifts(
        mean_1 + f1,
        mean_2 + f2,
        c11 + f11 - f1 * f1 + 2 * (one_x * x1 + one_y * y1),
        c22 + f22 - f2 * f2 + 2 * (two_x * x2 + two_y * y2),
        c12 + f12 - f1 * f2 + one_x * x2 + one_y * y2 + two_x * x1 + two_y * y1,
    )


@calculation
def paths(
    learning: Learning, stimuli_1: Floats, stimuli_2: Floats, draws: Floats
) -> tuple[Floats, Floats]:
    """The shifts at the end of each column of draws, of which a pair takes two rows."""
    ones, twos = np.zeros(draws.shape[1]), np.zeros(draws.shape[1])
    sd_1, sd_2 = math.sqrt(learning.belief.variance_1), math.sqrt(learning.belief.variance_2)
    for pair in range(len(stimuli_1)):
        stimulus_1 = stimuli_1[pair]
        stimulus_2 = stimuli_2[pair]
        xs = draws[2 * pair]
        ys = draws[2 * pair + 1]
        for at in range(len(ones)):
            one, two = steps(
                learning,
                stimulus_1 + ones[at] + sd_1 * xs[at],
                stimulus_2 + twos[at] + sd_2 * ys[at],
            )
            ones[at], twos[at] = ones[at] + one, twos[at] + two
    return ones, twos


def gain_at(evidence: Evidence, ones: Floats | float, twos: Floats | float) -> Floats:
    score_1, score_2, precision_1, precision_2 = evidence
    return np.asarray(
        ones * (score_1 - precision_1 * ones / 2) + twos * (score_2 - precision_2 * twos / 2)
    )


def gain_over(evidence: Evidence, shifts: Shifts) -> float:
    """With normal shifts integrated out. Their covariance may be singular, so is not inverted."""
    score_1, score_2, j1, j2 = evidence
    mean_1, mean_2, c11, c22, c12 = shifts
    g1 = score_1 - j1 * mean_1
    g2 = score_2 - j2 * mean_2
    spread = c11 * c22 - c12 * c12
    determinant = 1 + j1 * c11 + j2 * c22 + j1 * j2 * spread
    square = g1 * g1 * (c11 + j2 * spread) + g2 * g2 * (c22 + j1 * spread) + 2 * g1 * g2 * c12
    return float(
        gain_at(evidence, mean_1, mean_2) + (square / determinant - np.log(determinant)) / 2
    )
