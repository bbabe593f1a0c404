"""What each perception trial presents, given the answers so far; and those answers as columns."""

from collections.abc import Iterable
from typing import NamedTuple

from ...config.tasks import ODD_OF, Discriminate, Draw, Localise, Oddity, Task
from ..stream.columns import JUDGEMENT_COLUMNS
from ..stream.messages import Message
from .perceiving import Perceiving

HALVINGS = 3  # of a staircase's step, one at each of its first reversals


class Interval(NamedTuple):
    hand_m: float | None = None
    cloud_m: float | None = None  # from where the hand really is, if it is there too

    def cloud_at_m(self, hand_m: float | None) -> float | None:
        return None if self.cloud_m is None else self.cloud_m + (hand_m or 0.0)


class Presentation(NamedTuple):
    intervals: list[Interval]
    question: str | None  # to be answered by a key
    test: int  # the interval that differs from the standard
    columns: Message

    def presented(self, hands_m: list[float | None], clouds_m: list[float | None]) -> Message:
        """The columns, from where the hand and the cloud really were in each interval."""
        known = self.columns
        if known["task"] in ("oddity", "pointing"):
            return known
        if known["task"] in ("localise", "across"):
            hand_m, cloud_m = (
                next((x for x in xs if x is not None), None) for xs in (hands_m, clouds_m)
            )
            return known | {"stimulus_1_m": hand_m, "stimulus_2_m": cloud_m}
        standard_m = (clouds_m if known["task"] == "cloud" else hands_m)[1 - self.test]
        tested = {"stimulus_1_m": hands_m[self.test], "stimulus_2_m": clouds_m[self.test]}
        return known | tested | {"standard_m": standard_m}

    def chosen(self, choice: int) -> Message:
        """`response` is whether the test was called right of the standard, or was found."""
        if self.question == "same":
            return {"same": choice}
        return {"response": int(choice == self.test)}


class Staircase:
    """Two answers for its own side take it towards the other, and one against takes it back."""

    def __init__(self, side: int) -> None:
        self.share, self._side = float(side), side  # of the widest level
        self._run = self._heading = self._reversals = 0

    def add(self, is_right: bool) -> None:
        self._run = self._run + 1 if is_right == (self._side > 0) else 0
        if self._run % 2:
            return
        heading = -self._side if self._run else self._side
        self._reversals += heading == -self._heading
        step = 0.5 ** (1 + min(self._reversals, HALVINGS))
        self._heading = heading
        self.share = min(max(self.share + heading * step, -1.0), 1.0)


class Course:
    def __init__(self, earlier: Iterable[Message] = ()) -> None:
        self._staircases: dict[str, Staircase] = {}
        self._perceiving = Perceiving()
        for row in earlier:
            self.record(row)

    def record(self, row: Message) -> None:
        if row["staircase"] and row["response"] is not None:
            self._staircase(row["staircase"]).add(bool(row["response"]))
            if row["task"] == "across":
                self._perceiving.update(row)

    def present(self, block: str, task: Task, draw: Draw) -> Presentation:
        columns = planned_judgement(task, draw)
        if isinstance(task, Discriminate):
            return self._discrimination(block, task, draw, columns)
        at_m = draw.position_m
        uses = (draw.cues != "cloud", draw.cues != "hand")
        if isinstance(task, Oddity):
            odd = int(ODD_OF * draw.chance)
            intervals = [_interval(uses, at_m, at_m)] * ODD_OF
            intervals[odd] = _interval(uses, at_m + draw.hand_offset_m, at_m + draw.offset_m)
            deltas = {
                "delta_1_m": draw.hand_offset_m if uses[0] else None,
                "delta_2_m": draw.offset_m if uses[1] else None,
            }
            return Presentation(intervals, "odd", odd, columns | deltas | {"standard_m": at_m})
        if not isinstance(task, Localise):
            return Presentation([], None, 0, columns | {"stimulus_2_m": at_m})
        cloud_m = at_m + (draw.offset_m + self._perceiving.bias_m(at_m) if all(uses) else 0.0)
        apart = [Interval(None, cloud_m), Interval(at_m, None)]
        intervals = apart if draw.cues == "apart" else [_interval(uses, at_m, cloud_m)]
        return Presentation(intervals, "same" if task.unity and all(uses) else None, 0, columns)

    def _discrimination(
        self, block: str, task: Discriminate, draw: Draw, columns: Message
    ) -> Presentation:
        name = f"{block} {draw.position_m:g} {draw.reliability or 'hand'} {draw.offset_m:g} "
        name += "right" if draw.side > 0 else "left"
        at_m = draw.position_m
        level_m = task.widest_m * self._staircase(name).share
        uses = draw.cues != "cloud", draw.cues != "hand"
        pair = [
            _interval(uses, at_m, at_m),
            _interval(uses, at_m + level_m, at_m + level_m + draw.offset_m),
        ]
        if draw.cues == "across":
            pair = [Interval(at_m, None), Interval(None, at_m + level_m)]
        is_second = draw.chance < 0.5
        columns = columns | {"staircase": name, "level_m": level_m, "standard_m": at_m}
        return Presentation(pair if is_second else pair[::-1], "side", int(is_second), columns)

    def _staircase(self, name: str) -> Staircase:
        return self._staircases.setdefault(name, Staircase(1 if name.endswith("right") else -1))


def planned_judgement(task: Task, draw: Draw) -> Message:
    name = {"discriminate": draw.cues, "point": "pointing"}.get(task.kind, task.kind)
    known = {
        "task": name,
        "phase": task.phase,
        "sitting": task.sitting,
        "reliability": draw.reliability,
    }
    return dict.fromkeys(JUDGEMENT_COLUMNS) | known


def estimate_column(draw: Draw) -> str:
    return "estimate_1_m" if draw.report == "hand" else "estimate_2_m"


def _interval(uses: tuple[bool, bool], hand_m: float, cloud_m: float) -> Interval:
    has_hand, has_cloud = uses
    return Interval(
        hand_m if has_hand else None, cloud_m - has_hand * hand_m if has_cloud else None
    )
