"""What `simulate` and `power` print."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...config.errors import InputError
from ...config.learners import usual_learner
from ...config.loader import load_protocol, load_rig
from ...config.perception import RECALIBRATIONS, STRATEGIES
from ..analysis.adaptation.population import Crowd
from ..analysis.adaptation.power import Effect, Power, power
from ..analysis.cohorts import people_for, simulate
from ..analysis.tables import Table, number
from ..analysis.workers import Workers
from ..words import in_words, sized
from .options import chosen_seed
from .printing import print_tables

SIZES = (5, 8, 11, 15, 20, 30)
RECOVERED_PEOPLE = 40
ILLUSTRATIVE = "The traits are illustrative, not fitted to people. Give your own with --set."
RIVALS = {  # by a protocol's usual learner
    "bayesian": ("bayesian", "mle"),
    "causal-inference": tuple(STRATEGIES),
    "common-cause-prior": ("common-cause-prior", "causal-inference"),
    "recalibration-causal": RECALIBRATIONS,
}


class Who(NamedTuple):
    learner: str | None
    traits: Mapping[str, float]
    pilot: Path | None


def simulate_cohort(
    source: str,
    participants: int,
    out: Path,
    who: Who,
    seed: int | None,
    rig_source: str | None,
    workers: Workers,
    as_json: bool,
) -> None:
    from ...devices.fitness import check_fitness

    protocol = load_protocol(source)
    rig = load_rig(rig_source) if rig_source else None
    if rig and (rig.is_hardware or rig.has_mouse):
        raise InputError(f"--rig {rig_source}: needs a person. Name a rig with a simulated hand.")
    if rig:
        check_fitness(protocol, rig, source)
    crowd = people_for(protocol, *who)
    seed = chosen_seed(seed)
    files = [str(path) for path in simulate(protocol, participants, out, crowd, seed, rig, workers)]
    summary = {"files": files, "source": "simulated", "learner": crowd.learner, "seed": seed}
    told = f"Simulated {participants} {crowd.learner} learners with seed {seed}, in {out}"
    print(json.dumps(summary) if as_json else told)


def show_power(
    source: str,
    sizes: Sequence[int] | None,
    who: Who,
    cohorts: int,
    seed: int,
    alpha: float,
    effect: Effect | None,
    workers: Workers,
    as_json: bool,
) -> None:
    protocol = load_protocol(source)
    crowd = people_for(protocol, *who)
    if not isinstance(crowd, Crowd):
        raise InputError(
            f"{source}: is of perception, where there is no one effect. Add --recovery."
        )
    found = power(protocol, sizes or SIZES, crowd, cohorts, seed, alpha, effect, workers)
    is_illustrative = not (effect or crowd.pilots)
    if as_json:
        given = {"protocol": protocol.name, "cohorts": cohorts, "alpha": alpha, "seed": seed}
        given |= {"learner": None if effect else crowd.learner, "illustrative": is_illustrative}
        rows = [{"participants": size} | shares for size, shares in found.shares.items()]
        shifts = {"unit": found.unit, "mean_shift": found.mean_shifts, "shift_sd": found.shift_sds}
        print(json.dumps(given | dict(found.analysis) | shifts | {"power": rows}))
        return
    whom = "people with the stated effect" if effect else f"{crowd.learner} learners"
    print(f"{protocol.name}: {cohorts} simulated cohorts of {whom}.")
    print_tables([_power_table(found, alpha)])
    if is_illustrative:
        print(f"\n{ILLUSTRATIVE}")


def _power_table(found: Power, alpha: float) -> Table:
    analysis = found.analysis
    names = [*next(iter(found.shares.values()))]
    rows = [
        [str(size), *(f"{share:.1%}" for share in own.values())]
        for size, own in found.shares.items()
    ]
    for label, values in (("mean shift", found.mean_shifts), ("its SD", found.shift_sds)):
        rows.append([label, *(sized(value, found.unit) for value in values.values())])
    tail = (
        f"The biases are tested one-tailed, to the {analysis.tail}."
        if analysis.tail
        else "Two-sided."
    )
    title = f"How often {analysis.after} differs from {analysis.before} at p < {alpha:g}"
    return Table(title, ["participants", *map(in_words, names)], rows, tail)


def show_recovery(
    source: str,
    models: Sequence[str],
    participants: Sequence[int] | None,
    who: Who,
    seed: int,
    workers: Workers,
    as_json: bool,
) -> None:
    from ..analysis.fits import known_models
    from ..analysis.recovery import recovery

    protocol = load_protocol(source)
    count = max(participants or [RECOVERED_PEOPLE])
    usual = usual_learner(protocol)
    rivals = known_models(models) or RIVALS.get(usual, [usual])
    pilot = who.pilot
    crowds = [people_for(protocol, model, who.traits, pilot) for model in rivals]
    found = recovery(protocol, crowds, count, seed, workers)
    if as_json:
        each = [
            own._asdict() | {"parameters": {n: p._asdict() for n, p in own.parameters.items()}}
            for own in found
        ]
        given = {"protocol": protocol.name, "participants": count, "illustrative": not pilot}
        print(json.dumps(given | {"recovery": each}))
        return
    print(f"{protocol.name}: {count} simulated participants of each kind.")
    names = [own.model for own in found]
    wins = [
        [
            own.model,
            *(f"{own.wins_by_aic.get(m, 0)} ({own.wins_by_bic.get(m, 0)})" for m in names),
            str(own.not_converged),
        ]
        for own in found
    ]
    header = ("parameter", "true median", "fitted median", "in the 95% interval", "pinned down")
    print_tables(
        [Table("The best model by AIC (and by BIC)", ["truth", *names, "not converged"], wins)]
    )
    print_tables(
        Table(
            f"Parameters of {own.model}",
            header,
            [
                (
                    name,
                    number(p.true_median),
                    number(p.fitted_median),
                    f"{p.covered:.0%}",
                    f"{p.pinned:.0%}",
                )
                for name, p in own.parameters.items()
            ],
        )
        for own in found
    )
    if not pilot:
        print(f"\n{ILLUSTRATIVE}")
