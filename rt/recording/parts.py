"""A resumed session is several recordings with one session ID."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...config.errors import InputError
from .reader import Recording


def recordings_in(folder: Path) -> Iterator[Recording]:
    for path in sorted(folder.glob("*.mcap")):
        with suppress(InputError):
            yield Recording(path)


def open_parts(path: Path) -> list[Recording]:
    """All parts in order: those that this one names, and any later ones in its folder."""
    given = Recording(path)
    parts = {given.session["part"]: given}
    _gather(parts, given, path.parent)
    last = parts[max(parts)]
    for number, earlier in enumerate(last.session["earlier_parts"], 1):
        if number not in parts:
            _gather(parts, given, (last.path.parent / earlier["path"]).parent)
        if number not in parts:
            raise InputError(
                f"{last.path}: continues {earlier['path']}, which is missing. "
                "Put that part beside it."
            )
    return [parts[number] for number in sorted(parts)]


def _gather(parts: dict[int, Recording], given: Recording, folder: Path) -> None:
    for other in recordings_in(folder):
        if other.session["session"] == given.session["session"]:
            known = parts.setdefault(other.session["part"], other)
            if known.session["file"] != other.session["file"]:  # else it is only a copy
                raise InputError(
                    f"{known.path} and {other.path} both go on from the same point of one session. "
                    "Move one of them to another folder."
                )
