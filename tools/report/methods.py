"""A methods paragraph, from what the recordings say of themselves."""

import math
from collections.abc import Sequence

from ...config.blocks import Block
from ...config.conditions import Perturbation, setting
from ...config.protocol import Protocol
from ...config.steps import LocaliseHand, LocaliseTarget, Step
from ...rt.stream.messages import Message
from ..analysis.reading import Session
from .document import Section

WHO = {
    "measured": "{} held the handle of a planar manipulandum",
    "simulated": "{} (simulated) held the handle of an emulated planar manipulandum",
    "mouse": "{} moved an emulated planar manipulandum with a mouse",
    "replayed": "The reaches of {} were replayed through an emulated planar manipulandum",
}
KEYS = {"gain_n_s_m": "{:g} N·s/m", "damping_n_s_m": "{:g} N·s/m", "stiffness_n_m": "{:g} N/m"}
FIELDS = {
    "outward": "a sideways force in proportion to forward speed",
    "curl": "a curl field",
    "viscous": "a viscous field",
    "spring": "a spring field",
    "channel": "a force channel",
}


def section(sessions: Sequence[Session], analysis: Sequence[str]) -> Section:
    """Sessions whose protocol, rig or software differ get a paragraph each."""
    alike: dict[tuple[object, ...], list[Session]] = {}
    for session in sessions:
        if session.about:
            key = _apparatus(session.about), Protocol.model_validate(session.about["protocol"])
            alike.setdefault(key, []).append(session)
    paragraphs = [_paragraph(own) for own in alike.values()]
    if tables := len(sessions) - sum(map(len, alike.values())):
        paragraphs.append(f"The data of {_people(tables)} were read from tables.")
    return Section("Methods", [*paragraphs, *analysis])


def _people(count: int) -> str:
    return f"{count} participant{'s' * (count > 1)}"


def _apparatus(about: Message) -> str:
    rig = about["rig"]
    return (
        f"({rig['linkage']['kind']} linkage, rig '{rig['name']}'), controlled at {rig['rate_hz']} "
        f"Hz{' of virtual time' * about['virtual_time']} by reachloop {about['software']}."
    )


def _paragraph(sessions: Sequence[Session]) -> str:
    about = sessions[0].about
    protocol = Protocol.model_validate(about["protocol"])
    done = sorted(len({row["trial"] for row in s.rows if row["trial"] > 0}) for s in sessions)
    blocks = "; ".join(_block(protocol, block) for block in protocol.running_order)
    return " ".join(
        [
            WHO[about["source"]].format(_people(len(sessions))),
            _apparatus(about),
            _reach(protocol) if protocol.steps else _sensing(protocol),
            *map(_localisation, protocol.steps[1:]),
            f"The blocks were: {blocks}.",
            f"Trials attempted: {done[0]}{f' to {done[-1]}' * (done[-1] > done[0])} each.",
        ]
    )


def _reach(protocol: Protocol) -> str:
    reach = protocol.reach
    places = [setting(protocol, block) for block in protocol.blocks]
    targets = {(place.start_m, target_m) for place in places for target_m in place.targets_m}
    lengths = " or ".join(
        f"{cm:g}" for cm in sorted({round(100 * math.dist(*t), 1) for t in targets})
    )
    slowest, fastest = reach.good_speed_m_s
    return (
        f"On each trial the hand was held within {1e3 * reach.hold_radius_m:g} mm of the start for "
        f"{reach.hold_s:g} s, and then reached {lengths} cm to "
        f"{'a target' if len(targets) == 1 else f'one of {len(targets)} targets'} and back, with "
        f"feedback for a peak speed of {slowest:g}–{fastest:g} m/s. The reach error was the "
        "sideways offset from the line to the target, at the turnaround."
    )


def _sensing(protocol: Protocol) -> str:
    look = protocol.display
    return (
        "The robot placed the unseen hand, and brought it back after each interval. The visual cue "
        f"was a cloud of {look.cloud_dots} dots, whose SD was "
        f"{', '.join(f'{1e3 * sd_m:g}' for sd_m in look.cloud_sds_m)} mm at high, medium and low "
        "reliability. The other hand pointed, or pressed a key."
    )


def _localisation(step: Step) -> str:
    if isinstance(step, LocaliseHand):
        return (
            f"The robot then moved the unseen hand to one of {len(step.positions_m)} positions in "
            f"{step.move_s:g} s, and the other hand's fingertip pointed to where it was felt."
        )
    assert isinstance(step, LocaliseTarget)
    return (
        f"The other hand's fingertip then pointed to a visual target at one of "
        f"{len(step.positions_m)} positions."
    )


def _block(protocol: Protocol, block: Block) -> str:
    words = f"'{block.name}', {'up to ' * bool(block.until)}{block.length * block.repeats} "
    words += "practice trials" if block.practice else "trials"
    if block.step:
        return f"{words}: {block.step.words()}"
    kinds = {setting(protocol, block, own).perturbation: 0 for own in block.conditions or (block,)}
    if len(kinds) > 4:
        words += f" with {len(kinds)} different perturbations"
    else:
        words += (
            f" {'ramping to' if block.ramp else 'with'} {' or '.join(map(_perturbation, kinds))}"
        )
    if block.catch:
        caught = _perturbation(setting(protocol, block, block.catch).perturbation)
        words += f", and one in {block.catch.every} with {caught}"
    return words


def _perturbation(given: Perturbation) -> str:
    sizes = ", ".join(KEYS[key].format(value) for key, value in given.field.numbers.items())
    push = f", to the {'left' if given.gain_n_s_m > 0 else 'right'}" if given.gain_n_s_m else ""
    way = "both ways" if getattr(given.field, "on_return", False) else "on the way out"
    parts = (
        (sizes, f"{FIELDS.get(given.field.kind, given.field.kind)} {way} ({sizes}{push})"),
        (given.rotation_deg, f"the cursor turned {given.rotation_deg:g}° anticlockwise"),
        (
            given.cursor_shift_m,
            f"the cursor shifted {1e3 * given.cursor_shift_m:g} mm to the right",
        ),
        (given.feedback == "clamp", f"the cursor clamped at {given.clamp_deg:g}°"),
        (given.feedback == "none", "no cursor"),
    )
    return " and ".join(words for applies, words in parts if applies) or "no perturbation"
