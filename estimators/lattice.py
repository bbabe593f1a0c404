"""Evenly spread points, which stand in for random ones wherever a result must never vary."""

from functools import cache
from statistics import NormalDist

import numpy as np

from ..config.struct import Floats

PRIMES = [n for n in range(2, 200) if all(n % d for d in range(2, n))]


@cache
def normal_points(count: int, dimensions: int) -> Floats:
    """Standard normal, from a Kronecker lattice. The first is the centre."""
    shares = (0.5 + np.outer(np.arange(count), np.sqrt(PRIMES[:dimensions]))) % 1
    points: Floats = np.vectorize(NormalDist().inv_cdf, otypes=[float])(shares)
    points.flags.writeable = False
    return points
