"""The adaptation models in plain matrices, which share no code with the product."""

import numpy as np
from scipy.linalg import solve_discrete_are

BOTH = np.array([[1.0, 0, 1], [0, 1, 1]])
CONSTANT_SDS = np.array([0.03, 0.03, 0.01, 0.001])


def matrices(model, t, unseen):
    """The aim, H and A; and the gain, as A·K, on each trial."""
    if model.endswith("rate"):
        suffixes = ["_slow", "_fast"] if model == "two-rate" else [""]
        rates = np.array([[t[f"rate{s}"], 0] for s in suffixes])
        ones, kept = np.ones(len(rates)), np.diag([t[f"retention{s}"] for s in suffixes])
        return -ones, np.outer([1, 0], ones), kept, [rates * (not blind) for blind in unseen]
    aim = np.array([-1.0, 0, -1])
    if model == "mle":
        w_v = t["sigma_p_m"] ** 2 / (t["sigma_v_m"] ** 2 + t["sigma_p_m"] ** 2)
        w_p, eta, xi, kept = 1 - w_v, t["eta"], t["xi"], np.diag([1, 1, t["a_y"]])
        seeing = [[eta * w_p, -eta * w_p], [-eta * w_v, eta * w_v], [xi * w_v, xi * w_p]]
        return (
            aim,
            BOTH,
            kept,
            [kept @ ([[0, 0], [0, 0], [0, xi]] if b else seeing) for b in unseen],
        )
    kept = np.diag([t["a_v"], t["a_p"], t["a_y"]])
    drift = np.diag([t["drift_v_m"], t["drift_p_m"], t["drift_y_m"]]) ** 2
    noise = np.diag([t["sigma_v_m"], t["sigma_p_m"]]) ** 2 + t["sigma_y_m"] ** 2
    spread, gains = solve_discrete_are(kept, BOTH.T, drift, noise), []
    for blind in unseen:
        rows, gain = slice(int(blind), 2), np.zeros((3, 2))
        h = BOTH[rows]
        gain[:, rows] = spread @ h.T @ np.linalg.inv(h @ spread @ h.T + noise[rows, rows])
        spread = kept @ (spread - gain @ BOTH @ spread) @ kept + drift
        gains.append(kept @ gain)
    return aim, BOTH, kept, gains


def joint_gaussian(model, t, trials, unknown_constants):
    """All measures are linear in the standard normal draws: their mean, and their loadings.

    Each trial has the visual bias, the proprioceptive bias and the reach error.
    """
    aim, senses, kept, gains = matrices(model, t, trials["unseen"])
    is_plain = model.endswith("rate")
    sds = [t["sigma_motor"], 0, 0] if is_plain else [t[f"sigma_{s}_m"] for s in "yvp"]
    sds += [t["pointing_v_m"], t["pointing_p_m"], *[t["sigma_state"] * is_plain] * len(aim)]
    constants = [t["bias_v_m"], t["bias_p_m"], t["bias_reach_m"], t["shift_m_per_gain"]]

    def measures(draws):
        bias_v, bias_p, bias_reach, shift = constants + unknown_constants * CONSTANT_SDS * draws[:4]
        belief, rows = np.zeros(len(aim)), []
        for trial, gain, noises in zip(
            trials, gains, draws[4:].reshape(-1, len(sds)) * sds, strict=True
        ):
            motor, seen, felt, at_v, at_p, *wobble = noises
            hand = aim @ belief - shift * trial.gain_n_s_m + motor
            hand = -bias_reach if trial.in_channel else hand
            shown = trial.cursor_shift_m + seen + (0 if trial.clamped else hand)
            surprise = np.array([shown, hand + felt]) - aim @ belief - senses @ belief
            belief = kept @ belief + gain @ surprise + wobble
            of_v, of_p = (0, 0) if is_plain else belief[:2]
            rows += [bias_v - of_v + at_v, bias_p - of_p + at_p, hand + bias_reach]
        return np.array(rows)

    size = 4 + len(sds) * len(trials)
    mean = measures(np.zeros(size))
    return mean, np.array([measures(unit) - mean for unit in np.eye(size)]).T
