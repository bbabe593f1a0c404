"""Which of several stimuli is the odd one (Hospedales & Vijayakumar 2009), and its rival rules.

Each stimulus has two cues. All are the standard but the last, the probe, whose cues are off by
their deltas. Positions are from the standard.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ...config.jit import calculation
from ...config.struct import Floats
from .numerics import logistic, quick_exp, sobol_normals
from .psychometric import fused

DRAWS, BATCH = 32_768, 512  # a batch's numbers stay in the processor's cache
LEGENDRE = np.polynomial.legendre.leggauss(48)
THRESHOLD = 0.66
RAY_STEPS, HALVINGS = 24, 14

Rule = Callable[[Floats, Floats], Floats]  # the chance of success for each pair of deltas


class Viewer(NamedTuple):
    sigma_1: float  # at a stimulus of 0
    sigma_2: float
    p_common: float
    sigma_prior: float = 20.0
    beta: float = 0.0  # cue 1's SD falls by exp(−beta·|stimulus|), as texture's does with slant
    standard: float = 0.0
    stimuli: int = 3

    def sds_1(self, deltas_1: Floats) -> Floats:
        return np.asarray(self.sigma_1 * np.exp(-self.beta * np.abs(self.standard + deltas_1)))


@calculation
def log_scores(
    ones: Floats, twos: Floats, v1: Floats, v2: float, prior: float, p_common: float
) -> tuple[Floats, Floats]:
    """For each stimulus being the odd one: with one source for its cues, and with two.

    The measurements have a row for each stimulus, and a column for each trial.
    """
    stimuli, trials = ones.shape
    joint = np.empty_like(ones)
    apart = np.empty_like(ones)
    sums = np.zeros(trials)
    squares = np.zeros(trials)
    for o in range(stimuli):
        for t in range(trials):
            sums[t] += ones[o, t] / v1[o] + twos[o, t] / v2
            squares[t] += ones[o, t] ** 2 / v1[o] + twos[o, t] ** 2 / v2
    noise = np.log(math.tau * v1).sum() + stimuli * math.log(math.tau * v2)
    for o in range(stimuli):
        j1 = 1 / prior + 1 / v1[o]
        j2 = 1 / prior + 1 / v2
        j_both = 1 / prior + 1 / v1[o] + 1 / v2
        j_rest = 2 / prior + (1 / v1).sum() + stimuli / v2 - j_both
        if_one = np.log(p_common) - (noise + math.log(prior**2 * j_rest * j_both)) / 2
        if_two = np.log1p(-p_common) - (noise + math.log(prior**3 * j_rest * j1 * j2)) / 2
        own = v1[o]
        for t in range(trials):
            h1, h2 = ones[o, t] / own, twos[o, t] / v2
            rest = ((sums[t] - h1 - h2) ** 2 / j_rest - squares[t]) / 2
            joint[o, t] = if_one + rest + (h1 + h2) ** 2 / j_both / 2
            apart[o, t] = if_two + rest + (h1 * h1 / j1 + h2 * h2 / j2) / 2
    return joint, apart


@calculation
def posterior(joint: Floats, apart: Floats) -> tuple[Floats, Floats]:
    """The probability that each is the odd one, and that the odd one's cues have one source."""
    stimuli, trials = joint.shape
    top = np.full(trials, -np.inf)
    total = np.zeros(trials)
    fusion = np.zeros(trials)
    odd = np.empty_like(joint)
    for o in range(stimuli):
        for t in range(trials):
            top[t] = max(top[t], joint[o, t], apart[o, t])
    for o in range(stimuli):
        for t in range(trials):
            one, two = quick_exp(joint[o, t] - top[t]), quick_exp(apart[o, t] - top[t])
            odd[o, t] = one + two
            total[t] = total[t] + one + two
            fusion[t] = fusion[t] + one
    for o in range(stimuli):
        for t in range(trials):
            odd[o, t] /= total[t]
    return odd, fusion / total


def rates(
    viewer: Viewer, deltas_1: Floats, deltas_2: Floats, softness: float = 0.0, draws: int = DRAWS
) -> tuple[Floats, Floats]:
    """How often the probe is picked, and how often its cues are reported as fused.

    With some softness a near tie counts in part, which makes the rate smooth enough to fit.
    """
    deltas_1, deltas_2 = np.broadcast_arrays(
        np.asarray(deltas_1, float), np.asarray(deltas_2, float)
    )
    sds = np.full((deltas_1.size, viewer.stimuli), viewer.sds_1(np.zeros(1)))
    sds[:, -1] = viewer.sds_1(deltas_1.ravel())
    given = float(viewer.sigma_2), float(viewer.sigma_prior) ** 2, float(viewer.p_common), softness
    success, fusing = _rates(
        deltas_1.flatten(), deltas_2.flatten(), sds, _draws(viewer.stimuli, draws), *given
    )
    return success.reshape(deltas_1.shape), fusing.reshape(deltas_1.shape)


