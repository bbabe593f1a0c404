"""Trials in which the emulated hand repeats given reaches."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...config.blocks import Block
from ...config.conditions import Perturbation
from ...config.errors import InputError
from ...config.fields import Channel, Outward
from ...config.protocol import Protocol
from ...config.rig import Limits, Rig
from ...config.schedule import Trial, schedule
from ...config.sense import MIN_REACH_M
from ...config.steps import Reach
from ...devices.emulator.playback import REACTION_S, Path
from .reaches import Samples

DEFAULT_GAIN_N_S_M = 30.0
# Of the rig's speed limit. Between samples, and on starting from rest, the spline is faster.
SPEED_SHARE, START_SPEED_SHARE = 0.9, 0.25
SPARE_S = 10.0  # for the return that playback adds


def default_protocol(reaches: int) -> Protocol:
    """The outward field on every reach."""
    field = Outward(gain_n_s_m=DEFAULT_GAIN_N_S_M)
    block = Block(name="replay", trials=reaches, field=field)
    return Protocol(name="replay", steps=(Reach(target_m=(0.0, 0.15)),), blocks=(block,))


def replay_trials(
    reaches: Sequence[Samples], protocol: Protocol, rig: Rig, as_recorded: bool
) -> tuple[list[Trial], list[Path]]:
    """One trial for each reach, with the protocol's perturbation or with the recorded one."""
    recorded = [s.recorded for s in reaches if s.recorded and as_recorded]
    planned = [(start["block"], Perturbation.described(start)) for start in recorded] or [
        (trial.block, trial.perturbation)
        for trial in schedule(protocol, seed=0)
        if trial.number > 0
    ]
    if len(planned) < len(reaches):
        raise InputError(
            f"Protocol '{protocol.name}' has {len(planned)} trials, but there are {len(reaches)} "
            f"reaches to play. Lengthen it, or add --trials {len(planned)}."
        )
    trials, paths = [], []
    for number, (samples, (block, given)) in enumerate(zip(reaches, planned, strict=False), 1):
        path = Path.through(samples.t_s, samples.points_m)
        if isinstance(given.field, Channel):
            raise InputError(f"{samples.place} is a channel trial, and walls cannot hold a replay.")
        start_m, target_m = _start_and_target_m(samples)
        _require_playable(samples, path, rig.limits)
        reach = protocol.reach.model_copy(update={"timeout_s": path.duration_s + SPARE_S})
        steps, least_s = ((reach, target_m),), REACTION_S + path.duration_s
        trials.append(Trial(number - 1, number, block, given, start_m, steps, least_s=least_s))
        paths.append(path)
    return trials, paths


def _start_and_target_m(samples: Samples) -> tuple[Any, Any]:
    """A table names no target, so its reaches are taken to go straight ahead."""
    if samples.recorded:
        return samples.recorded["start_m"], samples.recorded["target_m"]
    start_m, furthest_y_m = complex(samples.points_m[0]), float(samples.points_m.imag.max())
    if furthest_y_m - start_m.imag < MIN_REACH_M:
        raise InputError(
            f"{samples.place} goes only {furthest_y_m - start_m.imag:.3g} m along +y, and a reach "
            f"needs {MIN_REACH_M} m. Check --length-unit and the axes, or remove the trial."
        )
    return (start_m.real, start_m.imag), (start_m.real, furthest_y_m)


def _require_playable(samples: Samples, path: Path, limits: Limits) -> None:
    """Say now what would otherwise end the replay with a safety stop."""
    points_m = path.terms_m.sum(axis=1)
    x_m, y_m = points_m.real, points_m.imag
    if not (limits.contain((x_m.min(), y_m.min())) and limits.contain((x_m.max(), y_m.max()))):
        raise InputError(
            f"{samples.place} spans x {x_m.min():.3g} to {x_m.max():.3g} m and y {y_m.min():.3g} "
            f"to {y_m.max():.3g} m, which leaves the rig's workspace ({limits.workspace()}). If "
            "its lengths are not metres, add --length-unit cm or mm."
        )
    speeds_m_s = np.abs(np.diff(samples.points_m)) / np.diff(samples.t_s)
    if speeds_m_s[0] > START_SPEED_SHARE * limits.max_speed_m_s:
        raise InputError(
            f"{samples.place} starts at {speeds_m_s[0]:.3g} m/s. Include the samples before the "
            "movement: the handle has to start from rest."
        )
    if speeds_m_s.max() > SPEED_SHARE * limits.max_speed_m_s:
        raise InputError(
            f"{samples.place} moves at {speeds_m_s.max():.3g} m/s after "
            f"{samples.t_s[speeds_m_s.argmax()] - samples.t_s[0]:.3g} s, too near the rig's "
            f"limit of {limits.max_speed_m_s:g} m/s. If that is a jump of the sensor, remove it."
        )
