"""The chapter's test: each participant's biases after adapting, against those before."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....config.errors import suggestion
from ....config.loader import validate
from ....config.protocol import Analysis
from ....config.struct import Floats
from ....estimators.adaptation.series import PROPRIO, REACH, VISUAL, Series
from ....estimators.adaptation.tracker import MEASURES
from ....estimators.statistics import outlying
from ....rt.stream.messages import Message
from ..reading import Session
from .series import Person
from .tidying import AHEAD

LATERAL = (VISUAL, PROPRIO)
TESTED = (*LATERAL, *AHEAD.values(), REACH)
SIGNS = {"right": 1, "left": -1, None: 0}
FULL = 0.999  # of the greatest perturbation
RANGE = re.compile(r"(\d{1,9})\s*[-–]\s*(\d{1,9})")


class Shifts(NamedTuple):
    """Of one group. Each measure has a mean for each person, or NaN."""

    names: list[str]
    before: dict[str, Floats]
    after: dict[str, Floats]
    analysis: Analysis

    def of(self, measure: str, without: Sequence[str] = ()) -> Floats:
        shifts = self.after[measure] - self.before[measure]
        return shifts[np.isfinite(shifts) & ~np.isin(self.names, without)]

    @property
    def incomplete(self) -> list[str]:
        has_any = np.isfinite([self.after[m] - self.before[m] for m in self.before]).any(axis=0)
        return np.array(self.names)[~has_any].tolist() if self.before else []

    @property
    def outliers(self) -> list[str]:
        """Found once, on either lateral shift."""
        measures = [m for m in LATERAL if m in self.before and len(self.of(m)) > 2]
        far = [outlying(self.after[m] - self.before[m]) for m in measures]
        return [name for at, name in enumerate(self.names) if any(each[at] for each in far)]


def shifts(people: Sequence[Person], asked: Analysis) -> Shifts:
    """Somebody with under half as many trials in a period as the others is left out."""
    by_length = sorted(people, key=lambda person: len(person.series.trials))
    usual, series = by_length[len(people) // 2]
    planned = _planned(usual).under(asked)
    for session in (p.session for p in people if _planned(p.session).under(asked) != planned):
        raise session.error(
            f"compares other blocks, or names another tail, than {usual.path}. "
            "Choose with --before, --after and --tail."
        )
    for option, period in (("--before", asked.before), ("--after", asked.after)):
        if period and not any(trials_in(period, person.session.rows) for person in people):
            blocks = [*dict.fromkeys(row["block"] for row in usual.rows if row.get("block"))]
            hint = suggestion(period, blocks, "blocks") if blocks else "Write a range, as 1-25."
            raise usual.error(f"{option} {period}: names no trial. {hint}")
    analysis = guessed(series).under(planned)
    before, after = (_means(people, period or "") for period in (analysis.before, analysis.after))
    kept = [at for at in range(len(TESTED)) if np.isfinite(after[at] - before[at]).any()]
    return Shifts(
        [person.session.name for person in people],
        {TESTED[at]: before[at] for at in kept},
        {TESTED[at]: after[at] for at in kept},
        analysis,
    )


def guessed(series: Series) -> Analysis:
    """The baseline against as many of the last trials at the first perturbation's full size.

    With no baseline, or no perturbation, the first quarter against the last.
    """
    numbers, sizes = series.numbers[series.numbers > 0], series.sizes[series.numbers > 0]
    if not len(numbers):
        return Analysis()
    before = numbers[: (quarter := max(len(numbers) // 4, 1))]
    after = numbers[-quarter:]
    if onset := int(np.argmax(sizes != 0)):
        sizes = sizes * np.sign(sizes[onset])
        before = numbers[:onset]
        after = numbers[sizes >= FULL * sizes.max()][-onset:]
    return Analysis(before=f"{before[0]}-{before[-1]}", after=f"{after[0]}-{after[-1]}")


def trials_in(period: str, rows: Sequence[Message]) -> list[int]:
    """A block's name, or a range such as 1-25."""
    numbers = [row["trial"] for row in rows if row.get("block") == period and row["trial"] > 0]
    if not numbers and (ends := RANGE.fullmatch(period)):
        return [row["trial"] for row in rows if int(ends[1]) <= row["trial"] <= int(ends[2])]
    return numbers


def _planned(session: Session) -> Analysis:
    given = {key: session.labels.get(key) for key in Analysis.model_fields}
    return validate(
        Analysis, given | {"tail": given["tail"] and given["tail"].lower()}, str(session.path)
    )


def _means(people: Sequence[Person], period: str) -> Floats:
    """A row for each of TESTED, and a column for each person."""
    sums, counts = np.zeros((2, len(TESTED), len(people)))
    for who, (session, series) in enumerate(people):
        trials = trials_in(period, session.rows)
        inside = np.isin(series.numbers, trials)
        rows = np.isin(session.column("trial"), trials)
        columns = dict(zip(MEASURES, series.measured[inside].T, strict=True))
        columns |= {name: session.column(name)[rows] for name in AHEAD.values()}
        sums[:, who] = [np.nansum(columns[name]) for name in TESTED]
        counts[:, who] = [np.isfinite(columns[name]).sum() for name in TESTED]
    is_enough = (counts > 0) & (2 * counts >= np.percentile(counts, 75, axis=1, keepdims=True))
    return np.where(is_enough, sums / counts.clip(1), np.nan)