@calculation
def _rates(
    deltas_1: Floats,
    deltas_2: Floats,
    sds_1: Floats,
    draws: Floats,
    sd_2: float,
    prior: float,
    p_common: float,
    softness: float,
) -> tuple[Floats, Floats]:
    probes, stimuli = sds_1.shape
    count = draws.shape[1]
    success = np.zeros(probes)
    fusing = np.zeros(probes)
    ones = np.empty((stimuli, BATCH))
    twos = np.empty((stimuli, BATCH))
    for probe in range(probes):
        for first in range(0, count, BATCH):
            for o in range(stimuli):
                is_probe = o == stimuli - 1
                sd_1 = sds_1[probe, o]
                xs = draws[2 * o, first:]
                ys = draws[2 * o + 1, first:]
                delta_1, delta_2 = is_probe * deltas_1[probe], is_probe * deltas_2[probe]
                for t in range(BATCH):
                    ones[o, t], twos[o, t] = delta_1 + sd_1 * xs[t], delta_2 + sd_2 * ys[t]
            joint, apart = log_scores(ones, twos, sds_1[probe] ** 2, sd_2**2, prior, p_common)
            odd, fusion = posterior(joint, apart)
            success[probe] += _wins(odd, softness) / count
            fusing[probe] += (fusion > 0.5).sum() / count
    return success, fusing


@calculation
def _wins(odd: Floats, softness: float) -> float:
    probe, rival, wins = odd[-1], odd[0], 0.0
    for o in range(1, len(odd) - 1):
        rival = np.maximum(rival, odd[o])
    for t in range(len(probe)):
        lead = (probe[t] - rival[t]) / (probe[t] + rival[t])
        wins += logistic(lead / softness) if softness else lead > 0
    return wins


def triangle_success(d: Floats) -> Floats:
    """Of picking the one of three that is furthest from their mean, at d SDs along one axis."""
    from scipy.special import ndtr

    nodes, weights = LEGENDRE
    u = 4 * (nodes + 1)
    pull = np.asarray(d, float)[..., None] * math.sqrt(2 / 3)
    chances = ndtr(pull - u * math.sqrt(3)) + ndtr(-pull - u * math.sqrt(3))
    return np.asarray(chances @ (8 * weights * np.exp(-u * u / 2)) / math.sqrt(math.tau))


def rules(viewer: Viewer) -> dict[str, Rule]:
    """Structure inference and its rivals."""
    usual_sd = float(viewer.sds_1(np.zeros(1))[0])

    def single(deltas_1: Floats, deltas_2: Floats) -> Floats:
        return np.maximum(*alone(viewer, deltas_1, deltas_2))

    def mandatory(deltas_1: Floats, deltas_2: Floats) -> Floats:
        sds = np.array(np.broadcast_arrays(viewer.sds_1(deltas_1), viewer.sigma_2))
        delta, sd = fused(np.array([deltas_1, deltas_2]), sds)
        _, usual = fused(np.zeros(2), np.array([usual_sd, viewer.sigma_2]))
        return _furthest(viewer, [delta / usual], [sd / usual])

    def triangle(deltas_1: Floats, deltas_2: Floats) -> Floats:
        deltas = [deltas_1 / usual_sd, deltas_2 / viewer.sigma_2]
        return _furthest(
            viewer, deltas, [viewer.sds_1(deltas_1) / usual_sd, np.ones_like(deltas_2)]
        )

    return {
        "structure inference": lambda deltas_1, deltas_2: rates(viewer, deltas_1, deltas_2)[0],
        "single cue": single,
        "mandatory fusion": mandatory,
        "triangle rule": triangle,
    }


def alone(
    viewer: Viewer, deltas_1: Floats, deltas_2: Floats, softness: float = 0.0
) -> tuple[Floats, Floats]:
    """The success with each cue by itself."""
    usual_sd = viewer.sds_1(np.zeros(1))[0]
    first = _furthest(viewer, [deltas_1 / usual_sd], [viewer.sds_1(deltas_1) / usual_sd], softness)
    return first, _furthest(viewer, [deltas_2 / viewer.sigma_2], [np.ones_like(deltas_2)], softness)


def _furthest(
    viewer: Viewer, deltas: list[Floats], sds: list[Floats], softness: float = 0.0
) -> Floats:
    """The triangle rule along each of these axes, in SDs of the standard."""
    if viewer.stimuli == 3 and len(deltas) == 1 and not viewer.beta:
        return triangle_success(deltas[0])
    offsets, sizes = (np.array(each, float).reshape(len(deltas), -1) for each in (deltas, sds))
    return _count_furthest(offsets, sizes, _draws(viewer.stimuli, DRAWS), softness).reshape(
        np.shape(deltas[0])
    )


@calculation
def _count_furthest(deltas: Floats, sds: Floats, draws: Floats, softness: float) -> Floats:
    stimuli = len(draws) // 2
    count = draws.shape[1]
    success = np.zeros(deltas.shape[1])
    for probe in range(len(success)):
        distances = np.zeros((stimuli, count))
        for axis in range(len(deltas)):
            seen = draws[axis::2].copy()
            seen[-1] = deltas[axis, probe] + sds[axis, probe] * seen[-1]
            middle = seen.sum(axis=0) / stimuli
            for o in range(stimuli):
                for t in range(count):
                    distances[o, t] += (seen[o, t] - middle[t]) ** 2
        success[probe] = _wins(distances, softness) / count
    return success


def thresholds(rule: Rule, directions: Floats, furthest: float) -> Floats:
    """The least multiple of each row of two deltas that gives 66%. Infinite if none does."""
    steps = np.linspace(0, furthest, RAY_STEPS + 1)
    succeeds = rule(*directions.T[:, :, None] * steps) >= THRESHOLD
    high = steps[succeeds.argmax(axis=1)]
    low = high - steps[1]
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        is_past = rule(*directions.T * middle) >= THRESHOLD
        low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
    return np.where(succeeds.any(axis=1), (low + high) / 2, np.inf)


@cache
def _draws(stimuli: int, count: int) -> Floats:
    return sobol_normals(2 * stimuli, count)
