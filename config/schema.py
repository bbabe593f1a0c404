"""What every section of a protocol or rig file has in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Strict


def _readable(text: str) -> str:
    if not all(char >= " " or char in "\t\r\n" for char in text):
        raise ValueError("holds a control character; remove it")
    return text


Flag = Annotated[bool, Strict()]
Number = Annotated[float, Strict()]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Count = Annotated[int, Strict(), Field(ge=1)]
Point = tuple[Number, Number]  # x to the participant's right, y away from the body
Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_readable)]
Text = Annotated[str, Field(max_length=1000), AfterValidator(_readable)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
