"""A trial's setting: what is left of step, block and condition once each overrides the last."""

import itertools
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

from .blocks import Block, Condition, Feedback
from .fields import FIELD_KINDS, Channel, ForceField, NoField, ramp
from .protocol import Protocol
from .schema import Point
from .steps import Targets

DEFAULT_DISTANCE_M = 0.15
NO_FIELD = NoField()
SIZES = ("gain_n_s_m", "cursor_shift_m", "rotation_deg")  # of a perturbation that can be learnt


class Perturbation(NamedTuple):
    field: ForceField = NO_FIELD
    feedback: Feedback = "cursor"
    cursor_shift_m: float = 0.0
    rotation_deg: float = 0.0
    clamp_deg: float = 0.0

    @property
    def gain_n_s_m(self) -> float:
        return self.field.numbers.get("gain_n_s_m", 0.0)

    @property
    def moves_cursor(self) -> bool:
        return bool(self.cursor_shift_m or self.rotation_deg)

    def under(self, condition: Condition) -> Self:
        given = {key: getattr(condition, key) for key in self._fields}
        return self._replace(**{key: value for key, value in given.items() if value is not None})

    def effective(self) -> Self:
        """Without the sizes that its kind of feedback has no use for."""
        clamped = self if self.feedback == "clamp" else self._replace(clamp_deg=0.0)
        return (
            clamped
            if self.feedback == "cursor"
            else clamped._replace(cursor_shift_m=0.0, rotation_deg=0.0)
        )

    def ramped(self, before: Self, count: int, total: int) -> Self:
        """From the one before to this. A field fades out if there is none to take its place."""
        field = self.field
        if field == NO_FIELD and count < total and not isinstance(before.field, Channel):
            field = before.field.ramped(NO_FIELD, total - count, total)
        elif not isinstance(field, Channel):
            field = field.ramped(before.field, count, total)
        sizes: dict[str, Any] = {
            key: ramp(getattr(before, key), getattr(self, key), count, total)
            for key in ("cursor_shift_m", "rotation_deg", "clamp_deg")
        }
        return self._replace(field=field, **sizes).effective()

    def describe(self) -> dict[str, Any]:
        """As columns of the trial table."""
        field = {"field": self.field.kind, "gain_n_s_m": 0.0}
        return self._asdict() | field | self.field.model_dump(exclude={"kind"})

    @classmethod
    def described(cls, columns: dict[str, Any]) -> Self:
        kind = FIELD_KINDS[columns["field"]]
        field = kind(**{key: columns[key] for key in kind.model_fields if key != "kind"})
        return cls(field, **{key: columns[key] for key in cls._fields if key != "field"})


class Setting(NamedTuple):
    start_m: Point
    targets_m: tuple[Point, ...]
    perturbation: Perturbation


def setting(protocol: Protocol, *conditions: Condition) -> Setting:
    start_m = protocol.start_m
    perturbation = Perturbation()
    aim: Targets = protocol.reach
    distance_m = aim.distance_m or DEFAULT_DISTANCE_M
    for condition in conditions:
        start_m, distance_m = condition.start_m or start_m, condition.distance_m or distance_m
        aim = condition if condition.aim else aim
        perturbation = perturbation.under(condition)
    return Setting(start_m, aim.targets_from(start_m, distance_m), perturbation.effective())


def layers(protocol: Protocol) -> Iterator[tuple[str, tuple[Block, *tuple[Condition, ...]]]]:
    """Every kind of trial, as its place in the file and the conditions that make it."""
    for number, block in enumerate(protocol.blocks if protocol.steps else (), 1):
        places: dict[tuple[Condition, ...], str] = {}
        for row, share in enumerate(block.conditions or (), 1):
            places.setdefault((share,), _row_name(block, number, row))
        for shares, place in (places or {(): f"blocks[{number}]"}).items():
            yield place, (block, *shares)
            if block.catch:
                yield f"blocks[{number}].catch", (block, *(*shares, block.catch))


@lru_cache(maxsize=1)  # every check asks for them
def settings(protocol: Protocol) -> Mapping[Setting, str]:
    """Each distinct one, with the first place in the file that has it."""
    places: dict[Setting, str] = {}
    ramps_from: dict[int, set[Perturbation]] = {}
    for earlier, block in itertools.pairwise(protocol.running_order):
        if block.ramp:
            ramps_from.setdefault(id(block), set()).update(endings(protocol, earlier))
    for place, (block, *own) in layers(protocol):
        places.setdefault(full := setting(protocol, block, *own), place)
        for before in ramps_from.get(id(block), ()):  # whose field may reach this block's targets
            start = full.perturbation.ramped(before, 1, max(block.length, 2))
            places.setdefault(full._replace(perturbation=start), f"{place}, as its ramp starts")
    return places


def endings(protocol: Protocol, block: Block) -> set[Perturbation]:
    """What its last trial may have, catch trials aside."""
    shares = block.conditions or ()
    if not block.shuffle and block.length % (block.round_length or 1) == 0 and not block.catch:
        shares = shares[-1:]
    return {setting(protocol, block, own).perturbation for own in shares or (block,)}


def reference_gain_n_s_m(protocol: Protocol) -> float:
    """What an adaptation index of 1 would cancel: by default the first of the strongest gains."""
    if protocol.reference_gain_n_s_m is not None:
        return protocol.reference_gain_n_s_m
    turn = {id(block): -at for at, block in enumerate(reversed(protocol.running_order))}
    real = sorted(
        (own for _, own in layers(protocol) if not own[0].practice),
        key=lambda own: turn[id(own[0])],
    )
    return max(
        (setting(protocol, *own).perturbation.gain_n_s_m for own in real), key=abs, default=0.0
    )


def _row_name(block: Block, number: int, row: int) -> str:
    if block.table:
        return f"{block.table}: trial {row} of block '{block.name}'"
    return f"blocks[{number}].conditions[{row}]"
