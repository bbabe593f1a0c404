"""Which sections a set of judgements gets."""

from collections.abc import Sequence
from typing import Any

from ...analysis.method import LIKELIHOOD
from ...analysis.perception.fitting import fit_judges, usual_models
from ...analysis.perception.judgements import Judge
from ...analysis.workers import Workers
from .. import comparing, methods, quality
from ..document import Section
from . import curves, oddity, pairs, shifts

FITS = "The models ({}) were fitted to each participant by their likelihood, with weak priors."


def of_group(
    judges: Sequence[Judge], models: Sequence[str], workers: Workers, suffix: str
) -> tuple[list[Section], dict[str, Any]]:
    models = models or usual_models(judges)
    fits = fit_judges(judges, models, LIKELIHOOD, workers)
    good = [fit for fit in fits if fit.converged]
    told = FITS.format(", ".join(models))
    sessions = [session for judge in judges for session in judge.sessions]
    sections = [
        *curves.sections(judges, fits, suffix),
        *pairs.sections(judges, good, suffix),
        *shifts.sections(judges, good, suffix),
        *oddity.sections(judges, good, suffix),
    ]
    if compared := [fit for fit in fits if fit.model != "psychometric"]:
        sections.append(comparing.section(compared, told))
    sections += [quality.section(sessions, workers, suffix), methods.section(sessions, [told])]
    names = [judge.session.name for judge in judges]
    return sections, {"participants": names, "fits": [fit.as_dict() for fit in fits]}
