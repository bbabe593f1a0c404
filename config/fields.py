"""The force fields. Each is one class: its keys in a protocol, and the force that they give.

The servo compiles `force_n`, so it may use only arithmetic, `hand` and the class's own numbers.
Recordings store a field's place in this file: add new ones at the end.
"""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self, Union

from pydantic import BeforeValidator, Field

from .schema import Flag, NonNegative, Number, Positive, Section


class Movement(NamedTuple):
    """The hand along the reach's own axes, from where it was at the go cue."""

    right_m: float = 0.0
    ahead_m: float = 0.0
    right_m_s: float = 0.0
    ahead_m_s: float = 0.0


class ForceField(Section):
    """It acts on the way out, and on the way back too if it has a key `on_return` that is true."""

    kind: str
    is_stiff: ClassVar[bool] = False  # then it needs the quick velocity filter, or it would ring

    def force_n(self, hand: Movement) -> tuple[float, float]:
        """To the right, and ahead."""
        raise NotImplementedError

    @property
    def numbers(self) -> dict[str, float]:
        return {key: value for key, value in vars(self).items() if isinstance(value, float)}

    def ramped(self, before: "ForceField", count: int, total: int) -> Self:
        start = before.numbers if before.kind == self.kind else {}
        steps = {k: ramp(start.get(k, 0.0), last, count, total) for k, last in self.numbers.items()}
        return self.model_copy(update=steps)


class NoField(ForceField):
    kind: Literal["none"] = "none"

    def force_n(self, hand: Movement) -> tuple[float, float]:
        return 0.0, 0.0


class Outward(ForceField):
    """A push to the left in proportion to forward speed."""

    kind: Literal["outward"] = "outward"
    gain_n_s_m: Number

    def force_n(self, hand: Movement) -> tuple[float, float]:
        return -self.gain_n_s_m * max(hand.ahead_m_s, 0.0), 0.0


class Channel(ForceField):
    """Walls that keep the hand on a straight line."""

    kind: Literal["channel"] = "channel"
    is_stiff = True
    stiffness_n_m: Positive = 4000.0
    damping_n_s_m: Positive = 30.0

    def force_n(self, hand: Movement) -> tuple[float, float]:
        return -self.stiffness_n_m * hand.right_m - self.damping_n_s_m * hand.right_m_s, 0.0


class Curl(ForceField):
    """A push at right angles to the velocity; anticlockwise for a positive gain."""

    kind: Literal["curl"] = "curl"
    gain_n_s_m: Number
    on_return: Flag = False

    def force_n(self, hand: Movement) -> tuple[float, float]:
        return -self.gain_n_s_m * hand.ahead_m_s, self.gain_n_s_m * hand.right_m_s


class Viscous(ForceField):
    """A drag against the velocity."""

    kind: Literal["viscous"] = "viscous"
    damping_n_s_m: NonNegative
    on_return: Flag = False

    def force_n(self, hand: Movement) -> tuple[float, float]:
        return -self.damping_n_s_m * hand.right_m_s, -self.damping_n_s_m * hand.ahead_m_s


class Spring(ForceField):
    """A pull back to the start. Cut off at the turnaround, it would let the hand fly forward."""

    kind: Literal["spring"] = "spring"
    is_stiff = True
    stiffness_n_m: NonNegative
    on_return: Flag = True

    def force_n(self, hand: Movement) -> tuple[float, float]:
        return -self.stiffness_n_m * hand.right_m, -self.stiffness_n_m * hand.ahead_m


def ramp(first: float, last: float, count: int, total: int) -> float:
    return last if count == total else first + (last - first) * count / total


def _spelt_out(field: Any) -> Any:
    """`"channel"` is short for `{ kind = "channel" }`."""
    return {"kind": field.strip().lower()} if isinstance(field, str) else field


FIELDS = tuple(ForceField.__subclasses__())
FIELD_KINDS = {field.model_fields["kind"].default: field for field in FIELDS}
FIELD_KEYS = tuple(dict.fromkeys(k for kind in FIELDS for k in kind.model_fields if k != "kind"))
if TYPE_CHECKING:
    AnyField = ForceField
else:
    AnyField = Annotated[Union[FIELDS], Field(discriminator="kind"), BeforeValidator(_spelt_out)]  # noqa: UP007
