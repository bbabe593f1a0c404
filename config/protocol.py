"""A protocol: the steps of a trial, and the blocks in which trials come."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from .adaptation import Assumptions
from .blocks import Block
from .errors import suggestion
from .perception import Reliability
from .schema import Count, Name, Number, Point, Positive, Section, Text
from .steps import Radius, Reach, Step
from .tasks import Task

MAX_TRIALS = 100_000
Failure = Literal[
    "false_start",
    "no_movement",
    "too_slow",
    "no_return",
    "no_answer",
    "unsettled",
    "out_of_range",
    "paused",
]
UNANSWERED = ("no_answer", "unsettled", "out_of_range", "paused")


class Retries(Section):
    """By default, only attempts that met no perturbation: another would add to the exposure."""

    outcomes: tuple[Failure, ...] = ("false_start", "no_movement")
    max_attempts: Annotated[Count, Field(le=100)] = 3


class Look(Section):
    cursor_radius_m: Radius = 0.004
    target_radius_m: Radius = 0.006
    text_height_m: Annotated[Positive, Field(ge=0.004, le=0.05)] = 0.014
    cloud_dots: Annotated[Count, Field(le=200)] = 10
    dot_radius_m: Radius = 0.0015
    cloud_sds_m: tuple[Radius, Radius, Radius] = (0.004, 0.016, 0.032)  # high, medium, low

    def cloud_half_width_m(self, reliability: Reliability) -> float:
        """The dots have a triangular distribution, so that none strays off the screen."""
        return 6**0.5 * self.cloud_sds_m[get_args(Reliability).index(reliability)]


class Messages(Section):
    """All the words that the participant reads, besides the blocks' instructions."""

    good: Text = "Good"
    slow: Text = "Too slow"
    fast: Text = "Too fast"
    false_start: Text = "Wait for the target"
    no_movement: Text = "Reach when the target appears"
    no_return: Text = "Come back to the start after each reach"
    point_to_target: Text = "Point to the target"
    point_to_hand: Text = "Point to your hand"
    point_where_hand_was: Text = "Point to where your hand was"
    point_to_cloud: Text = "Point to where the middle of the dots was"
    sense: Text = "Feel your hand"
    choose_side: Text = (
        "Was the second to the left or to the right of the first?\nLeft or right arrow"
    )
    choose_same: Text = "Were the dots where your hand was?\nLeft arrow: no    Right arrow: yes"
    choose_odd: Text = "Which was in another place?\n1, 2 or 3"
    finger_home: Text = "Take your finger back"
    relax: Text = "Relax your arm"
    hold_handle: Text = "Hold the handle"
    paused: Text = "One moment, please"
    rest: Text = "Take a break"
    done: Text = "That is all. Thank you!"


class Analysis(Section):
    """What a report compares, named beforehand. By default the first and the last block."""

    before: Name | None = None
    after: Name | None = None
    tail: Literal["left", "right"] | None = None  # the way that the biases are expected to shift

    def under(self, other: "Analysis") -> "Analysis":
        """The other's values, where it has any."""
        return self.model_copy(update=other.model_dump(exclude_none=True))


class Protocol(Section):
    name: Name
    description: str = ""
    start_m: Point = (0.0, 0.0)
    steps: tuple[Step, ...] = ()
    blocks: Annotated[tuple[Block, ...], Field(min_length=1)]
    order: Annotated[tuple[Name, ...], Field(min_length=1)] | None = None
    reference_gain_n_s_m: Number | None = None
    retries: Retries = Field(default_factory=Retries)
    display: Look = Field(default_factory=Look)
    messages: Messages = Field(default_factory=Messages)
    estimators: Assumptions = Field(default_factory=Assumptions)
    analysis: Analysis = Field(default_factory=Analysis)

    @property
    def reach(self) -> Reach:
        return next((step for step in self.steps if isinstance(step, Reach)), Reach())

    @property
    def tasks(self) -> list[Task]:
        """A protocol has either these or steps."""
        return [block.step for block in self.blocks if block.step]

    @property
    def running_order(self) -> list[Block]:
        named: dict[str, list[Block]] = {}
        for block in self.blocks:
            named.setdefault(block.name, []).append(block)
        return [b for name in self.order for b in named[name]] if self.order else [*self.blocks]

    @property
    def planned_analysis(self) -> Analysis:
        first, *_, last = [block.name for block in self.running_order if not block.practice] * 2
        return (Analysis(before=first, after=last) if first != last else Analysis()).under(
            self.analysis
        )

    @model_validator(mode="before")
    @classmethod
    def _tasks_repeat_what_was_not_answered(cls, given: Any) -> Any:
        if (
            isinstance(given, dict)
            and not given.get("steps")
            and isinstance(own := given.get("retries", {}), dict)
        ):
            return given | {"retries": {"outcomes": UNANSWERED} | own}
        return given

    @field_validator("steps")
    @classmethod
    def _fit_the_trial_table(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        kinds = [step.kind for step in steps]
        if kinds[:1] not in ([], ["reach"]) or len(set(kinds)) < len(kinds):
            raise ValueError("a trial starts with its reach, and has each kind of step only once")
        return steps

    @model_validator(mode="after")
    def _reaches_or_judges(self) -> Self:
        if len(self.tasks) != (0 if self.steps else len(self.blocks)):
            raise ValueError(
                "steps: needs either [[steps]] for all trials, or a `step` in every block"
            )
        return self

    @model_validator(mode="after")
    def _order_names_each_block(self) -> Self:
        names = sorted({block.name for block in self.blocks})
        if self.order and sorted(set(self.order)) != names:
            raise ValueError(
                f"order: must name every block and nothing else. They are {', '.join(names)}"
            )
        return self

    @model_validator(mode="after")
    def _is_not_endless(self) -> Self:
        lengths = {id(block): block.length * block.repeats for block in self.blocks}
        if (trials := sum(lengths[id(block)] for block in self.running_order)) > MAX_TRIALS:
            raise ValueError(f"{trials} trials are more than the {MAX_TRIALS} a protocol may hold")
        if all(block.practice for block in self.blocks):
            raise ValueError("every block is practice; add one that is not")
        return self

    @model_validator(mode="after")
    def _analysis_names_blocks(self) -> Self:
        names = [*dict.fromkeys(block.name for block in self.blocks if not block.practice)]
        for key, name in (("before", self.analysis.before), ("after", self.analysis.after)):
            if name and name not in names:
                hint = suggestion(name, names, "blocks that are not practice")
                raise ValueError(f"analysis.{key}: there is no block '{name}'. {hint[:-1]}")
        return self
