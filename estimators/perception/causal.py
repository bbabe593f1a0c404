"""Causal inference (Körding et al. 2007): do two cues have one source, and where is each?

All positions are from the mean of the prior. x is cue 1's measurement, and y cue 2's.
"""

import math
from typing import NamedTuple

import numpy as np

from ...config.jit import calculation
from ...config.struct import Floats, Rows
from .numerics import (
    REACH_SDS,
    TINY,
    even_nodes,
    log_odds,
    logistic,
    normal_cdf,
    panel_nodes,
    quick_exp,
)
from .psychometric import log_chance

STRATEGIES = ("averaging", "selection", "matching")
AVERAGING, SELECTION, MATCHING = range(len(STRATEGIES))
WIDEST, NARROWEST = 0.3, 0.05  # the spacing of nodes, in SDs of their measurement
NODES_A_WIDTH = 1.5  # in the SD of the sharpest thing that is integrated
MAX_NODES = 420  # along one axis


class Belief(NamedTuple):
    """What an observer takes the world to be."""

    variance_1: float
    variance_2: float
    prior_variance: float
    p_common: float


class Answers(NamedTuple):
    """NaN where a question was not asked. Those of one pair of stimuli stand together."""

    estimate_1: Floats
    estimate_2: Floats
    same: Floats
    counts: Floats
    starts: Rows  # of each pair's answers, and then their end


class Cloud(NamedTuple):
    """The estimates that one pair of stimuli may give. Those that go with "same" come first."""

    estimate_1: Floats
    estimate_2: Floats
    weights: Floats


@calculation
def log_evidence(belief: Belief, x: float, y: float) -> tuple[float, float]:
    """For one source, and for two."""
    v1, v2, prior, _ = belief
    spread, apart_1, apart_2 = v1 * v2 + (v1 + v2) * prior, v1 + prior, v2 + prior
    one = math.log(spread) + ((x - y) ** 2 * prior + x * x * v2 + y * y * v1) / spread
    two = math.log(apart_1 * apart_2) + x * x / apart_1 + y * y / apart_2
    return -one / 2 - math.log(math.tau), -two / 2 - math.log(math.tau)


@calculation
def infer(belief: Belief, x: float, y: float) -> tuple[float, float, float, float]:
    """The probability of one source and its place; and the places of two."""
    v1, v2, prior, p_common = belief
    one, two = log_evidence(belief, x, y)
    together = prior * (x * v2 + y * v1) / (v1 * v2 + (v1 + v2) * prior)
    common = logistic(log_odds(p_common) + one - two)
    return common, together, x * prior / (v1 + prior), y * prior / (v2 + prior)


@calculation
def averaged(belief: Belief, x: float, y: float) -> tuple[float, float]:
    common, together, first, second = infer(belief, x, y)
    return first + common * (together - first), second + common * (together - second)


def next_prior(p_common: float, common: float, rate: float) -> float:
    """After a pair whose probability of one source was `common`."""
    return p_common + rate * (common - p_common)


@calculation
def chance_of_same(belief: Belief, stimulus_1: float, stimulus_2: float) -> float:
    """The integral over y is exact."""
    sd_1, sd_2 = math.sqrt(belief.variance_1), math.sqrt(belief.variance_2)
    nodes, weights, total = np.empty(MAX_NODES), np.empty(MAX_NODES), 0.0
    for at in range(_split_nodes(belief, stimulus_1, _spacing(sd_1, sd_2, 1.0), nodes, weights)):
        low, high = _same_between(belief, stimulus_1 + sd_1 * nodes[at])
        inside = normal_cdf((high - stimulus_2) / sd_2) - normal_cdf((low - stimulus_2) / sd_2)
        total += weights[at] * inside
    return min(total, 1.0)


@calculation
def mean_estimates(
    strategy: int, belief: Belief, stimulus_1: float, stimulus_2: float
) -> tuple[float, float]:
    cloud, sharpest = _new_cloud(), math.sqrt(min(belief.variance_1, belief.variance_2))
    _, end = _fill(
        cloud, strategy, belief, stimulus_1, stimulus_2, sharpest, 1.0, strategy == SELECTION
    )
    weights = cloud.weights[:end]
    return (weights * cloud.estimate_1[:end]).sum(), (weights * cloud.estimate_2[:end]).sum()


