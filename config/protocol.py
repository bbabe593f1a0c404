"""A protocol: the steps of a trial, and the blocks in which trials come."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, Strict, field_validator, model_validator

from .adaptation import Assumptions
from .schema import Count, Name, Number, Point, Positive, Section

MAX_TRIALS = 100_000
MIN_REACH_M = 0.02
Duration = Annotated[Positive, Field(le=60)]


class Reach(Section):
    """Hold still at the start, then reach out to the target and back."""

    kind: Literal["reach"] = "reach"
    target_m: Point
    hold_s: Duration = 0.5
    hold_radius_m: Positive = 0.005
    hold_speed_m_s: Positive = 0.01
    min_travel_m: Positive = 0.05
    turnaround_m: Annotated[Positive, Field(le=0.02)] = 0.003
    timeout_s: Positive = 5.0


class Localisation(Section):
    """The left fingertip points at one of the positions. Its answer is where it comes to rest."""

    positions_m: Annotated[tuple[Point, ...], Field(min_length=1)]
    still_s: Duration = 0.3
    still_radius_m: Positive = 0.004
    timeout_s: Duration = 10.0


class LocaliseTarget(Localisation):
    kind: Literal["localise_target"]


class LocaliseHand(Localisation):
    kind: Literal["localise_hand"]
    move_s: Duration = 1.2


Step = Annotated[Reach | LocaliseTarget | LocaliseHand, Field(discriminator="kind")]


class OutwardField(Section):
    """A push to the left in proportion to forward speed, on the way out only."""

    kind: Literal["outward"]
    gain_n_s_m: Number


class Channel(Section):
    """Walls that keep the hand on a straight line, on the way out only."""

    kind: Literal["channel"]
    stiffness_n_m: Positive = 4000.0
    damping_n_s_m: Positive = 30.0


class Block(Section):
    name: Name
    trials: Count
    field: Annotated[OutwardField | Channel, Field(discriminator="kind")] | None = None
    cursor_shift_m: Annotated[Number, Field(ge=-0.2, le=0.2)] = 0.0
    ramp: Annotated[bool, Strict()] = False

    @property
    def gain_n_s_m(self) -> float:
        return self.field.gain_n_s_m if isinstance(self.field, OutwardField) else 0.0


class Protocol(Section):
    name: Name
    description: str = ""
    start_m: Point = (0.0, 0.0)
    steps: Annotated[tuple[Step, ...], Field(min_length=1)]
    blocks: Annotated[tuple[Block, ...], Field(min_length=1)]
    estimators: Assumptions = Field(default_factory=Assumptions)

    @property
    def reach(self) -> Reach:
        return next(step for step in self.steps if isinstance(step, Reach))

    @field_validator("steps")
    @classmethod
    def _fit_the_trial_table(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        kinds = [step.kind for step in steps]
        if kinds[0] != "reach" or len(set(kinds)) < len(kinds):
            raise ValueError("a trial starts with its reach, and has each kind of step only once")
        return steps

    @field_validator("blocks")
    @classmethod
    def _are_not_endless(cls, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
        if (trials := sum(block.trials for block in blocks)) > MAX_TRIALS:
            raise ValueError(f"{trials} trials are more than the {MAX_TRIALS} a protocol may hold")
        return blocks

    @model_validator(mode="after")
    def _reach_goes_somewhere(self) -> Self:
        if math.dist(self.start_m, self.reach.target_m) < MIN_REACH_M:
            raise ValueError(f"the reach's target_m must be at least {MIN_REACH_M} m from start_m")
        if self.reach.turnaround_m > math.dist(self.start_m, self.reach.target_m) / 4:
            raise ValueError("the reach's turnaround_m must be at most a quarter of its length")
        return self
