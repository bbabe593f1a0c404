"""The session's watch on the participant's display, which is a process of its own."""

from statistics import median

from ...config.errors import InputError
from ..stream.messages import Message
from .children import Family
from .plan import Plan

NAME = "display"
KILL_AFTER_S = 2.0  # of being frozen
STARTING_S = 20.0


class Display:
    def __init__(self, plan: Plan, family: Family) -> None:
        self._plan, self._family = plan, family
        self.window: Message = {}
        self._heard_s, self._started_s = 0.0, -STARTING_S
        self._ages_us: list[int] = []
        self._start()

    def opens(self, is_emulated: bool) -> bool:
        """An emulated participant can do without it. A person cannot."""
        self.window = self._family.expect("window", NAME)
        problem = self.window["problem"]
        if not (is_emulated or self.window["is_visible"]):
            problem = problem or "SDL_VIDEODRIVER names a driver that shows nothing"
        if problem and (self._plan.rig.has_mouse or not is_emulated):
            raise InputError(f"The participant's display cannot open: {problem}.")
        if problem:
            self._family.kill(NAME)
        return not problem

    def take_frames(self, frames: Message, t_s: float) -> None:
        """They come many times a second, even if there are none."""
        self._heard_s, self._started_s = t_s, -STARTING_S
        self._ages_us += frames["age_us"]

    def take_median_age_s(self) -> float | None:
        ages_us, self._ages_us = self._ages_us, []
        return median(ages_us) / 1e6 if ages_us else None

    def trouble(self, t_s: float) -> str | None:
        """One that has died is started again, and so is one that stays frozen."""
        late_s = t_s - self._heard_s - self._plan.rig.screen.frozen_after_s
        if late_s < 0:
            return None
        is_alive = self._family.is_alive(NAME)
        since_start_s = t_s - self._started_s
        if is_alive and late_s > KILL_AFTER_S and since_start_s > STARTING_S:
            self._family.kill(NAME)
        elif not is_alive and since_start_s > KILL_AFTER_S:
            self._started_s = t_s
            self._start()
        return "display_frozen" if is_alive else "display_lost"

    def _start(self) -> None:
        self._family.start(NAME, (self._plan.rig, self._plan.protocol.display), self._plan.display)
