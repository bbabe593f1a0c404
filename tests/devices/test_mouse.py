"""The mouse rig's hand, in virtual time."""

import numpy as np
import pytest
from harness import reaches, simulate
from reachloop.config.loader import load_rig
from reachloop.rt.session.bench import VirtualBench


@pytest.mark.parametrize("kind", ["outward", "curl"])
def test_no_flick_of_the_mouse_ends_in_a_safety_stop(tmp_path, monkeypatch, kind):
    rng, wait = np.random.default_rng(5), VirtualBench.wait

    def flick(bench):
        person = bench._emulator.person
        if person._cue != "reach":
            person.point(0j, False)
        elif rng.random() < 0.3:
            person.point(complex(*rng.choice([-1, 0, 1], 2)), False)
        wait(bench)

    monkeypatch.setattr(VirtualBench, "wait", flick)
    field = {"kind": kind, "gain_n_s_m": 30}
    protocol = reaches(
        {"trials": 25, "field": field}, {"trials": 25, "field": field | {"gain_n_s_m": -30}}
    )
    result = simulate(tmp_path, protocol, rig=load_rig("mouse"))
    assert result.summary["stop_reason"] == "completed" and result.samples().x_m.abs().max() > 0.2
