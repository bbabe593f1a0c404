"""`simulate`: a file for each of many simulated participants, and the truth beside it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from typing import Protocol as Interface

import numpy as np

from ...config.duration import duration_s
from ...config.errors import DeviceError, InputError
from ...config.files import drafting_in
from ...config.learners import learner_for
from ...config.protocol import Protocol
from ...config.rig import Rig
from ...config.schedule import schedule
from ...estimators.fitting.fit import Fit
from ...estimators.fitting.parameters import Values
from .workers import ALL_CORES, Workers

if TYPE_CHECKING:
    import pandas as pd

TABLE_S_PER_TRIAL, VIRTUAL_SPEED = 1e-4, 150  # roughly


class People(Interface):
    """Simulated ones. A seed picks one of them, and their noise. Their traits are the `Values`."""

    @property
    def learner(self) -> str: ...

    def table(self, protocol: Protocol, seed: int) -> tuple["pd.DataFrame", Values]: ...

    def embodied(self, rig: Rig, seed: int) -> Rig: ...

    def recover(
        self, protocol: Protocol, models: Sequence[str], seed: int
    ) -> tuple[Values, list[Fit]]: ...


def people_for(
    protocol: Protocol,
    learner: str | None = None,
    traits: Mapping[str, float] = {},
    pilot: Path | None = None,
) -> People:
    known = learner_for(protocol, learner)
    if not protocol.tasks:
        from .adaptation.population import Crowd

        return Crowd.of(learner and known, traits, pilot)
    if pilot:
        raise InputError(
            "--pilot is for the adaptation models. Give an observer's traits with --set."
        )
    from .perception.population import Audience

    return Audience.of(known, traits)


class Member(NamedTuple):
    name: str
    seed: int


def simulate(
    protocol: Protocol,
    participants: int,
    out: Path,
    crowd: People,
    seed: int,
    rig: Rig | None = None,
    workers: Workers = ALL_CORES,
) -> list[Path]:
    """Tables or, with a rig, recordings through its emulator. A larger cohort starts the same.

    Another protocol gets other people, as a control group should.
    """
    if taken := min(out.glob("sim[0-9]*"), default=None):
        raise InputError(f"{taken}: exists already. Choose another --out.")
    rng = np.random.default_rng([seed, *protocol.name.encode()])
    seeds = rng.integers(2**62, size=participants).tolist()
    digits = max(len(str(participants)), 2)
    members = [Member(f"sim{number:0{digits}}", own) for number, own in enumerate(seeds, 1)]
    trials = schedule(protocol, seed)
    work: Callable[[Path, Member], Path] = partial(_table, protocol, crowd)
    each_s = TABLE_S_PER_TRIAL * len(trials)
    if rig:
        work = partial(_recording, protocol, rig, crowd)
        each_s = sum(map(duration_s, trials)) / VIRTUAL_SPEED
    with drafting_in(out, "--out") as drafts:
        whole = partial(_whole, work, drafts)
        names = workers.each(whole, members, "Simulating", each_s * participants)
    return [out / name for name in names]


def _whole(work: Callable[[Path, Member], Path], drafts: Path, member: Member) -> str:
    """The files appear only when done. Cut short, they would pass for one who stopped early."""
    (own := drafts / member.name).mkdir()
    name = work(own, member).name
    for path in list(own.iterdir()):
        path.rename(drafts.parent / path.name)
    return name


def _table(protocol: Protocol, crowd: People, out: Path, member: Member) -> Path:
    from ...devices.emulator.truth import TruthLog
    from ..export.csv_format import as_text

    table, traits = crowd.table(protocol, member.seed)
    table.insert(0, "participant", member.name)
    labels = {"protocol": protocol.name, **dict(protocol.planned_analysis), "source": "simulated"}
    table = table.assign(**labels).astype(dict.fromkeys(("block", *labels), "string"))
    as_text(table).to_csv(path := out / f"{member.name}.csv", index=False, mode="x")
    (truth := TruthLog(path)).add("traits", learner=crowd.learner, **traits)
    truth.save()
    return path


def _recording(protocol: Protocol, rig: Rig, crowd: People, out: Path, member: Member) -> Path:
    from ...devices.emulator.truth import Mind
    from ...rt.session.plan import Plan
    from ...rt.session.run import run_session

    trials = schedule(protocol, member.seed)
    own = crowd.embodied(rig, member.seed)
    mind = Mind(crowd.learner)
    plan = Plan(protocol, own, trials, member.seed, out, member.name, mind, stream=None, fast=True)
    if (summary := run_session(plan))["stop_reason"] != "completed":
        if summary["stop_reason"] == "interrupted":
            raise KeyboardInterrupt
        raise DeviceError(f"{member.name}: ended early. {summary['explanation']}")
    return plan.recording
