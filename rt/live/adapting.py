"""From the rows of reaching trials to the live beliefs of each adaptation model."""

import copy
import math

import numpy as np

from ...config.adaptation import Assumptions
from ...config.struct import Rows
from ...estimators.adaptation.bank import Bank, Verdict
from ...estimators.adaptation.tracker import Observation
from ...estimators.reach import MIN_SPEED_M_S
from ..stream.messages import Message
from .names import BELIEFS, MODELS, PREDICTED
from .observation import added_by_cursor_m, observation
from .progress import Progress


class Adapting:
    def __init__(self, assumed: Assumptions) -> None:
        self._models = {model: Bank(model, assumed) for model in MODELS}
        self._progress = Progress(assumed)
        self._spare: dict[str, Bank] = {}
        self._foreseen: str | None = None  # the trial that the spare banks have taken

    def foresee(self, row: Message) -> None:
        """Update a copy of the banks now. If the trial ends as this row says, they stand in."""
        trial = np.array([observation(row)])
        self._spare.clear()  # first, so that the new copy can have its memory
        self._spare, self._foreseen = copy.deepcopy(self._models), _exactly(trial)
        for bank in self._spare.values():
            bank.update(trial)

    def update(self, row: Message) -> tuple[Message, dict[str, Message]]:
        """More columns for the row, and each model's belief."""
        if has_reached := bool(row["peak_speed_m_s"] >= MIN_SPEED_M_S):
            self._take(np.array([observation(row)]))
        self._foreseen = None
        offset_m = added_by_cursor_m(row) if row["rotation_deg"] or row["cursor_shift_m"] else 0.0
        columns = {"adapted_share": self._progress.share(row["gain_n_s_m"], offset_m)}
        beliefs = {model: _belief(bank.verdict) for model, bank in self._models.items()}
        columns |= beliefs[MODELS[0]]
        for model, bank in self._models.items():
            beliefs[model]["log_likelihood"] = float(bank.verdict.log_likelihood)
            for name, value_m in zip(PREDICTED, bank.verdict.predicted_m.tolist(), strict=True):
                is_known = has_reached and math.isfinite(value_m) and row[f"{name}_m"] is not None
                beliefs[model][f"predicted_{name}_m"] = value_m if is_known else None
        return columns, beliefs

    def _take(self, trial: Rows) -> None:
        self._progress.bank.update(trial)
        if self._foreseen and self._foreseen == _exactly(trial):
            self._models, self._spare = self._spare, self._models  # freeing them would take time
        else:
            for bank in self._models.values():
                bank.update(trial)


def load_compiled_code() -> None:
    Bank(MODELS[0], Assumptions(scatter=0.0)).update(np.zeros(1, Observation.dtype))


def _exactly(trial: Rows) -> str:
    """As text, since a missing value does not equal itself."""
    return repr(trial.tolist())


def _belief(verdict: Verdict) -> Message:
    names = [f"{name}{unit}" for unit in ("_m", "_sd_m") for name in BELIEFS]
    return dict(zip(names, verdict.belief_m.tolist() + verdict.belief_sd_m.tolist(), strict=True))
