"""The fold on a live stream, which may have begun long ago and may lose messages."""

from pathlib import Path

from ..recording.reader import Recording
from ..stream.messages import Message
from .fold import Fold, Results

TOPICS = ("kinematics", "event")


class Follower:
    def __init__(self, recording: Path) -> None:
        self._path = recording
        self._fold: Fold | None = None

    def feed(self, topic: str, message: Message) -> Results:
        """After a gap this gives earlier trials' results again. The session knows its own."""
        results: Results = []
        if not (self._fold and self._fold.follows(topic, message)):
            # From the very start, because ticks after a lost event were taken without it.
            recording = Recording(self._path)
            self._fold = Fold(recording.session)
            for recorded in recording.messages(follow=True):
                results += self._fold.feed(*recorded)
                if self._fold.follows(topic, message):
                    break
        results += self._fold.feed(topic, message)
        if topic == "event":
            self._fold.look_ahead(message)
        return results
