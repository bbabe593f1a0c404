"""`fit`: models fitted to each participant, and compared. It is also the call for Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...config.adaptation import MODELS
from ...config.errors import InputError, suggestion
from ...config.perception import OBSERVERS
from ...estimators.fitting.comparison import Comparison, compare
from ...estimators.fitting.fit import Fit
from .method import LIKELIHOOD, Method
from .reading import OURS, Dialect, Files, holds_judgements, notes_of
from .workers import ALL_CORES, Workers

if TYPE_CHECKING:
    import pandas as pd

TEXTS = ["participant", "group", "source", "condition"]
USUAL_LEARNERS = MODELS[:2]


@dataclass(frozen=True)
class Results:
    fits: list[Fit]
    source: str
    notes: list[str]

    @property
    def comparisons(self) -> list[Comparison]:
        return compare([each for each in self.fits if each.model != "psychometric"])

    def as_dict(self) -> dict[str, Any]:
        comparisons = [
            each._asdict() | {"standings": [standing._asdict() for standing in each.standings]}
            for each in self.comparisons
        ]
        fits = [each.as_dict() for each in self.fits]
        return {
            "fits": fits,
            "comparisons": comparisons,
            "source": self.source,
            "notes": self.notes,
        }

    def table(self) -> "pd.DataFrame":
        """A row for each fit."""
        import pandas as pd

        rows = []
        for each in self.fits:
            row = {
                k: v for k, v in each.as_dict().items() if not isinstance(v, dict | list | tuple)
            }
            row |= {"source": self.source, "unpinned": " ".join(each.unpinned)} | each.parameters
            for name, (low, high) in each.intervals.items():
                row |= {f"{name}_low": low, f"{name}_high": high}
            rows.append(row)
        table = pd.DataFrame(rows)
        return table.astype(dict.fromkeys(table.columns.intersection(TEXTS), "string"))


def fit(
    files: Files,
    models: Sequence[str] | str = (),
    method: Method = LIKELIHOOD,
    dialect: Dialect = OURS,
    workers: Workers = ALL_CORES,
) -> Results:
    """By default: `bayesian` and `mle` for reaches, and all that suit the data for judgements."""
    models = known_models(models)
    if is_perception(files, models, dialect):
        from .perception.fitting import fit_judges, usual_models
        from .perception.judgements import read_judges

        judges = read_judges(files, dialect)
        sessions = [session for judge in judges for session in judge.sessions]
        fits = fit_judges(judges, models or usual_models(judges), method, workers)
    else:
        from .adaptation.fitting import fit_people
        from .adaptation.series import read_people

        people = read_people(files, dialect)
        sessions = [person.session for person in people]
        fits = fit_people(people, models or USUAL_LEARNERS, method, workers)
    return Results(fits, sessions[0].source, notes_of(sessions))


def known_models(models: Sequence[str] | str) -> list[str]:
    names = [models] if isinstance(models, str) else [*dict.fromkeys(models)]
    known = MODELS + OBSERVERS
    for name in names:
        if name not in known:
            raise InputError(f"--model {name}: is no model. {suggestion(name, known, 'models')}")
    if {*names} & {*MODELS} and {*names} & {*OBSERVERS}:
        raise InputError(
            "--model: adaptation and perception are of different data. Fit them apart."
        )
    return names


def is_perception(files: Files, models: Sequence[str], dialect: Dialect) -> bool:
    return models[0] in OBSERVERS if models else holds_judgements(files, dialect)
