"""Causal inference (Körding et al. 2007): do two cues have one source, and where is each?

All positions are from the mean of the prior. x is cue 1's measurement, and y cue 2's.
"""

import math
from typing import NamedTuple

import numpy as np

from ...config.jit import calculation
from ...config.struct import Floats
from .numerics import (
    REACH_SDS,
    even_nodes,
    log_odds,
    logistic,
    normal_cdf,
    panel_nodes,
)

WIDEST, NARROWEST = 0.3, 0.05  # the spacing of nodes, in SDs of their measurement
NODES_A_WIDTH = 1.5  # in the SD of the sharpest thing that is integrated
MAX_NODES = 420  # along one axis


class Belief(NamedTuple):
    """What an observer takes the world to be."""

    variance_1: float
    variance_2: float
    prior_variance: float
    p_common: float


@calculation
def log_evidence(belief: Belief, x: float, y: float) -> tuple[float, float]:
    """For one source, and for two."""
    v1, v2, prior, _ = belief
    spread = v1 * v2 + (v1 + v2) * prior
    apart_1 = v1 + prior
    apart_2 = v2 + prior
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
    nodes = np.empty(MAX_NODES)
    weights = np.empty(MAX_NODES)
    total = 0.0
    for at in range(split_nodes(belief, stimulus_1, node_spacing(sd_1, sd_2, 1.0), nodes, weights)):
        low, high = same_between(belief, stimulus_1 + sd_1 * nodes[at])
        inside = normal_cdf((high - stimulus_2) / sd_2) - normal_cdf((low - stimulus_2) / sd_2)
        total += weights[at] * inside
    return min(total, 1.0)


@calculation
def node_spacing(sd: float, sharpest: float, coarseness: float) -> float:
    """It moves smoothly with the parameters, and so the likelihood does."""
    spacing = sharpest / sd / NODES_A_WIDTH
    return coarseness * (min(spacing, WIDEST) if spacing > NARROWEST else NARROWEST)


@calculation
def _window(belief: Belief) -> tuple[float, float, float]:
    """One source is likelier where (y − slope·x)² < base + growth·x²."""
    v1, v2, prior, p_common = belief
    kept = prior / (v1 + prior)
    if_one = v2 + kept * v1
    if_two = v2 + prior
    gap = kept * prior
    scale = if_one * if_two / gap
    base = scale * (2 * log_odds(p_common) + math.log(if_two / if_one))
    return kept * if_two / gap, base, scale * kept * kept / gap


@calculation
def same_between(belief: Belief, x: float) -> tuple[float, float]:
    slope, base, growth = _window(belief)
    half = math.sqrt(max(base + growth * x * x, 0.0))
    return slope * x - half, slope * x + half


@calculation
def split_nodes(
    belief: Belief, stimulus_1: float, spacing: float, nodes: Floats, weights: Floats
) -> int:
    """Of x. With a low prior the window shuts near 0, and no panel may span that kink."""
    _, base, growth = _window(belief)
    if not base < 0:
        return even_nodes(REACH_SDS, spacing, nodes, weights)
    shut = math.sqrt(-base / growth)
    sd = math.sqrt(belief.variance_1)
    low = (-shut - stimulus_1) / sd
    high = (shut - stimulus_1) / sd
    count = part_nodes(low, high, REACH_SDS, False, spacing, nodes, weights)
    return panel_nodes(max(low, -REACH_SDS), min(high, REACH_SDS), spacing, nodes, weights, count)


@calculation
def part_nodes(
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
