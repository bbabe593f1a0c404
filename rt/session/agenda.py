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
        self._place, self._attempt, self.done = 0, 1, 0
        for row in earlier:
            trial = trials[row["planned_trial"] - 1]
            trial = trial._replace(number=row["trial"], attempt=row["attempt"])
            self.advance(trial, row["outcome"], row["adapted_share"])
        self._last = len(trials) if max_trials is None else self.done + max_trials

    @property
    def trial(self) -> Trial | None:
        """Trials are numbered as they are run, so an early ending leaves no gap."""
        if self._place == len(self._trials) or self.done >= self._last:
            return None
        trial = self._trials[self._place]
        number = self.done + 1 if trial.number > 0 else trial.number
        return trial._replace(number=number, attempt=self._attempt)

    @property
    def trials_left(self) -> int:
        left = sum(trial.number > 0 for trial in self._trials[self._place :])
        return min(left, self._last - self.done)

    def has_given_up(self, trial: Trial, outcome: str) -> bool:
        return outcome in self._retries.outcomes and trial.attempt >= self._retries.max_attempts

    def advance(self, trial: Trial, outcome: str, share: float | None = None) -> bool:
        """Go on from an attempt. Returns whether it met its block's criterion."""
        failed = outcome in self._retries.outcomes and not self.has_given_up(trial, outcome)
        if failed or outcome == "stopped":
            self.repeat(trial)
            return False
        self._place, self._attempt = trial.place + 1, 1
        self.done = trial.number if trial.number > 0 else self.done
        if trial.exit and share is not None and share >= trial.exit.share:
            self._place = trial.exit.next_place
            return True
        return False

    def repeat(self, trial: Trial) -> None:
        self._place, self._attempt = trial.place, trial.attempt + 1
        self.done = trial.number - 1 if trial.number > 0 else self.done