@calculation
def pairs_log_likelihood(
    strategy: int,
    beliefs: Floats,
    stimuli: Floats,
    answers: Answers,
    motor_sd: float,
    lapse: float,
    stray: float,
    stray_density: float,
    coarseness: float,
) -> float:
    """`beliefs` and `stimuli` have a row for each pair. A lapse tosses a coin."""
    total, cloud = 0.0, _new_cloud()
    for pair in range(len(stimuli)):
        (v1, v2, prior, p_common), (stimulus_1, stimulus_2) = beliefs[pair], stimuli[pair]
        belief, own = (
            Belief(v1, v2, prior, p_common),
            range(answers.starts[pair], answers.starts[pair + 1]),
        )
        points = splits = judges = False
        for at in own:
            has_estimate = not (
                math.isnan(answers.estimate_1[at]) and math.isnan(answers.estimate_2[at])
            )
            points, judges = points or has_estimate, judges or not has_estimate
            splits |= has_estimate and (strategy == SELECTION or not math.isnan(answers.same[at]))
        same = (
            lapse / 2 + (1 - lapse) * chance_of_same(belief, stimulus_1, stimulus_2)
            if judges
            else 0.0
        )
        sharpest, inside, end = math.sqrt(min(v1, v2, motor_sd**2)), 0, 0
        if points:
            inside, end = _fill(
                cloud, strategy, belief, stimulus_1, stimulus_2, sharpest, coarseness, splits
            )
        for at in own:
            first, second, said = answers.estimate_1[at], answers.estimate_2[at], answers.same[at]
            if math.isnan(first) and math.isnan(second):
                total += answers.counts[at] * log_chance(same, said, 1.0)
                continue
            one = _density(cloud, 0, inside, first, second, motor_sd)
            two = _density(cloud, inside, end, first, second, motor_sd)
            anywhere = stray_density ** (2 - math.isnan(first) - math.isnan(second))
            if not math.isnan(said):
                one, two = (1 - lapse) * (one if said else two), lapse * (one + two) / 2
                anywhere /= 2
            density = (1 - stray) * (one + two) + stray * anywhere
            total += answers.counts[at] * math.log(max(density, TINY))
    return total


@calculation
def _density(cloud: Cloud, start: int, end: int, first: float, second: float, sd: float) -> float:
    """Nearly all the time goes here."""
    sharp_1, first = (0.0, 0.0) if math.isnan(first) else (0.5 / sd**2, first)
    sharp_2, second = (0.0, 0.0) if math.isnan(second) else (0.5 / sd**2, second)
    ones, twos, weights = (
        cloud.estimate_1[start:end],
        cloud.estimate_2[start:end],
        cloud.weights[start:end],
    )
    total = 0.0
    for at in range(len(weights)):
        miss_1, miss_2 = ones[at] - first, twos[at] - second
        total += weights[at] * quick_exp(-sharp_1 * miss_1 * miss_1 - sharp_2 * miss_2 * miss_2)
    return float(total / (math.sqrt(math.tau) * sd) ** ((sharp_1 > 0) + (sharp_2 > 0)))


@calculation
def _new_cloud() -> Cloud:
    size = 2 * MAX_NODES**2
    return Cloud(np.empty(size), np.empty(size), np.empty(size))


