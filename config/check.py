"""Whether a rig can run a protocol. A protocol can never raise a rig's limits."""

import math
from collections.abc import Iterator

from .errors import InputError
from .protocol import Channel, Localisation, LocaliseHand, Protocol
from .rig import Rig
from .schema import Point
from .stability import is_stable

ORDINARY_SPEED_M_S = 0.65  # a brisk reach, which must get its whole field
MARGIN_M = 0.03  # people overshoot, and leaving the workspace stops the session
MINIMUM_JERK_PEAK = 1.875  # the peak speed of a minimum-jerk move over its mean speed


def check_protocol(protocol: Protocol, rig: Rig, source: str) -> None:
    if any(isinstance(step, LocaliseHand) for step in protocol.steps):
        check_passive_move(rig)
    if problem := next(_problems(protocol, rig), None):
        raise InputError(f"{source}: {problem}")


def check_passive_move(rig: Rig) -> None:
    if not is_stable(rig, rig.control.passive_stiffness_n_m, rig.control.passive_damping_n_s_m):
        raise InputError(
            f"Rig '{rig.name}': at {rig.rate_hz} Hz the passive move would not be stable with a "
            f"handle of {rig.control.lightest_kg:g} kg. Raise the rate, or lower the passive "
            "stiffness or damping in [control]."
        )


def hand_positions(protocol: Protocol) -> Iterator[tuple[str, Point]]:
    """Everywhere that the right hand is sent, each with its place in the protocol file."""
    yield "start_m", protocol.start_m
    yield "steps[1].target_m", protocol.reach.target_m
    for number, step in enumerate(protocol.steps, 1):
        if isinstance(step, LocaliseHand):
            yield from ((f"steps[{number}].positions_m", point) for point in step.positions_m)


def _problems(protocol: Protocol, rig: Rig) -> Iterator[str]:
    limits = rig.limits
    for number, block in enumerate(protocol.blocks, 1):
        if abs(block.gain_n_s_m) > limits.max_gain_n_s_m:
            yield (
                f"blocks[{number}].field.gain_n_s_m: {block.gain_n_s_m:g} N·s/m is past the limit "
                f"of rig '{rig.name}', {limits.max_gain_n_s_m:g} N·s/m. Lower the gain."
            )
        if abs(block.gain_n_s_m) * ORDINARY_SPEED_M_S > limits.max_force_n:
            yield (
                f"blocks[{number}].field.gain_n_s_m: at an ordinary {ORDINARY_SPEED_M_S} m/s this "
                f"field would pass the {limits.max_force_n:g} N of rig '{rig.name}'. Lower the "
                f"gain to {math.floor(limits.max_force_n / ORDINARY_SPEED_M_S)} N·s/m."
            )
        walls = block.field
        if isinstance(walls, Channel) and not is_stable(
            rig, walls.stiffness_n_m, walls.damping_n_s_m
        ):
            yield (
                f"blocks[{number}].field: rig '{rig.name}' cannot hold walls of "
                f"{walls.stiffness_n_m:g} N/m and {walls.damping_n_s_m:g} N·s/m stably. "
                "Lower the stiffness or the damping."
            )
    for place, point in hand_positions(protocol):
        if not limits.contain(point, MARGIN_M):
            yield (
                f"{place}: {list(point)} is not {MARGIN_M} m inside the workspace of rig "
                f"'{rig.name}' ({limits.workspace()}). Positions are in metres."
            )
    for number, step in enumerate(protocol.steps, 1):
        if isinstance(step, Localisation):
            for point in step.positions_m:
                if not limits.contain(point):
                    yield (
                        f"steps[{number}].positions_m: {list(point)} is outside the workspace of "
                        f"rig '{rig.name}' ({limits.workspace()}). Positions are in metres."
                    )
        if isinstance(step, LocaliseHand):
            furthest_m = max(math.dist(protocol.start_m, point) for point in step.positions_m)
            least_s = MINIMUM_JERK_PEAK * furthest_m / limits.max_passive_speed_m_s
            if step.move_s < least_s:
                yield (
                    f"steps[{number}].move_s: in {step.move_s:g} s the robot would move the hand "
                    f"faster than {limits.max_passive_speed_m_s:g} m/s, the limit of rig "
                    f"'{rig.name}'. Allow at least {math.ceil(least_s * 100) / 100:g} s."
                )
