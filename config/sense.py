"""Whether a protocol says what its author can have meant, whatever the rig."""

import itertools
import math
from collections.abc import Iterator

from .conditions import Perturbation, Setting, endings, layers, setting, settings
from .protocol import Protocol

MIN_REACH_M = 0.02
WEAK_GAIN_N_S_M, WEAK_WALL_N_M, WEAK_SPRING_N_M, SMALL_SHIFT_M = 1.0, 200.0, 3.0, 0.001
ROUND_DEG, MAX_JUDGED_DEG = 15, 60


def contradictions(protocol: Protocol) -> Iterator[str]:
    for each, place in settings(protocol).items():
        yield from (f"{place}: {problem}" for problem in _of_setting(each, protocol))
    trained: dict[int, set[Perturbation]] = {}
    for place, (block, *own) in layers(protocol):
        given = setting(protocol, block, *own).perturbation
        layered = (*own[::-1], block)
        if layered[0].clamp_deg and given.feedback != "clamp":
            yield f'{place}: clamp_deg does nothing without feedback = "clamp". Add that.'
        aim = next((condition for condition in layered if condition.aim), protocol.reach)
        if layered[0].distance_m and not aim.directions_deg:
            yield f"{place}: distance_m does nothing without directions_deg. Add those."
        if block.until and layered[0] is not block.catch:
            trained.setdefault(id(block), set()).add(given)
            if len(trained[id(block)]) > 1 or not _can_be_judged(given):
                yield (
                    f"{place}: `until` needs one gain, shift or rotation (up to {MAX_JUDGED_DEG}°) "
                    "to adapt to, the same on all but catch trials."
                )
    if protocol.reach.distance_m and not _has_directions(protocol):
        yield "steps[1]: distance_m does nothing without directions_deg. Add those."
    for earlier, block in itertools.pairwise(protocol.running_order):
        if block.ramp and len(endings(protocol, earlier)) > 1:
            yield (
                f"block '{block.name}': its ramp has no one place to start, since '{earlier.name}' "
                "mixes conditions. Put a block of one trial between them."
            )


def _can_be_judged(given: Perturbation) -> bool:
    return (
        bool(given.gain_n_s_m or given.moves_cursor) and abs(given.rotation_deg) <= MAX_JUDGED_DEG
    )


def _has_directions(protocol: Protocol) -> bool:
    conditions = (condition for _, layered in layers(protocol) for condition in layered)
    return any(part.directions_deg for part in (protocol.reach, *conditions))


def _of_setting(each: Setting, protocol: Protocol) -> Iterator[str]:
    if not each.targets_m:
        yield "has no target. Give it, or the reach step, target_m, targets_m or directions_deg."
    shortest_m = min((math.dist(each.start_m, to_m) for to_m in each.targets_m), default=math.inf)
    if shortest_m < MIN_REACH_M:
        yield f"a target must be at least {MIN_REACH_M} m from start_m."
    if protocol.reach.turnaround_m > shortest_m / 4:
        yield "the reach's turnaround_m must be at most a quarter of its length."


def doubts(protocol: Protocol) -> list[str]:
    """Numbers that can be run, but that look as if they were in another unit.

    Of a table only the greatest values are judged, since it may spell out a ramp.
    """
    greatest: dict[tuple[str, str, str], tuple[float, str]] = {}
    angles: dict[tuple[int, str], list[float]] = {
        (0, "steps[1]"): list(protocol.reach.directions_deg or ())
    }
    for place, (block, *own) in layers(protocol):
        given = setting(protocol, block, *own).perturbation
        for key, value in given.describe().items():
            what = block.table or place, given.field.kind, key
            if isinstance(value, float) and abs(value) > abs(greatest.get(what, (0, ""))[0]):
                greatest[what] = value, place
        listed = [angle for part in (block, *own) for angle in part.directions_deg or ()]
        angles.setdefault((id(block), place.partition(":")[0]), []).extend(listed)
    found = [
        f"{place}: {key} = {value:g} {doubt}"
        for (_, kind, key), (value, place) in greatest.items()
        if (doubt := _doubt(kind, key, value))
    ]
    return found + [
        f"{place}: directions_deg looks like radians. Straight ahead is 90."
        for (_, place), listed in angles.items()
        if any(map(_is_round_in_radians, listed)) and max(map(abs, listed)) < 7
    ]


def _doubt(kind: str, key: str, value: float) -> str | None:
    size = abs(value)
    if key.endswith("_n_s_m") and size < WEAK_GAIN_N_S_M:
        return f"is too weak to feel. If that is N per cm/s, write {100 * value:g}."
    if key == "stiffness_n_m" and size < (WEAK_WALL_N_M if kind == "channel" else WEAK_SPRING_N_M):
        return f"is very soft. If that is N/cm, write {100 * value:g}; if N/mm, {1000 * value:g}."
    if key == "cursor_shift_m" and size < SMALL_SHIFT_M:
        return "is less than a millimetre. It is in metres: 2 cm is 0.02."
    if key.endswith("_deg") and size <= math.pi + 0.01 and _is_round_in_radians(value):
        return f"looks like radians. In degrees it is {math.degrees(value):.0f}."
    return None


def _is_round_in_radians(angle: float) -> bool:
    return abs(angle) > 0.1 and abs(math.remainder(math.degrees(angle), ROUND_DEG)) < 0.6
