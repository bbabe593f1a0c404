"""Which trial comes next: the schedule, with its repeats and its early endings."""

from collections.abc import Sequence

from ...config.protocol import Retries
from ...config.schedule import Trial
from ..stream.messages import Message


class Agenda:
    def __init__(
        self,
        trials: Sequence[Trial],
        retries: Retries,
        earlier: Sequence[Message] = (),
        max_trials: int | None = None,
    ) -> None:
        """`earlier` are the rows of a resumed session so far."""
        self._trials, self._retries = trials, retries
        self._place, self._attempt, self._skipped = 0, 1, 0
        self._finished: set[int] = set()
        for row in earlier:
            trial = trials[row["planned_trial"] - 1]
            trial = trial._replace(number=row["trial"], attempt=row["attempt"])
            self.advance(trial, row["outcome"], row["adapted_share"])
            if row.get("repeat_asked"):
                self.repeat(trial)
        self._most = len(trials) if max_trials is None else self.done + max_trials

    @property
    def done(self) -> int:
        return len(self._finished)

    @property
    def trial(self) -> Trial | None:
        """An early ending leaves no gap in the numbers."""
        if self._place == len(self._trials) or (self.done >= self._most and self._is_new()):
            return None
        trial = self._trials[self._place]
        return trial._replace(number=self._number(trial), attempt=max(self._attempt, trial.attempt))

    def to_come(self) -> list[Trial]:
        """If there are no repeats and no early endings."""
        numbers, trials = set[int](), []
        for trial in self._trials[self._place :]:
            if self.done + len(numbers) >= self._most and trial.number not in numbers:
                break
            if trial.number > 0:
                numbers.add(trial.number)
            trials.append(trial._replace(number=self._number(trial)))
        return trials

    def has_given_up(self, trial: Trial, outcome: str) -> bool:
        return outcome in self._retries.outcomes and trial.attempt >= self._retries.max_attempts

    def advance(self, trial: Trial, outcome: str, share: float | None = None) -> bool:
        """Go on from an attempt. Returns whether it met its block's criterion."""
        self.repeat(trial)
        failed = outcome in self._retries.outcomes and not self.has_given_up(trial, outcome)
        if failed or outcome == "stopped":
            return False
        self._place = trial.place + 1
        self._attempt = 1
        if trial.number > 0:
            self._finished.add(trial.number)
        if trial.exit and share is not None and share >= trial.exit.share:
            self._skipped += trial.exit.next_place - self._place
            self._place = trial.exit.next_place
            return True
        return False

    def repeat(self, trial: Trial) -> None:
        self._place = trial.place
        self._attempt = trial.attempt + 1
        self._finished.discard(trial.number)
        if trial.number > 0:
            self._skipped = self._trials[trial.place].number - trial.number

    def _number(self, planned: Trial) -> int:
        return planned.number - self._skipped * (planned.number > 0)

    def _is_new(self) -> bool:
        """A replay's schedule has a place for each recorded attempt."""
        return self._trials[self._place].number - self._skipped not in self._finished
