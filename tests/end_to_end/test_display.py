"""The display on a real X server, with a real mouse pointer. Nothing asserts how long it took."""

import os
from contextlib import closing

import numpy as np
import pytest
from desktop import Pilot
from harness import PATIENT, changed, command_result, reachloop, wait_for
from reachloop.config.errors import InputError
from reachloop.tools.display.marks import marks_shown
from running import Running

YELLOW, WHITE = (0xF0, 0xE4, 0x42), (255, 255, 255)
STUDY = """
[[steps]]
kind = "reach"
target_m = [0, 0.15]
timeout_s = 60
least_speed_m_s = 0
[[steps]]
kind = "localise_target"
positions_m = [[0.04, 0.12]]
timeout_s = 60
[[steps]]
kind = "localise_hand"
positions_m = [[-0.06, 0.13]]
timeout_s = 60
[[blocks]]
name = "field"
trials = 1
instructions = "Reach out, and come back."
field = { kind = "outward", gain_n_s_m = 30 }
[retries]
outcomes = ["false_start", "paused", "out_of_range"]
max_attempts = 100
"""
REACHES = STUDY[: STUDY.index('[[steps]]\nkind = "loc')] + '[[blocks]]\nname = "b"\ntrials = 999'


def start(folder, protocol, rig, env):
    (folder / "study.toml").write_text(protocol)
    (folder / "rig.toml").write_text(PATIENT + rig)
    return closing(Running(folder, [folder / "study.toml", "--rig", folder / "rig.toml"], env=env))


def test_a_person_does_a_whole_session_with_the_mouse(tmp_path, desktop):
    rig = "[screen]\nfull_screen = true\nfrozen_after_s = 60\n[emulator]\nhand = 'mouse'"
    seen = {}

    def look(cue):
        seen[cue] = desktop.centre_px(YELLOW), desktop.centre_px(WHITE)

    with start(tmp_path, STUDY, rig, desktop.env) as running:
        Pilot(desktop, running, look).take_part(answer_m=0.03 + 0.1j)
        result = running.finish(0)
    trial, samples = result.table("trial").iloc[-1], result.samples()
    assert (trial.outcome, trial.source, trial.participant) == ("ok", "mouse", "pilot")
    pushed = samples[samples.phase == "outward"]
    assert (
        pushed.x_m.min() == pytest.approx(pushed.fx_n.min() / 700, rel=0.5)
        and pushed.x_m.min() < -0.001
    )
    assert (trial.visual_bias_m, trial.visual_bias_y_m) == pytest.approx((-0.01, -0.02), abs=0.001)
    assert (trial.proprio_bias_m, trial.proprio_bias_y_m) == pytest.approx((0.09, -0.03), abs=0.001)

    assert seen["point_to_target"] == (pytest.approx(580 + 360j, abs=1), None)  # half a millimetre
    assert seen["point_to_hand"] == (None, None)
    events, scenes = result.table("event"), result.table("scene").set_index("seq")
    shown = events[events.kind == "shown"]
    assert {"instructions", "hold", "reach", "point_to_target", "relax"} <= set(shown.cue)
    assert (shown.swap_ns.to_numpy() > scenes.t_ns[shown.scene].to_numpy()).all()
    frames = result.table("frames")[["swap_ns", "age_us"]].explode(["swap_ns", "age_us"])
    cues = shown.cue.to_numpy()[shown.swap_ns.searchsorted(frames.swap_ns.astype(int), "right") - 1]
    assert set(cues) <= {"hold", "reach", "return"} and len(frames) > 10
    drawn_ns = (frames.swap_ns - 1000 * frames.age_us).astype(int)
    assert (
        np.abs(samples.t_ns.to_numpy()[samples.t_ns.searchsorted(drawn_ns - 1000)] - drawn_ns).max()
        <= 1000
    )
    assert trial.cursor_age_s > 0


