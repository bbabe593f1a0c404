import pytest
from reachloop.tools.cli.keyboard import Typing


@pytest.mark.parametrize(
    ("bursts", "requests"),
    [
        (["P", " ", "c", "r", "q"], ["pause_after", "pause_now", "resume", "repeat", "stop"]),
        (["n", "q", " ", "é", "x", "\x7f", "\n"], ["note q é"]),
        (["n", "quit\nrepeat", "\r"], ["note quit repeat"]),
        (["n", "dropped", "\x1b", "p"], ["pause_after"]),
        (["\x1b[C", "\x1bOP", "a pasted paragraph", "x"], []),
    ],
)
def test_only_a_key_pressed_on_purpose_is_a_command(bursts, requests):
    typing = Typing()
    for burst in bursts:
        typing.take(burst)
    assert [" ".join(request).strip() for request in typing.requests] == requests
