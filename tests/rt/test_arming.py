from types import SimpleNamespace

import pytest
from bench_rig import InVirtualTime
from harness import changed
from reachloop.config.errors import InputError
from reachloop.rt.session import arming


def test_a_power_cycle_between_docking_and_arming_means_docking_again(rig):
    bench, heard = InVirtualTime(rig), []

    def ask(question):
        heard.append(question)
        bench.clock.wait_until(bench.clock.now_ns() + 3 * 10**9)
        if len(heard) == 2:  # the emergency stop is pressed and released before the key
            bench.plant.elbow.powered_up_s = bench.clock.now_ns() / 1e9 - 1
            bench.plant.elbow.offset_counts += 16384
        return ""

    operator = SimpleNamespace(ask=ask, tell=heard.append)
    turns = arming.dock_and_arm(rig, bench.clock, bench.robot, operator)
    assert [text.split()[0] for text in heard] == ["Put", "Take", "A", "Put", "Take"]
    assert turns == arming.turns_now(bench.robot)


def test_real_motors_cannot_be_given_a_long_watchdog(rig):
    with pytest.raises(InputError, match="watchdog_s"):
        arming.require_short_watchdog(
            changed(rig, drives={"watchdog_s": 0.2}), SimpleNamespace(is_emulated=False)
        )
