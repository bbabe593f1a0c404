"""The chapter's test: each participant's biases after adapting, against those before."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...config.errors import suggestion
from ...config.protocol import Analysis, Protocol
from ...config.struct import Floats
from ...estimators.adaptation.models import PROPRIO, REACH, VISUAL
from ...estimators.adaptation.tracker import MEASURES
from ...estimators.statistics import outlying
from ...rt.stream.messages import Message
from .reading import Session
from .series import AHEAD, Person

LATERAL = (VISUAL, PROPRIO)
TESTED = (*LATERAL, *AHEAD.values(), REACH)
SIGNS = {"right": 1, "left": -1, None: 0}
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
    def outliers(self) -> list[str]:
        """Found once, on either lateral shift."""
        measures = [m for m in LATERAL if m in self.before and len(self.of(m)) > 2]
        far = [outlying(self.after[m] - self.before[m]) for m in measures]
        return [name for at, name in enumerate(self.names) if any(each[at] for each in far)]


def planned_analysis(protocol: Protocol) -> Analysis:
    first, *_, last = [block.name for block in protocol.running_order if not block.practice] * 2
    usual = Analysis(before=first, after=last) if first != last else Analysis()
    return _overridden(usual, protocol.analysis)


def shifts(people: Sequence[Person], asked: Analysis) -> Shifts:
    analyses = [_overridden(_own_analysis(person.session), asked) for person in people]
    longest = max(range(len(people)), key=lambda at: len(people[at].session.rows))
    model = people[longest].session
    rows = model.rows
    analysis = filled_in(analyses[longest], rows, has_blocks=not model.about)
    for person, own in zip(people, analyses, strict=True):
        if own != analyses[longest]:
            raise person.session.error(
                f"compares other blocks, or names another tail, than {model.path}. "
                "Choose with --before, --after and --tail."
            )
    for option, period in (("--before", asked.before), ("--after", asked.after)):
        if period and not any(trials_in(period, person.session.rows) for person in people):
            blocks = [*dict.fromkeys(row["block"] for row in rows if row.get("block"))]
            hint = suggestion(period, blocks, "blocks") if blocks else "Write a range, as 1-25."
            raise model.error(f"{option} {period}: names no trial. {hint}")
    before, after = (
        np.array([_means(person, period or "") for person in people]).T
        for period in (analysis.before, analysis.after)
    )
    kept = [at for at in range(len(TESTED)) if np.isfinite(after[at] - before[at]).any()]
    return Shifts(
        [person.session.name for person in people],
        {TESTED[at]: before[at] for at in kept},
        {TESTED[at]: after[at] for at in kept},
        analysis,
    )


def filled_in(analysis: Analysis, rows: Sequence[Message], has_blocks: bool = False) -> Analysis:
    """By the first and the last block or, failing that, the first and the last quarter."""
    real = [row for row in rows if row["trial"] > 0]
    first, last = (int(real[0]["trial"]), int(real[-1]["trial"])) if real else (1, 1)
    more = (last - first + 1) // 4 - 1 if last - first >= 3 else 0
    usual = Analysis(before=f"{first}-{first + more}", after=f"{last - more}-{last}")
    if has_blocks and real and len({real[0].get("block"), real[-1].get("block")} - {None}) == 2:
        usual = Analysis(before=real[0]["block"], after=real[-1]["block"])
    return _overridden(usual, analysis)


def trials_in(period: str, rows: Sequence[Message]) -> list[int]:
    """A block's name, or a range such as 1-25."""
    numbers = [row["trial"] for row in rows if row.get("block") == period and row["trial"] > 0]
    if not numbers and (ends := RANGE.fullmatch(period)):
        return [row["trial"] for row in rows if int(ends[1]) <= row["trial"] <= int(ends[2])]
    return numbers


def _own_analysis(session: Session) -> Analysis:
    if session.about:
        return planned_analysis(Protocol.model_validate(session.about["protocol"]))
    given = {key: session.labels.get(key) for key in Analysis.model_fields}
    if (tail := given["tail"] and given["tail"].lower()) not in SIGNS:
        raise session.error(f"'tail' is {tail!r}. Write left or right, or leave it empty.")
    return Analysis.model_construct(**given | {"tail": tail})  # type: ignore[arg-type]


def _overridden(analysis: Analysis, by: Analysis) -> Analysis:
    return analysis.model_copy(update=by.model_dump(exclude_none=True))


def _means(person: Person, period: str) -> list[float]:
    session, series = person
    trials = trials_in(period, session.rows)
    columns = dict(zip(MEASURES, series.measured[np.isin(series.numbers, trials)].T, strict=True))
    rows = np.isin(session.column("trial"), trials)
    columns |= {name: session.column(name)[rows] for name in AHEAD.values()}
    present = (columns[name][np.isfinite(columns[name])] for name in TESTED)
    return [values.mean() if len(values) else np.nan for values in present]
