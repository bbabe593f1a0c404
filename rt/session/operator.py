"""The person at the terminal."""

from typing import Protocol

from ...config.errors import InputError


class Operator(Protocol):
    def tell(self, text: str) -> None: ...

    def ask(self, question: str) -> str:
        """Wait for a line. Raises InputError if nobody can answer."""

    def is_present(self) -> bool:
        """False once nothing can be shown to them."""


class Unattended:
    """For a program that runs sessions on the emulator."""

    def tell(self, text: str) -> None:
        pass

    def ask(self, question: str) -> str:
        raise InputError("A real rig needs an operator at a terminal.")

    def is_present(self) -> bool:
        return True


def confirms(operator: Operator, question: str) -> bool:
    return operator.ask(f"{question} [y/N]").strip().lower() in ("y", "yes")
