"""Trials in which the emulated hand repeats given reaches."""

from collections.abc import Sequence

from ...config.blocks import Block
from ...config.errors import InputError
from ...config.protocol import Protocol
from ...config.schedule import Trial, schedule
from ...config.steps import Reach
from ...devices.emulator.playback import REACTION_S, Script
from .from_table import FIELD
from .reaches import Played

SPARE_S = 10.0  # for the return that playback adds


def table_protocol(reaches: int) -> Protocol:
    """The outward field on every reach."""
    block = Block(name="replay", trials=reaches, field=FIELD.field)
    return Protocol(name="replay", steps=(Reach(target_m=(0.0, 0.15)),), blocks=(block,))


def under(protocol: Protocol, seed: int, reaches: Sequence[Played]) -> list[Played]:
    """Each reach with the perturbation that this protocol has for a trial of its number."""
    planned = {trial.number: trial for trial in schedule(protocol, seed)}
    if (last := max(played.trial.number for played in reaches)) not in planned and last > 0:
        raise InputError(
            f"Protocol '{protocol.name}' has {max(planned)} trials, but there are reaches to play "
            f"up to trial {last}. Lengthen it, or add --trials."
        )

    def changed(trial: Trial) -> Trial:
        like = planned.get(trial.number, trial)  # practice that it does not have stays as it was
        keys = ("block", "perturbation", "is_catch", "reference_gain_n_s_m")
        return trial._replace(**{key: getattr(like, key) for key in keys})

    return [played._replace(trial=changed(played.trial)) for played in reaches]


def staged(reaches: Sequence[Played]) -> tuple[list[Trial], list[Script]]:
    trials, scripts = [], []
    for place, played in enumerate(reaches):
        trial, lasts_s = played.trial, played.spline.duration_s
        patient = trial.reach.model_copy(update={"timeout_s": lasts_s + SPARE_S})
        trials.append(trial._replace(place=place, reach=patient, least_s=REACTION_S + lasts_s))
        scripts.append(Script(trial.number, played.spline, played.answers_m))
    return trials, scripts
