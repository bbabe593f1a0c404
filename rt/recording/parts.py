"""A resumed session is several recordings with one session ID."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...config.errors import InputError
from ...config.protocol import Protocol
from ..stream.messages import Message
from .container import Container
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
            last.lacks.append(earlier["path"])
    for later in path.parent.glob(f"*_{given.session['session'][:6]}_part{max(parts) + 1}.mcap"):
        _require_empty(later)
    return [parts[number] for number in sorted(parts)]


def trial_rows(parts: Sequence[Recording]) -> list[Message]:
    """Practice too. Each part starts with the rows of the earlier ones."""
    return [*parts[-1].session["trials"], *parts[-1].stream("trial")]


def study_labels(session: Message) -> dict[str, Any]:
    """The protocol's name, and what it planned to compare."""
    protocol = Protocol.model_validate(session["protocol"])
    return {"protocol": protocol.name} | dict(protocol.planned_analysis)


def _gather(parts: dict[int, Recording], given: Recording, folder: Path) -> None:
    """Of two copies the longer counts, unless the other is the very file that was named."""
    for other in recordings_in(folder):
        if other.session["session"] == given.session["session"]:
            known = parts.setdefault(other.session["part"], other)
            if known.session["started"] != other.session["started"]:
                raise InputError(
                    f"{known.path} and {other.path} both go on from the same point of one session. "
                    "Move one of them to another folder."
                )
            if known is not given and other.path.stat().st_size > known.path.stat().st_size:
                parts[other.session["part"]] = other


def _require_empty(unreadable: Path) -> None:
    """A part that was killed before its first message has lost nothing."""
    container = Container(unreadable)
    if next(container.messages(), None) is None and container.state == "damaged":
        raise InputError(
            f"{unreadable}: is damaged at its start, and by its name it continues this session. "
            "Put a good copy in its place, or move it away."
        )
