"""Choices between two answers, and the fusion of cues by their reliability."""

import math

import numpy as np

from ...config.jit import calculation
from ...config.struct import Floats
from .numerics import TINY, normal_cdf

JND_SDS = 0.6744897501960817  # from the 50% point to the 75% one, without lapses


@calculation
def chance_of_yes(z: float, lapse: float, guess: float) -> float:
    """On a lapse the answer is a coin's toss. `guess` is the chance with no signal at all."""
    return lapse / 2 + (1 - lapse) * (guess + (1 - guess) * normal_cdf(z))


@calculation
def log_chance(chance: float, yes: float, total: float) -> float:
    """Of so many yeses in this order: there is no binomial coefficient."""
    return yes * math.log(max(chance, TINY)) + (total - yes) * math.log(max(1 - chance, TINY))


@calculation
def choices_log_likelihoods(
    z: Floats, yes: Floats, total: Floats, lapse: Floats, guess: Floats
) -> Floats:
    """`z` has a row for each set of parameters, and a column for each stimulus."""
    out = np.zeros(len(z))
    for row in range(len(z)):
        for at in range(len(yes)):
            chance = chance_of_yes(z[row, at], lapse[row], guess[row])
            out[row] += log_chance(chance, yes[at], total[at])
    return out


def fused(values: Floats, sds: Floats) -> tuple[Floats, Floats]:
    """The best estimate from any number of cues along the first axis, and its SD."""
    precisions = np.asarray(sds, float) ** -2
    total = precisions.sum(axis=0)
    return (precisions * values).sum(axis=0) / total, total**-0.5
