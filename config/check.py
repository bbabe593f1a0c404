"""Whether a rig can run a protocol. A protocol can never raise a rig's limits."""

import math
from collections.abc import Iterator

from .conditions import Perturbation, Setting, settings
from .errors import InputError
from .fields import ForceField, Movement
from .protocol import Protocol
from .rig import Rig
from .scene import displaced_m
from .schema import Point
from .screen import apply, inverse
from .sense import MIN_REACH_M
from .stability import is_stable
from .steps import Localisation, LocaliseHand, LocaliseTarget
from .tasks import Task

ORDINARY_SPEED_M_S = 0.65  # a brisk reach, which must get its whole field
MARGIN_M = 0.03  # people overshoot, and leaving the workspace stops the session
MINIMUM_JERK_PEAK = 1.875  # the peak speed of a minimum-jerk move over its mean speed


def check_protocol(protocol: Protocol, rig: Rig, source: str) -> None:
    if any(isinstance(step, LocaliseHand) for step in protocol.steps) or protocol.tasks:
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


def check_screen(protocol: Protocol, rig: Rig, source: str) -> None:
    kinds = settings(protocol)
    to_screen = inverse(rig.screen_to_workspace())
    shown = {at: place for each, place in kinds.items() for at in (each.start_m, *each.targets_m)}
    for number, step in enumerate(protocol.steps, 1):
        if isinstance(step, LocaliseTarget):
            shown |= dict.fromkeys(step.positions_m, f"steps[{number}].positions_m")
    for place, task in _tasks(protocol):
        half_m = max(map(protocol.display.cloud_half_width_m, task.reliabilities))
        for x_m, y_m in _ends(task, task.cloud_offsets_m()):
            shown |= {
                (round(x_m + a, 3), round(y_m + b, 3)): f"{place}: a dot"
                for a in (-half_m, half_m)
                for b in (-half_m, half_m)
            }
    for point, place in shown.items():
        if not all(0 <= share <= 1 for share in apply(to_screen, point)):
            raise InputError(
                f"{source}: {place}: {list(point)} is off the screen of rig '{rig.name}'. Move the "
                "point or the screen."
            )


def hand_positions(protocol: Protocol) -> list[tuple[str, Point]]:
    """Everywhere that the right hand is sent, each with its place in the protocol file."""
    places: dict[Point, str] = {}
    for (start_m, targets_m, perturbation), place in settings(protocol).items():
        places.setdefault(start_m, f"{place}: the start")
        for target_m in targets_m:
            places.setdefault(target_m, f"{place}: the target")
            if perturbation.moves_cursor:
                adapted_m = _adapted_hand_m(start_m, target_m, perturbation)
                places.setdefault(adapted_m, f"{place}: the hand, with the cursor on the target")
    for number, step in enumerate(protocol.steps, 1):
        for point in step.positions_m if isinstance(step, LocaliseHand) else ():
            places.setdefault(point, f"steps[{number}].positions_m")
    for place, task in _tasks(protocol):
        places.setdefault(protocol.start_m, "start_m")
        for point in _ends(task, task.hand_offsets_m()):
            places.setdefault(point, f"{place}: the hand")
    return [(place, point) for point, place in places.items()]


def loads(each: Setting, speed_m_s: float) -> Iterator[tuple[Point, complex]]:
    """The force, x + iy, at both ends of each straight reach, were the hand this fast there."""
    for target_m in each.targets_m:
        reach_m = complex(*target_m) - complex(*each.start_m)
        for point_m, ahead_m in ((each.start_m, 0.0), (target_m, abs(reach_m))):
            hand = Movement(ahead_m=ahead_m, ahead_m_s=speed_m_s)
            force_n = complex(*each.perturbation.field.force_n(hand))
            yield point_m, force_n * -1j * reach_m / abs(reach_m)


def peak_force_n(each: Setting, speed_m_s: float) -> float:
    return max(abs(force_n) for _, force_n in loads(each, speed_m_s))


