"""The Bayesian learner's own Kalman filter, on three disturbances that drift."""

from typing import Annotated

import numpy as np

from ...config.jit import jit
from ...config.struct import Floats, Struct

VISUAL, PROPRIO, MOTOR, BELIEFS = range(4)  # the parts of a belief
SEEN, FELT, SURPRISES = range(3)  # the parts of a surprise
MAX_DOUBLINGS = 40  # as good as 2**40 trials of experience
FORGOTTEN = 1e-9  # of the start, after which another doubling changes nothing

Vector = Annotated[Floats, (np.float64, BELIEFS)]
Square = Annotated[Floats, (np.float64, (BELIEFS, BELIEFS))]
Gain = Annotated[Floats, (np.float64, (BELIEFS, SURPRISES))]


class Kalman(Struct):
    """Each sense gives the sum of its own disturbance and the motor one."""

    drift: Vector  # variances, like the noise
    noise: Annotated[Floats, (np.float64, (SURPRISES, SURPRISES))]
    spread: Square
    gain: Gain
    cross: Gain  # between beliefs and surprises


class Doubling(Struct):
    """Room in which to find the steady state."""

    step: Square
    information: Square
    shrink: Square
    first: Square
    second: Square


@jit
def find_gain(kalman: Kalman, sees: bool) -> None:
    cross, spread, noise = kalman.cross, kalman.spread, kalman.noise
    for i in range(BELIEFS):
        cross[i, SEEN] = spread[i, VISUAL] + spread[i, MOTOR]
        cross[i, FELT] = spread[i, PROPRIO] + spread[i, MOTOR]
    seen = noise[SEEN, SEEN] + cross[VISUAL, SEEN] + cross[MOTOR, SEEN]
    both = noise[SEEN, FELT] + cross[VISUAL, FELT] + cross[MOTOR, FELT]
    felt = noise[FELT, FELT] + cross[PROPRIO, FELT] + cross[MOTOR, FELT]
    for i in range(BELIEFS):
        from_seen = (cross[i, SEEN] * felt - cross[i, FELT] * both) / (seen * felt - both**2)
        kalman.gain[i, SEEN] = from_seen if sees else 0.0
        kalman.gain[i, FELT] = (cross[i, FELT] - kalman.gain[i, SEEN] * both) / felt


@jit
def move_spread(kalman: Kalman, kept: Floats) -> None:
    """On to the next trial, after `find_gain`."""
    gain, cross = kalman.gain, kalman.cross
    for i in range(BELIEFS):
        for j in range(i, BELIEFS):
            learnt = gain[i, SEEN] * cross[j, SEEN] + gain[i, FELT] * cross[j, FELT]
            left = kept[i] * (kalman.spread[i, j] - learnt) * kept[j]
            kalman.spread[i, j] = kalman.spread[j, i] = left
        kalman.spread[i, i] += kalman.drift[i]


@jit
def settle(kalman: Kalman, kept: Floats, room: Doubling) -> None:
    """Solve the Riccati equation by doubling: each round covers twice the trials of the last."""
    _start(kalman, kept, room)
    for _ in range(MAX_DOUBLINGS):
        _double(kalman.spread, room)
        left = 0.0
        for i in range(BELIEFS):
            for j in range(BELIEFS):
                left += abs(room.step[i, j])
        if left < FORGOTTEN:
            break


@jit
def _start(kalman: Kalman, kept: Floats, room: Doubling) -> None:
    seen, both, felt = kalman.noise[SEEN, SEEN], kalman.noise[SEEN, FELT], kalman.noise[FELT, FELT]
    for i in range(BELIEFS):
        for j in range(BELIEFS):
            room.step[i, j] = kept[i] if i == j else 0.0
            kalman.spread[i, j] = kalman.drift[i] if i == j else 0.0
            sees_i, feels_i, sees_j, feels_j = i != PROPRIO, i != VISUAL, j != PROPRIO, j != VISUAL
            room.information[i, j] = (
                sees_i * (felt * sees_j - both * feels_j)
                + feels_i * (seen * feels_j - both * sees_j)
            ) / (seen * felt - both**2)


@jit
def _double(spread: Floats, room: Doubling) -> None:
    step, information, shrink, first = room.step, room.information, room.shrink, room.first
    _multiply(information, spread, first, 0.0)
    for i in range(BELIEFS):
        first[i, i] += 1.0
    _invert(first, shrink)
    _multiply(shrink, information, first, 0.0)
    _multiply(step, first, room.second, 0.0)
    _multiply(room.second, step.T, information, 1.0)
    _multiply(shrink, step, first, 0.0)
    _multiply(step.T, spread, room.second, 0.0)
    _multiply(room.second, first, spread, 1.0)
    _multiply(step, first, room.second, 0.0)
    for i in range(BELIEFS):
        for j in range(BELIEFS):
            step[i, j] = room.second[i, j]


@jit
def _multiply(left: Floats, right: Floats, out: Floats, kept: float) -> None:
    """out ← left @ right + kept * out"""
    for i in range(BELIEFS):
        for j in range(BELIEFS):
            total = out[i, j] if kept else 0.0
            for k in range(BELIEFS):
                total += left[i, k] * right[k, j]
            out[i, j] = total


@jit
def _invert(square: Floats, out: Floats) -> None:
    """By cofactors."""
    for i in range(BELIEFS):
        for j in range(BELIEFS):
            i1, i2, j1, j2 = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
            out[j, i] = square[i1, j1] * square[i2, j2] - square[i1, j2] * square[i2, j1]
    determinant = 0.0
    for j in range(BELIEFS):
        determinant += square[0, j] * out[j, 0]
    for i in range(BELIEFS):
        for j in range(BELIEFS):
            out[i, j] /= determinant
