"""A protocol's schedule, in words and figures, before anybody is run."""

import itertools
from collections.abc import Sequence
from typing import Any

from ...config.check import peak_force_n
from ...config.conditions import Perturbation, Setting
from ...config.schedule import Trial

UNITS = {"_n_s_m": "N·s/m", "_n_m": "N/m"}


def perturbation_words(given: Perturbation) -> str:
    sizes = [
        f"{value:.4g} {next((unit for end, unit in UNITS.items() if key.endswith(end)), key)}"
        for key, value in given.field.numbers.items()
    ]
    words = [" ".join([given.field.kind, *sizes[:1]])] if given.field.kind != "none" else []
    if given.feedback == "cursor":
        if given.cursor_shift_m:
            words.append(f"shift {1000 * given.cursor_shift_m:+.3g} mm")
        if given.rotation_deg:
            words.append(f"rotation {given.rotation_deg:+.4g}°")
    else:
        words += [f"clamp {given.clamp_deg:+.4g}°" if given.feedback == "clamp" else "no cursor"]
    return ", ".join(words) or "no perturbation"


def trial_words(trial: Trial) -> str:
    return trial.judging.task.words() if trial.judging else perturbation_words(trial.perturbation)


def force_n(trial: Trial, speed_m_s: float) -> float:
    """In a channel, that of somebody who has adapted fully and leans on its wall."""
    if trial.perturbation.field.kind == "channel":
        return abs(trial.reference_gain_n_s_m) * speed_m_s
    return peak_force_n(Setting(trial.start_m, (trial.target_m,), trial.perturbation), speed_m_s)


def trial_facts(trial: Trial) -> dict[str, Any]:
    start_x_m, start_y_m = trial.start_m
    target_x_m, target_y_m = trial.target_m
    return {
        "trial": trial.number,
        "block": trial.block,
        **trial.perturbation.describe(),
        "catch": trial.is_catch,
        "start_x_m": start_x_m,
        "start_y_m": start_y_m,
        "target_x_m": target_x_m,
        "target_y_m": target_y_m,
        "break_s": trial.break_s,
    }


def runs(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Trials in a row that share their block's name."""
    return [list(run) for _, run in itertools.groupby(trials, lambda t: (t.block, t.number > 0))]


def block_cells(run: list[Trial]) -> list[str]:
    first, last = run[0], run[-1]
    plain = [trial for trial in run if not trial.is_catch]
    kinds = list(dict.fromkeys(trial.perturbation for trial in plain))
    given = "; ".join(map(perturbation_words, kinds[:2]))
    if len(kinds) > 2:
        ends = map(perturbation_words, (plain[0].perturbation, plain[-1].perturbation))
        given = f"{len(kinds)} kinds, from {' to '.join(ends)}"
    given = trial_words(first) if first.judging else given
    notes = []
    if caught := [trial for trial in run if trial.is_catch]:
        notes.append(f"{len(caught)} catch: {perturbation_words(caught[0].perturbation)}")
    if breaks_s := [trial.break_s for trial in run if trial.break_s]:
        notes.append(f"{len(breaks_s)} × {max(breaks_s):g} s break")
    if exits := [(n, t.exit.share) for n, t in enumerate(run, 1) if t.exit]:
        notes.append("ends at {1:.0%} adapted, after {0} or more".format(*exits[0]))
    numbers = f"{first.number}–{last.number}" if first.number > 0 else f"{len(run)} practice"
    targets = str(len({trial.target_m for trial in run}))
    return [first.block, numbers, targets, given, "; ".join(notes)]
