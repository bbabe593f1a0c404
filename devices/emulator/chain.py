"""The mechanics of two links on a fixed base: the robot's linkage, and the person's arm.

In the emulator a planar vector is the complex number x + iy, so `1j * v` turns v to the left.
"""

import math
from typing import NamedTuple

from ...config.jit import jit
from ...config.struct import Struct


class Chain(Struct):
    base_m: complex
    first_m: float
    second_m: float
    mirrored: bool
    # Inertias for the links' absolute angles; the coupling acts by the cosine between them.
    first_kg_m2: float
    second_kg_m2: float
    coupling_kg_m2: float


class Links(NamedTuple):
    """Base to elbow, and elbow to hand."""

    first: complex
    second: complex


@jit
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@jit
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@jit
def links_to(chain: Chain, hand_m: complex) -> Links:
    """Unless the chain is mirrored, the second link turns left from the first, as a right arm's."""
    span = hand_m - chain.base_m
    span_m2 = dot(span, span)
    along = (1 + (chain.first_m**2 - chain.second_m**2) / span_m2) / 2
    aside = math.sqrt(max(chain.first_m**2 / span_m2 - along**2, 1e-4))  # never quite straight
    first = span * complex(along, aside if chain.mirrored else -aside)
    return Links(first, span - first)


@jit
def joint_rates(links: Links, hand: complex) -> tuple[float, float]:
    """How fast each link turns, given the hand's velocity."""
    area_m2 = cross(links.first, links.second)
    return dot(hand, links.second) / area_m2, -dot(hand, links.first) / area_m2


@jit
def hand_force_n(links: Links, first_nm: float, second_nm: float) -> complex:
    area_m2 = cross(links.first, links.second)
    return first_nm / area_m2 * links.second - second_nm / area_m2 * links.first


@jit
def inertial_force_n(
    chain: Chain, links: Links, velocity_m_s: complex, acceleration_m_s2: complex
) -> complex:
    """The force at the hand that this motion of the links takes."""
    first_rad_s, second_rad_s = joint_rates(links, velocity_m_s)
    turning = acceleration_m_s2 + first_rad_s**2 * links.first + second_rad_s**2 * links.second
    first_rad_s2, second_rad_s2 = joint_rates(links, turning)
    coupling = chain.coupling_kg_m2 / (chain.first_m * chain.second_m)
    by_cosine = coupling * dot(links.first, links.second)
    by_sine = coupling * cross(links.first, links.second)
    return hand_force_n(
        links,
        chain.first_kg_m2 * first_rad_s2 + by_cosine * second_rad_s2 - by_sine * second_rad_s**2,
        chain.second_kg_m2 * second_rad_s2 + by_cosine * first_rad_s2 + by_sine * first_rad_s**2,
    )
