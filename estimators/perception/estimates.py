"""Where an observer who infers causes would point, and how likely their answers are."""

import math
from typing import NamedTuple

import numpy as np

from ...config.jit import calculation
from ...config.struct import Floats, Rows
from .causal import (
    MAX_NODES,
    Belief,
    averaged,
    chance_of_same,
    infer,
    node_spacing,
    part_nodes,
    same_between,
    split_nodes,
)
from .numerics import (
    REACH_SDS,
    TINY,
    even_nodes,
    quick_exp,
)
from .psychometric import log_chance

STRATEGIES = ("averaging", "selection", "matching")
AVERAGING, SELECTION, MATCHING = range(len(STRATEGIES))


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
def mean_estimates(
    strategy: int, belief: Belief, stimulus_1: float, stimulus_2: float
) -> tuple[float, float]:
    cloud = _new_cloud()
    sharpest = math.sqrt(min(belief.variance_1, belief.variance_2))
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
        v1, v2, prior, p_common = beliefs[pair]
        stimulus_1, stimulus_2 = stimuli[pair]
        belief = Belief(v1, v2, prior, p_common)
        own = range(answers.starts[pair], answers.starts[pair + 1])
        points = splits = judges = False
        for at in own:
            has_estimate = not (
                math.isnan(answers.estimate_1[at]) and math.isnan(answers.estimate_2[at])
            )
            points = points or has_estimate
            judges = judges or not has_estimate
            splits |= has_estimate and (strategy == SELECTION or not math.isnan(answers.same[at]))
        same = (
            lapse / 2 + (1 - lapse) * chance_of_same(belief, stimulus_1, stimulus_2)
            if judges
            else 0.0
        )
        sharpest = math.sqrt(min(v1, v2, motor_sd**2))
        inside = 0
        end = 0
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
    ones = cloud.estimate_1[start:end]
    twos = cloud.estimate_2[start:end]
    weights = cloud.weights[start:end]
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
    across = node_spacing(sd_1, sharpest, coarseness)
    along = node_spacing(sd_2, sharpest, coarseness)
    xs, x_weights, ys, y_weights = np.empty((4, MAX_NODES))
    columns = (
        split_nodes(belief, stimulus_1, across, xs, x_weights)
        if splits
        else even_nodes(REACH_SDS, across, xs, x_weights)
    )
    inside = end = 0
    for is_same in (True, False):
        inside = end
        for at in range(columns if splits or not is_same else 0):
            x = stimulus_1 + sd_1 * xs[at]
            reach = math.sqrt(max(REACH_SDS**2 - xs[at] ** 2, 0.0))
            if splits:
                low, high = same_between(belief, x)
                low, high = (low - stimulus_2) / sd_2, (high - stimulus_2) / sd_2
                rows = part_nodes(low, high, reach, is_same, along, ys, y_weights)
            else:
                rows = even_nodes(reach, along, ys, y_weights)
            for row in range(rows):
                ys[row] = stimulus_2 + sd_2 * ys[row]
                y_weights[row] = x_weights[at] * y_weights[row]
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
    ones = cloud.estimate_1[end:]
    twos = cloud.estimate_2[end:]
    out = cloud.weights[end:]
    count = len(ys)
    if strategy == AVERAGING:
        for at in range(count):
            ones[at], twos[at] = averaged(belief, x, ys[at])
            out[at] = weights[at]
        return end + count
    for at in range(count):
        common, together, first, second = infer(belief, x, ys[at])
        if strategy == SELECTION:
            ones[at], twos[at] = (together, together) if is_same else (first, second)
            out[at] = weights[at]
        else:
            ones[at] = together
            twos[at] = together
            out[at] = common * weights[at]
            ones[count + at], twos[count + at] = first, second
            out[count + at] = (1 - common) * weights[at]
    return end + count * (2 if strategy == MATCHING else 1)
