"""Protocol and rig files, read into their schemas, with one clear message when they are wrong."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from .blocks import Share
from .calibration import Calibration, calibration_path
from .errors import InputError, suggestion
from .files import read_text
from .protocol import Protocol
from .rig import Rig
from .schema import Section
from .sense import contradictions
from .trial_table import TABLE_SUFFIXES, table_protocol, with_tables

S = TypeVar("S", bound=Section)
MAX_BYTES = 1_000_000
# Their values are words of ours, so letter case is no matter.
KEYWORD_KEYS = (
    "kind",
    "link",
    "on_stop",
    "feedback",
    "outcomes",
    "hand",
    "mirror",
    "tail",
    "cues",
    "reliabilities",
    "phase",
)
UNITS = {
    "_m_s": "metres a second",
    "_n_s_m": "N·s/m",
    "_m": "metres",
    "_s": "seconds",
    "share": "shares of 1",
}


def load_protocol(source: str) -> Protocol:
    """Read a TOML file, a table of trials, or the built-in protocol of that name."""
    path = _find(Protocol, source, "protocols")
    is_table = path.suffix.lower() in TABLE_SUFFIXES
    document = table_protocol(path) if is_table else _read(path, source)
    protocol = validate(Protocol, with_tables(document, path.parent, _row), source)
    if problem := next(contradictions(protocol), None):
        raise InputError(f"{source}: {problem}")
    return protocol


def load_rig(source: str) -> Rig:
    """Read a TOML file, or the built-in rig of that name."""
    return validate(Rig, _read(_find(Rig, source, "rigs"), source), source)


def load_calibrated_rig(source: str) -> Rig:
    """A real rig comes with its calibration, or not at all."""
    rig = load_rig(source)
    if not rig.is_hardware:
        return rig
    path = calibration_path(Path(source))
    remedy = f"Run: reachloop calibrate --rig {quote(source)}"
    if not Path(source).is_file():
        example = built_ins("rigs")["example"]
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


def built_ins(folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name(folder).glob("*.toml"))}


def _find(schema: type[Section], source: str, folder: str) -> Path:
    built_in = built_ins(folder)
    path = built_in.get(source.lower(), Path(source))
    if not path.suffix and not path.is_file():
        raise InputError(
            f"{source}: is neither a file nor a built-in {schema.__name__.lower()} "
            f"({', '.join(built_in)})."
        )
    return path


def _read(path: Path, source: str) -> dict[str, Any]:
    try:
        document: dict[str, Any] = _lower_case(tomllib.loads(read_text(path, MAX_BYTES)), source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source}: is not valid TOML: {error}.") from error
    return {"name": path.stem} | document


def validate(schema: type[S], document: dict[str, Any], source: str) -> S:
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(first, schema)}") from error


def _row(document: dict[str, Any], place: str) -> Share:
    return validate(Share, document, place)


def _lower_case(value: Any, source: str, key: str = "") -> Any:
    if isinstance(value, list):
        return [_lower_case(item, source, key) for item in value]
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
        case "less_than_equal" if unit := next(
            (u for u in UNITS if place.rstrip("[0123456789]").endswith(u)), None
        ):
            most = problem["ctx"]["le"]
            given = problem["input"]
            return f"{place}: should be at most {most:g}, not {given}. It is in {UNITS[unit]}."
        case "union_tag_invalid":
            kinds = problem["ctx"]["expected_tags"]
            return f"{place}: {problem['ctx']['tag']!r} is no kind. The kinds are {kinds}."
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
    for part in place[:-1]:
        if isinstance(part, str):
            if len(sections) > 1:  # here the place names which kind of step it is
                sections = [
                    s for s in sections if part in get_args(s.model_fields["kind"].annotation)
                ]
            else:
                sections = list(_sections_in(sections[0].model_fields[part].annotation))
    return suggestion(str(place[-1]), list(sections[0].model_fields), "keys")


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
