"""Recordings and anybody's tables of judgements, as the perception models take them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from ....config.delimited import column_name
from ....config.perception import M_PER_DEGREE, Reliability
from ....estimators.perception import judgements as kinds
from ....estimators.perception.judgements import Judgements
from ..reading import OURS, Dialect, Files, Layout, Session, read_files
from ..sample import as_sample

PLACES = ("stimulus_1", "stimulus_2", "standard", "estimate_1", "estimate_2", "delta_1", "delta_2")
ANSWERS = ("response", "same", "n_correct", "n_total")
WORDS = ("task", "phase", "sitting", "reliability", "condition")
LAYOUT = Layout(
    ("trial", "level", *ANSWERS, "stimuli", *PLACES, *(f"{name}_m" for name in PLACES)), WORDS
)
PHASES = ("", "pre", "exposure", "post")
ACROSS_TASKS = ("across", "bimodal")
MAX_LEVELS, MAX_STIMULI, MAX_SIZE = 12, 12, 1e9
LIKE_DEGREES, USUAL_SPREAD_DEG = (1.5, 30.0), 6.0  # of the stimuli, as an SD
PAIRED_M = 0.001  # the robot's placing is rounded to this, so that like pairs share their integrals


class Judge(NamedTuple):
    """One person, who may have had several sessions."""

    sessions: list[Session]
    data: Judgements

    @property
    def session(self) -> Session:
        return self.sessions[0]


def read_judges(files: Files, dialect: Dialect = OURS) -> list[Judge]:
    """Simulated people share their IDs, so two runs of one protocol are two of them."""
    given = read_files(files, LAYOUT, dialect)
    people: list[list[Session]] = []
    known: dict[tuple[object, ...], list[Session]] = {}
    for session in as_sample(
        given, [f"estimate_{n}{unit}" for n in "12" for unit in ("", "_m")], ANSWERS
    ):
        labels = session.labels
        own = known.setdefault((labels.get("participant") or id(session), labels.get("group")), [])
        is_again = any(other.labels.get("protocol") == labels.get("protocol") for other in own)
        if not own or (is_again and session.source == "simulated"):
            people.append(own := [] if own else own)
        own.append(replace(session, group=labels.get("group", "")))
    return [judge_of(sessions) for sessions in people]


def judge_of(sessions: Sequence[Session]) -> Judge:
    first = sessions[0]
    table = _joined(sessions)
    name = first.labels["participant"] if len(sessions) > 1 else first.name
    first = replace(
        first, notes=[*first.notes, *(f"{first.path}: {note}" for note in _notes(table))]
    )
    sessions = [replace(session, name=name) for session in (first, *sessions[1:])]
    if (table["kind"] == "").all():
        if first.about:
            raise first.error("has no trial that was answered.")
        raise first.error(
            "has no judgements. A table needs level with response (or n_correct and n_total); or "
            "stimulus_1 and stimulus_2 with estimate_1, estimate_2, same or response; or delta_1 "
            "and delta_2 with response. For other names, use --column OURS=THEIRS."
        )
    table = table[table["kind"] != ""]
    named = table["reliability"][
        table[["stimulus_2", "delta_2"]].notna().any(axis=1) & (table["kind"] != kinds.POINTING)
    ]
    levels = _levels(first, named)
    ranks = table["reliability"].map({level: at for at, level in enumerate(levels)})
    table = table.assign(rank=ranks.fillna(0).astype(int))
    if any(session.has(f"{name}_m") for session in sessions for name in PLACES):
        return Judge(sessions, Judgements(_rounded(table), levels, M_PER_DEGREE, is_ours=True))
    return Judge(sessions, Judgements(table, levels, _degree(table)))


def _joined(sessions: Sequence[Session]) -> pd.DataFrame:
    """Files that each have an exposure of one name hold different sittings."""
    tables = [_table(session) for session in sessions]
    exposures = Counter(
        name for own in tables for name in {*own["sitting"][own["phase"] == "exposure"]}
    )
    for number, own in enumerate(tables, 1):
        is_repeated = own["sitting"].map(exposures) > 1
        own["sitting"] = own["sitting"].mask(
            is_repeated, (own["sitting"] + f"_{number}").str.strip("_")
        )
    return pd.concat(tables, ignore_index=True)


def _notes(table: pd.DataFrame) -> Iterator[str]:
    is_answered = table[[*ANSWERS, "estimate_1", "estimate_2"]].notna().any(axis=1)
    if len(tasks := table["task"][is_answered & (table["kind"] == "")].unique()):
        yield f"no model here is of the task '{', '.join(tasks[:5])}', so those rows are left out."
    if table["condition"][table["kind"] != kinds.LEVEL].nunique() > 1:
        yield "only psychometric keeps conditions apart. For others: --column group=condition."


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Each tested pair is moved as a whole."""
    hands_m, clouds_m = table["stimulus_1"], table["stimulus_2"]
    is_tested = (table["kind"] == kinds.PAIR) & (table["phase"] != "exposure")
    placed_m = (hands_m / PAIRED_M).round() * PAIRED_M
    moved_m = (clouds_m - hands_m + placed_m).round(6)
    return table.assign(
        stimulus_1=hands_m.mask(is_tested, placed_m), stimulus_2=clouds_m.mask(is_tested, moved_m)
    )


