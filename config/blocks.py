"""Blocks of trials, as a protocol gives them."""

import math
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .fields import AnyField, Channel
from .schema import Count, Flag, Name, NonNegative, Number, Point, Positive, Section, Text
from .steps import Targets
from .tasks import AnyTask

MAX_BREAK_S = 1200
Feedback = Literal["cursor", "clamp", "none"]
Turn = Annotated[Number, Field(ge=-180, le=180)]


class Condition(Targets):
    """What sets a trial apart. Whatever is left out is as in the block, or in the reach step."""

    start_m: Point | None = None
    field: AnyField | None = None
    feedback: Feedback | None = None
    cursor_shift_m: Annotated[Number, Field(ge=-0.2, le=0.2)] | None = None
    rotation_deg: Turn | None = None
    clamp_deg: Turn | None = None


class Share(Condition):
    """One of the kinds of trial in a block, which comes `count` times in each round."""

    count: Count = 1


class Catch(Condition):
    every: Annotated[Count, Field(ge=2)]

    @model_validator(mode="after")
    def _differs(self) -> Self:
        if len(self.model_dump(exclude_none=True)) == 1:
            raise ValueError('must say what is different, such as field = "none" or "channel"')
        return self


class Criterion(Section):
    share: Annotated[Positive, Field(le=1)]
    least_trials: Count


class Block(Condition):
    name: Name
    step: AnyTask | None = None  # a perception task, in place of the protocol's steps
    trials: Count | None = None
    repeats: Count = 1
    practice: Flag = False
    ramp: Flag = False
    conditions: Annotated[tuple[Share, ...], Field(min_length=1)] | None = None
    shuffle: Flag = True
    table: Name | None = None  # the file that the conditions were read from
    catch: Catch | None = None
    until: Criterion | None = None
    instructions: Text = ""
    break_s: Annotated[NonNegative, Field(le=MAX_BREAK_S)] = 0.0
    break_every: Count | None = None

    @cached_property
    def round_length(self) -> int:
        return len(self.step.draws()) if self.step else sum(s.count for s in self.conditions or ())

    @property
    def length(self) -> int:
        return self.trials or self.round_length

    @model_validator(mode="after")
    def _has_no_reach_if_a_task(self) -> Self:
        for key in (*Condition.model_fields, "conditions", "catch", "until", "ramp"):
            if self.step and getattr(self, key):
                raise ValueError(f"has a `step`, which makes no reach, so {key} does nothing")
        return self

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not self.trials and (self.catch or not self.round_length):
            raise ValueError("needs `trials`, its number of trials")
        catches = math.ceil(self.round_length / (self.catch.every - 1)) if self.catch else 0
        if (least := self.round_length + catches) > self.length:
            raise ValueError(
                f"needs {least} trials, for all its conditions or rows and any catch trials"
            )
        if self.catch and self.catch.every > self.length:
            raise ValueError("is too short to have a catch trial; lower catch.every")
        if self.break_every and not self.break_s:
            raise ValueError("has break_every, but no break_s to say for how long")
        if self.ramp and isinstance(self.field, Channel):
            raise ValueError("cannot ramp a channel's walls; remove ramp")
        if self.until and (self.ramp or self.practice):
            raise ValueError("cannot end by `until` if it is a ramp or practice")
        if self.until and self.until.least_trials > self.length:
            raise ValueError("until.least_trials is more than `trials`, the greatest number")
        return self
