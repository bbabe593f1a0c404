"""Options that several commands share, and how their text is read."""

import math
import secrets
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

from typer import Option

from ...config.errors import InputError

LengthUnit = StrEnum("LengthUnit", ["m", "cm", "mm"])

Json = Annotated[bool, Option("--json", help="Print the summary as one JSON object.")]
Seed = Annotated[
    int | None, Option(min=0, max=2**63 - 1, metavar="N", help="By default a new one, recorded.")
]
Learner = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Of the simulated participant; by default one that suits the protocol.",
    ),
]
Columns = Annotated[
    list[str] | None, Option(metavar="OURS=THEIRS", help="A table's own name for a column.")
]
Lengths = Annotated[LengthUnit, Option(case_sensitive=False, help="Of a table.")]


def chosen_seed(seed: int | None) -> int:
    return secrets.randbelow(2**31) if seed is None else seed


def pairs(option: str, texts: Sequence[str] | None, form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise InputError(f"{option} {text}: write {form}.")
        if found.setdefault(name.lower(), value) != value:
            raise InputError(f"{option} {name}: is given twice. Remove one.")
    return found


def numbers(option: str, texts: Sequence[str] | None) -> dict[str, float]:
    found = {}
    for name, text in pairs(option, texts, "NAME=VALUE").items():
        try:
            found[name] = float(text)
        except ValueError:
            found[name] = math.nan
        if not math.isfinite(found[name]):
            raise InputError(f"{option} {name}={text}: the value must be a number, such as 0.005.")
    return found
