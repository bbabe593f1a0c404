"""The options of `fit`, `report`, `simulate` and `power`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ...config.errors import InputError
from .options import Columns, Json, Learner, Lengths, LengthUnit, Seed, numbers, pairs

app = typer.Typer()

Way = StrEnum("Way", ["likelihood", "least-squares", "maximum-likelihood"])
Tail = StrEnum("Tail", ["left", "right"])

Files = Annotated[
    list[Path], Argument(metavar="FILE...", help="Recordings, tables, or folders of them.")
]
Protocol = Annotated[str, Argument(help="A file or a built-in name.")]
Models = Annotated[
    list[str] | None,
    Option(
        metavar="NAME", help="May repeat. By default bayesian and mle, or all that suit the data."
    ),
]
Count = Annotated[
    int | None, Option(min=1, max=1024, metavar="N", help="By default one for each core.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Do the work on a Dask cluster.")]
Traits = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A trait of the people; may repeat."),
]
Pilot = Annotated[
    Path | None, Option(metavar="FILE", help="Draw people like those in this `fit --json`.")
]
Period = Annotated[
    str | None, Option(metavar="BLOCK|FIRST-LAST", help="By default as the protocol says.")
]


@app.command()
def fit(
    files: Files,
    model: Models = None,
    method: Annotated[Way, Option(case_sensitive=False)] = Way.likelihood,
    group_mean: Annotated[
        bool, Option("--group-mean", help="Fit each group's mean, by least squares.")
    ] = False,
    fix: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Hold a parameter; may repeat.")
    ] = None,
    free: Annotated[
        list[str] | None, Option(metavar="NAME", help="Fit one that is held by default.")
    ] = None,
    column: Columns = None,
    length_unit: Lengths = LengthUnit.m,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a .csv of the fits.")
    ] = None,
    workers: Count = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Fit models to each participant, and compare them."""
    fixed = numbers("--fix", fix)
    theirs = pairs("--column", column, "OURS=THEIRS")
    from ..analysis.method import Method
    from ..analysis.reading import Dialect
    from ..analysis.workers import Workers
    from .fitting import fit_files

    how = Method(
        method == "least-squares", group_mean, fixed, free or [], method == "maximum-likelihood"
    )
    where = Dialect(theirs, length_unit.value), Workers(workers, scheduler)
    raise typer.Exit(fit_files(files, _lowered(model), how, *where, out, json))


@app.command()
def report(
    files: Files,
    out: Annotated[
        Path, Option(metavar="FILE", help="Its figures go in a folder beside it.")
    ] = Path("report.html"),
    model: Models = None,
    before: Period = None,
    after: Period = None,
    tail: Annotated[
        Tail | None, Option(case_sensitive=False, help="Of the one-tailed tests.")
    ] = None,
    column: Columns = None,
    length_unit: Lengths = LengthUnit.m,
    workers: Count = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Write the figures and statistics of a participant or a group as one HTML file."""
    theirs = pairs("--column", column, "OURS=THEIRS")
    from ...config.loader import validate
    from ...config.protocol import Analysis
    from ..analysis.reading import Dialect
    from ..analysis.workers import Workers
    from .fitting import report_files

    asked = validate(Analysis, {"before": before, "after": after, "tail": tail}, "report")
    where = Dialect(theirs, length_unit.value), Workers(workers, scheduler)
    report_files(files, out, _lowered(model), asked, *where, json)


@app.command()
def simulate(
    protocol: Protocol,
    participants: Annotated[int, Option(min=1, max=10_000, metavar="N")] = 11,
    out: Annotated[Path, Option(metavar="DIR")] = Path("cohort"),
    learner: Learner = None,
    traits: Traits = None,
    pilot: Pilot = None,
    seed: Seed = None,
    emulator: Annotated[
        bool, Option("--emulator", help="Recordings through the emulator, in place of tables.")
    ] = False,
    rig: Annotated[
        str | None, Option(metavar="FILE|NAME", help="The one to emulate; implies --emulator.")
    ] = None,
    workers: Count = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Simulate a cohort of people who differ."""
    given = numbers("--set", traits)
    from ..analysis.workers import Workers
    from .planning import Who, simulate_cohort

    who = Who(learner, given, pilot)
    rig = rig or ("emulator" if emulator else None)
    simulate_cohort(protocol, participants, out, who, seed, rig, Workers(workers, scheduler), json)


@app.command()
def power(
    protocol: Protocol,
    participants: Annotated[
        list[int] | None,
        Option(min=2, max=10_000, metavar="N", help="A cohort's size; may repeat."),
    ] = None,
    cohorts: Annotated[int, Option(min=1, max=100_000, metavar="N")] = 1000,
    alpha: Annotated[float, Option(min=1e-6, max=0.5, metavar="P")] = 0.05,
    learner: Learner = None,
    traits: Traits = None,
    pilot: Pilot = None,
    effect_m: Annotated[
        float | None,
        Option(min=-0.5, max=0.5, metavar="X", help="A stated shift; right is positive."),
    ] = None,
    effect_sd_m: Annotated[
        float, Option(min=0, max=0.5, metavar="X", help="Its SD between people.")
    ] = 0.0,
    recovery: Annotated[
        bool, Option("--recovery", help="Instead: are --model and its parameters found again?")
    ] = False,
    model: Models = None,
    seed: Annotated[int, Option(min=0, metavar="N")] = 1,
    workers: Count = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """How often a cohort of each size shows the effect."""
    given = numbers("--set", traits)
    if effect_m is not None and (learner or pilot or recovery):
        raise InputError(
            "--effect-m states the effect: leave out --learner, --pilot and --recovery."
        )
    if (effect_sd_m and effect_m is None) or (model and not recovery) or (learner and recovery):
        raise InputError(
            "--effect-sd-m goes with --effect-m. --recovery takes --model, and power --learner."
        )
    from ..analysis.adaptation.power import Effect
    from ..analysis.workers import Workers
    from .planning import Who, show_power, show_recovery

    who = Who(learner, given, pilot)
    where = Workers(workers, scheduler)
    if recovery:
        show_recovery(protocol, _lowered(model), participants, who, seed, where, json)
        return
    effect = None if effect_m is None else Effect(effect_m, effect_sd_m)
    show_power(protocol, participants, who, cohorts, seed, alpha, effect, where, json)


def _lowered(models: list[str] | None) -> list[str]:
    return [*dict.fromkeys(model.lower() for model in models or ())]
