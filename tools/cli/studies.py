"""`init` and `check`."""

import json
import shlex
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from ...config.calibration import calibration_path
from ...config.check import ORDINARY_SPEED_M_S
from ...config.duration import duration_s
from ...config.errors import InputError
from ...config.files import writing_in
from ...config.loader import built_ins, load_calibrated_rig, load_protocol, load_rig
from ...config.schedule import Trial, schedule
from ...config.sense import doubts
from ..words import aligned
from . import preview

TEMPLATES = {
    "protocol.toml": "study/protocol.toml",
    "trials.csv": "study/trials.csv",
    "rig.toml": "rigs/example.toml",
}


def init(folder: Path, like: str | None) -> None:
    config = Path(str(files("reachloop.config")))
    sources = {name: config / template for name, template in TEMPLATES.items()}
    if like:
        built_in = built_ins("protocols")
        if like.lower() not in built_in:
            raise InputError(f"--like {like}: the built-in protocols are {', '.join(built_in)}.")
        sources["protocol.toml"] = built_in[like.lower()]
    if taken := [name for name in sources if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]}: exists already. Choose another folder.")
    with writing_in(folder):
        for name, source in sources.items():
            shutil.copyfile(source, folder / name)
    print(
        f"Wrote {', '.join(sources)}. Edit protocol.toml, and then:\n\n"
        f"    cd {shlex.quote(str(folder))}\n"
        "    reachloop check protocol.toml\n"
        "    reachloop run protocol.toml --rig mouse"
    )


def check(
    source: str, rig_source: str, seed: int, every: bool, plot: Path | None, as_json: bool
) -> None:
    protocol = load_protocol(source)
    is_calibrated = Path(rig_source).is_file() and calibration_path(Path(rig_source)).is_file()
    rig = (load_calibrated_rig if is_calibrated else load_rig)(rig_source)
    from ...devices.fitness import check_fitness

    check_fitness(protocol, rig, source, is_shown=True)
    trials = schedule(protocol, seed)
    good_m_s = sum(protocol.reach.good_speed_m_s) / 2
    kinds = {(trial.perturbation, trial.start_m, trial.target_m): trial for trial in trials}
    report: dict[str, Any] = {
        "protocol": protocol.name,
        "rig": rig.name,
        "seed": seed,
        "trials": sum(trial.number > 0 for trial in trials),
        "practice_trials": sum(trial.number < 0 for trial in trials),
        "duration_s": round(sum(map(duration_s, trials))),
        "peak_force_n": max(preview.force_n(trial, good_m_s) for trial in kinds.values()),
        "brisk_force_n": max(preview.force_n(t, ORDINARY_SPEED_M_S) for t in kinds.values()),
        "max_force_n": rig.limits.max_force_n,
        "warnings": doubts(protocol),
    }
    if plot:
        from ..plots.schedule import plot_schedule

        forces_n = [preview.force_n(trial, good_m_s) for trial in trials]
        plot_schedule(protocol, rig, trials, forces_n, [*map(duration_s, trials)], plot)
    if as_json:
        print(json.dumps(report | {"schedule": [*map(preview.trial_facts, trials)]}))
        return
    _print_schedule(trials, every)
    force = "{peak_force_n:.1f} N at {good:g} m/s, {brisk_force_n:.1f} N at {brisk:g} m/s; "
    force += "the rig allows {max_force_n:g} N"
    if protocol.tasks:
        force = f"the robot moves the hand with at most {rig.limits.max_passive_force_n:g} N"
    print(
        "\n{protocol} can run on rig '{rig}'.\n"
        "Trials      {trials}, and {practice_trials} for practice, as shuffled by seed {seed}\n"
        "Duration    about {minutes:.1f} minutes, without repeats or early endings\n"
        "Peak force  {force}".format(
            **report,
            minutes=report["duration_s"] / 60,
            force=force.format(**report, good=good_m_s, brisk=ORDINARY_SPEED_M_S),
        )
    )
    for doubt in report["warnings"]:
        print(f"Check the unit: {doubt}")


def _print_schedule(trials: list[Trial], every: bool) -> None:
    rows = [["block", "trials", "targets", "perturbation", ""]]
    rows += map(preview.block_cells, preview.runs(trials))
    if every:
        rows = [["trial", "block", "target (m)", "perturbation", ""]] + [
            [
                str(t.number),
                t.block,
                "{:.3f}, {:.3f}".format(*t.target_m),
                preview.trial_words(t),
                ("catch" if t.is_catch else ""),
            ]
            for t in trials
        ]
    print(*aligned(rows), sep="\n")