def _table(session: Session) -> pd.DataFrame:
    """Practice is left out."""
    rows = [row for row in session.rows if (row.get("trial") or 0) >= 0]
    given = pd.DataFrame(rows, columns=[*LAYOUT.numbers, *WORDS])
    table = given[[*LAYOUT.numbers]].astype(float)
    for name in PLACES:
        table[name] = table[name].fillna(table.pop(f"{name}_m"))
    for name in WORDS:
        table[name] = given[name].astype(object).fillna("").astype(str).str.removesuffix(".0")
    for name in ("reliability", "sitting"):  # which become parts of the parameters' names
        table[name] = table[name].map(
            {word: column_name(word) or word for word in table[name].unique()}
        )
    is_unity = table["task"] == "unity"
    table["same"] = table["same"].fillna(table["response"][is_unity])
    table["response"] = table["response"].mask(is_unity)
    table["yes"] = table["n_correct"].fillna(table["response"])
    table["total"] = table["n_total"].fillna(1).where(table["yes"].notna())
    table["stimuli"], table["kind"] = table["stimuli"].fillna(3), _kinds(table)
    for is_wrong, problem in _problems(table):
        if is_wrong.any():
            raise session.error(problem, rows[int(is_wrong.to_numpy().argmax())])
    return table


def _kinds(table: pd.DataFrame) -> pd.Series:
    has, task = table.notna(), table["task"]
    first, second, has_chosen = has["stimulus_1"], has["stimulus_2"], has["yes"]
    has_pointed = has["estimate_1"] | has["estimate_2"]
    is_pair = first & second
    is_both = (task == "both") | ((task == "") & has["standard"])
    rules = {
        kinds.ODDITY: has_chosen & (has["delta_1"] | has["delta_2"]),
        kinds.POINTING: (task == "pointing") & second & has["estimate_2"],
        kinds.PAIR: is_pair & (has_pointed | has["same"] | (table["phase"] == "exposure")),
        kinds.SINGLE: (first & has["estimate_1"]) | (second & has["estimate_2"]),
        kinds.BOTH: has_chosen & is_pair & is_both,
        kinds.ACROSS: has_chosen & is_pair & task.isin(["", *ACROSS_TASKS]),
        kinds.SIDE_1: has_chosen & first & ~second,
        kinds.SIDE_2: has_chosen & second & ~first,
        kinds.LEVEL: has_chosen & has["level"] & ~is_pair,
    }
    return pd.Series(np.select([*rules.values()], [*rules], ""), table.index)


def _problems(table: pd.DataFrame) -> Iterator[tuple[pd.Series, str]]:
    has = table.notna()
    right = table["n_correct"]
    asked = table["n_total"]
    for name in ("response", "same"):
        yield has[name] & ~table[name].isin([0, 1]), f"'{name}' must be 0 or 1."
    yield has["n_correct"] != has["n_total"], "n_correct and n_total go together."
    is_count = (right % 1 == 0) & (asked % 1 == 0) & right.between(0, asked) & (asked <= MAX_SIZE)
    yield has["n_correct"] & ~is_count, "n_correct must be a whole number from 0 to n_total."
    yield ~table["phase"].isin(PHASES), "'phase' must be pre, exposure or post, or empty."
    yield (
        ~table["stimuli"].isin(range(3, MAX_STIMULI + 1)),
        f"'stimuli' must be 3 to {MAX_STIMULI}.",
    )
    yield (table[[*PLACES, "level"]].abs() > MAX_SIZE).any(axis=1), "a value is over a billion."
    has_stimulus = has[["level", "stimulus_1", "stimulus_2", "delta_1", "delta_2"]].any(axis=1)
    has_answer = has[["yes", "same", "estimate_1", "estimate_2"]].any(axis=1)
    if has_stimulus.any():
        yield has_answer & ~has_stimulus, "has an answer, but no stimulus."
    yield (
        has["same"] & ~(has["stimulus_1"] & has["stimulus_2"]),
        "'same' needs stimulus_1 and stimulus_2.",
    )


def _levels(session: Session, named: pd.Series) -> list[str]:
    found = [*named.unique()]
    if len(found) > MAX_LEVELS or ("" in found and len(found) > 1):
        raise session.error(
            f"'reliability' must name one of at most {MAX_LEVELS} levels wherever cue 2 is."
        )
    ours = [level for level in get_args(Reliability) if level in found]
    return (ours if len(ours) == len(found) else sorted(found)) or [""]


def _degree(table: pd.DataFrame) -> float:
    """Data that could be in degrees are taken to be. Any others set their own scale."""
    sizes = table[["stimulus_1", "stimulus_2", "delta_1", "delta_2"]].to_numpy()
    sizes = sizes[np.isfinite(sizes)]
    spread = float(sizes.clip(*np.percentile(sizes, [5, 95])).std()) if len(sizes) else 0.0
    return (
        1.0
        if not spread or LIKE_DEGREES[0] <= spread <= LIKE_DEGREES[1]
        else spread / USUAL_SPREAD_DEG
    )
