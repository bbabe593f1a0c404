"""Tests of whether a group has shifted. Each takes many groups at once, along the last axis."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ..config.struct import Floats

OUTLYING_SDS = 2.0


class TTest(NamedTuple):
    mean: Floats
    error: Floats  # the mean's standard error
    df: Floats
    effect_size: Floats  # Cohen's d: the mean over the SD

    @property
    def t(self) -> Floats:
        return self.mean / self.error

    @property
    def margin(self) -> Floats:
        """Half of the 95% interval."""
        return np.asarray(stdtrit(self.df, 0.975) * self.error)

    def p(self, sign: int = 0) -> Floats:
        """One-tailed, for a mean of this sign. Two-sided for 0."""
        return np.asarray(
            stdtr(self.df, -sign * self.t) if sign else 2 * stdtr(self.df, -abs(self.t))
        )


def paired(shifts: Floats) -> TTest:
    mean = shifts.mean(axis=-1)
    sd = shifts.std(axis=-1, ddof=1)
    count = shifts.shape[-1]
    return TTest(mean, sd / np.sqrt(count), np.asarray(count - 1.0), mean / sd)


def welch(first: Floats, second: Floats) -> TTest:
    """Of the first group's mean less the second's."""
    one, other = paired(first), paired(second)
    variance = one.error**2 + other.error**2
    mean = one.mean - other.mean
    df = variance**2 / (one.error**4 / one.df + other.error**4 / other.df)
    sd = np.sqrt((first.var(axis=-1, ddof=1) + second.var(axis=-1, ddof=1)) / 2)
    return TTest(mean, np.sqrt(variance), df, mean / sd)


def outlying(shifts: Floats) -> Floats:
    """Who is far from the group's mean. A missing shift is not."""
    distances = np.abs(shifts - np.nanmean(shifts))
    return np.asarray(distances > OUTLYING_SDS * np.nanstd(shifts, ddof=1))
