"""Why the servo or the session paused or stopped, in words."""

from typing import Any

from ...devices.moteus.faults import explain

PAUSES = {
    "gap": "there was a gap in the readings",
    "released": "the handle was released",
    "resisted": "the passive move met resistance",
    "fingertip_away": "the fingertip left home while the robot was moving",
    "tracker_silent": "the fingertip tracker is silent",
    "tracker_flipped": "the fingertip tracker has flipped its hemisphere",
    "display_frozen": "the participant's display has frozen",
    "display_lost": "the participant's display has closed",
    "no_progress": "every attempt at the last trial failed",
    "operator": "the operator asked for it",
}
STOPS = {
    "emergency_stop": "the emergency stop was pressed, or its contact is open",
    "drive": "a motor drive reported a fault",
    "heat": "a drive is hotter than the rig's limits.max_temperature_c",
    "not_finite": "a reading or a force was not a finite number",
    "readings_lost": "the readings were lost: the drives are silent, or their cable is unplugged",
    "encoder_jump": "an encoder jumped further than the handle can have moved",
    "frozen_encoder": "an encoder is frozen: its count stood still while its joint must have moved",
    "singular": "the linkage came near a singular pose (limits.min_dexterity)",
    "workspace": "the handle left the workspace in the rig's [limits]",
    "speed": "the handle moved faster than the rig's limits.max_speed_m_s",
    "unrecorded": "the session fell seconds behind the servo, and could not record",
    "recording_failed": "the recording could not be written, and may lack the last trial",
    "operator": "the operator asked for it",
    "terminal_lost": "the operator's terminal was lost",
    "move_failed": "a passive move was interrupted again and again",
    "participant_absent": "for half an hour the session could not go on",
}


def drive_faults(tick: Any) -> str:
    """What the drives said on a recorded tick."""
    return "; ".join(
        f"{joint} drive: {explain(tick[f'{joint}_mode'], tick[f'{joint}_code'])}"
        for joint in ("shoulder", "elbow")
        if tick[f"{joint}_faulted"]
    )
