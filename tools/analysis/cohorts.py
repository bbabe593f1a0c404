"""`simulate`: a file for each of many simulated participants, and the truth beside it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...config.duration import duration_s
from ...config.errors import DeviceError, InputError
from ...config.protocol import Protocol
from ...config.rig import Rig
from ...config.schedule import schedule
from ...devices.emulator.truth import Mind, TruthLog
from ...estimators.adaptation.models import in_unit
from ...estimators.adaptation.tracker import MEASURES
from ...estimators.adaptation.traits import NAMES, VARYING
from ..export.csv_format import as_text
from .design import Design
from .population import Crowd
from .tidying import AHEAD, IN_DEGREES
from .workers import ALL_CORES, Workers

TABLE_S_PER_TRIAL, VIRTUAL_SPEED = 1e-4, 150  # roughly
ARMS_OWN = ("shift_m_per_gain", "bias_v_m", "bias_p_m", "bias_reach_m")
DRIFTS = ("pointing_walk_m", "pointing_trend_m")


class Member(NamedTuple):
    name: str
    seed: int


def simulate(
    protocol: Protocol,
    participants: int,
    out: Path,
    crowd: Crowd,
    seed: int,
    rig: Rig | None = None,
    workers: Workers = ALL_CORES,
) -> list[Path]:
    """Tables or, with a rig, recordings through its emulator. A larger cohort starts the same.

    Another protocol gets other people, as a control group should.
    """
    if rig and (
        unheard := [n for n in ARMS_OWN + DRIFTS if n in crowd.population.model_fields_set]
    ):
        raise InputError(f"--set {unheard[0]}: is only for tables. The emulator has its own.")
    for taken in sorted(out.glob("sim[0-9]*"))[:1]:
        raise InputError(f"{taken}: exists already. Choose another --out.")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {out}: cannot write there. {error.strerror}.") from error
    seeds = (
        np.random.default_rng([seed, *protocol.name.encode()])
        .integers(2**62, size=participants)
        .tolist()
    )
    digits = max(len(str(participants)), 2)
    members = [Member(f"sim{number:0{digits}}", own) for number, own in enumerate(seeds, 1)]
    trials = schedule(protocol, seed)
    work: Callable[[Member], Path] = partial(_table, protocol, crowd, out.absolute())
    each_s = TABLE_S_PER_TRIAL * len(trials)
    if rig:
        work = partial(_recording, protocol, rig, crowd, out.absolute())
        each_s = sum(map(duration_s, trials)) / VIRTUAL_SPEED
    return [
        out / path.name for path in workers.each(work, members, "Simulating", each_s * participants)
    ]


def _table(protocol: Protocol, crowd: Crowd, out: Path, member: Member) -> Path:
    design, rng, given = (
        Design.of(protocol, member.seed),
        np.random.default_rng(member.seed),
        crowd.population,
    )
    ((person,), (measured,)), unit = design.perform(crowd, 1, rng), design.series.unit
    table = pd.DataFrame(design.rows)
    table.insert(0, "participant", member.name)
    for name, values in zip(MEASURES, measured[design.series.numbers > 0].T, strict=True):
        if name in design.measures:
            table[IN_DEGREES[name] if unit == "deg" else name] = values
    for name, sd_m in zip(AHEAD, (person.pointing_v_m, person.pointing_p_m), strict=True):
        if name in design.measures:
            table[AHEAD[name]] = rng.normal(
                rng.normal(0, given.pointing_bias_sd_m), sd_m, len(table)
            )
    table = table.assign(
        protocol=protocol.name, **dict(protocol.planned_analysis), source="simulated"
    )
    texts = dict.fromkeys(("block", "protocol", "before", "after"), "string")
    as_text(table.astype(texts)).to_csv(path := out / f"{member.name}.csv", index=False, mode="x")
    truth = TruthLog(path)
    truth.add(
        "traits", learner=crowd.learner, **{in_unit(n, unit): float(person[n]) for n in NAMES}
    )
    truth.save()
    return path


def _recording(protocol: Protocol, rig: Rig, crowd: Crowd, out: Path, member: Member) -> Path:
    from ...rt.session.plan import Plan
    from ...rt.session.run import run_session

    (drawn,) = crowd.draw(1, np.random.default_rng(member.seed))
    traits = {name: float(drawn[name]) for name in VARYING}
    spreads = crowd.population.model_dump(
        include={"pointing_bias_sd_m", "reach_bias_sd_m"}, exclude_unset=True
    )
    trials, own = schedule(protocol, member.seed), rig.with_person(**traits, **spreads)
    mind = Mind(crowd.learner)
    plan = Plan(protocol, own, trials, member.seed, out, member.name, mind, stream=None, fast=True)
    if (summary := run_session(plan))["stop_reason"] != "completed":
        raise DeviceError(f"{plan.recording}: ended early. {summary['explanation']}")
    return plan.recording
