"""The two ways in which a command ends with a message instead of a traceback."""

import difflib
from collections.abc import Sequence


class InputError(Exception):
    """Bad input. The message names the file, the place and the fix. Exit status 2."""


class DeviceError(Exception):
    """A device, or a process that stands in for one, does not answer. Exit status 3."""


def suggestion(word: str, known: Sequence[str], what: str) -> str:
    """A word that only lacks its unit is the likeliest slip."""
    longer = [name for name in known if name.startswith(f"{word}_")]
    if close := longer or difflib.get_close_matches(word, known, n=1, cutoff=0.5):
        return f"Did you mean '{close[0]}'?"
    return f"The {what} here are: {', '.join(known)}."