def test_a_person_judges_with_keys_and_mouse_and_stops_at_the_next_sitting(tmp_path, desktop):
    rig = "[screen]\nfull_screen = true\nfrozen_after_s = 60\n[emulator]\nhand = 'mouse'"
    keys = "positions_m = [0.04], y_m = 0.05, move_s = 0.5, timeout_s = 60"
    steps = (
        'kind = "localise", cues = ["both"], unity = true, sitting = "one"',
        'kind = "oddity", cues = "cloud", deltas_m = [[0, 0.02]], show_s = 0.1, sitting = "one"',
        'kind = "point", sitting = "two"',
    )
    study = "".join(
        f'[[blocks]]\nname = "b"\ninstructions = "Go"\nstep = {{ {step}, {keys} }}\n'
        for step in steps
    )
    with start(tmp_path, study + "[retries]\nmax_attempts = 100", rig, desktop.env) as running:
        Pilot(desktop, running).take_part(answer_m=0.03 + 0.1j)
        result = running.finish(0)
    *pairs, odd = result.table("trial").query("outcome == 'ok'").itertuples()
    assert [trial.same for trial in pairs] == [1, 1] and result.summary["trials_left"] == 1
    estimates_m = [np.nanmax([trial.estimate_1_m, trial.estimate_2_m]) for trial in pairs]
    assert estimates_m == pytest.approx([0.03, 0.03], abs=0.001)
    scenes = result.table("scene").query("cue == 'sense'")[-3:]
    assert odd.response == (np.argmax([np.mean(dots, axis=0)[0] for dots in scenes.dots_m]) == 1)


def test_a_display_that_dies_or_freezes_pauses_the_session_until_it_is_back(tmp_path):
    env, rig = os.environ | {"SDL_VIDEODRIVER": "dummy"}, "[screen]\nfrozen_after_s = 1\n[emulator]"
    with start(tmp_path, REACHES, rig, env) as running:
        for harm, cause in (("kill", "display_lost"), ("suspend", "display_frozen")):
            # On a busy machine, a pause for another cause may cover this one.
            while all(event.get("cause") != cause for event in running.heard["event"]):
                running.until_shown("reach")
                getattr(running.child("display"), harm)()
                running.until_event("pause")
        running.until_shown("reach")
        running.process.terminate()
        trials = running.finish(130).table("trial").dropna(subset="pauses")
    assert {"display_lost", "display_frozen"} <= set(" ".join(trials.pauses).split())
    assert "ok" not in set(trials.outcome)


def test_the_operators_keys_work_in_the_window(tmp_path, desktop):
    with start(
        tmp_path, REACHES, "[screen]\nfrozen_after_s = 60\n[emulator]", desktop.env
    ) as running:
        running.until_shown("reach")
        wait_for(lambda: desktop.centre_px(WHITE))
        desktop.do("mousemove", 500, 400, "click", 1)
        desktop.do("key", "Escape")
        assert running.finish(130).summary["stop_reason"] == "operator"


def test_with_a_screen_that_is_gone_the_emulator_runs_and_the_mouse_is_refused(
    tmp_path, patient_rig, monkeypatch
):
    monkeypatch.setenv("SDL_VIDEODRIVER", "no-such-driver")
    (tmp_path / "p.toml").write_text(REACHES)
    result = command_result(
        "run", tmp_path / "p.toml", "--trials", 1, "--rig", patient_rig, "--out", tmp_path
    )
    assert result.recording.session["display"] is None
    done = reachloop("run", "--rig", "mouse", "--stream", "tcp://127.0.0.1:*", cwd=tmp_path)
    assert done.returncode == 2 and "display cannot open" in done.stderr


def test_the_calibrations_marks_are_where_it_takes_them_to_be(desktop, rig, monkeypatch):
    monkeypatch.setenv("DISPLAY", desktop.env["DISPLAY"])
    with marks_shown(changed(rig, screen={"full_screen": True}), [(0.3, 0.7)]):
        assert wait_for(lambda: desktop.centre_px(WHITE)) == pytest.approx(299.5 + 559.5j, abs=1)
    with (
        pytest.raises(InputError, match=r"monitor is 2, but this PC has 1"),
        marks_shown(changed(rig, screen={"monitor": 2}), []),
    ):
        pass
