import numpy as np
import pytest
from harness import LINKAGES, changed
from hypothesis import given
from hypothesis import strategies as st
from reachloop.devices import linkage
from reachloop.devices.emulator import body, chain, mechanism, motion
from reachloop.devices.emulator.plant import Plant, advance
from reachloop.devices.moteus import registers

GEOMETRY = linkage.Geometry.new(shoulder_link_m=0.4, elbow_link_m=0.5)
angles, bends, rates = st.floats(-3, 3), st.floats(0.4, 2.7), st.floats(-5, 5)


def test_a_worked_pose_and_its_torques():
    pose = linkage.pose_at(GEOMETRY, np.radians(30), np.radians(120))
    assert (pose.x_m, pose.y_m) == pytest.approx((0.0964, 0.6330), abs=5e-5)
    assert linkage.joint_torques_nm(pose, -19, 0) == pytest.approx((3.800, 8.227), abs=5e-4)


@given(angles, bends, rates, rates)
def test_the_jacobian_is_the_derivative_and_conserves_power(angle, bend, first, second):
    pose = linkage.pose_at(GEOMETRY, angle, angle + bend)
    later = linkage.pose_at(GEOMETRY, angle + 1e-7 * first, angle + bend + 1e-7 * second)
    velocity = linkage.handle_velocity_m_s(pose, first, second)
    assert velocity == pytest.approx((np.array(later[:2]) - pose[:2]) / 1e-7, abs=1e-5)
    torques = linkage.joint_torques_nm(pose, 3, -7)
    assert np.dot(torques, (first, second)) == pytest.approx(np.dot((3, -7), velocity))
    assert linkage.handle_force_n(pose, *torques) == pytest.approx((3, -7))


def test_the_arm_has_the_published_mass_and_stiffness_at_the_hand(rig):
    arm = body.Body.of(rig, 0j, 1.0).arm
    hand_m = arm.base_m + 0.33 * np.exp(0.25j * np.pi) + 0.34 * np.exp(0.75j * np.pi)
    links = chain.links_to(arm, hand_m)

    def principal(force_for):
        columns = [force_for(1 + 0j), force_for(1j)]
        return np.linalg.eigvalsh([[f.real, f.imag] for f in columns])

    mass_kg = principal(lambda unit: chain.inertial_force_n(arm, links, 0j, unit))
    stiffness_n_m = principal(lambda unit: body._spring_n(links, *chain.joint_rates(links, unit)))
    assert mass_kg == pytest.approx([0.64, 2.13], abs=0.01)
    assert stiffness_n_m == pytest.approx([66, 247], abs=1)


@given(angles, bends, rates, rates)
def test_the_arms_velocity_torques_follow_the_textbook(rig, shoulder, elbow, shoulder_s, elbow_s):
    arm = body.Body.of(rig, 0j, 1.0).arm
    upper, fore = 0.33 * np.exp(1j * shoulder), 0.34 * np.exp(1j * (shoulder + elbow))
    fore_s = shoulder_s + elbow_s
    velocity = 1j * (shoulder_s * upper + fore_s * fore)
    acceleration = -(shoulder_s**2) * upper - fore_s**2 * fore  # at steady joint speeds
    force = chain.inertial_force_n(arm, chain.Links(upper, fore), velocity, acceleration)
    h = 0.0953 * np.sin(elbow)
    expected = (-h * elbow_s * (2 * shoulder_s + elbow_s), h * shoulder_s**2)
    torques = chain.cross(upper + fore, force), chain.cross(fore, force)
    assert torques == pytest.approx(expected, abs=1e-9)


def test_a_practised_arm_follows_its_plan_and_the_encoders_step(rig):
    quiet = changed(rig, emulator={"person": {"tremor_n": 0}})
    plant = Plant.new(quiet, 0j, 0.0, np.random.default_rng(0))
    terms_m = motion.between(motion.MINIMUM_JERK, 0j, 0.05 + 0.15j)
    plant.plan.extend(motion.strokes(0.1, 0.6, terms_m, motion.Effort.ACTIVE))
    advance(plant, 0.4)
    assert plant.body.position_m == pytest.approx(0.025 + 0.075j, abs=2e-4)
    assert (plant.shoulder.state[registers.POSITION] * 16384).is_integer()


@pytest.mark.parametrize("kind", LINKAGES)
@given(st.floats(-0.2, 0.2), st.floats(-0.1, 0.25))
def test_each_linkage_goes_there_and_back_and_agrees_with_the_emulators(rig, kind, x_m, y_m):
    rig = changed(rig, linkage=LINKAGES[kind])
    geometry = linkage.Geometry.of(rig)
    angles_rad = np.array(linkage.joints_at(rig.linkage, (x_m, y_m)))
    pose = linkage.pose_at(geometry, *angles_rad)
    assert pose[:2] == pytest.approx((x_m, y_m), abs=1e-9)
    stance = mechanism.stance_at(mechanism.Mechanism.of(rig), complex(x_m, y_m))
    for unit, axle, angle_rad in zip(np.eye(2), stance[2:], angles_rad, strict=True):
        later = linkage.pose_at(geometry, *(angles_rad + 1e-7 * unit))
        velocity = linkage.handle_velocity_m_s(pose, *unit)
        assert velocity == pytest.approx((np.array(later[:2]) - pose[:2]) / 1e-7, abs=1e-5)
        assert axle.direction / abs(axle.direction) == pytest.approx(np.exp(1j * angle_rad))
        assert linkage.handle_force_n(pose, *unit) == pytest.approx(
            (axle.gradient_rad_m.real, axle.gradient_rad_m.imag)
        )
