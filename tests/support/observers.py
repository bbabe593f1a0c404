"""A causal-inference observer by plain sampling, which shares no code with the product."""

import numpy as np
import pandas as pd
from scipy.stats import multivariate_normal, norm

ACERBI = {"stimulus_1": "s_vest_deg", "stimulus_2": "s_vis_deg", "reliability": "vis_noise"}


def respond(rng, first, second, strategy="averaging", sds=(4, 2, 15), p_common=0.6):
    """Both estimates without motor noise, and whether they are judged the same."""
    (sd_1, sd_2, sd_prior), weights = sds, np.array(sds, float) ** -2
    x, y = rng.normal(first, sd_1), rng.normal(second, sd_2)
    one = multivariate_normal(cov=np.diag([sd_1, sd_2]) ** 2 + sd_prior**2).pdf(
        np.stack([x, y], -1)
    )
    two = norm.pdf(x, 0, np.hypot(sd_1, sd_prior)) * norm.pdf(y, 0, np.hypot(sd_2, sd_prior))
    common = p_common * one / (p_common * one + (1 - p_common) * two)
    together = (weights[0] * x + weights[1] * y) / weights.sum()
    apart = np.array([x, y]) * (weights[:2] / (weights[:2] + weights[2]))[:, None]
    share = {
        "averaging": common,
        "selection": common > 0.5,
        "matching": rng.random(len(x)) < common,
    }
    return *(apart + share[strategy] * (together - apart)), common > 0.5


def two_cue_table(rng, repeats, **observer):
    first, second = (
        np.repeat(axis.ravel(), repeats) for axis in np.meshgrid(*[np.linspace(-10, 10, 5)] * 2)
    )
    *estimates, same = respond(rng, first, second, **observer)
    estimate_1, estimate_2 = rng.normal(estimates, 1.85)
    stimuli = {"stimulus_1": first, "stimulus_2": second}
    return pd.DataFrame(stimuli).assign(estimate_1=estimate_1, estimate_2=estimate_2, same=same + 0)
