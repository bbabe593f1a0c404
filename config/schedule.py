"""A protocol spelt out trial by trial."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from .blocks import Block, Condition
from .conditions import Perturbation, endings, reference_gain_n_s_m, setting
from .protocol import Protocol
from .schema import Point
from .steps import Localisation, Reach
from .tasks import Draw, Task

T = TypeVar("T")


class Exit(NamedTuple):
    """After this trial the block ends, if the participant has adapted by this share."""

    share: float
    next_place: int


class Judging(NamedTuple):
    task: Task
    draw: Draw


class Trial(NamedTuple):
    place: int  # in the schedule, from 0
    number: int  # from 1; practice counts down from −1
    block: str
    perturbation: Perturbation
    start_m: Point
    target_m: Point
    reach: Reach
    probes: tuple[tuple[Localisation, Point], ...] = ()  # each with its position on this trial
    judging: Judging | None = None  # in place of the reach
    attempt: int = 1
    is_catch: bool = False
    reference_gain_n_s_m: float = 0.0
    extra_hold_s: float = 0.0
    least_s: float = 0.0  # from the go cue to the end of the reach step
    break_s: float = 0.0  # these two come before the trial
    instructions: str = ""
    exit: Exit | None = None


class Drawn(NamedTuple):
    start_m: Point
    target_m: Point
    perturbation: Perturbation
    is_catch: bool
    judging: Judging | None = None


def schedule(protocol: Protocol, seed: int) -> list[Trial]:
    """Every trial that may be run. A block that ends at its criterion leaves some out."""
    trials: list[Trial] = []
    counts = Counter[bool]()
    before = Perturbation()
    probes = {practice: _probes(protocol, seed, practice) for practice in (False, True)}
    holds = random.Random(f"{seed} hold")
    reference = reference_gain_n_s_m(protocol)
    reach = protocol.reach
    runs = [(block, lap) for block in protocol.running_order for lap in range(block.repeats)]
    for run, (block, lap) in enumerate(runs):
        end = len(trials) + block.length
        until = block.until
        rng = random.Random(f"{seed} block {run}")
        draws = (
            _task_draws(protocol, block, block.step, rng)
            if block.step
            else _draws(protocol, block, before, rng)
        )
        for done, (start_m, target_m, perturbation, is_catch, judging) in enumerate(draws):
            counts[block.practice] += 1
            rests = done % (block.break_every or block.length) == 0 and bool(trials)
            may_end = until and done + 1 >= until.least_trials and not is_catch
            trial = Trial(
                place=len(trials),
                number=-counts[True] if block.practice else counts[False],
                block=block.name,
                perturbation=perturbation,
                start_m=start_m,
                target_m=target_m,
                reach=reach,
                probes=tuple((step, next(places)) for step, places in probes[block.practice]),
                judging=judging,
                is_catch=is_catch,
                reference_gain_n_s_m=reference,
                extra_hold_s=reach.extra_hold_s * holds.random(),
                break_s=block.break_s if rests else 0.0,
                instructions="" if done or lap else block.instructions,
                exit=Exit(until.share, end) if until and may_end else None,
            )
            trials.append(trial)
        if lap + 1 == block.repeats:
            before = endings(protocol, block).pop()
    return trials


def _draws(
    protocol: Protocol, block: Block, before: Perturbation, rng: random.Random
) -> Iterator[Drawn]:
    """Catch trials, and each shuffled condition, go round the targets by themselves."""
    listed: list[tuple[Condition, ...]] = [
        (share,) for share in block.conditions or () for _ in range(share.count)
    ]
    shares = (
        (_rounds(listed, rng) if block.shuffle else itertools.cycle(listed)) if listed else None
    )
    targets: dict[object, Iterator[Point]] = {}
    own: tuple[Condition, ...] = ()
    for count, is_catch in zip(range(1, block.length + 1), _catches(block, rng), strict=False):
        if shares and not is_catch:  # a catch trial is like the one before it
            own = next(shares)
        conditions = (*own, block.catch) if is_catch and block.catch else own
        start_m, targets_m, perturbation = setting(protocol, block, *conditions)
        if block.ramp:
            perturbation = setting(protocol, block, *own).perturbation.ramped(
                before, count, block.length
            )
            perturbation = (
                perturbation.under(conditions[-1]).effective() if is_catch else perturbation
            )
        key = targets_m, is_catch or (block.shuffle and own)
        target_m = next(targets.setdefault(key, _rounds(targets_m, rng)))
        yield Drawn(start_m, target_m, perturbation, is_catch)


def _task_draws(
    protocol: Protocol, block: Block, task: Task, rng: random.Random
) -> Iterator[Drawn]:
    draws = _rounds(task.draws(), rng) if block.shuffle else itertools.cycle(task.draws())
    for draw in itertools.islice(draws, block.length):
        judging = Judging(task, draw._replace(chance=rng.random()))
        yield Drawn(protocol.start_m, (draw.position_m, task.y_m), Perturbation(), False, judging)


def _catches(block: Block, rng: random.Random) -> Iterator[bool]:
    """One in every so many trials, but never the first of them, so never two in a row."""
    while block.catch:
        caught = 1 + int(rng.random() * (block.catch.every - 1))
        yield from (place == caught for place in range(block.catch.every))
    yield from itertools.repeat(False)


def _probes(
    protocol: Protocol, seed: int, practice: bool
) -> list[tuple[Localisation, Iterator[Point]]]:
    """Practice has rounds of its own, so that those of the real trials are whole."""
    ending = " practice" if practice else ""
    return [
        (step, _rounds(step.positions_m, random.Random(f"{seed} {step.kind}{ending}")))
        for step in protocol.steps
        if isinstance(step, Localisation)
    ]


def _rounds(items: Sequence[T], rng: random.Random) -> Iterator[T]:
    """Every item once, in a new order each round."""
    while True:
        # Of Python's generator, only random() is promised to stay the same between versions.
        yield from sorted(items, key=lambda _: rng.random())
