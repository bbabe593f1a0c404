"""The whole calibration in virtual time, by a scripted operator who has a ruler and a scale."""

from contextlib import nullcontext

import numpy as np
import pytest
from bench_rig import InVirtualTime
from harness import changed
from reachloop.config.errors import DeviceError, InputError
from reachloop.config.faults import Injection, Kind
from reachloop.devices.emulator.mechanism import stance_at
from reachloop.devices.emulator.motion import Effort
from reachloop.rt.servo import servo
from reachloop.rt.setup import calibrate
from reachloop.rt.setup.handle import Handle

MARKS_M = [complex(0.6 * (x - 0.5), 0.1 + 0.34 * (y - 0.5)) for x, y in calibrate.MARKS]


class Operator:
    """The true rig differs from its file in ways that the calibration has to find."""

    def __init__(self, true_rig, slips=(), **casting):
        self.bench, self.told, self.slips = InVirtualTime(true_rig, **casting), [], dict(slips)
        self.bench.emulator.person.fingertip_m = self.sensor_m

    def sensor_m(self, _):
        """The transmitter is turned by 5°, and 2 cm from where the file says."""
        handle_m = self.bench.plant.body.position_m
        return handle_m * np.exp(0.087j) + 0.02 + self.slips.get("warp", 0) * handle_m**2

    def tell(self, text):
        self.told.append(text)

    def ask(self, question):
        places_m = {"15 cm": 0.1j, "left end": -0.12 + 0.1j, "along the ruler": 0.13 + 0.1j}
        places_m |= {f"mark {n}": at_m for n, at_m in enumerate(MARKS_M, 1)}
        places_m |= {"gently": 0.1j, "spring scale": 0.1j, "loosely": 0.1j}
        for words, to_m in places_m.items():
            if words in question:
                effort = Effort.RELAXED if words == "loosely" else Effort.ACTIVE
                self.bench.move_hand(
                    self.slips.get(words, to_m), effort if "ARM" in question else Effort.CARRIED
                )
        if "left?" in question:
            return self.slips.get("left", "y" if self.pulled_n.real < -1 else "n")
        if "millimetres" in question:
            return self.slips.get("ruler", "250,0")
        return f"{abs(self.pulled_n):.1f}" if "newtons" in question else ""

    def look_at_the_scale(self):
        plant = self.bench.plant
        axles = stance_at(plant.body.mechanism, plant.body.position_m)[2:]
        drives = plant.shoulder, plant.elbow
        torques_nm = [d.reduction * d.force_scale * d.state[3] for d in drives]
        self.pulled_n = sum(
            nm * axle.gradient_rad_m for nm, axle in zip(torques_nm, axles, strict=True)
        )


@pytest.fixture
def calibrated(tmp_path, rig, monkeypatch):
    monkeypatch.setattr(servo, "GREETING_S", 0)
    wait = Handle.wait

    def calibrated(slips=(), fault=Injection(), **truth):  # noqa: B008
        operator = Operator(changed(rig, **truth), slips, fault=fault)
        monkeypatch.setattr(Handle, "wait", lambda *a: (wait(*a), operator.look_at_the_scale()))
        bench = operator.bench
        parts = bench.clock, bench.robot, bench.emulator.fastrak, operator, nullcontext
        return calibrate.Calibrator(rig, *parts, real_time=False).run(), operator

    return calibrated


@pytest.mark.parametrize("directions", [(1, 1), (-1, 1), (1, -1), (-1, -1)])
def test_it_finds_the_directions_the_force_the_screen_and_the_tracker(calibrated, directions):
    found, operator = calibrated(emulator={"robot": {"directions": directions, "force_scale": 0.9}})
    assert (found.directions, found.force_scale) == (directions, pytest.approx(0.9, abs=0.025))
    assert np.array(found.screen_to_workspace) == pytest.approx(
        np.array([[0.6, 0, -0.3], [0, 0.34, -0.07]]), abs=1e-3
    )
    sensed_m = operator.sensor_m(0) + 0.6
    handle_m = operator.bench.plant.body.position_m
    mapped_m = np.array(found.tracker_to_workspace) @ (sensed_m.real, sensed_m.imag, 1)
    assert mapped_m == pytest.approx((handle_m.real, handle_m.imag), abs=3e-4)
    assert len(found.residuals) == sum("good enough" in text for text in operator.told) == 6


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"slips": {"15 cm": -0.045j}}, "direction is off"),
        ({"slips": {"left": "n"}}, "not the participant's left"),
        ({"slips": {"ruler": "25"}}, "too short"),
        ({"drives": {"reduction": 7.5}}, "length is off"),
        ({"emulator": {"robot": {"force_scale": 0.6}}}, "force is off by 4"),
        ({"slips": {"mark 3": 0.13 + 0.04j}}, "marks fit to"),
        ({"slips": {"warp": 0.5}}, "grid fits to"),
    ],
)
def test_a_bad_residual_is_refused(calibrated, wrong, message):
    with pytest.raises(InputError, match=f"{message}.*Nothing was saved"):
        calibrated(**wrong)


def test_letting_go_ends_a_calibrations_push(calibrated):
    with pytest.raises(DeviceError, match="released"):
        calibrated(fault=Injection(Kind.RELEASE, 1.0))
