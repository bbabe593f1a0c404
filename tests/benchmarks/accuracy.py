"""How right the forces and the beliefs are. These take too long for the tests."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
import pandas as pd
from harness import REAL_REACHES, command_result, playback_errors, rms, simulate
from reachloop.config.loader import load_rig
from reachloop.rt.servo import servo
from reachloop.rt.session.bench import VirtualBench
from scipy.signal import butter, lfilter

BELIEFS = ["r_v", "r_p", "r_y"]


def force_error(options):
    """At 30 N·s/m. The ideal is the gain times the arm's true velocity at the moment when each
    force acts. The peer is a difference and a Butterworth filter on the same readings, the best of
    orders 1–4 and 10–395 Hz.
    """
    samples = _samples_with_true_velocity(options.out)
    rig = load_rig("emulator")
    acts_s = samples.t_s + rig.drives.delay_s + 0.5 / rig.rate_hz
    true_m_s = np.interp(acts_s, samples.t_s, samples.true_vy_m_s)
    ideal_n = -samples.gain_n_s_m * np.maximum(true_m_s, 0)
    reaching = (samples.phase == "outward") & (samples.gain_n_s_m == 30) & (true_m_s > 0.01)

    def butterworth_error_n(order, cutoff_hz):
        differences = np.diff(samples.y_m, prepend=samples.y_m[0]) * rig.rate_hz
        vy_m_s = lfilter(*butter(order, cutoff_hz, fs=rig.rate_hz), differences)
        return rms((-samples.gain_n_s_m * np.maximum(vy_m_s, 0) - ideal_n)[reaching])

    ours_n = rms((samples.fx_n - ideal_n)[reaching])
    tunings = product((1, 2, 3, 4), range(10, 400, 5))
    best_n, (order, hz) = min((butterworth_error_n(*tuning), tuning) for tuning in tunings)
    measured = f"{ours_n:.3f} N; best Butterworth (order {order}, {hz} Hz) {best_n:.3f} N"
    yield "force error (RMS) on the emulated arm's reaches", measured, "≤ 1/2", ours_n <= best_n / 2


def _samples_with_true_velocity(out):
    """Virtual time one tick a turn, looking into the plant after each."""
    wait, turn_s, true_m_s = VirtualBench.wait, servo.VIRTUAL_TURN_S, [0.0]

    def wait_and_look(bench):
        wait(bench)
        true_m_s.append(bench._emulator.plant.body.velocity_m_s.imag)

    VirtualBench.wait, servo.VIRTUAL_TURN_S = wait_and_look, 0.001
    samples = simulate(out, "demo", seed=11).samples()
    VirtualBench.wait, servo.VIRTUAL_TURN_S = wait, turn_s
    return samples.assign(true_vy_m_s=true_m_s[: len(samples)])


def real_reaches(options):
    """The 90 reaches of participant 1 of the no-delay group of Avraham et al. (2017). The ideal is
    the gain times the velocity of an unsmoothed spline through the samples, at each tick on the way
    out. The target is for all reaches pooled. Single ones exceed it, because the spline follows the
    sensor's noise from sample to sample, and the filter does not. In real time the watchdog is set
    to 5 s, so that a stall of the machine does not end the run.
    """
    (rig := options.out / "rig.toml").write_text("drives.watchdog_s = 5\n[emulator]")
    table = pd.read_csv(REAL_REACHES)
    for time, fast in (("virtual", ["--fast"]), ("real", ["--rig", rig])):
        result = command_result("replay", REAL_REACHES, "--out", options.out, *fast)
        shares = [errors_n / peak_n for errors_n, peak_n in playback_errors(result, table)]
        pooled, each = rms(np.concatenate(shares)), np.array([rms(share) for share in shares])
        measured = (
            f"{pooled:.2%} over {len(shares)} reaches; singly, {np.sum(each > 0.02)} are over 2% "
            f"and the worst is {each.max():.1%}"
        )
        what = f"force error (RMS, of each reach's peak) on human reaches, {time} time"
        yield what, measured, "≤ 2%", pooled <= 0.02 and len(shares) == 90


def learning(options):
    """Whole `haith2008` sessions through the emulator's physics, of people who have the default
    constants. None may pause or stop. A shift is the mean of trials 76–100 less that of trials
    1–25. Each learner is judged by its own model's live belief.
    """
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for learner in ("bayesian", "mle"):
            sessions = [pool.submit(_session, options.out, learner, seed) for seed in range(1, 41)]
            shifts_mm, covered = map(np.array, zip(*(s.result() for s in sessions), strict=True))
            means_mm, shares = shifts_mm[:11].mean(axis=0), covered.mean(axis=0)
            target, met = "> 4 mm", all(means_mm > 4)
            if learner == "mle":
                target, met = "< 2.5 mm", all(abs(means_mm) < 2.5)
            measured = "visual {:+.1f} mm, proprioceptive {:+.1f} mm".format(*means_mm)
            yield (
                f"mean shift of the biases, `{learner}` learners, seeds 1–11",
                measured,
                target,
                met,
            )
            measured = "visual {:.1%}, proprioceptive {:.1%}, motor {:.1%}".format(*shares)
            what = f"true beliefs inside the 95% bands, `{learner}` learners, seeds 1–40"
            yield what, measured, "92–98%", all((shares >= 0.92) & (shares <= 0.98))


def _session(out, learner, seed):
    result = simulate(out, "haith2008", seed=seed, learner=learner)
    assert result.summary["trials"] == 100 and set(result.table("trial").outcome) == {"ok"}
    biases = result.table("trial").groupby("block")[["visual_bias_m", "proprio_bias_m"]].mean()
    live = result.table("belief").query("model == @learner").set_index("trial")
    true = result.truth("belief").set_index("trial")
    covered = [
        (abs(live[f"{r}_m"] - true[f"{r}_m"]) <= 1.96 * live[f"{r}_sd_m"]).mean() for r in BELIEFS
    ]
    result.path.unlink()
    return 1e3 * (biases.loc["adapted"] - biases.loc["baseline"]).to_numpy(), covered
