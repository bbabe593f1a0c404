"""The perception tasks: steps in which the robot places the unseen hand, and a cloud is flashed.

Everything lies along one line from left to right, so a position is an x.
"""

import itertools
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from .perception import Reliability
from .schema import Flag, Name, Number, Positive
from .steps import Answering, Duration

Offset = Annotated[Number, Field(ge=-0.2, le=0.2)]
Offsets = Annotated[tuple[Offset, ...], Field(min_length=1, max_length=30)]
Cues = Literal["hand", "cloud", "both", "apart"]
ODD_OF = 3
ALIGNING_M = 0.04  # the most that a cloud is moved to where the hand is felt


class Draw(NamedTuple):
    """One kind of trial of a task."""

    cues: str
    position_m: float
    reliability: Reliability | None = None
    offset_m: float = 0.0  # of the cloud
    hand_offset_m: float = 0.0
    report: str = ""  # the cue to point to
    side: int = 0  # from which its staircase starts
    chance: float = 0.0  # from 0 to 1, which orders the intervals


class Task(Answering):
    kind: str
    positions_m: Annotated[tuple[Number, ...], Field(min_length=1, max_length=30)] = (0.0,)
    y_m: Number = 0.12
    move_s: Duration = 1.0
    show_s: Duration = 0.4
    reliabilities: Annotated[tuple[Reliability, ...], Field(min_length=1, max_length=3)] = ("high",)
    phase: Literal["pre", "exposure", "post"] | None = None
    sitting: Name | None = None

    def draws(self) -> list[Draw]:
        """One round."""
        raise NotImplementedError

    def hand_offsets_m(self) -> tuple[float, ...]:
        """The furthest that the robot takes the hand from a position. None, if it never does."""
        return ()

    def cloud_offsets_m(self) -> tuple[float, ...]:
        return (0.0,)

    def intervals(self, draw: Draw) -> int:
        return 1

    def words(self) -> str:
        cues = getattr(self, "cues", ())
        named = cues if isinstance(cues, str) else " or ".join(cues)
        sees = named not in ("", "hand")
        parts = [f"{self.kind} {named}".strip(), "/".join(self.reliabilities) * sees, self.phase]
        return ", ".join(filter(None, parts))

    def _crossed(self, cues: str) -> Iterator[Draw]:
        reliabilities = (None,) if cues == "hand" else self.reliabilities
        return itertools.starmap(Draw, itertools.product([cues], self.positions_m, reliabilities))


class Practise(Task):
    """Practice in pointing to a plain target, with feedback. It measures the motor noise."""

    kind: Literal["point"]

    def draws(self) -> list[Draw]:
        return [Draw("target", x_m, report="target") for x_m in self.positions_m]


class Discriminate(Task):
    """Was the second left or right of the first? `across` sets the cloud against the hand."""

    kind: Literal["discriminate"]
    cues: Literal["hand", "cloud", "both", "across"]
    widest_m: Annotated[Positive, Field(le=0.2)] = 0.04  # where the staircases start
    conflicts_m: Offsets = (0.0,)  # of the cloud from the hand, in the test of `both`

    def draws(self) -> list[Draw]:
        return [
            draw._replace(offset_m=conflict_m, side=side)
            for draw in self._crossed(self.cues)
            for conflict_m in self.conflicts_m
            for side in (-1, 1)
        ]

    def hand_offsets_m(self) -> tuple[float, ...]:
        return {"cloud": (), "across": (0.0,)}.get(self.cues, (-self.widest_m, self.widest_m))

    def cloud_offsets_m(self) -> tuple[float, ...]:
        return (min(self.conflicts_m) - self.widest_m, max(self.conflicts_m) + self.widest_m)

    def intervals(self, draw: Draw) -> int:
        return 2

    @model_validator(mode="after")
    def _conflicts_need_both(self) -> Self:
        if any(self.conflicts_m) and self.cues != "both":
            raise ValueError('conflicts_m needs cues = "both"')
        return self


class Localise(Task):
    """Point to where a cue was. After two, which of them is told only then."""

    kind: Literal["localise"]
    cues: Annotated[tuple[Cues, ...], Field(min_length=1, max_length=4)]
    discrepancies_m: Offsets = (0.0,)  # of the cloud, from where the hand is felt
    unity: Flag = False  # also ask whether the two were in one place

    def draws(self) -> list[Draw]:
        singles = [cues for cues in self.cues if cues in ("hand", "cloud")]
        return [draw._replace(report=cues) for cues in singles for draw in self._crossed(cues)] + [
            draw._replace(offset_m=offset_m, report=report)
            for cues in self.cues
            if cues not in singles
            for draw in self._crossed(cues)
            for offset_m in self.discrepancies_m
            for report in ("hand", "cloud")
        ]

    def hand_offsets_m(self) -> tuple[float, ...]:
        return () if self.cues == ("cloud",) else (0.0,)

    def cloud_offsets_m(self) -> tuple[float, ...]:
        return (min(self.discrepancies_m) - ALIGNING_M, max(self.discrepancies_m) + ALIGNING_M)

    def intervals(self, draw: Draw) -> int:
        return 2 if draw.cues == "apart" else 1

    @model_validator(mode="after")
    def _pairs_have_two(self) -> Self:
        if (self.unity or any(self.discrepancies_m)) and not {"both", "apart"} & {*self.cues}:
            raise ValueError('unity and discrepancies_m need "both" or "apart" among the cues')
        return self


class Oddity(Task):
    """Which of three was in another place? Each delta is the odd one's [hand, cloud]."""

    kind: Literal["oddity"]
    cues: Literal["hand", "cloud", "both"] = "both"
    deltas_m: Annotated[tuple[tuple[Offset, Offset], ...], Field(min_length=1, max_length=200)]

    def draws(self) -> list[Draw]:
        return [
            draw._replace(hand_offset_m=hand_m, offset_m=cloud_m)
            for draw in self._crossed(self.cues)
            for hand_m, cloud_m in self.deltas_m
        ]

    def hand_offsets_m(self) -> tuple[float, ...]:
        return () if self.cues == "cloud" else (0.0, *(hand_m for hand_m, _ in self.deltas_m))

    def cloud_offsets_m(self) -> tuple[float, ...]:
        return (0.0, *(cloud_m for _, cloud_m in self.deltas_m))

    def intervals(self, draw: Draw) -> int:
        return ODD_OF


AnyTask = Annotated[Practise | Discriminate | Localise | Oddity, Field(discriminator="kind")]
