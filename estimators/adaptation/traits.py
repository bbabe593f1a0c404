"""People's traits as records, which compiled code reads by the names of `Traits`."""

from typing import Any

import numpy as np

from ...config.adaptation import Learning, Rates, Traits
from ...config.schema import Section
from ...config.struct import Floats, Rows

NAMES = tuple(Traits.model_fields)
RECORD = np.dtype((np.record, [(name, np.float64) for name in NAMES]))
VARYING = (*Learning.model_fields, *Rates.model_fields)  # the noises and rates
RETENTIONS = ("a_v", "a_p", "a_y", "retention", "retention_slow", "retention_fast")
RATES = ("eta", "xi", "rate", "rate_slow", "rate_fast")


def people(given: Section | dict[str, Any], count: int = 1) -> Rows:
    """All alike. Whatever is not given has its default."""
    known = dict(given)
    values = tuple(known.get(name, field.default) for name, field in Traits.model_fields.items())
    return np.array([values], RECORD).repeat(count)


def scatter(many: Rows, log_factors: Floats) -> None:
    """There is a row of factors for each person, with a column for each of VARYING.

    A noise is multiplied by its factor, and so are the odds of learning or of forgetting.
    """
    for name, factors in zip(VARYING, np.exp(log_factors.T), strict=True):
        values = many[name]
        if name in RETENTIONS + RATES:
            factors = 1 / factors if name in RETENTIONS else factors
            factors = factors / (1 + values * (factors - 1))
        many[name] = values * factors
