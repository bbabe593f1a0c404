"""A protocol spelt out trial by trial."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from .protocol import Channel, Protocol, Reach, Step
from .schema import Point


@dataclass(frozen=True)
class Trial:
    number: int
    block: str
    gain_n_s_m: float
    cursor_shift_m: float
    start_m: Point
    steps: tuple[tuple[Step, Point], ...]  # each with the position that it uses on this trial
    least_s: float = 0.0  # from the go cue to the end of the reach step
    channel: Channel | None = None
    attempt: int = 1


def schedule(protocol: Protocol, seed: int) -> list[Trial]:
    positions = [_positions(step, random.Random(f"{seed} {step.kind}")) for step in protocol.steps]
    trials: list[Trial] = []
    gain_before = shift_before = 0.0
    for block in protocol.blocks:
        for count in range(1, block.trials + 1):
            ramp = (count, block.trials) if block.ramp else (1, 1)
            trials.append(
                Trial(
                    number=len(trials) + 1,
                    block=block.name,
                    gain_n_s_m=_between(gain_before, block.gain_n_s_m, *ramp),
                    cursor_shift_m=_between(shift_before, block.cursor_shift_m, *ramp),
                    channel=block.field if isinstance(block.field, Channel) else None,
                    start_m=protocol.start_m,
                    steps=tuple(zip(protocol.steps, map(next, positions), strict=True)),
                )
            )
        gain_before, shift_before = block.gain_n_s_m, block.cursor_shift_m
    return trials


def _between(first: float, last: float, count: int, total: int) -> float:
    return last if count == total else first + (last - first) * count / total


def _positions(step: Step, rng: random.Random) -> Iterator[Point]:
    """Every position once, in a new order each round."""
    positions = [step.target_m] if isinstance(step, Reach) else step.positions_m
    while True:
        # Of Python's generator, only random() is promised to stay the same between versions.
        yield from sorted(positions, key=lambda _: rng.random())