def _problems(protocol: Protocol, rig: Rig) -> Iterator[str]:
    limits = rig.limits
    kinds = settings(protocol)
    for place, point in hand_positions(protocol):
        if not limits.contain(point, MARGIN_M):
            yield (
                f"{place}: {list(point)} is not {MARGIN_M} m inside the workspace of rig "
                f"'{rig.name}' ({limits.workspace()}). Positions are in metres."
            )
    for each, place in kinds.items():
        yield from (f"{place}: {problem}" for problem in _field_problems(each, rig))
    for number, step in enumerate(protocol.steps, 1):
        if isinstance(step, Localisation):
            starts_m = {each.start_m for each in kinds}
            yield from (f"steps[{number}].{p}" for p in _probe_problems(step, starts_m, rig))
    for place, task in _tasks(protocol):
        hands_m = _ends(task, task.hand_offsets_m())
        step = LocaliseHand(
            kind="localise_hand", positions_m=hands_m or (protocol.start_m,), move_s=task.move_s
        )
        yield from (f"{place}.{p}" for p in _probe_problems(step, {protocol.start_m}, rig))
        if any(
            math.dist(protocol.start_m, (x_m, task.y_m)) < MIN_REACH_M for x_m in task.positions_m
        ):
            yield f"{place}: a position must be at least {MIN_REACH_M} m from start_m."


def _tasks(protocol: Protocol) -> list[tuple[str, Task]]:
    return [
        (f"blocks[{n}].step", block.step)
        for n, block in enumerate(protocol.blocks, 1)
        if block.step
    ]


def _ends(task: Task, offsets_m: tuple[float, ...]) -> tuple[Point, ...]:
    return tuple(
        (round(end(task.positions_m) + end(offsets_m), 6), task.y_m)
        for end in (min, max)
        if offsets_m
    )


def _field_problems(each: Setting, rig: Rig) -> Iterator[str]:
    limits = rig.limits
    field = each.perturbation.field
    gain_n_s_m = each.perturbation.gain_n_s_m
    if abs(gain_n_s_m) > limits.max_gain_n_s_m:
        yield (
            f"field.gain_n_s_m: {gain_n_s_m:g} N·s/m is past the limit of rig '{rig.name}', "
            f"{limits.max_gain_n_s_m:g} N·s/m. Lower the gain."
        )
    if (force_n := peak_force_n(each, ORDINARY_SPEED_M_S)) > limits.max_force_n:
        most = {k: int(v * limits.max_force_n / force_n) for k, v in field.numbers.items()}
        yield (
            f"field: on a brisk reach, at {ORDINARY_SPEED_M_S} m/s, it would pass the "
            f"{limits.max_force_n:g} N of rig '{rig.name}'. Lower "
            f"{' and '.join(f'{key} to {value}' for key, value in most.items())}."
        )
    stiffness_n_m, damping_n_s_m = _impedance(field)
    if not is_stable(rig, stiffness_n_m, damping_n_s_m, field.is_stiff):
        yield (
            f"field: rig '{rig.name}' cannot hold {stiffness_n_m:g} N/m and {damping_n_s_m:g} "
            "N·s/m stably. Lower the stiffness or the damping."
        )


def _probe_problems(step: Localisation, starts_m: set[Point], rig: Rig) -> Iterator[str]:
    limits = rig.limits
    for point in step.positions_m:
        if not limits.contain(point):
            yield (
                f"positions_m: {list(point)} is outside the workspace of rig '{rig.name}' "
                f"({limits.workspace()}). Positions are in metres."
            )
    if isinstance(step, LocaliseHand):
        furthest_m = max(math.dist(start_m, p) for start_m in starts_m for p in step.positions_m)
        least_s = MINIMUM_JERK_PEAK * furthest_m / limits.max_passive_speed_m_s
        if step.move_s < least_s:
            yield (
                f"move_s: in {step.move_s:g} s the robot would move the hand faster than "
                f"{limits.max_passive_speed_m_s:g} m/s, the limit of rig '{rig.name}'. Allow at "
                f"least {math.ceil(least_s * 100) / 100:g} s."
            )


def _impedance(field: ForceField) -> tuple[float, float]:
    """How hard it pushes back against a small step, and a slow drift, along either axis."""

    def resistance(axis: int, key: str) -> float:
        return -1000 * field.force_n(Movement(**{key: 0.001}))[axis]

    stiffness_n_m = max(resistance(0, "right_m"), resistance(1, "ahead_m"), 0.0)
    return stiffness_n_m, max(resistance(0, "right_m_s"), resistance(1, "ahead_m_s"), 0.0)


def _adapted_hand_m(start_m: Point, target_m: Point, given: Perturbation) -> Point:
    reach_m = complex(*target_m) - complex(*start_m)
    unshifted_m = displaced_m(reach_m, reach_m, -given.cursor_shift_m, 0.0, None)
    hand_m = complex(*start_m) + displaced_m(unshifted_m, reach_m, 0.0, -given.rotation_deg, None)
    return round(hand_m.real, 3), round(hand_m.imag, 3)
