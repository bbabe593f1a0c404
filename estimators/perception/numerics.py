"""Small numerical tools, written so that the compiler can do many at once."""

import math

import numpy as np

from ...config.jit import calculation
from ...config.struct import Floats

TINY = 1e-300  # the least probability, so that no logarithm is infinite
REACH_SDS = 6.0  # of every quadrature
GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(8)
PANEL_SPACINGS = 5  # the length of those 8 nodes' panel


@calculation
def quick_exp(x: float) -> float:
    """For x ≤ 0: a short series, squared ten times. It is right to 1e-12 above −25."""
    t = max(x, -690.0) / 1024
    value = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t / 720)))))
    for _ in range(10):
        value *= value
    return value


@calculation
def logistic(x: float) -> float:
    small = quick_exp(-abs(x))
    return (1.0 if x > 0 else small) / (1 + small)


@calculation
def log_odds(probability: float) -> float:
    return math.log(probability) - math.log(1 - probability)  # infinite at either end


@calculation
def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


@calculation
def normal_density(z: float) -> float:
    return quick_exp(-z * z / 2) / math.sqrt(math.tau)


@calculation
def even_nodes(reach: float, spacing: float, nodes: Floats, weights: Floats) -> int:
    """For the mean of a smooth function of a standard normal. Returns how many there are."""
    half = int(reach / spacing)
    for at in range(2 * half + 1):
        nodes[at] = (at - half) * spacing
        weights[at] = spacing * normal_density(nodes[at])
    return 2 * half + 1


@calculation
def panel_nodes(
    low: float, high: float, spacing: float, nodes: Floats, weights: Floats, count: int
) -> int:
    """The same for a part of the line, after `count` others. Returns how many there are then."""
    if not high > low:
        return count
    panels = math.ceil((high - low) / (PANEL_SPACINGS * spacing))
    half = (high - low) / panels / 2
    for panel in range(panels):
        for at in range(len(GAUSS_NODES)):
            nodes[count] = low + half * (2 * panel + 1 + GAUSS_NODES[at])
            weights[count] = half * GAUSS_WEIGHTS[at] * normal_density(nodes[count])
            count += 1
    return count


def sobol_normals(dimensions: int, count: int) -> Floats:
    """The same draws every time, with a row for each dimension."""
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    shares = Sobol(dimensions, seed=1).random(count).clip(1e-9, 1 - 1e-9)
    return np.ascontiguousarray(ndtri(shares).T)
