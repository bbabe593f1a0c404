"""Questions to the operator, on standard error so that `--json` stays clean."""

import sys

from ...config.errors import InputError
from ...rt.session.operator import Unattended


class Terminal(Unattended):
    def tell(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def ask(self, question: str) -> str:
        if sys.stdin.isatty():
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # a key pressed earlier must not arm
        print(question, end=" ", file=sys.stderr, flush=True)
        if not (answer := sys.stdin.readline()):
            self.tell("")
            raise InputError("A real rig needs an operator to answer, and the input is closed.")
        return answer
