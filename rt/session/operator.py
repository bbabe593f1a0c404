"""The person at the terminal."""

from typing import Literal, NamedTuple, Protocol

from ...config.errors import InputError

Action = Literal["pause_after", "pause_now", "resume", "repeat", "note", "stop"]
KEYS: dict[str, Action] = {
    "p": "pause_after",
    " ": "pause_now",
    "c": "resume",
    "r": "repeat",
    "q": "stop",
}


class Request(NamedTuple):
    action: Action
    text: str = ""  # of a note


class Operator(Protocol):
    has_keys: bool

    def tell(self, text: str) -> None: ...

    def ask(self, question: str) -> str:
        """Wait for a line. Raises InputError if nobody can answer."""

    def is_present(self) -> bool:
        """False once nothing can be shown to them."""

    def requests(self) -> list[Request]:
        """What they have asked for since the last call."""


class Unattended:
    """For a program that runs sessions on the emulator."""

    has_keys = False

    def tell(self, text: str) -> None:
        pass

    def ask(self, question: str) -> str:
        raise InputError("A real rig needs an operator at a terminal.")

    def is_present(self) -> bool:
        return True

    def requests(self) -> list[Request]:
        return []


class Wishes:
    """What the operator has asked for, until the session gets to it."""

    def __init__(self) -> None:
        self.pause_after = self.repeat = self.stop = False
        self.held = False  # paused, until they resume
        self.go_on = False  # from a break or from instructions
        self.can_repeat = False  # a trial is under way, or is the last thing that happened

    def take(self, action: Action) -> bool:
        """Returns whether it will have any effect."""
        match action:
            case "pause_after":
                self.pause_after = True
            case "pause_now":
                self.held = True
            case "resume":
                self.go_on = not (self.held or self.pause_after)
                self.held = self.pause_after = False
            case "repeat":
                self.repeat = self.can_repeat
                return self.can_repeat
            case "stop":
                self.stop = True
        return True


def confirms(operator: Operator, question: str) -> bool:
    return operator.ask(f"{question} [y/N]").strip().lower() in ("y", "yes")
