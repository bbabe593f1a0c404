"""Protocol and rig files, read into their schemas, with one clear message when they are wrong."""

import difflib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from .calibration import Calibration, calibration_path
from .errors import InputError
from .files import read_text
from .protocol import Protocol
from .rig import Rig
from .schema import Section

S = TypeVar("S", bound=Section)
MAX_BYTES = 1_000_000
KEYWORD_KEYS = (
    "kind",
    "link",
    "on_stop",
)  # their values are words of ours, so letter case is no matter


def load_protocol(source: str) -> Protocol:
    """Read a TOML file, or the built-in protocol of that name."""
    return _load(Protocol, source, Path(__file__).parent / "protocols")


def load_rig(source: str) -> Rig:
    """Read a TOML file, or the built-in rig of that name."""
    return _load(Rig, source, Path(__file__).parent / "rigs")


def load_calibrated_rig(source: str) -> Rig:
    """A real rig comes with its calibration, or not at all."""
    rig = load_rig(source)
    if not rig.is_hardware:
        return rig
    path, remedy = calibration_path(Path(source)), f"Run: reachloop calibrate --rig {quote(source)}"
    if not Path(source).is_file():
        example = Path(__file__).parent / "rigs" / "example.toml"
        raise InputError(f"{source}: is only a pattern. Copy {example}, and correct its values.")
    if not path.is_file():
        raise InputError(
            f"{source}: a real rig needs a calibration, and {path} is missing. {remedy}"
        )
    try:
        calibration = Calibration.model_validate_json(read_text(path, MAX_BYTES))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{path}: {_explain(problem, Calibration)} {remedy}") from error
    if changed := [
        k for k, value in rig.mechanics.items() if calibration.mechanics.get(k) != value
    ]:
        raise InputError(f"{source}: {changed[0]} has changed since {path} was made. {remedy}")
    return rig.model_copy(update={"calibration": calibration})


def _load(schema: type[S], source: str, folder: Path) -> S:
    built_in = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    path = built_in.get(source.lower(), Path(source))
    if not path.suffix and not path.is_file():
        raise InputError(
            f"{source}: is neither a file nor a built-in {schema.__name__.lower()} "
            f"({', '.join(built_in)})."
        )
    try:
        document = _lower_case(tomllib.loads(read_text(path, MAX_BYTES)), source)
        return schema.model_validate({"name": path.stem} | document)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source}: is not valid TOML: {error}.") from error
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(first, schema)}") from error


def _lower_case(value: Any, source: str, key: str = "") -> Any:
    if isinstance(value, list):
        return [_lower_case(item, source) for item in value]
    if isinstance(value, dict):
        table = {}
        for name, item in value.items():
            if name.lower() in table:
                raise InputError(f"{source}: the key '{name.lower()}' is given twice. Remove one.")
            table[name.lower()] = _lower_case(item, source, name.lower())
        return table
    return value.strip().lower() if key in KEYWORD_KEYS and isinstance(value, str) else value


def _explain(problem: ErrorDetails, schema: type[Section]) -> str:
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    place = "".join(parts).lstrip(".")
    match problem["type"]:
        case "extra_forbidden":
            return f"{place}: unknown key. {_suggest(problem['loc'], schema)}"
        case "missing":
            return f"{place}: is missing. Add it."
        case "union_tag_not_found":
            return f"{place}: has no 'kind'. Add it."
        case "value_error":
            return f"{place}: {problem['ctx']['error']}.".removeprefix(": ")
    given = (
        ""
        if not place or isinstance(problem["input"], dict | list)
        else f", not {problem['input']!r}"
    )
    return f"{place}: {problem['msg'].replace('Input should', 'should')}{given}.".removeprefix(": ")


def _suggest(place: tuple[int | str, ...], schema: type[Section]) -> str:
    sections = [schema]
    for part in (part for part in place[:-1] if isinstance(part, str)):
        if len(sections) > 1:  # here the place names which kind of step it is
            sections = [s for s in sections if part in get_args(s.model_fields["kind"].annotation)]
        else:
            sections = list(_sections_in(sections[0].model_fields[part].annotation))
    known = list(sections[0].model_fields)
    if close := difflib.get_close_matches(str(place[-1]), known, n=1, cutoff=0.5):
        return f"Did you mean '{close[0]}'?"
    return f"The keys here are: {', '.join(known)}."


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