@calculation
def _fill(
    cloud: Cloud,
    strategy: int,
    belief: Belief,
    stimulus_1: float,
    stimulus_2: float,
    sharpest: float,
    coarseness: float,
    splits: bool,
) -> tuple[int, int]:
    """Returns where the "same" points end, and where all do. Only a split tells the two apart."""
    sd_1, sd_2 = math.sqrt(belief.variance_1), math.sqrt(belief.variance_2)
    across, along = _spacing(sd_1, sharpest, coarseness), _spacing(sd_2, sharpest, coarseness)
    xs, x_weights, ys, y_weights = np.empty((4, MAX_NODES))
    columns = (
        _split_nodes(belief, stimulus_1, across, xs, x_weights)
        if splits
        else even_nodes(REACH_SDS, across, xs, x_weights)
    )
    inside = end = 0
    for is_same in (True, False):
        inside = end
        for at in range(columns if splits or not is_same else 0):
            x, reach = stimulus_1 + sd_1 * xs[at], math.sqrt(max(REACH_SDS**2 - xs[at] ** 2, 0.0))
            if splits:
                low, high = _same_between(belief, x)
                low, high = (low - stimulus_2) / sd_2, (high - stimulus_2) / sd_2
                rows = _part_nodes(low, high, reach, is_same, along, ys, y_weights)
            else:
                rows = even_nodes(reach, along, ys, y_weights)
            for row in range(rows):
                ys[row], y_weights[row] = (
                    stimulus_2 + sd_2 * ys[row],
                    x_weights[at] * y_weights[row],
                )
            end = _add(cloud, end, strategy, belief, x, ys[:rows], y_weights[:rows], is_same)
    return inside, end


@calculation
def _add(
    cloud: Cloud,
    end: int,
    strategy: int,
    belief: Belief,
    x: float,
    ys: Floats,
    weights: Floats,
    is_same: bool,
) -> int:
    ones, twos, out, count = (
        cloud.estimate_1[end:],
        cloud.estimate_2[end:],
        cloud.weights[end:],
        len(ys),
    )
    if strategy == AVERAGING:
        for at in range(count):
            (ones[at], twos[at]), out[at] = averaged(belief, x, ys[at]), weights[at]
        return end + count
    for at in range(count):
        common, together, first, second = infer(belief, x, ys[at])
        if strategy == SELECTION:
            ones[at], twos[at] = (together, together) if is_same else (first, second)
            out[at] = weights[at]
        else:
            ones[at], twos[at], out[at] = together, together, common * weights[at]
            ones[count + at], twos[count + at] = first, second
            out[count + at] = (1 - common) * weights[at]
    return end + count * (2 if strategy == MATCHING else 1)


@calculation
def _spacing(sd: float, sharpest: float, coarseness: float) -> float:
    """It moves smoothly with the parameters, and so the likelihood does."""
    spacing = sharpest / sd / NODES_A_WIDTH
    return coarseness * (min(spacing, WIDEST) if spacing > NARROWEST else NARROWEST)


@calculation
def _window(belief: Belief) -> tuple[float, float, float]:
    """One source is likelier where (y − slope·x)² < base + growth·x²."""
    v1, v2, prior, p_common = belief
    kept = prior / (v1 + prior)
    if_one, if_two, gap = v2 + kept * v1, v2 + prior, kept * prior
    scale = if_one * if_two / gap
    base = scale * (2 * log_odds(p_common) + math.log(if_two / if_one))
    return kept * if_two / gap, base, scale * kept * kept / gap


@calculation
def _same_between(belief: Belief, x: float) -> tuple[float, float]:
    slope, base, growth = _window(belief)
    half = math.sqrt(max(base + growth * x * x, 0.0))
    return slope * x - half, slope * x + half


@calculation
def _split_nodes(
    belief: Belief, stimulus_1: float, spacing: float, nodes: Floats, weights: Floats
) -> int:
    """Of x. With a low prior the window shuts near 0, and no panel may span that kink."""
    _, base, growth = _window(belief)
    if not base < 0:
        return even_nodes(REACH_SDS, spacing, nodes, weights)
    shut, sd = math.sqrt(-base / growth), math.sqrt(belief.variance_1)
    low, high = (-shut - stimulus_1) / sd, (shut - stimulus_1) / sd
    count = _part_nodes(low, high, REACH_SDS, False, spacing, nodes, weights)
    return panel_nodes(max(low, -REACH_SDS), min(high, REACH_SDS), spacing, nodes, weights, count)


@calculation
def _part_nodes(
    low: float,
    high: float,
    reach: float,
    is_inside: bool,
    spacing: float,
    nodes: Floats,
    weights: Floats,
) -> int:
    """Between two bounds, or else beyond them."""
    if is_inside:
        return panel_nodes(max(low, -reach), min(high, reach), spacing, nodes, weights, 0)
    count = panel_nodes(-reach, min(low, reach), spacing, nodes, weights, 0)
    return panel_nodes(max(high, -reach), reach, spacing, nodes, weights, count)
