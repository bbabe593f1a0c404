"""A message is a topic and a map. In our own processes `kinematics` holds its ticks as `rows`."""

from typing import Any

import msgpack
import numpy as np

from ...config.struct import Rows
from ..servo.records import TICK_COLUMNS, WORDS
from .columns import SAMPLE_COLUMNS

VERSION = 1
Message = dict[str, Any]
ResultKey = tuple[int, int, str | None]

_SAMPLES = TICK_COLUMNS[list(SAMPLE_COLUMNS)]
_WORD_COLUMNS = {name: WORDS[name] for name in SAMPLE_COLUMNS if name in WORDS}


def result_key(result: Message) -> ResultKey:
    """What tells one `trial` or `belief` message from all the others of a session."""
    return result["trial"], result["attempt"], result.get("model")


def has_reaches(session: Message) -> bool:
    """Otherwise it is a session of perception tasks."""
    return bool(session["protocol"]["steps"])


def has_fingertip(session: Message) -> bool:
    """Only a protocol whose one step is the reach does without."""
    return len(session["protocol"]["steps"]) != 1


def is_notable(event: Message) -> bool:
    """Whether somebody who joins late should still hear of it."""
    is_told = event.get("action") == "note" or event.get("met", False)
    return is_told or event["kind"] in ("pause", "session_end")


def pack(message: Message) -> bytes:
    if "rows" in message:
        message = dict(message)
        samples = message.pop("rows").view(_SAMPLES).tolist()
        message.update(zip(SAMPLE_COLUMNS, zip(*samples, strict=True), strict=True))
        for name, words in _WORD_COLUMNS.items():
            message[name] = [words[code] for code in message[name]]
    packed: bytes = msgpack.packb(message)
    return packed


def unpack(topic: str, packed: bytes) -> Message:
    message: Message = msgpack.unpackb(packed)
    if topic == "kinematics":
        for name, words in _WORD_COLUMNS.items():
            message[name] = [words.index(word) for word in message[name]]
        samples = zip(*(message.pop(name) for name in SAMPLE_COLUMNS), strict=True)
        rows: Rows = np.array(list(samples), _SAMPLES)
        message["rows"] = rows
    return message
